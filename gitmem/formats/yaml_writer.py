"""Format single fields as YAML lines that read the same in YAML 1.1 and 1.2.

A general emitter writes only whole documents, and leaves `no` bare, which 1.1 reads as false.
Quotes and layout are those that Prettier chooses by default.
"""

import re
from typing import Any

from gitmem.model.fields import TIME_FIELDS

# Prettier breaks a list in brackets that is wider than this.
LINE_WIDTH = 80
_RESERVED = frozenset(("y", "n", "yes", "no", "on", "off", "true", "false", "null"))
_NEEDS_ESCAPE = r"\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufeff\ufffe\uffff"
_UNWRITABLE = re.compile(f"[{_NEEDS_ESCAPE}]")
_TIMESTAMP = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ")
_ESCAPES = {"\n": "\\n", "\r": "\\r", "\t": "\\t", '"': '\\"', "\\": "\\\\"}


def field_lines(name: str, value: Any, indent: str = "", *, blocks: bool = True) -> list[str]:
    """Format `name: value`. With `blocks`, multi-line text becomes a `|` block."""
    head, inner = f"{indent}{scalar(name)}:", indent + "  "
    if isinstance(value, dict) and value:
        nested = (field_lines(key, item, inner, blocks=blocks) for key, item in value.items())
        return [head, *(line for lines in nested for line in lines)]
    if isinstance(value, list) and value:
        return [head, *(line for item in value for line in _item_lines(item, inner))]
    if name in TIME_FIELDS and isinstance(value, str) and _TIMESTAMP.fullmatch(value):
        return [f"{head} {value}"]
    if isinstance(value, str) and ("\n" in value or name == "detail"):
        return _text_lines(head, value, inner, blocks)
    return [f"{head} {inline(value)}"]


def _item_lines(item: Any, indent: str) -> list[str]:
    if not (isinstance(item, dict) and item):
        return [f"{indent}- {inline(item)}"]
    first, *rest = (f"{scalar(name)}: {inline(value)}" for name, value in item.items())
    return [f"{indent}- {first}", *(f"{indent}  {line}" for line in rest)]


def inline(value: Any, *, in_flow: bool = False) -> str:
    if isinstance(value, dict):
        pairs = (f"{inline(k, in_flow=True)}: {inline(v, in_flow=True)}" for k, v in value.items())
        return "{ " + ", ".join(pairs) + " }" if value else "{}"
    if isinstance(value, list):
        return "[" + ", ".join(inline(item, in_flow=True) for item in value) + "]"
    if isinstance(value, str):
        return scalar(value, in_flow=in_flow)
    return "null" if value is None else str(value)


def scalar(text: str, *, in_flow: bool = False) -> str:
    if _UNWRITABLE.search(text) or "\n" in text or "\t" in text:
        return f'"{_escape(text)}"'
    if (
        text[:1].isalpha()
        and text.lower() not in _RESERVED
        and not re.search(r": | #|[:\s]$", text)
        and not (in_flow and re.search(r"[][{},:?]", text))
    ):
        return text
    if not re.search(r'["\\]', text):
        return f'"{text}"'
    return "'" + text.replace("'", "''") + "'"


def _text_lines(head: str, text: str, indent: str, blocks: bool) -> list[str]:
    """Format text as a `|` block or else in double quotes, with a line of YAML for each line."""
    lines = text.removesuffix("\n").split("\n")
    # White space at either end of a block blends with the layout, and formatters change it.
    has_clean_ends = lines[0][:1].strip() and lines[-1][-1:].strip()
    if blocks and has_clean_ends and not _UNWRITABLE.search(text):
        header = "|" if text.endswith("\n") else "|-"
        return [f"{head} {header}", *(line and indent + line for line in lines)]
    parts = [_escape(line) for line in re.findall(r"[^\n]*\n|[^\n]+", text)]
    if len(parts) < 2:
        return [f"{head} {scalar(text)}"]
    protected = (re.sub(r"^\s", _escape_space, part) for part in parts)
    # The text starts below the quote. Beside it, its width would decide where Prettier puts it.
    return (f"\\\n{indent}".join([f'{head} "', *protected]) + '"').split("\n")


def _escape_space(space: re.Match[str]) -> str:
    """Escape the white space that starts a line, which would be taken for indentation."""
    return "\\ " if space[0] == " " else f"\\u{ord(space[0]):04x}"


def _escape(text: str) -> str:
    special = rf'[{_NEEDS_ESCAPE}\n\t"\\]'
    return re.sub(special, lambda c: _ESCAPES.get(c[0]) or f"\\u{ord(c[0]):04x}", text)
