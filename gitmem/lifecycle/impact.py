"""Impact: how useful a learning is, from 0 to 1. It starts from what the learning itself shows."""

import re

from gitmem.model.entry import MemoryEntry, body_of, severity_of

_LOWEST_START, _FOR_SPECIFICITY, _FOR_IMPORTANCE = 0.40, 0.10, 0.05
_IMPORTANCE = {"low": 0.0, "medium": 0.5, "high": 1.0, "critical": 1.0}
_CONCRETE = re.compile(r"`|\d|\w[_/.]\w|[a-z][A-Z]|--\w")


def impact_of(entry: MemoryEntry) -> float:
    importance = max(_IMPORTANCE[entry.importance], _IMPORTANCE[severity_of(entry) or "low"])
    start = _LOWEST_START + _FOR_SPECIFICITY * _specificity(entry) + _FOR_IMPORTANCE * importance
    return round(start, 3)


def _specificity(entry: MemoryEntry) -> float:
    body = body_of(entry)
    signs = (
        bool(entry.tags or entry.keywords),
        bool(entry.files or entry.commands),
        min(len(body.strip()) / 80, 1),
        bool(_CONCRETE.search(f"{entry.summary} {body}")),
    )
    return sum(signs) / len(signs)
