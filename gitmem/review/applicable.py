"""What the team knows already about the code that a branch changes."""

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

_MISHAPS = ("lesson", "warning", "bug", "correction")
_LISTED, _SUBJECTS, _FITTING = 15, 10, 0.45

Lines = Mapping[str, Sequence[tuple[int, str]]]


def applicable(
    store: Store, entries: Sequence[MemoryEntry], lines: Lines, subjects: Sequence[str]
) -> Iterator[Finding]:
    """`lines` has every changed file, with what was added to it. The most severe come first."""
    places = {entry.id: place for entry in entries if (place := _place(entry, lines))}
    for subject in subjects[:_SUBJECTS] if lines else ():
        for _, hit, _ in find(store, Search(subject, Filters(types=list(_MISHAPS)), 3, _FITTING)):
            if not patterns_of(hit.entry):
                places.setdefault(hit.entry.id, (hit.entry.path, 1))

    def urgency(entry: MemoryEntry) -> tuple[int, bool, bool]:
        severity = severity_rank(entry)
        return severity, entry.type in _MISHAPS, bool(entry.anchors)

    fitting = sorted((entry for entry in entries if entry.id in places), key=urgency, reverse=True)
    for entry in fitting[:_LISTED]:
        lead = "This went wrong here before" if entry.type in _MISHAPS else "Known about this code"
        yield Finding(
            kind="applies",
            severity="note",
            id=entry.id,
            path=places[entry.id][0],
            line=places[entry.id][1],
            message=f"{lead} ({entry.id}): {one_line(entry.summary, 300)}",
            hint=one_line(entry.lesson.prevention if entry.lesson else entry.detail, 200),
        )
    if rest := fitting[_LISTED:]:
        more = count(len(rest), "more learning")
        store.reporter.notice(f"Left out {more} about this code; see `gitmem recall -f`.")


def _place(entry: MemoryEntry, lines: Lines) -> tuple[str, int] | None:
    if patterns := patterns_of(entry):
        path = next((path for path in lines if covers(patterns, path)), None)
        return (path, lines[path][0][0] if lines[path] else 1) if path else None
    if entry.type not in _MISHAPS or not entry.keywords:
        return None
    keyword = re.compile(rf"(?<!\w)(?:{'|'.join(map(re.escape, entry.keywords))})(?!\w)", re.I)
    places = ((path, n) for path, own in lines.items() for n, text in own if keyword.search(text))
    return next(places, None)
