"""The store's counts: all for `gitmem status`, and what a caller may see for the web pages."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, timedelta

from gitmem.git.refs import main_remote
from gitmem.health.index_and_embed import IndexState, index_state
from gitmem.index.catalog import open_catalog
from gitmem.index.transaction import transaction
from gitmem.learnings.commit import changed_learnings
from gitmem.learnings.stranded import stranded_learnings
from gitmem.model.dates import now, parse_date
from gitmem.scoring.usage import open_usage
from gitmem.scoring.wiki_score import source_material
from gitmem.search.filters import Filters, admitted
from gitmem.store import layout
from gitmem.store.journal import read_journal
from gitmem.store.pending import read_pending, with_states
from gitmem.store.save import open_waiting_list
from gitmem.store.sources import Source, known_sources
from gitmem.store.store import Store
from gitmem.store.tiers import existing_tier, stores_of
from gitmem.sync.events import unshared_events

_DAY_SECONDS = 24 * 3600


@dataclass(frozen=True, kw_only=True)
class Status:
    """The store's state. `commit` takes `pending`, and `uncommitted` only by name.

    The files in `waiting` are for `propose`. `stranded` has the summaries, by id, of the learnings
    that have lost their branch.
    """

    initialised: bool
    branch: str | None
    default_branch: str | None
    by_status: Mapping[str, int]
    by_type: Mapping[str, int]
    pending: tuple[str, ...]
    uncommitted: tuple[str, ...]
    index: IndexState
    journalled_events: int = 0
    user_tier: str | None = None
    remote: str | None = None
    unshared_events: int = 0
    sources: tuple[Source, ...] = ()
    waiting: tuple[str, ...] = ()
    stranded: Mapping[str, str] = field(default_factory=dict)


def status(store: Store) -> Status:
    pending = pending_paths(store)
    default, user = store.refs().default, existing_tier(store, "user")
    return Status(
        initialised=is_initialised(store),
        branch=store.repo.branch(),
        default_branch=default.name if default else None,
        by_status=_count_by(store, "status"),
        by_type=_count_by(store, "type"),
        pending=pending,
        uncommitted=tuple(sorted(set(changed_learnings(store)).difference(pending))),
        index=index_state(store),
        journalled_events=len(set(read_journal(store))),
        remote=main_remote(store.repo),
        unshared_events=unshared_events(store),
        sources=tuple(known_sources(store)),
        user_tier=str(user.repo.root) if user else None,
        waiting=tuple(open_waiting_list(store).unmerged()),
        stranded={entry.id: entry.summary for entry, _ in stranded_learnings(store)},
    )


def is_initialised(store: Store) -> bool:
    return store.read(layout.schema_path("learning")) is not None


def pending_paths(store: Store) -> tuple[str, ...]:
    items = read_pending(store)
    return tuple(
        item.change.path
        for item, state in with_states(store, items)
        if state in ("ready", "undone", "discarded")
    )


@transaction
def _count_by(store: Store, facet: str) -> dict[str, int]:
    return {value: len(documents) for value, documents in open_catalog(store).facet_values(facet)}


@dataclass(frozen=True, kw_only=True)
class Overview:
    """Counts of active learnings. The wiki's source material also counts as type wiki.

    `streak` is the days in a row, up to today or yesterday, with a use or a new learning.
    `drafts` has the title of each page that the last dry run of the wiki would have changed.
    `inbox` is the number of drafts there, if the caller may see them.
    """

    by_type: Mapping[str, int]
    by_tier: Mapping[str, int]
    streak: int
    index: IndexState
    remote: str | None
    unshared_events: int | None
    synthesized: datetime | None
    drafts: Mapping[str, str]
    inbox: int | None = None


def overview(project: Store) -> Overview:
    # Slow to import, and `status` needs neither.
    from gitmem.capture.inbox import count_drafts
    from gitmem.wiki.synthesis import last_run

    sees_all = project.rights.partitions_in("project") is None
    by_tier, days = Counter[str](), set[date]()
    for store in stores_of(project):
        active, active_days = _activity(store, event_days=sees_all)
        by_tier[store.tier] += active
        if not store.source:
            days |= active_days
    synthesized, drafts = last_run(project) if sees_all else (None, {})
    return Overview(
        by_type=count_by_type(project, Filters()),
        by_tier=dict(by_tier),
        streak=_streak(days),
        index=index_state(project),
        remote=main_remote(project.repo),
        unshared_events=unshared_events(project) if sees_all else None,
        synthesized=parse_date(synthesized) if synthesized else None,
        drafts=drafts,
        inbox=count_drafts(project, by_tier.total()) if sees_all else None,
    )


def count_by_type(project: Store, filters: Filters) -> dict[str, int]:
    """Count the learnings of all tiers that pass the filters. Source material is also type wiki."""
    counts = Counter[str]()
    for store in stores_of(project):
        if store.tier in (filters.tiers or [store.tier]):
            counts += _count_types(store, filters)
    return dict(counts.most_common())


@transaction
def _count_types(store: Store, filters: Filters) -> Counter[str]:
    usage = open_usage(store)
    wanted = admitted(usage.catalog, filters)
    types = Counter({name: len(own & wanted) for name, own in usage.catalog.facet_values("type")})
    if store.tier == "project":
        types["wiki"] = len(source_material(usage) & wanted)
    return types


@transaction
def _activity(store: Store, *, event_days: bool) -> tuple[int, set[date]]:
    """Return the number of active learnings, and the days with a use or a new learning."""
    usage = open_usage(store)
    catalog = usage.catalog
    created = {max(catalog.created[document], 0) // _DAY_SECONDS for document in catalog.documents}
    days = {date(1970, 1, 1) + timedelta(days=day) for day in created}
    if event_days:
        days.update(map(date.fromisoformat, usage.days))
    return len(catalog.having("status", "active")), days


def _streak(days: set[date]) -> int:
    today = now().astimezone(UTC).date()
    last, length = today if today in days else today - timedelta(days=1), 0
    while last - timedelta(days=length) in days:
        length += 1
    return length
