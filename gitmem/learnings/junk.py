"""Recognise learnings that teach nothing: series of machine-made records, and status reports."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from gitmem.model.entry import MemoryEntry, patterns_of, severity_of

_Form = tuple[str, ...]
_LEAST_IN_SERIES, _LEAST_FIXED_WORDS, _LEAST_LABELS, _LONGEST_RECORD = 4, 4, 3, 600
# A number, a path, or a name with a hyphen.
_ID = re.compile(r"\d|\w[-/_.]\w")
_COUNT = re.compile(r"(?<![\w./#§:=@-])~?\d{1,4}\+? ?(?=[^\W\d_]{3})")
_ESTIMATE = re.compile(r"(?<!\S)~\d")
_TICK = re.compile(r"✅|(?m:^\s*[-*] \[[xX]\])")
_LEAST_COUNTS, _WORDS_PER_COUNT = 3, 14


@dataclass(frozen=True, kw_only=True)
class Junk:
    """Learnings to retire together. `kind` is series, status or unused; `reason` explains it."""

    kind: str
    reason: str
    entries: tuple[MemoryEntry, ...]


def is_protected(entry: MemoryEntry) -> bool:
    """Whether someone has said that a learning matters, so that it is never retired in bulk."""
    return entry.promotion == "pinned" or severity_of(entry) in ("high", "critical")


def find_junk(entries: Sequence[MemoryEntry]) -> list[Junk]:
    """Return each series, and the status reports as one lot."""
    entries = [entry for entry in entries if not (is_protected(entry) or entry.wiki)]
    lots = [
        Junk(kind="series", reason="records that differ only in ids", entries=tuple(series))
        for series in _series(entries)
    ]
    taken = {entry.id for lot in lots for entry in lot.entries}
    reports = tuple(entry for entry in entries if entry.id not in taken and _is_report(entry))
    if reports:
        lots.append(Junk(kind="status", reason="reports of work done", entries=reports))
    return lots


def _series(entries: Sequence[MemoryEntry]) -> Iterator[list[MemoryEntry]]:
    """Yield the learnings that fill in one form. A form is a text with its ids left blank."""
    forms: dict[_Form, list[MemoryEntry]] = defaultdict(list)
    for entry in entries:
        text = f"{entry.summary} {entry.detail.removeprefix(entry.summary)}"
        # A rule that each package has for itself is no record.
        is_rule = entry.source_type == "claude_md" or (patterns_of(entry) and "`" in text)
        if len(text) <= _LONGEST_RECORD and not is_rule:
            forms[tuple("" if _ID.search(word) else word for word in text.split())].append(entry)
    # Forms with the same row of labels, such as "Agent:" and "Reason:", may be variants of one.
    families = defaultdict(list)
    for form in sorted(forms, key=lambda form: -len(forms[form])):
        labels = tuple(word for word in form if word.endswith(":"))[:_LEAST_LABELS]
        families[labels if len(labels) == _LEAST_LABELS else form].append(form)
    for commonest, *others in families.values():
        if _distinct(forms[commonest]) > 1 and sum(map(bool, commonest)) >= _LEAST_FIXED_WORDS:
            variants = (form for form in others if _share_half(set(form), set(commonest)))
            series = [entry for form in (commonest, *variants) for entry in forms[form]]
            if _distinct(series) >= _LEAST_IN_SERIES:
                yield series


def _distinct(entries: Sequence[MemoryEntry]) -> int:
    return len({entry.summary for entry in entries})


def _share_half(one: set[str], other: set[str]) -> bool:
    return 2 * len(one & other) >= min(len(one), len(other))


def _is_report(entry: MemoryEntry) -> bool:
    """Whether a text is a list of ticks, or a tally with an estimate: "14 issues in ~28 min"."""
    if "```" in entry.detail:
        return False
    text = f"{entry.summary}\n{entry.detail.removeprefix(entry.summary)}"
    if "~" in text and _ESTIMATE.search(text):
        counts = len(_COUNT.findall(text))
        return counts >= _LEAST_COUNTS and counts * _WORDS_PER_COUNT >= len(text.split())
    # Ticks beside crosses are a list of dos and don'ts.
    is_list = ("✅" in text or "]" in text) and "❌" not in text
    return is_list and len(_TICK.findall(text)) >= max(_LEAST_COUNTS, text.count("\n") / 2)
