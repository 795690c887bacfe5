"""Read a Markdown file of rules, lessons or decisions as one learning for each entry."""

import re
import textwrap
from collections.abc import Iterator

from gitmem.formats.markdown import sections_of
from gitmem.importing.field_mapping import type_named
from gitmem.importing.readers.labels import LABELLED, take_date, take_fields
from gitmem.importing.readers.markdown_blocks import (
    BULLET,
    FORBIDS,
    Block,
    MarkdownFile,
    parse_blocks,
    plain_line,
    word_count,
)
from gitmem.importing.readers.opening import opening_of
from gitmem.importing.readers.outline import ID, Outline, Section
from gitmem.importing.readers.record import Fields, NothingToImport, Record
from gitmem.importing.readers.rules import REFERS_BACK, Unit, units_of
from gitmem.importing.summaries import first_sentences
from gitmem.model.normalize import split_list

GLOB_FIELDS = ("globs", "paths", "apply_to", "file_match_pattern")
_ALWAYS = {"always_apply": "true", "inclusion": "always", "trigger": "always_on"}
_EVERYTHING = {"*", "**", "**/*", "**/*.*"}
_TITLE_WORDS, _POINTER_WORDS, _SENTENCE_WORDS = 4, 12, 10
# Further on in a description, "avoid" is one topic among others.
_LABEL_LENGTH = 60
_ABOUT_THE_FILE = re.compile(r"(?i)this (?:file|document|guide) ")
_POINTER = re.compile(r"(?i)(?:(?<!\S)@|\b(?:see|read) .{0,80}?)[\w-]\S{0,200}\.md\b")
_LINK = re.compile(r"\[[^\[\]]*\]\([^()\s]*\)|@[\w./-]+")
_FILE_NAME = re.compile(r"\S+\.\w{2,11}")


def entry_records(file: MarkdownFile, type: str = "insight") -> list[Record]:
    front, is_rules = file.front, type == "convention"
    shared = {"type": type, "files": _globs(front), "tags": front.get("tags")}
    shared["created"] = front.get("created") or front.get("date")
    if "decision" in file.path.rpartition("/")[2] and not is_rules:
        shared["type"] = "decision"
    about = front.get("description") or ""
    stated = Block("paragraph", 1, [str(about or front.get("title") or front.get("summary"))])
    outline = Outline(file.blocks or [stated], rules=is_rules)
    above = [about if file.blocks and isinstance(about, str) else "", _label(outline.title)]
    if outline.title and (outline.root.children or outline.root.blocks[1:]):
        # What stands above a journal's entries, or starts with "This file", is about the file.
        is_journal = not is_rules and any(map(outline.is_marked_entry, outline.root.walk()))
        blocks = [] if is_journal else outline.root.blocks
        outline.root.blocks = [one for one in blocks if not _ABOUT_THE_FILE.match(one.text)]
    found = _entries(outline, outline.root, above, shared)
    records = [Record(line, fields.copy) for line, fields in found if fields["summary"]]
    if not records:
        raise NothingToImport("it has no rule")
    return records


def _entries(
    outline: Outline, section: Section, above: list[str], shared: Fields
) -> Iterator[tuple[int, Fields]]:
    """Yield a section's entries. `above` has the file's description and title, then headings."""
    date, title = take_date(section.title)
    shared = shared | {"created": date or shared["created"]}
    if outline.is_entry(section):
        yield section.line, shared | _whole_entry(section, title, above)
        return
    if section is not outline.root:
        is_bare = not (section.blocks or section.children or date)
        if is_bare and shared["type"] == "convention" and word_count(title) > 1:
            section.blocks = [Block("paragraph", section.line, [title])]
        elif word_count(title) > bool(date):
            above = [*above, _label(title)]
    shared["keywords"] = list(filter(None, above[: max(2, len(above) - 2)]))
    # Without these, a prohibition would read as an order.
    forbidding = [one for one in shared["keywords"] if FORBIDS.search(one[:_LABEL_LENGTH])]
    label = " / ".join([*forbidding, *above[2:][-2:]])
    for unit in units_of(section.blocks, label or above[1]):
        yield unit[-1 if len(unit) == 2 else 0].line, shared | _rule(unit, label, above[1])
    for child in section.children:
        yield from _entries(outline, child, above, shared)


