"""The plan for tidying a store, and applying it as one commit."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, NamedTuple

from gitmem.consolidation.groups import (
    Contradiction,
    Group,
    Meanings,
    find_groups,
    meanings_of,
)
from gitmem.consolidation.merge import merged_fields
from gitmem.index.transaction import transaction
from gitmem.learnings.batch_edit import Edit, save_edits
from gitmem.learnings.learn import Destination
from gitmem.learnings.results import CommitOutcome
from gitmem.model.entry import MemoryEntry, severity_of, severity_rank
from gitmem.scoring.impact import Score
from gitmem.scoring.usage import open_usage
from gitmem.search.embedding.embedder import Embedder
from gitmem.search.embedding.settings import embedder_if_working
from gitmem.search.vectors import vector_index
from gitmem.store.save import proposal_base
from gitmem.store.store import Store


@dataclass(frozen=True, kw_only=True)
class Faded:
    entry: MemoryEntry
    impact: float


@dataclass(frozen=True, kw_only=True)
class Consolidation(CommitOutcome):
    """The plan. If it was applied, `merged` and `pruned` have the ids that it retired."""

    duplicates: tuple[Group, ...]
    related: tuple[Group, ...]
    contradictions: tuple[Contradiction, ...]
    faded: tuple[Faded, ...]
    merged: tuple[str, ...] = ()
    pruned: tuple[str, ...] = ()


class _Survey(NamedTuple):
    entries: list[MemoryEntry]
    scores: dict[str, Score]
    meanings: Meanings | None
    wanted: set[str]


def consolidate(
    store: Store, references: Sequence[str], *, apply: bool, related: bool, branch: str | None
) -> Consolidation:
    destination = Destination(branch=branch)
    destination.check(store)
    embedder = embedder_if_working(store)
    base = proposal_base(store) if branch else None
    survey = _survey(store, base, embedder, references)
    plan = _plan(store, survey, related)
    if not apply and branch is None:
        return replace(plan, reason="this is only the plan")
    groups = (*plan.duplicates, *(plan.related if related else ()))
    steps = [*(_merge(group, survey) for group in groups), *map(_prune, plan.faded)]
    saved, changed = save_edits(store, steps, "consolidate", destination)
    if any(survey.scores[id].promoted for id in changed):
        store.reporter.notice("Some of these are promoted. `gitmem promote` updates their lines.")
    return replace(
        plan,
        merged=tuple(e.id for group in groups for e in group.entries[1:] if e.id in changed),
        pruned=tuple(one.entry.id for one in plan.faded if one.entry.id in changed),
        **asdict(saved),
    )


@transaction
def _survey(
    store: Store, at: str | None, embedder: Embedder | None, references: Sequence[str]
) -> _Survey:
    usage = open_usage(store, at)
    catalog = usage.catalog
    entries = {document: catalog.entry(document) for document in catalog.having("status", "active")}
    scores = {e.id: usage.score(e)._replace(course=[], factors={}) for e in entries.values()}
    # Two files with one id are for `validate` to sort out.
    entries = {d: entry for d, entry in entries.items() if len(catalog.having("id", entry.id)) == 1}

    def claim_to_stay(document: int) -> tuple[Any, ...]:
        entry = entries[document]
        severity = severity_rank(entry)
        score = scores[entry.id]
        placed = (entry.promotion != "pinned", not score.promoted, entry.promotion == "never")
        return -severity, *placed, -score.impact, str(entry.created), entry.id

    documents = sorted(entries, key=claim_to_stay)
    meanings = None
    if embedder:
        vectors = vector_index(store, catalog, embedder)
        if model := vectors.useful_calibration(store):
            meanings = meanings_of(vectors.rows(documents), model.unrelated)
    wanted = {catalog.find_entry(reference).id for reference in references}
    return _Survey([entries[document] for document in documents], scores, meanings, wanted)


def _plan(store: Store, survey: _Survey, merging_related: bool) -> Consolidation:
    def is_wanted(*entries: MemoryEntry) -> bool:
        return not survey.wanted or any(entry.id in survey.wanted for entry in entries)

    if survey.meanings is None:
        store.reporter.notice("Related groups are found by meaning, and no model is in use.")
    duplicates, related, contradictions = find_groups(survey.entries, survey.meanings)
    merging = (*duplicates, *(related if merging_related else ()))
    # A merge pools the evidence, which may lift the result.
    grouped = {entry.id for group in merging for entry in group.entries}
    faded = (
        Faded(entry=entry, impact=survey.scores[entry.id].impact)
        for entry in survey.entries
        if _has_faded(store, entry, survey.scores[entry.id]) and entry.id not in grouped
    )
    return Consolidation(
        duplicates=tuple(group for group in duplicates if is_wanted(*group.entries)),
        related=tuple(group for group in related if is_wanted(*group.entries)),
        contradictions=tuple(pair for pair in contradictions if is_wanted(*pair.entries)),
        faded=tuple(one for one in faded if is_wanted(one.entry)),
    )


def _has_faded(store: Store, entry: MemoryEntry, score: Score) -> bool:
    protected = entry.promotion == "pinned" or severity_of(entry) in ("high", "critical")
    return score.impact < store.config.prune_below and not (protected or score.promoted)


def _merge(group: Group, survey: _Survey) -> list[Edit]:
    keeper, *others = group.entries
    retired = {"status": "obsolete", "superseded_by": keeper.id}
    promoted = survey.scores[keeper.id].promoted or keeper.promotion == "pinned"
    return [
        Edit(
            keeper,
            merged_fields(keeper, others, promoted=promoted),
            "Takes in its like, with their evidence.",
        ),
        *(Edit(entry, retired, f"Merged into {keeper.id}.") for entry in others),
    ]


def _prune(one: Faded) -> list[Edit]:
    return [Edit(one.entry, {"status": "obsolete"}, f"Pruned: its impact is {one.impact:.2f}.")]
