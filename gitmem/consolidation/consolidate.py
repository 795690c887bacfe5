"""Plan which learnings to merge or retire, and commit the result."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, NamedTuple

from gitmem.consolidation.groups import Contradiction, Embeddings, Group, find_groups
from gitmem.consolidation.merge import PROMOTED_NOTICE, merge_step
from gitmem.consolidation.settled import Settled
from gitmem.index.transaction import transaction
from gitmem.learnings.batch_edit import Edit, save_edits
from gitmem.learnings.junk import Junk, find_junk, is_protected
from gitmem.learnings.learn import Destination
from gitmem.model.entry import MemoryEntry, severity_rank
from gitmem.model.event import SHOWN
from gitmem.model.results import CommitOutcome
from gitmem.scoring.impact import Score
from gitmem.scoring.usage import Usage, open_usage, with_evidence
from gitmem.search.embedding.embedder import Embedder
from gitmem.search.embedding.settings import embedder_if_working
from gitmem.search.vector_index import vector_index
from gitmem.store.save import proposal_base
from gitmem.store.store import Store

_OFTEN_TOLD = 20
# Where fewer learnings have a sign of use, its lack says nothing: perhaps no hook is watching.
_LEAST_USED = 3


@dataclass(frozen=True, kw_only=True)
class Faded:
    entry: MemoryEntry
    impact: float


@dataclass(frozen=True, kw_only=True)
class Consolidation(CommitOutcome):
    """A consolidation's plan. Once applied, `merged` and `pruned` have the retired ids."""

    duplicates: tuple[Group, ...]
    related: tuple[Group, ...]
    contradictions: tuple[Contradiction, ...]
    faded: tuple[Faded, ...]
    junk: tuple[Junk, ...] = ()
    merged: tuple[str, ...] = ()
    pruned: tuple[str, ...] = ()


class Snapshot(NamedTuple):
    """The active learnings, those to keep in a merge first. `wanted` are the ids asked for."""

    entries: list[MemoryEntry]
    junk: list[Junk]
    scores: dict[str, Score]
    embeddings: Embeddings | None
    wanted: set[str]


def consolidate(
    store: Store,
    references: Sequence[str],
    *,
    apply: bool,
    related: bool,
    junk: bool,
    branch: str | None,
) -> Consolidation:
    destination = Destination(branch=branch)
    destination.check(store)
    base = proposal_base(store) if branch else None
    snapshot = read_snapshot(store, base, embedder_if_working(store), references)
    if related and snapshot.embeddings is None:
        store.reporter.notice("Related groups are found by meaning, and no model is in use.")
    plan = make_plan(store, snapshot, merging_related=related)
    if not apply and branch is None:
        return replace(plan, reason="this is only the plan")
    groups = [
        group
        for group in (*plan.duplicates, *(plan.related if related else ()))
        if related or group.same_words or snapshot.wanted >= _ids(group.entries)
    ]
    steps = [
        merge_step(group.entries, {}, promoted=snapshot.scores[group.entries[0].id].promoted)
        for group in groups
    ]
    notes = {one.entry: f"Pruned: its impact is {one.impact:.2f}." for one in plan.faded}
    notes |= {
        e: f"Pruned with other {lot.reason}." for lot in plan.junk if junk for e in lot.entries
    }
    merging = _ids(entry for group in groups for entry in group.entries)
    pruning = [entry for entry in notes if entry.id not in merging]
    steps += ([Edit(entry, {"status": "obsolete"}, notes[entry])] for entry in pruning)
    saved, changed = save_edits(store, steps, "consolidate", destination)
    if any(snapshot.scores[id].promoted for id in changed):
        store.reporter.notice(PROMOTED_NOTICE)
    return replace(
        plan,
        merged=tuple(e.id for group in groups for e in group.entries[1:] if e.id in changed),
        pruned=tuple(entry.id for entry in pruning if entry.id in changed),
        **asdict(saved),
    )


