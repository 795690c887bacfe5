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


def escape_line(text: str) -> str:
    """Return text as one line of Markdown with no secrets, links, tags or @ imports."""
    line = ""
    for piece, is_code in split_code(defuse_tags(on_one_line(redact(visible(text))))):
        escaped = _escape_code(piece) if is_code else _escape_prose(piece)
        # Two spans that touch would read as one longer delimiter.
        line += f" {escaped}" if line[-1:] == escaped[:1] == "`" else escaped
    return line


def _escape_code(span: str) -> str:
    """Keep a span exact, unless it leaves a comment open or poses as one of the block's own."""
    if "gitmem" in span or span.rfind("<!--") > span.rfind("-->"):
        return re.sub(_COMMENT_MARK, r"\g<0>\\", span)
    return span


def _escape_prose(text: str) -> str:
    text = text.replace("`", "'").replace("](", "]\\(")
    # Clients load the file that an @ names, unless it is in code.
    words = (
        f"`{word}`" if "@" in word[:-1] else re.sub(r"(?<!\\)\\*<(?=[A-Za-z?/])", r"\\<", word)
        for word in text.split(" ")
    )
    return re.sub(_COMMENT_MARK, r"\g<0>\\", " ".join(words))
