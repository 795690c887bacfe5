"""Parse YAML into nodes with positions. Scalars stay strings, including `no` and `1.10`."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

from ruamel.yaml import YAML, events
from ruamel.yaml.error import YAMLError
from ruamel.yaml.main import CParser  # type: ignore[attr-defined]

from gitmem.formats.encoding import Encoding, decode
from gitmem.model import limits
from gitmem.model.fields import PLACEHOLDERS
from gitmem.model.findings import Finding, InvalidInput, invalid
from gitmem.model.normalize import canonical_name

T = TypeVar("T")
_NULLS = frozenset(("", "~", "null", "Null", "NULL"))
_PARSER_ERRORS = (YAMLError, ValueError, OverflowError, AssertionError)
_QUOTING_HINT = (
    'Put text in quotes if it holds ": " or starts with a symbol, and indent with spaces.'
)


@dataclass
class Node:
    """A value and its character span. A value in a mapping also has its `key`."""

    start: int
    end: int
    line: int
    text: str | None = None
    items: "list[Node] | None" = None
    fields: "dict[str, Node] | None" = None
    style: str = ""
    key: "Node | None" = field(default=None, repr=False)

    @property
    def value(self) -> Any:
        if self.fields is not None:
            return {name: node.value for name, node in self.fields.items()}
        if self.items is not None:
            return [node.value for node in self.items]
        return self.text


def read_mapping(text: str, *, exact_spans: bool = False) -> Node:
    """Parse a document whose top level is a mapping. An empty one is an empty mapping."""
    try:
        root = _parse(text, _document, exact_spans)
    except InvalidInput:
        # Report a merge conflict rather than the syntax error that it causes.
        if marker := re.search(r"^<{7}(?: |\r?$)", text, re.MULTILINE):
            message = "the file has an unresolved merge conflict"
            hint = "Keep the right lines and delete the <<<<<<<, ======= and >>>>>>> markers."
            line = text.count("\n", 0, marker.start()) + 1
            raise invalid("conflict", message, hint, line=line) from None
        raise
    if root is None or root.value is None:
        return Node(len(text), len(text), 1, fields={})
    if root.fields is None:
        found = "a list" if root.text is None else "text"
        message = f"expected `name: value` fields, found {found}"
        hint = "Write one field a line, with a space after the colon."
        raise invalid("syntax", message, hint, line=root.line)
    return root


def read_documents(text: str) -> list[Node]:
    """Parse every document in a file, with any top-level type."""
    return _parse(text, lambda stream: list(_roots(stream)))


def check_size(data: bytes) -> None:
    if len(data) > limits.FILE_BYTES:
        message = f"the file is over the limit of {limits.FILE_BYTES // 1024} KiB"
        raise invalid("limit", message, "Keep what a reader needs, and point to the rest.")


def document_text(data: bytes) -> tuple[str, Encoding]:
    check_size(data)
    return decode(data)


def modeline(schema_path: str) -> str:
    """Return the comment that points editors at a file's schema."""
    return f"# yaml-language-server: $schema={schema_path}"


def with_modeline(text: str, schema_path: str) -> str:
    if "yaml-language-server:" in text:
        return text
    return modeline(schema_path) + ("\r\n" if "\r\n" in text else "\n") + text


def with_lines(findings: Iterable[Finding], path: str, root: Node | None) -> list[Finding]:
    """Add the path and line to findings, and sort them by line."""
    named: dict[int, dict[str, Node]] = {}

    def line_of(field: str | None) -> int:
        node, line = root, 1
        for step in (field or "").split("."):
            if node and id(node) not in named:
                named[id(node)] = {canonical_name(k): v for k, v in (node.fields or {}).items()}
            node = node and named[id(node)].get(step)
            line = node.line if node else line
        return line

    located = (replace(f, path=path, line=f.line or line_of(f.field)) for f in findings)
    return sorted(located, key=lambda finding: finding.line or 0)


def _parse(text: str, build: Callable[[Iterator[Any]], T], exact_spans: bool = False) -> T:
    # The C parser is several times faster, but rejects some valid YAML and explains less.
    # It is called directly: making a YAML object takes longer than parsing a learning.
    if CParser is not None and not exact_spans:
        with suppress(*_PARSER_ERRORS):
            return build(iter(CParser(text).get_event, None))
    try:
        return build(YAML(typ="safe", pure=True).parse(text))
    except _PARSER_ERRORS as error:
        raise _syntax_error(error, text) from None


