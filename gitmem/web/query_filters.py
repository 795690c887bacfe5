"""Completing and checking a search's `name:value` filters. Recall reads invalid ones as text."""

import re
from typing import NamedTuple

from gitmem import Finding, MemoryEntry
from gitmem.model.entry import SEVERITIES, TYPES
from gitmem.model.findings import InvalidInput
from gitmem.model.text import fold
from gitmem.search.filters import STATUS_FILTERS, Filters, take_filters

_CHOICES = {"type": TYPES, "status": STATUS_FILTERS, "severity": SEVERITIES}
_CHECKED = re.compile(r"(?i)(?<!\S)(type|status|severity|since|until):(\S+)")
_LAST = re.compile(
    r'(?i)(?<!\S)(type|tag|category|severity|status|since|until):(?:"([^"\n]*)|([^\s"]*))\Z'
)


class LabelPrefix(NamedTuple):
    """A half-typed tag or category (`start`), and the query without it (`rest`)."""

    name: str
    start: str
    rest: str

    def matches(self, entry: MemoryEntry) -> bool:
        labels = entry.tags if self.name == "tag" else (entry.category or "",)
        return any(fold(label).startswith(self.start) for label in labels)


def complete_query(query: str) -> tuple[str, LabelPrefix | None]:
    """Expand the half-typed last word. For a tag or category, also return its prefix."""
    last = _LAST.search(query)
    if not last:
        return f"{query}*" if re.search(r"(?<!\S)\w+\Z", query) else query, None
    name, before = last[1].lower(), query[: last.start()]
    value = fold(last[2] or last[3] or "")
    *whole, start = value.split(",") if name in ("type", "tag", "status") else (value,)
    rest = f"{before}{name}:{','.join(whole)}" if whole else before
    if not start:
        return rest, None
    if name in ("tag", "category"):
        return f'{query}"' if last[2] else query, LabelPrefix(name, start, rest)
    if name not in _CHOICES:
        return before if find_filter_error(last[0]) else query, None
    fitting = [choice for choice in _CHOICES[name] if choice.startswith(start)] or [start]
    return f"{before}{name}:{','.join([*whole, *fitting])}", None


def find_filter_error(query: str) -> Finding | None:
    """Return the error in the first word that looks like a filter but is invalid."""
    for name, values in _CHECKED.findall(take_filters(query, Filters())):
        try:
            for value in filter(None, values.split(",")):
                Filters().add(name.lower(), value)
        except InvalidInput as error:
            return error.findings[0]
    return None


def without_types(query: str) -> str:
    return re.sub(r"(?i)(?<!\S)type:\S+", "", query).strip()


def has_only_filters(query: str) -> bool:
    return not _CHECKED.sub("", take_filters(query, Filters())).strip()
