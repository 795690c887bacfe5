"""Gathers a tier's events from the journal, the events refs and commit messages, for scoring."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache, cached_property

from gitmem.git.history import commits_only_in
from gitmem.git.refs import Refs
from gitmem.index.catalog import Catalog, open_catalog
from gitmem.index.transaction import transaction
from gitmem.model.dates import iso, now
from gitmem.model.entry import MemoryEntry
from gitmem.model.event import FROM_MESSAGES, POSITIVE, PROMOTION_KINDS, WEAK, Event
from gitmem.scoring.event_index import EventIndex, add_days, days_and_kinds, unpack_events
from gitmem.scoring.follow_up_commits import credit_commits
from gitmem.scoring.impact import Score, compute_score
from gitmem.store.journal import journal_events, read_journal
from gitmem.store.store import Store

_EVIDENCE_WEIGHTS = dict.fromkeys(WEAK, 1) | dict.fromkeys((*POSITIVE, *PROMOTION_KINDS), 4)


class Usage:
    """A catalog of learnings with their events and scores. Get it from `open_usage`."""

    def __init__(self, store: Store, catalog: Catalog, journal: list[Event], refs: Refs) -> None:
        self.catalog, self.refs, self.config = catalog, refs, store.config
        self.now = iso(now())
        self._journal: dict[str, list[Event]] = defaultdict(list)
        for event in journal:
            self._journal[event.learning].append(event)
        self._index = EventIndex(store, refs)
        self._tables = (self._index.from_batches, self._index.from_messages)
        self.in_blocks = self._index.in_blocks
        self._is_shallow = store.repo.is_shallow
        add_days(self._index.days, journal)
        # The days on which the store was in use. Only these age a learning.
        self.days = sorted(day for day, first in self._index.days.items() if first <= self.now)

    def impact(self, entry: MemoryEntry) -> float:
        return self.score(entry).impact

    def score(
        self, entry: MemoryEntry, *, in_block: bool = False, recalled_in: str | None = None
    ) -> Score:
        """Compute a learning's score. `in_block` counts a promotion that is not merged yet.

        `recalled_in` adds a recall by that session, so that repeating a query gives the same score.
        """
        events = self.evidence(entry, in_block=in_block)
        if recalled_in and entry.status == "active":
            events.append(Event(self.now, "z", "recalled", entry.id, recalled_in))
        return compute_score(entry, events, self.days, self.config)

    def evidence(self, entry: MemoryEntry, *, in_block: bool = False) -> list[Event]:
        """Return a learning's events up to now, with those of the learnings merged into it."""
        inherited = (
            e for id in entry.merged_from for e in self.events(id) if e.kind not in PROMOTION_KINDS
        )
        events = [event for event in (*self.events(entry.id), *inherited) if event.time <= self.now]
        if (in_block or entry.id in self.in_blocks) and all(
            e.kind not in PROMOTION_KINDS for e in events
        ):
            # A squash has dropped the promotion's message, so its time is a guess.
            born = entry.imported or entry.created
            times = [event.time for event in events if event.kind in (*POSITIVE, *WEAK)]
            time = max(times, default=min(iso(born), self.now) if born else self.now)
            events.append(Event(time, "", "promoted", entry.id, ""))
        return events

    def events(self, id: str) -> dict[Event, str]:
        """Map a learning's events to their source: "journal", "message" or a batch's short id."""
        from_messages = {
            event._replace(learning=id): "message"
            for reference in (id, *self._short_references.get(id, ()))
            for event in unpack_events(self._index.from_messages.get(reference))
        }
        kept = dict.fromkeys(self._journal.get(id, ()), "journal")
        kept |= unpack_events(self._index.from_batches.get(id))
        # A stored copy of a message's event may outlive the commit: only a shallow clone trusts it.
        return from_messages | {
            event: place
            for event, place in kept.items()
            if self._is_shallow or event.kind not in FROM_MESSAGES or event in from_messages
        }

    def learnings_with_events(self) -> set[str]:
        indexed = (id for table in self._tables for id, _ in table.scan())
        return {*self._journal, *self._short_references, *(id for id in indexed if len(id) == 12)}

    def scan_kinds(self, kinds: Sequence[str]) -> Iterator[tuple[str, str, str]]:
        """Yield the id, day and kind of events of these kinds: fast, but not deduplicated."""
        for id, events in self._journal.items():
            yield from ((id, event.day, event.kind) for event in events if event.kind in kinds)
        full_id = {short: id for id, shorts in self._short_references.items() for short in shorts}
        for table in self._tables:
            for id, packed in table.scan():
                yield from ((full_id.get(id, id), *pair) for pair in days_and_kinds(packed, kinds))

    @cached_property
    def _short_references(self) -> dict[str, list[str]]:
        """Map each id to the unambiguous prefixes by which commit messages refer to it."""
        references = defaultdict(list)
        for prefix in self._index.short_references():
            ids = [id for id, _ in self.catalog.facet_values("id", prefix)]
            if len(ids) == 1:
                references[ids[0]].append(prefix)
        return references


def open_usage(store: Store, at: str | None = None) -> Usage:
    """Return the catalog with its events. `at` is a revision for the learnings alone."""
    credit_commits(store)
    journal, refs = read_journal(store), store.refs()
    return Usage(store, open_catalog(store, at), journal, refs)


@transaction
def read_score(store: Store, entry: MemoryEntry) -> Score:
    """Return a learning's present impact, with what it is made of."""
    return open_usage(store).score(entry)


def with_evidence(usage: Usage) -> set[int]:
    """Return the documents with evidence of use, beyond having been shown."""
    ids = {id for id, _, _ in usage.scan_kinds(tuple(_EVIDENCE_WEIGHTS))} | usage.in_blocks
    return usage.catalog.having("merged", "some") | usage.catalog.having("id", *ids)


def most_used(usage: Usage, limit: int) -> set[str]:
    """Return up to `limit` ids with evidence of use, preferring those with much that is recent."""

    @cache
    def decay(day: str) -> float:
        age = len(usage.days) - bisect_right(usage.days, day)
        return float(0.5 ** (age / usage.config.half_life_days))

    estimate: dict[str, float] = {}
    for id, day, kind in usage.scan_kinds(tuple(_EVIDENCE_WEIGHTS)):
        estimate[id] = estimate.get(id, 0) + _EVIDENCE_WEIGHTS[kind] * decay(day)
    return set(sorted(sorted(estimate), key=estimate.__getitem__, reverse=True)[:limit])


def keep_pushed_evidence(project: Store) -> None:
    """Copy the events of pushed commit messages to the journal, for clones with less history."""
    journal_events(project, _pushed_message_events(project))


@transaction
def _pushed_message_events(project: Store) -> list[Event]:
    usage = open_usage(project)
    default = usage.refs.default
    if not (default and default.remote_tip):
        return []
    unpushed = commits_only_in(project.repo, default.tips, default.remote_tip)
    return [
        event
        for id in usage.learnings_with_events()
        for event, place in usage.events(id).items()
        if place == "message" and event.commit not in unpushed
        if usage.catalog.having("id", id)
    ]
