"""Write the domain note: the learnings with the most impact, under the most used tags."""

import re
from collections import defaultdict
from dataclasses import replace
from itertools import islice

from gitmem.anchors.staleness import Staleness
from gitmem.index.transaction import transaction
from gitmem.model.entry import MemoryEntry
from gitmem.model.text import fold
from gitmem.promotion.lines import line_of
from gitmem.scan.facts import more, prose, shortened
from gitmem.scan.project_files import ProjectFiles
from gitmem.scoring.usage import Usage, open_usage
from gitmem.store import layout
from gitmem.store.store import Store

_TOPICS, _PER_TOPIC = 4, 3
# Each recall moves an impact a little, and that must not reorder the note.
_MARGIN = 0.03


@transaction
def domain_lines(store: Store, files: ProjectFiles, previous: str) -> list[str]:
    """Return the note's lines. `previous` is its current generated text."""
    if not any(path.startswith(layout.LEARNINGS) for path in files.paths):
        return []
    listed = re.findall(r"(?m)^[-*+] +(L-[0-9a-z]{10})\b", previous)
    staleness = Staleness(store)
    usage = open_usage(store)
    active = map(usage.catalog.entry, usage.catalog.having("status", "active"))
    entries = [
        entry
        for entry in active
        if not entry.partition and entry.promotion != "never" and entry.path in files
        # A rule from an instruction file reaches agents by that file.
        if entry.source_type != "claude_md"
    ]
    sections: list[list[str]] = []
    shown: set[str] = set()
    for tag, members in _topics(entries):
        others = [entry for entry in members if entry.id not in shown]
        if chosen := _best(usage, staleness, others, listed):
            shown.update(entry.id for entry in chosen)
            sections.append([f"## {prose(tag, 40)}", "", *map(_line, chosen), ""])
        if len(sections) == _TOPICS:
            break
    lines = [line for section in sections for line in section]
    left_out = len(entries) - len(shown)
    if lines and left_out:
        return [*lines, f'`gitmem recall "TOPIC"` finds {more(left_out)}.']
    return lines[:-1]


def _topics(entries: list[MemoryEntry]) -> list[tuple[str, list[MemoryEntry]]]:
    members = defaultdict(list)
    for entry in entries:
        for tag in set(map(fold, entry.tags)):
            members[tag].append(entry)
    order = sorted(members, key=lambda tag: (-len(members[tag]), tag))
    spellings = {fold(tag): tag for tag in sorted(tag for one in entries for tag in one.tags)}
    return [(spellings[tag], members[tag]) for tag in order]


def _best(
    usage: Usage, staleness: Staleness, entries: list[MemoryEntry], listed: list[str]
) -> list[MemoryEntry]:
    """Choose the top learnings, keeping those `listed` unless others beat them by the margin."""
    impact = {entry.id: usage.impact(entry) for entry in entries}
    by_id = {entry.id: entry for entry in sorted(entries, key=lambda entry: entry.path)}

    def top(ids: list[str]) -> list[str]:
        fresh = (id for id in ids if id in by_id and not staleness.is_stale(by_id[id]))
        return list(islice(fresh, _PER_TOPIC))

    best, current = top(sorted(impact, key=lambda id: (-impact[id], id))), top(listed)
    is_close = len(current) == len(best) and all(
        impact[new] - impact[old] <= _MARGIN for new, old in zip(best, current, strict=True)
    )
    return [by_id[id] for id in (current if is_close else best)]


def _line(entry: MemoryEntry) -> str:
    brief = replace(entry, summary=shortened(entry.summary, width=140), lesson=None)
    return line_of(brief, with_files=False)
