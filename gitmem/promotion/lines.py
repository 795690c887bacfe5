"""Formatting a learning as one escaped line of Markdown."""

import re

from gitmem.model.entry import MemoryEntry
from gitmem.model.excerpt import whole_sentences
from gitmem.model.model_text import defuse_tags, on_one_line, split_code, visible
from gitmem.model.secrets import redact
from gitmem.model.text import one_line

_LESSON_WIDTH = 160
_LISTED_GLOBS = 3
_COMMENT_MARK = r"<(?=!)|--(?=>)"
# An escaped character, plain bold or italic words, or a mark that could start or end emphasis.
_EMPHASIS = re.compile(
    r"\\."
    r"|(?<![^\s(])(?P<mark>\*\*?|_)(?P<words>[^\W_](?:[^*_\\<\[\]$~]*[^\W_])?)(?P=mark)(?![^\s,.:;!?)])"
    r"|(?P<stray>\*|(?<!\w)_+|_++(?!\w))|_+"
)


def line_of(entry: MemoryEntry, *, with_files: bool = True) -> str:
    """Format a learning's line. The id comes first, so the text cannot start a heading or fence."""
    parts = [entry.summary]
    if entry.lesson:
        labelled = {"When": entry.lesson.trigger, "Prevention": entry.lesson.prevention}
        parts += (f"{k}: {whole_sentences(v, _LESSON_WIDTH)}" for k, v in labelled.items() if v)
    *first, last = (escape_line(part) for part in parts)
    text = " ".join([*(part if part[-1:] in ".!?…" else f"{part}." for part in first), last])
    globs = [glob for glob in entry.files if not glob.startswith("!")]
    if with_files and globs:
        names = (one_line(glob, 80).replace("`", "") for glob in globs[:_LISTED_GLOBS])
        listed = [escape_line(f"`{name}`") for name in names]
        text += f" (in {', '.join(listed)}{', …' if len(globs) > _LISTED_GLOBS else ''})"
    return f"- {entry.id}{' (pinned)' if entry.promotion == 'pinned' else ''}: {text}"


def escape_line(text: str, *, emphasis: bool = True) -> str:
    """Return text as one line of Markdown with no secrets, links, tags or @ imports.

    Marks are written as Prettier would write them. Without `emphasis`, none is left in force.
    """
    line = ""
    for piece, is_code in split_code(defuse_tags(on_one_line(redact(visible(text))))):
        escaped = _escape_code(tidy_span(piece)) if is_code else _escape_prose(piece, emphasis)
        # Two spans that touch would read as one longer delimiter.
        line += f" {escaped}" if line[-1:] == escaped[:1] == "`" else escaped
    return line


def tidy_span(span: str) -> str:
    """Write a code span with the fewest backticks and spaces that keep its meaning."""
    code = span.strip("`")
    if code[:1] == code[-1:] == " " and code.strip():
        code = code[1:-1]
    taken = set(re.findall("`+", code))
    ticks = next("`" * n for n in range(1, len(taken) + 2) if "`" * n not in taken)
    is_padded = code[:1] == code[-1:] == " " and code.strip()
    gap = " " if is_padded or "`" in (code[:1], code[-1:]) else ""
    return f"{ticks}{gap}{code}{gap}{ticks}"


def _escape_code(span: str) -> str:
    """Keep a span exact, unless it leaves a comment open or poses as one of the block's own."""
    if "gitmem" in span or span.rfind("<!--") > span.rfind("-->"):
        return re.sub(_COMMENT_MARK, r"\g<0>\\", span)
    return span


def _escape_prose(text: str, emphasis: bool) -> str:
    text = text.replace("`", "'").replace("](", "]\\(")
    # Clients load the file that an @ names, unless it is in code.
    words = (
        f"`{word}`" if "@" in word[:-1] else re.sub(r"(?<!\\)\\*<(?=[A-Za-z?/])", r"\\<", word)
        for word in text.split(" ")
    )
    pieces = re.sub(_COMMENT_MARK, r"\g<0>\\", " ".join(words)).split("`")
    pieces[::2] = (_EMPHASIS.sub(lambda m: _tidy_marks(m, emphasis), p) for p in pieces[::2])
    return "`".join(pieces)


def _tidy_marks(found: re.Match[str], emphasis: bool) -> str:
    """Keep plain emphasis, and escape other marks, or a formatter turns __init__ into **init**."""
    if found["words"] and emphasis:
        mark = found["mark"] if found["mark"] == "**" else "_"
        return f"{mark}{found['words']}{mark}"
    return re.sub(r"[*_]", r"\\\g<0>", found[0]) if found["words"] or found["stray"] else found[0]
