"""A learning as one line of Markdown, in which its text can do nothing but be read."""

import re

from gitmem.model.entry import MemoryEntry
from gitmem.model.secrets import redact
from gitmem.model.text import one_line

_LESSON_PART = 160
_LISTED_GLOBS = 3
_CODE_SPAN = re.compile(r"(?<![`\\])`([^`]+)`(?!`)")


def line_of(entry: MemoryEntry, *, with_files: bool = True) -> str:
    """The id comes first, so that the text cannot start a heading, a quote or a fence."""
    parts = [entry.summary]
    if entry.lesson:
        labelled = {"When": entry.lesson.trigger, "Prevention": entry.lesson.prevention}
        parts += (f"{k}: {one_line(redact(v), _LESSON_PART)}" for k, v in labelled.items() if v)
    *first, last = (inert(part) for part in parts)
    text = " ".join([*(part if part[-1:] in ".!?…" else f"{part}." for part in first), last])
    if with_files and (globs := [glob for glob in entry.files if not glob.startswith("!")]):
        listed = [inert(f"`{one_line(g, 80).replace('`', '')}`") for g in globs[:_LISTED_GLOBS]]
        text += f" (in {', '.join(listed)}{', …' * (len(globs) > _LISTED_GLOBS)})"
    return f"- {entry.id}{' (pinned)' * (entry.promotion == 'pinned')}: {text}"


def inert(text: str) -> str:
    visible = "".join(letter for letter in one_line(redact(text)) if letter.isprintable())
    pieces = _CODE_SPAN.split(visible)
    text = "".join(f"`{p}`" if number % 2 else _prose(p) for number, p in enumerate(pieces))
    # Two spans that touch would read as one longer delimiter.
    text = text.replace("``", "` `")
    # A model reads the file as it is, so in code too these could close what wraps it.
    return re.sub(r"<(?=[/!])|--(?=>)", r"\g<0>\\", text)


def _prose(text: str) -> str:
    text = text.replace("`", "'").replace("](", "]\\(")
    # Clients load the file that an @ names, unless it is in code.
    words = (
        f"`{word}`" if "@" in word[:-1] else re.sub(r"(?<!\\)\\*<(?=[A-Za-z?])", r"\\<", word)
        for word in text.split(" ")
    )
    return " ".join(words)
