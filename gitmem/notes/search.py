"""Searching the sections of the workspace notes."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from gitmem.formats.markdown import sections_of
from gitmem.notes.read import Note, without_comments
from gitmem.search.embedding.embedder import Passage
from gitmem.search.passages import search_sections
from gitmem.search.query import QueryKind
from gitmem.store.store import Store

_PART_CHARACTERS = 700


def search_notes(
    project: Store,
    notes: Sequence[Note],
    text: str,
    floor: float,
    limit: int = 2,
    kind: QueryKind = "query",
) -> list[Note]:
    parts = {
        f"{note.title}#{number}": (note, heading, part)
        for note in notes
        for number, (heading, part) in enumerate(_parts_of(note.text))
    }
    if not parts:
        return []
    passages = {key: Passage(f"{n.name} {title}", part) for key, (n, title, part) in parts.items()}
    return [
        replace(parts[key][0], text=parts[key][2], relevance=relevance)
        for key, relevance in search_sections(project, passages, text, floor, limit, kind)
    ]


def _parts_of(text: str) -> Iterator[tuple[str, str]]:
    """Yield each section's heading and text. Long ones are split, and empty ones skipped."""
    text = without_comments(text)
    for section in sections_of(text):
        lines = text[section.start : section.end].strip().splitlines()
        part = ""
        if section.level and len(lines) == 1:
            continue
        for line in lines:
            if len(part) > _PART_CHARACTERS // 4 and len(part) + len(line) > _PART_CHARACTERS:
                yield section.title, part.strip()
                part = ""
            part += f"{line}\n"
        if part.strip():
            yield section.title, part.strip()
