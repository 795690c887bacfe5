"""Read Markdown files that are one learning each: notes, decisions, memories, solutions."""

import re
from collections.abc import Callable, Sequence
from itertools import takewhile

from gitmem.formats.markdown import sections_of
from gitmem.formats.yaml_writer import field_lines
from gitmem.importing.readers.labels import LABELLED, OBSOLETE, take_date, take_fields
from gitmem.importing.readers.markdown_blocks import Block, MarkdownFile, parse_blocks, word_count
from gitmem.importing.readers.opening import opening_of
from gitmem.importing.readers.record import Fields, Record
from gitmem.importing.summaries import first_sentences
from gitmem.model.dates import parse_date
from gitmem.model.entry import STATUSES
from gitmem.model.normalize import canonical_name, split_list
from gitmem.model.secrets import find_secrets
from gitmem.model.text import one_line

MEMORY_TYPES = {
    "feedback": "correction",
    "project": "insight",
    "user": "preference",
    "reference": "note",
}
_DATES = ("created", "created_at", "created_date", "date", "last_updated", "updated", "modified")
_KEPT_FIELDS = ("tags", "keywords", "category", "type", "files", "file_pattern", "source_type")
_SHORT_TITLE_WORDS = 4
_OPTION = re.compile(r"(?i)option|reject|alternative|consider")


def one_record(convert: Callable[[Fields, str], Fields]) -> Callable[[MarkdownFile], list[Record]]:
    """Make a reader that gives one record, located at the file's first secret if it has one."""

    def read(file: MarkdownFile) -> list[Record]:
        secret = next(find_secrets(file.text), None)
        line = file.text.count("\n", 0, secret.start) + 1 if secret else 1
        return [Record(line, convert(file.front, file.body).copy)]

    return read


def note(front: Fields, body: str) -> Fields:
    """Convert a note. Front matter that a learning has no field for goes after the detail."""
    front = dict(front)
    title, rest = _split_title(body)
    given = next((front.pop(name) for name in ("summary", "title") if _is_text(front, name)), "")
    if given and _words(given) != _words(title):
        title, rest = given, body
    date, title = take_date(title)
    lead = _first_paragraph(parse_blocks(rest))
    if not title or _is_cut_from(title, lead):
        title = first_sentences(lead or rest.strip().partition("\n")[0])
    elif word_count(title) < _SHORT_TITLE_WORDS and lead:
        title = first_sentences(lead, title)
    fields = {"created": date} | take_fields(rest)[0] | {"summary": title}
    if str(front.get("status")).lower() in STATUSES:
        fields["status"] = front.pop("status")
    if dated := next((name for name in _DATES if _is_date(str(front.get(name)))), None):
        fields["created"] = front.pop(dated)
    fields |= {name: front.pop(name) for name in _KEPT_FIELDS if name in front}
    detail = "" if rest.split() == title.split() else rest.strip("\n").rstrip()
    others = [line for name, value in front.items() if value for line in field_lines(name, value)]
    return fields | {"detail": "\n\n".join(filter(None, (detail, "\n".join(others))))}


def decision(front: Fields, body: str) -> Fields:
    front = dict(front)
    title, rest = _split_title(body)
    title = str(front.pop("title", None) or title)
    name = re.sub(r"(?i)^(?:ADR[- ]?\d+\s*[.:–—-]?|\d+\s*[.:–—-]\s)\s*", "", title)
    outcome = str(front.pop("summary", None) or _first_paragraph(_section(rest, "decision")))
    summary = first_sentences(outcome, name) if name and outcome else name
    fields = note(front | {"title": summary}, body)
    if outcome not in summary and outcome not in one_line(body):
        fields["detail"] = f"{outcome}\n\n{fields['detail']}"
    status = str(front.get("status") or _labelled_value(rest, "status")).lower()
    if OBSOLETE.search(re.sub("~~.*?~~", "", status)):
        fields["status"] = "obsolete"
    elif re.match(r"\W*(?:proposed|draft)", status):
        fields["summary"] = f"Proposed: {fields['summary']}"
    stated = _labelled_value(rest, "date") or status
    if not fields["created"]:
        fields["created"] = take_date(stated)[0] or (stated if _is_date(stated) else None)
    return fields | {"type": "decision"}


