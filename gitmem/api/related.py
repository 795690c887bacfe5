"""Find the notes and wiki pages to show beside a recall's hits."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import gitmem
from gitmem.api.operation import split_names
from gitmem.model.entry import TIERS
from gitmem.model.results import Hit, corrected_words


def related_notes_and_pages(
    memory: "gitmem.Memory", query: str, options: Mapping[str, Any], hits: Sequence[Hit]
) -> "tuple[list[gitmem.Note], list[gitmem.WikiPage]]":
    """Search notes and pages, unless the recall's `options` filter on a field they lack."""
    filters = {name: v for name, v in options.items() if name not in ("limit", "min_score")}
    tiers, types = split_names(filters.pop("tier", TIERS)), split_names(filters.pop("type", ()))
    if filters or set(types) - {"wiki"}:
        return [], []
    meant = corrected_words(hits)
    if meant:
        query = re.sub(r"\w+", lambda word: meant.get(word[0].lower(), word[0]), query)
    notes = [] if types else [note for note in memory.search_notes(query) if note.tier in tiers]
    return notes, memory.wiki.search(query) if "project" in tiers else []
