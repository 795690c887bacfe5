"""The counts in the web pages' header, limited to what the caller may see."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta

from gitmem.git.refs import main_remote
from gitmem.health.index_and_embed import IndexState, index_state
from gitmem.index.transaction import transaction
from gitmem.model.dates import now, parse_date
from gitmem.scoring.usage import open_usage
from gitmem.scoring.wiki_score import source_material
from gitmem.store.store import Store
from gitmem.store.tiers import stores_of
from gitmem.sync.events import unshared_events
from gitmem.wiki.synthesis import last_run

_DAY_SECONDS = 24 * 3600


@dataclass(frozen=True, kw_only=True)
class Overview:
    """Counts of active learnings. The wiki's source material also counts as type wiki.

    `streak` is the days in a row, up to today or yesterday, with a use or a new learning.
    `drafts` has the title of each page that the last dry run of the wiki would have changed.
    """

    by_type: Mapping[str, int]
    by_tier: Mapping[str, int]
    streak: int
    index: IndexState
    remote: str | None
    unshared_events: int | None
    synthesized: datetime | None
    drafts: Mapping[str, str]


def overview(project: Store) -> Overview:
    sees_all = project.rights.partitions_in("project") is None
    by_type, by_tier, days = Counter[str](), Counter[str](), set[date]()
    for store in stores_of(project):
        types, for_wiki, active_days = _count_active(store, event_days=sees_all)
        by_tier[store.tier] += types.total()
        if store is project:
            types["wiki"] = len(for_wiki)
        by_type += types
        if not store.source:
            days |= active_days
    synthesized, drafts = last_run(project) if sees_all else (None, {})
    return Overview(
        by_type=dict(by_type.most_common()),
        by_tier=dict(by_tier),
        streak=_streak(days),
        index=index_state(project),
        remote=main_remote(project.repo),
        unshared_events=unshared_events(project) if sees_all else None,
        synthesized=parse_date(synthesized) if synthesized else None,
        drafts=drafts,
    )


@transaction
def _count_active(store: Store, *, event_days: bool) -> tuple[Counter[str], set[int], set[date]]:
    """Return the active learnings by type, the wiki's source material, and the days of activity."""
    usage = open_usage(store)
    catalog = usage.catalog
    active = catalog.having("status", "active")
    types = Counter({name: len(own & active) for name, own in catalog.facet_values("type")})
    created = {max(catalog.created[document], 0) // _DAY_SECONDS for document in catalog.documents}
    days = {date(1970, 1, 1) + timedelta(days=day) for day in created}
    if event_days:
        days.update(map(date.fromisoformat, usage.days))
    return types, source_material(usage) & active, days


def _streak(days: set[date]) -> int:
    today = now().astimezone(UTC).date()
    last, length = today if today in days else today - timedelta(days=1), 0
    while last - timedelta(days=length) in days:
        length += 1
    return length