def _whole_entry(section: Section, title: str, above: list[str]) -> Fields:
    """Convert a section. Its summary is the part of that name, or else its title."""
    own, *parts = section.walk()
    texts = [_text(own.blocks), *(f"### {one.title}\n{_text(one.blocks)}" for one in parts)]
    fields, text = take_fields("\n\n".join(texts))
    title, stated, kept = ID.sub("", title, 1) if ID.match(title) else title, "", []
    for part in sections_of(text):
        content = text[part.start : part.end].strip()
        body = content.partition("\n")[2].strip() if part.level else content
        is_summary = part.title.lower() == "summary"
        stated = plain_line(body) if is_summary else stated
        if re.search(r"\w", body) and not (is_summary and first_sentences(stated) == stated):
            kept.append(content)
    detail = "\n\n".join(kept)
    lead = stated or opening_of([one for one in parse_blocks(detail) if one.kind != "heading"])
    if kind := type_named(title):
        fields["type"], title = kind, ""
    if word_count(title) >= _TITLE_WORDS and lead and not stated:
        forbidding = [one for one in above if FORBIDS.search(one[:_LABEL_LENGTH])]
        summary = first_sentences(title, " / ".join(forbidding))
    else:
        summary = lead and _dated(fields, lead, "" if stated else title)
    return fields | {"summary": summary, "detail": detail}


def _rule(unit: Unit, label: str, title: str) -> Fields:
    fields, text = take_fields(_text(unit)) if unit[1:] else ({}, _text(unit))
    lead = opening_of(unit if not fields else parse_blocks(text))
    if _says_nothing(text):
        return {"summary": ""}
    if not label and (word_count(lead) < _SENTENCE_WORDS or REFERS_BACK.match(lead)):
        label = title
    summary = _dated(fields, lead, label)
    is_complete = summary.endswith(take_date(plain_line(text))[1])
    return fields | {"summary": summary, "detail": "" if is_complete else text}


def _dated(fields: Fields, lead: str, label: str) -> str:
    """Return a summary of `lead`, and move the date that it may start with into the fields."""
    date, rest = take_date(lead)
    if date and re.match(r"\W{0,3}\d{4}\W", lead):
        fields["created"], lead = date, rest
    return first_sentences(lead, label)


def _says_nothing(text: str) -> bool:
    """Detect a status line, a list of finished tasks, or a pointer to other instructions."""
    found = LABELLED.fullmatch(text)
    if found and (found[1].lower() == "status" or take_date(found[2])[1] == ""):
        return True
    if re.search(r"(?m)^(?:[-*+] )?\[[xX]\] ", text):
        return True
    words = word_count(_LINK.sub("", BULLET.sub("", text)))
    return words < (_POINTER_WORDS if _POINTER.search(text) else 1)


def _text(blocks: list[Block]) -> str:
    """Return the blocks as written, less the padding of tables and the bullet of a lone item."""
    lines = [
        re.sub(r"(?<=\|) +| +(?=\|)", " ", re.sub(r"-{4,}", "---", " ".join(line.split())))
        if block.kind == "table"
        else line
        for block in blocks
        for line in block.lines
    ]
    text = textwrap.dedent("\n".join(lines)).strip("\n")
    if len(blocks) == 1 and blocks[0].kind == "item":
        first, _, rest = BULLET.sub("", text, 1).partition("\n")
        text = f"{first}\n{textwrap.dedent(rest)}"
    return text.rstrip()


def _label(heading: str) -> str:
    return "" if _FILE_NAME.fullmatch(heading) else re.sub(r"^\d+(?:\.\d+)*[.)]?\s+", "", heading)


def _globs(front: Fields) -> list[str]:
    given = next((front[name] for name in GLOB_FIELDS if front.get(name)), "")
    globs = split_list(given) if isinstance(given, str) else list(map(str, given))
    always = any(str(front.get(name)).lower() == value for name, value in _ALWAYS.items())
    return [] if always or set(globs) & _EVERYTHING else [g.strip("\"'") for g in globs]
