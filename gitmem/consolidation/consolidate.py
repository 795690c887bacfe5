"""Plan which learnings to merge or prune, merge their fields, and commit the result."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, NamedTuple

from gitmem.consolidation.groups import Contradiction, Embeddings, Group, find_groups
from gitmem.index.transaction import transaction
from gitmem.learnings.batch_edit import Edit, save_edits
from gitmem.learnings.learn import Destination
from gitmem.model import limits
from gitmem.model.entry import (
    IMPORTANCES,
    Lesson,
    MemoryEntry,
    anchor_fields,
    severity_of,
    severity_rank,
)
from gitmem.model.results import CommitOutcome
from gitmem.model.text import fold
from gitmem.scoring.impact import Score
from gitmem.scoring.usage import open_usage
from gitmem.search.embedding.embedder import Embedder
from gitmem.search.embedding.settings import embedder_if_working
from gitmem.search.vector_index import vector_index
from gitmem.store.save import proposal_base
from gitmem.store.store import Store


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
    merged: tuple[str, ...] = ()
    pruned: tuple[str, ...] = ()


class _Snapshot(NamedTuple):
    entries: list[MemoryEntry]
    scores: dict[str, Score]
    embeddings: Embeddings | None
    wanted: set[str]


def consolidate(
    store: Store, references: Sequence[str], *, apply: bool, related: bool, branch: str | None
) -> Consolidation:
    destination = Destination(branch=branch)
    destination.check(store)
    embedder = embedder_if_working(store)
    base = proposal_base(store) if branch else None
    snapshot = _read_snapshot(store, base, embedder, references)
    plan = _plan(store, snapshot, related)
    if not apply and branch is None:
        return replace(plan, reason="this is only the plan")
    groups = (*plan.duplicates, *(plan.related if related else ()))
    steps = [_merge(group, snapshot) for group in groups]
    for one in plan.faded:
        note = f"Pruned: its impact is {one.impact:.2f}."
        steps.append([Edit(one.entry, {"status": "obsolete"}, note)])
    saved, changed = save_edits(store, steps, "consolidate", destination)
    if any(snapshot.scores[id].promoted for id in changed):
        store.reporter.notice("Some of these are promoted. `gitmem promote` updates their lines.")
    return replace(
        plan,
        merged=tuple(e.id for group in groups for e in group.entries[1:] if e.id in changed),
        pruned=tuple(one.entry.id for one in plan.faded if one.entry.id in changed),
        **asdict(saved),
    )


@transaction
def _read_snapshot(
    store: Store, at: str | None, embedder: Embedder | None, references: Sequence[str]
) -> _Snapshot:
    """Read the active learnings, those to keep in a merge first, with scores and vectors."""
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

    documents = sorted(entries, key=keep_order)
    embeddings = None
    if embedder:
        vectors = vector_index(store, catalog, embedder)
        if model := vectors.useful_calibration(store):
            embeddings = Embeddings.of(vectors.rows(documents), model.unrelated)
    wanted = {catalog.find_entry(reference).id for reference in references}
    return _Snapshot([entries[document] for document in documents], scores, embeddings, wanted)


def _plan(store: Store, snapshot: _Snapshot, merging_related: bool) -> Consolidation:
    def is_wanted(*entries: MemoryEntry) -> bool:
        return not snapshot.wanted or any(entry.id in snapshot.wanted for entry in entries)

    if snapshot.embeddings is None:
        store.reporter.notice("Related groups are found by meaning, and no model is in use.")
    duplicates, related, contradictions = find_groups(snapshot.entries, snapshot.embeddings)
    merging = (*duplicates, *(related if merging_related else ()))
    # Do not prune what will be merged: the pooled evidence may raise its impact.
    grouped = {entry.id for group in merging for entry in group.entries}
    faded = (
        Faded(entry=entry, impact=snapshot.scores[entry.id].impact)
        for entry in snapshot.entries
        if _has_faded(store, entry, snapshot.scores[entry.id]) and entry.id not in grouped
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


def _merge(group: Group, snapshot: _Snapshot) -> list[Edit]:
    keeper, *others = group.entries
    retired = {"status": "obsolete", "superseded_by": keeper.id}
    promoted = snapshot.scores[keeper.id].promoted or keeper.promotion == "pinned"
    fields = _merged_fields(keeper, others, promoted=promoted)
    return [
        Edit(keeper, fields, "Takes in its like, with their evidence."),
        *(Edit(entry, retired, f"Merged into {keeper.id}.") for entry in others),
    ]


def _merged_fields(
    keeper: MemoryEntry, others: Sequence[MemoryEntry], *, promoted: bool
) -> dict[str, Any]:
    """Return the keeper's fields that change, so that it says all that the others do."""
    group = [keeper, *others]
    known = {_normalize(text) for _, text in _texts(keeper)}
    added = []
    for label, text in (part for entry in others for part in _texts(entry)):
        if _normalize(text) not in known:
            known.add(_normalize(text))
            added.append(label + text)
    spellings: dict[str, str] = {}
    for tag in _union(group, "tags"):
        spellings.setdefault(fold(tag), tag)
    tags = list(spellings.values())
    detail = "\n\n".join(filter(None, (keeper.detail.rstrip("\n"), *added)))
    wanted = {
        "detail": detail if added else None,
        "tags": tags[: limits.TAGS],
        "keywords": _union(group, "keywords", tags[limits.TAGS :]),
        # Files would narrow a promoted rule that has none.
        "files": None if promoted and not keeper.files else _union(group, "files"),
        "anchors": [anchor_fields(a) for a in dict.fromkeys(a for e in group for a in e.anchors)],
        "commands": _union(group, "commands"),
        "importance": max((entry.importance for entry in group), key=IMPORTANCES.index),
        "promotion": next((e.promotion for e in group if e.promotion == "pinned"), None),
        "merged_from": _union(group, "merged_from", [entry.id for entry in others]),
    }
    before = keeper.to_dict()
    return {name: value for name, value in wanted.items() if value and value != before[name]}


def _texts(entry: MemoryEntry) -> Iterator[tuple[str, str]]:
    """Yield a learning's texts with labels. The detail stays whole, for its code and lists."""
    lesson = entry.lesson or Lesson()
    parts = {
        "Also: ": entry.summary,
        "": entry.detail.strip("\n"),
        "When: ": lesson.trigger,
        "Impact: ": lesson.impact,
        "Prevention: ": lesson.prevention,
    }
    return ((label, text) for label, text in parts.items() if text.strip())


def _normalize(text: str) -> str:
    return re.sub(r"[ \t]+$", "", text, flags=re.MULTILINE).rstrip(".\n")


def _union(group: Sequence[MemoryEntry], name: str, more: Sequence[str] = ()) -> list[str]:
    return list(dict.fromkeys([*(item for entry in group for item in getattr(entry, name)), *more]))