@transaction
def read_snapshot(
    store: Store, at: str | None, embedder: Embedder | None, references: Sequence[str]
) -> Snapshot:
    """Read the active learnings, with scores and vectors. Machine-made ones are set apart."""
    usage = open_usage(store, at)
    catalog = usage.catalog
    entries = {document: catalog.entry(document) for document in catalog.having("status", "active")}
    scores = {e.id: usage.score(e)._replace(steps=[], factors={}) for e in entries.values()}
    # Skip ids that two files have. `validate` reports those.
    entries = {d: entry for d, entry in entries.items() if len(catalog.having("id", entry.id)) == 1}

    def keep_order(document: int) -> tuple[Any, ...]:
        entry = entries[document]
        score = scores[entry.id]
        promotion = (entry.promotion != "pinned", not score.promoted, entry.promotion == "never")
        return -severity_rank(entry), *promotion, -score.impact, str(entry.created), entry.id

    documents, used = sorted(entries, key=keep_order), with_evidence(usage)
    never_used = [entries[document] for document in documents if document not in used]
    junk = find_junk(never_used)
    set_apart = _ids(entry for lot in junk for entry in lot.entries)
    if len(used) >= _LEAST_USED:
        junk += _often_told(usage, [entry for entry in never_used if entry.id not in set_apart])
    documents = [document for document in documents if entries[document].id not in set_apart]
    embeddings = None
    if embedder:
        vectors = vector_index(store, catalog, embedder)
        if model := vectors.useful_calibration(store):
            embeddings = Embeddings.of(vectors.rows(documents), model)
    wanted = {catalog.find_entry(reference).id for reference in references}
    return Snapshot([entries[document] for document in documents], junk, scores, embeddings, wanted)


def make_plan(store: Store, snapshot: Snapshot, *, merging_related: bool = False) -> Consolidation:
    def is_wanted(*entries: MemoryEntry) -> bool:
        return not snapshot.wanted or any(entry.id in snapshot.wanted for entry in entries)

    groups = find_groups(snapshot.entries, snapshot.embeddings, Settled(store))
    duplicates, related, contradictions = groups
    merging = (*duplicates, *(related if merging_related else ()))
    # Do not prune what will be merged: the pooled evidence may raise its impact.
    grouped = {entry.id for group in merging for entry in group.entries}
    set_apart = (entry for lot in snapshot.junk if lot.kind != "unused" for entry in lot.entries)
    faded = (
        Faded(entry=entry, impact=snapshot.scores[entry.id].impact)
        for entry in (*snapshot.entries, *set_apart)
        if _has_faded(store, entry, snapshot.scores[entry.id]) and entry.id not in grouped
    )
    return Consolidation(
        duplicates=tuple(group for group in duplicates if is_wanted(*group.entries)),
        related=tuple(group for group in related if is_wanted(*group.entries)),
        contradictions=tuple(pair for pair in contradictions if is_wanted(*pair.entries)),
        faded=tuple(one for one in faded if is_wanted(one.entry)),
        junk=tuple(lot for lot in snapshot.junk if is_wanted(*lot.entries)),
    )


def _often_told(usage: Usage, never_used: Sequence[MemoryEntry]) -> list[Junk]:
    def sessions(entry: MemoryEntry) -> int:
        return len({event.session for event in usage.events(entry.id) if event.kind in SHOWN})

    shown = usage.learnings_with_events()
    open_to_it = (entry for entry in never_used if entry.id in shown and not is_protected(entry))
    entries = tuple(entry for entry in open_to_it if sessions(entry) >= _OFTEN_TOLD)
    reason = f"learnings told in {_OFTEN_TOLD} sessions or more, and never used"
    return [Junk(kind="unused", reason=reason, entries=entries)] if entries else []


def _has_faded(store: Store, entry: MemoryEntry, score: Score) -> bool:
    return score.impact < store.config.prune_below and not (is_protected(entry) or score.promoted)


def _ids(entries: Iterable[MemoryEntry]) -> set[str]:
    return {entry.id for entry in entries}
