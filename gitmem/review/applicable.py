"""Finding the existing learnings that apply to the code that a branch changes."""

import re
from collections.abc import Iterator, Mapping, Sequence

from gitmem.learnings.best_hits import Search
from gitmem.learnings.find import find
from gitmem.model.entry import MemoryEntry, patterns_of, severity_rank
from gitmem.model.findings import Finding
from gitmem.model.globs import covers
from gitmem.model.text import count, one_line
from gitmem.search.filters import Filters
from gitmem.store.store import Store

_PROBLEMS = ("lesson", "warning", "bug", "correction")
_MAX_NOTES, _MAX_SUBJECTS, _MIN_SCORE = 15, 10, 0.45

Lines = Mapping[str, Sequence[tuple[int, str]]]


def applicable(
    store: Store, entries: Sequence[MemoryEntry], lines: Lines, subjects: Sequence[str]
) -> Iterator[Finding]:
    """Yield notes, most severe first. `lines` has each changed file with its added lines."""
    found = {entry.id: _place(entry, lines) for entry in entries}
    places = {id: place for id, place in found.items() if place}
    for subject in subjects[:_MAX_SUBJECTS] if lines else ():
        search = Search(subject, Filters(types=list(_PROBLEMS)), 3, _MIN_SCORE)
        for _, hit, _ in find(store, search):
            if not patterns_of(hit.entry):
                places.setdefault(hit.entry.id, (hit.entry.path, 1))

    def urgency(entry: MemoryEntry) -> tuple[int, bool, bool]:
        return severity_rank(entry), entry.type in _PROBLEMS, bool(entry.anchors)

    ranked = sorted((entry for entry in entries if entry.id in places), key=urgency, reverse=True)
    for entry in ranked[:_MAX_NOTES]:
        lead = "This went wrong here before" if entry.type in _PROBLEMS else "Known about this code"
        yield Finding(
            kind="applies",
            severity="note",
            id=entry.id,
            path=places[entry.id][0],
            line=places[entry.id][1],
            message=f"{lead} ({entry.id}): {one_line(entry.summary, 300)}",
            hint=one_line(entry.lesson.prevention if entry.lesson else entry.detail, 200),
        )
    if len(ranked) > _MAX_NOTES:
        more = count(len(ranked) - _MAX_NOTES, "more learning")
        store.reporter.notice(f"Left out {more} about this code; see `gitmem recall -f`.")


def _place(entry: MemoryEntry, lines: Lines) -> tuple[str, int] | None:
    if patterns := patterns_of(entry):
        path = next((path for path in lines if covers(patterns, path)), None)
        return (path, lines[path][0][0] if lines[path] else 1) if path else None
    if entry.type not in _PROBLEMS or not entry.keywords:
        return None
    keyword = re.compile(rf"(?<!\w)(?:{'|'.join(map(re.escape, entry.keywords))})(?!\w)", re.I)
    places = ((path, n) for path, own in lines.items() for n, text in own if keyword.search(text))
    return next(places, None)
