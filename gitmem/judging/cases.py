"""The questions that only a model can answer: about a close pair, or about a stale learning."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, zip_longest

from gitmem.anchors.change import diff_of
from gitmem.anchors.locate import Locator
from gitmem.consolidation.consolidate import read_snapshot
from gitmem.consolidation.groups import candidate_pairs
from gitmem.consolidation.pairs import nearest_pairs
from gitmem.consolidation.settled import Settled
from gitmem.git.snapshot import Snapshot
from gitmem.learnings.compare import LearningText, files_differ, has_same_words, jaccard, likeness
from gitmem.learnings.find import anchored_hits
from gitmem.model.entry import MemoryEntry, body_of, joint_version
from gitmem.model.event import hashed
from gitmem.search.embedding.settings import embedder_if_working
from gitmem.store.permissions import partition_key
from gitmem.store.store import Store

LONGEST_BODY = 3000
_MIN_CLOSENESS = 0.3


@dataclass(frozen=True, kw_only=True)
class Case:
    """Two close learnings, or a stale one with the `diff` of its code. `kind` is pair or stale.

    `key` names the learnings, and changes with them and with that code.
    """

    key: str
    kind: str
    entries: tuple[MemoryEntry, ...]
    diff: str = ""


def is_cut(entry: MemoryEntry) -> bool:
    """Whether a model is shown only the start of a learning."""
    return len(body_of(entry)) > LONGEST_BODY


def case_of(store: Store, entries: Sequence[MemoryEntry]) -> Case | None:
    """Return the case of a pair, or of one learning unless its code is as it was."""
    diff = ""
    if len(entries) == 1:
        locator = Locator(Snapshot(store.repo))
        stale = [anchor for anchor in entries[0].anchors if locator.locate(anchor).is_stale]
        if not stale:
            return None
        diff = "\n".join(diff_of(locator, anchor) for anchor in stale[:3])
    version = hashed("case", joint_version(entries) + diff)[:6]
    key = "+".join([*sorted(entry.id for entry in entries), version])
    return Case(key=key, kind="stale" if diff else "pair", entries=tuple(entries), diff=diff)


def open_cases(store: Store, judged: Collection[str], limit: int) -> list[Case]:
    """Return the cases without a verdict: stale learnings and the closest pairs, by turns."""
    stale = ([hit.entry] for hit in anchored_hits(store) if hit.stale)
    kinds = (
        (case for entries in kind if (case := case_of(store, entries)) and case.key not in judged)
        for kind in (stale, _closest_pairs(store))
    )
    by_turns = (case for two in zip_longest(*kinds) for case in two if case)
    return list(islice(by_turns, limit))


def _closest_pairs(store: Store) -> Iterator[list[MemoryEntry]]:
    snapshot = read_snapshot(store, None, embedder_if_working(store), ())
    texts, is_settled = [LearningText(entry) for entry in snapshot.entries], Settled(store)
    by_meaning = set(nearest_pairs(*snapshot.embeddings) if snapshot.embeddings else ())
    ranked = []
    for i, j in by_meaning.union(candidate_pairs(texts, overlap=0.2)):
        closeness = max(likeness(texts[i], texts[j]), jaccard(texts[i].topic, texts[j].topic))
        if closeness >= _MIN_CLOSENESS or (i, j) in by_meaning:
            ranked.append((-closeness, i, j))
    for _, i, j in sorted(ranked):
        one, other = texts[i], texts[j]
        is_apart = partition_key(one.entry.partition) != partition_key(other.entry.partition)
        is_decided = has_same_words(one, other) or is_settled(one.entry, other.entry)
        if not (is_apart or is_decided or files_differ(one, other)):
            yield [one.entry, other.entry]
