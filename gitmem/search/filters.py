"""Search filters: reading them from arguments and `name:value` words, and applying them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime

from gitmem.index.catalog import Catalog
from gitmem.model import limits
from gitmem.model.dates import parse_window_edge
from gitmem.model.entry import IMPACT_TIERS, SEVERITIES, STATUSES, TIERS, TYPES, patterns_of
from gitmem.model.findings import InvalidInput, invalid
from gitmem.model.globs import covers, match_length, matches
from gitmem.model.text import did_you_mean, fold

STATUS_FILTERS = (*STATUSES, "retired", "all")

_CHOICES: dict[str, tuple[str, ...]] = {
    "type": TYPES,
    "status": STATUS_FILTERS,
    "severity": SEVERITIES,
    "tier": (*TIERS, "source"),
    "impact_tier": IMPACT_TIERS,
}
_FILTER_WORD = re.compile(
    r'(?<!\S)(type|tag|category|severity|status|since|until):(?:"([^"\n]+)"|([^\s"]+))(?!\S)',
    re.IGNORECASE,
)


@dataclass(eq=False, repr=False)
class Filters:
    """The filters of a search. A learning must have every tag, and any item of each other list."""

    tags: list[str] = field(default_factory=list)
    types: list[str] = field(default_factory=list)
    statuses: list[str] = field(default_factory=list)
    paths: list[str] = field(default_factory=list)
    tiers: list[str] = field(default_factory=list)
    impact_tiers: list[str] = field(default_factory=list)
    min_impact: float = 0
    reviewed: bool = False
    attached: bool = False
    category: str | None = None
    min_severity: str | None = None
    since: datetime | None = None
    until: datetime | None = None

    def add(self, name: str, value: str) -> None:
        """Check and add one filter, such as `add("type", "decision")`."""
        if name in ("since", "until"):
            try:
                setattr(self, name, parse_window_edge(value, end=name == "until"))
            except ValueError as cause:
                hint = "Give a date such as 2026-03-14, or an age such as 12h, 7d, 2w, 6mo."
                raise invalid("bad_filter", f"{value!r} {cause}", hint, field=name) from None
            return
        choice = fold(value.strip())
        if name in _CHOICES and choice not in _CHOICES[name]:
            hint = f"{did_you_mean(choice, _CHOICES[name])}Use one of: {', '.join(_CHOICES[name])}."
            raise invalid("bad_filter", f"{value!r} is not allowed", hint, field=name)
        if name == "category":
            self.category = choice
        elif name == "severity":
            self.min_severity = choice
        else:
            getattr(self, "statuses" if name == "status" else f"{name}s").append(choice)


def take_filters(query: str, filters: Filters) -> str:
    """Move the query's filter words into `filters`, and return the rest."""
    if len(query.encode("utf-8", "replace")) > limits.QUERY_BYTES:
        message = f"is over the limit of {limits.QUERY_BYTES // 1024} KiB"
        raise invalid("limit", message, "Search for the part that matters.", field="query")

    def take(word: re.Match[str]) -> str:
        name, value = word[1].lower(), word[2] or word[3]
        values = value.split(",") if name in ("type", "tag", "status") else [value]
        # Pasted errors hold words like status:500, which are text to search for.
        if not _are_valid(name, values):
            return word[0]
        for one in filter(None, values):
            filters.add(name, one)
        return ""

    return _FILTER_WORD.sub(take, query).strip()


def text_beside_learnings(query: str, *, is_for_wiki: bool = False) -> str:
    """Return the text to search notes or wiki pages for: none, if a filter rules them out."""
    filters = Filters()
    text = take_filters(query, filters)
    if is_for_wiki and set(filters.types) == {"wiki"}:
        filters.types.clear()
    return text if vars(filters) == vars(Filters()) else ""


def admitted(catalog: Catalog, filters: Filters) -> set[int]:
    """Return the documents that pass the filters on fields and dates."""
    meanings = {"all": STATUSES, "retired": STATUSES[1:]}
    statuses = [s for name in filters.statuses or ["active"] for s in meanings.get(name, [name])]
    documents = catalog.having("status", *statuses)
    for tag in filters.tags:
        documents &= catalog.having("tag", tag)
    if filters.types:
        documents &= catalog.having("type", *filters.types)
    if filters.attached:
        documents &= catalog.having_any("glob")
    if filters.category:
        documents &= catalog.having("category", filters.category)
    if filters.min_severity:
        lowest = SEVERITIES.index(filters.min_severity)
        documents &= catalog.having("severity", *SEVERITIES[lowest:])
    if filters.since:
        documents = {d for d in documents if catalog.created[d] >= filters.since.timestamp()}
    if filters.until:
        documents = {d for d in documents if catalog.created[d] <= filters.until.timestamp()}
    return documents


def attached(catalog: Catalog, paths: Sequence[str]) -> dict[int, int]:
    """Return the documents whose globs cover any of the paths, with how specific the glob is."""
    closest: dict[int, int] = {}
    for pattern, documents in catalog.facet_values("glob"):
        for path in (path for path in paths if matches(pattern, path)):
            score = match_length(pattern, path)
            for document in documents:
                if covers(patterns_of(catalog.entry(document)), path):
                    closest[document] = max(closest.get(document, 0), score)
    return closest


def _are_valid(name: str, values: list[str]) -> bool:
    try:
        for value in filter(None, values):
            Filters().add(name, value)
    except InvalidInput:
        return False
    return any(values)
