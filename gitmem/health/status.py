"""The report behind `gitmem status`."""

from collections.abc import Mapping
from dataclasses import dataclass

from gitmem.git.refs import main_remote
from gitmem.health.index_and_embed import IndexState, index_state
from gitmem.index.catalog import open_catalog
from gitmem.index.transaction import transaction
from gitmem.learnings.commit import changed_learnings
from gitmem.store import layout
from gitmem.store.journal import read_journal
from gitmem.store.pending import read_pending, with_states
from gitmem.store.sources import Source, known_sources
from gitmem.store.store import Store
from gitmem.store.tiers import existing_tier
from gitmem.sync.events import unshared_events


@dataclass(frozen=True, kw_only=True)
class Status:
    """The store's state. `commit` takes `pending`, and `uncommitted` only by name."""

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