def claude_memory(front: Fields, body: str) -> Fields:
    front = flatten_metadata(front)
    kind = str(front.pop("type", "")).lower()
    if _is_text(front, "description"):
        front |= {"summary": front.pop("description"), "keywords": [front.pop("name", None)]}
    return note(front, body) | {"type": MEMORY_TYPES.get(kind, kind or "insight")}


def solution(front: Fields, body: str) -> Fields:
    fields = note(front, body)
    is_fix = front.get("symptoms") or _section(body, "problem|symptom")
    fields["type"] = "bug" if is_fix else "pattern"
    if str(front.get("severity")).lower() in ("high", "critical"):
        fields["importance"] = "high"
    return fields


def tx_note(front: Fields, body: str) -> Fields:
    fields = note(front, body)
    tags = fields.get("tags") or []
    tags = split_list(tags) if isinstance(tags, str) else tags
    # tx gives this tag to every note.
    return fields | {"tags": [tag for tag in tags if tag != "learning"]}


def flatten_metadata(front: Fields) -> Fields:
    """Move the fields under `metadata` to the top level."""
    inner = front.get("metadata")
    if not isinstance(inner, dict):
        return dict(front)
    outer = {name: value for name, value in front.items() if name != "metadata"}
    return {canonical_name(name): value for name, value in inner.items()} | outer


def _split_title(body: str) -> tuple[str, str]:
    blocks = parse_blocks(body)
    if not blocks or blocks[0].kind != "heading":
        return "", body
    if blocks[0].level > 1 and any(block.level == blocks[0].level for block in blocks[1:]):
        return "", body
    return blocks[0].text, "\n".join(body.split("\n")[blocks[1].line - 1 :]) if blocks[1:] else ""


def _is_cut_from(title: str, lead: str) -> bool:
    """Return whether a title is just the text's first words, perhaps with a hash."""
    start = re.sub(r" [0-9a-f]{6}$", "", _words(title)).replace(" ", "")
    is_long = word_count(title) >= _SHORT_TITLE_WORDS
    return is_long and _words(lead).replace(" ", "").startswith(start)


def _first_paragraph(blocks: Sequence[Block]) -> str:
    """Return the first text that is no field such as a date, with any list that it introduces."""
    for at, block in enumerate(blocks):
        is_field = LABELLED.match(block.text) and take_fields(block.text)[0]
        if block.kind in ("paragraph", "item") and not is_field:
            items = takewhile(lambda one: one.kind == "item", blocks[at + 1 :])
            has_list = block.text.endswith((":", "because"))
            return opening_of([block, *(items if has_list else ())]).rstrip(":")
    return ""


def _section(text: str, name: str) -> list[Block]:
    """Return a named section's blocks, with its first subsection unless that is an option."""
    sections = list(sections_of(text))
    for section, part in zip(sections, [*sections[1:], sections[-1]], strict=True):
        if re.fullmatch(rf"(?i)[\W\d]*(?:the )?(?:{name})(?:s| outcome)?\W*", section.title):
            is_part = part.level > section.level and not _OPTION.search(part.title)
            return parse_blocks(text[section.start : part.end if is_part else section.end])[1:]
    return []


def _labelled_value(text: str, name: str) -> str:
    if line := re.search(rf"(?im)^[-*_| ]{{0,6}}{name}[*_ ]*[:|][*_ ]*(\S[^|\n]*)", text[:2000]):
        return line[1].strip()
    return " ".join(block.text for block in _section(text, name))


def _is_date(text: str) -> bool:
    """Return whether this is a date. An ambiguous one counts, so that it is reported."""
    try:
        parse_date(text)
    except ValueError as cause:
        return "ambiguous" in str(cause)
    return True


def _is_text(front: Fields, name: str) -> bool:
    return isinstance(front.get(name), str) and bool(front[name].strip())


def _words(text: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", text.lower()))