def _with_size_limit(stream: Iterator[Any]) -> Iterator[Any]:
    values = 0
    for event in stream:
        if isinstance(event, events.NodeEvent):
            values += 1
        if values > limits.YAML_VALUES:
            message = f"has more than the limit of {limits.YAML_VALUES:,} names and values"
            raise invalid("limit", message, "Split it.", line=event.start_mark.line + 1)
        yield event


def _roots(stream: Iterator[Any]) -> Iterator[Node]:
    return (_node(event, stream, 1) for event in stream if isinstance(event, events.NodeEvent))


def _document(stream: Iterator[Any]) -> Node | None:
    root = None
    for node in _roots(_with_size_limit(stream)):
        if root is None or root.value is None:
            root = node
        elif node.value is not None:
            hint = "Remove the --- line, or give each document its own file."
            raise invalid("syntax", "a second YAML document starts here", hint, line=node.line)
    return root


def _node(event: Any, stream: Iterator[Any], depth: int) -> Node:
    node = Node(event.start_mark.index, event.end_mark.index, event.start_mark.line + 1)
    if isinstance(event, events.AliasEvent):
        hint = 'Write the value out. Put text that starts with * in quotes: "*.py".'
        raise invalid("limit", "YAML aliases (*name) are not allowed", hint, line=node.line)
    if isinstance(event, events.ScalarEvent):
        if event.tag and not str(event.tag).startswith("tag:yaml.org"):
            message = "YAML reads a leading ! as a tag"
            raise invalid("syntax", message, _QUOTING_HINT, line=node.line)
        node.style = event.style or ""
        node.text = None if not node.style and event.value in _NULLS else event.value
        return node
    if depth > limits.YAML_DEPTH:
        message = f"nested deeper than the limit of {limits.YAML_DEPTH} levels"
        raise invalid("limit", message, "Flatten the value.", line=node.line)
    children = []
    while not isinstance(child := next(stream), events.CollectionEndEvent):
        children.append(_node(child, stream, depth + 1))
    if event.flow_style:
        node.style, node.end = "flow", child.end_mark.index
    if isinstance(event, events.MappingStartEvent):
        node.fields = _fields(children)
    else:
        node.items = children
    if children and not event.flow_style:
        node.end = children[-1].end
    return node


def _fields(children: list[Node]) -> dict[str, Node]:
    fields: dict[str, Node] = {}
    for key, value in zip(children[::2], children[1::2], strict=True):
        if key.text is None:
            raise invalid("syntax", "a field has no name", _QUOTING_HINT, line=key.line)
        # A field appended by hand overrides its empty placeholder.
        if key.text in fields and fields[key.text].value != PLACEHOLDERS.get(key.text, key):
            message = f"given twice, first on line {fields[key.text].line}"
            hint = "Keep one of the two. A merge can leave both."
            raise invalid("duplicate_key", message, hint, line=key.line, field=key.text[:40])
        if value.start == value.end:
            # The parser places an empty value at whatever follows it.
            value.start = value.end = key.end
        value.key, value.line = key, key.line
        fields[key.text] = value
    return fields


def _syntax_error(error: Exception, text: str) -> InvalidInput:
    problem = getattr(error, "problem", None) or getattr(error, "reason", None) or "cannot be read"
    mark = getattr(error, "problem_mark", None)
    context = getattr(error, "context", None) or ""
    if "quoted" in context or "simple key" in context or "flow" in context:
        mark = getattr(error, "context_mark", mark)
    position = mark.index if mark else getattr(error, "position", 0)
    lines = text[:position].split("\n")
    lines[-1] += text[position:].partition("\n")[0]
    for number in (len(lines), len(lines) - 1):
        if number and re.match(r"[ -]*(?:\w+:)?\xa0", lines[number - 1]):
            message, hint = "a no-break space stands where YAML needs a space", "Retype the space."
            return invalid("syntax", message, hint, line=number)
    names = (re.match(r"([A-Za-z_]{1,20}):", line) for line in reversed(lines))
    key = next((name[1] for name in names if name), None)
    message = f"not valid YAML ({problem})"
    return invalid("syntax", message, _QUOTING_HINT, line=len(lines), field=key)
