"""All of a tier's events: the journal, the events refs, and the default branch's messages."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import TypeVar

from gitmem.git.messages import commits_only_in
from gitmem.git.refs import Refs
from gitmem.index.catalog import Catalog
from gitmem.index.transaction import consult
from gitmem.model.dates import iso, now
from gitmem.model.entry import MemoryEntry
from gitmem.model.event import FOR, FROM_MESSAGES, PLACED, WEAK, Event
from gitmem.scoring.event_index import (
    BATCHES,
    MESSAGES,
    days_and_kinds,
    fold,
    in_blocks,
    note_days,
    unpack,
)
from gitmem.scoring.follow_up_commits import credit_commits
from gitmem.scoring.impact import Standing, assess
from gitmem.store.journal import journal_events, read_journal
from gitmem.store.store import Store

T = TypeVar("T")


class Ledger:
    def __init__(self, store: Store, catalog: Catalog, journal: list[Event], refs: Refs) -> None:
        self.catalog, self.refs, self.config = catalog, refs, store.config
        self.now = iso(now())
        self._journal: dict[str, list[Event]] = defaultdict(list)
        for event in journal:
            self._journal[event.learning].append(event)
        days = fold(catalog.db, store.repo, refs)
        note_days(days, journal)
        self.in_blocks = in_blocks(catalog.db, store.repo, refs, self.config.promote_targets)
        self._is_shallow = store.repo.is_shallow
        self.days = sorted(day for day, first in days.items() if first <= self.now)

    def impact(self, entry: MemoryEntry) -> float:
        return self.standing(entry).impact

    def standing(
        self, entry: MemoryEntry, *, in_block: bool = False, recalled_in: str | None = None
    ) -> Standing:
        """`in_block` is for a promotion that has not reached the default branch.

        With a session, as it is once that has recalled it: asking twice gives one answer.
        """
        events = self.evidence(entry, in_block=in_block)
        if recalled_in and entry.status == "active":
            events.append(Event(self.now, "z", "recalled", entry.id, recalled_in))
        return assess(entry, events, self.days, self.config)

    def evidence(self, entry: MemoryEntry, *, in_block: bool = False) -> list[Event]:
        """Its events up to now, with those of the learnings that were merged into it."""
        inherited = (e for id in entry.merged_from for e in self.events(id) if e.kind not in PLACED)
        events = [event for event in (*self.events(entry.id), *inherited) if event.time <= self.now]
        if (in_block or entry.id in self.in_blocks) and all(e.kind not in PLACED for e in events):
            # A squash has dropped the promotion's message, so its time is a guess.
            born = entry.imported or entry.created
            times = [event.time for event in events if event.kind in (*FOR, *WEAK)]
            time = max(times, default=min(iso(born), self.now) if born else self.now)
            events.append(Event(time, "", "promoted", entry.id, ""))
        return events

    def events(self, id: str) -> dict[Event, str]:
        """Each with its place: "journal", "message", or the start of its batch's blob id."""
        said = {
            event._replace(learning=id): "message"
            for reference in (id, *self._short_references.get(id, ()))
            for event in unpack(self.catalog.db.get(MESSAGES, reference))
        }
        kept = dict.fromkeys(self._journal.get(id, ()), "journal")
        kept |= unpack(self.catalog.db.get(BATCHES, id))
        # A copy of what a message says may outlive its commit, so whole history goes before it.
        return said | {
            event: place
            for event, place in kept.items()
            if self._is_shallow or event.kind not in FROM_MESSAGES or event in said
        }

    def learnings_with_events(self) -> set[str]:
        folded = (id for kind in (BATCHES, MESSAGES) for id, _ in self.catalog.db.scan(kind))
        return {*self._journal, *self._short_references, *(id for id in folded if len(id) == 12)}

    def signs(self, kinds: Sequence[str]) -> Iterator[tuple[str, str, str]]:
        """The id, day and kind of such events, quickly and before any is found not to count."""
        for id, events in self._journal.items():
            yield from ((id, event.day, event.kind) for event in events if event.kind in kinds)
        whole = {start: id for id, starts in self._short_references.items() for start in starts}
        for source in (BATCHES, MESSAGES):
            for id, packed in self.catalog.db.scan(source):
                yield from ((whole.get(id, id), *sign) for sign in days_and_kinds(packed, kinds))

    @cached_property
    def _short_references(self) -> dict[str, list[str]]:
        """For an id, the unique starts of it that commit messages use."""
        references = defaultdict(list)
        for start in (self.catalog.db.get("folded", "short references") or b"").decode().split():
            if len(ids := [id for id, _ in self.catalog.facet_values("id", start)]) == 1:
                references[ids[0]].append(start)
        return references


def consult_ledger(store: Store, question: Callable[[Ledger], T], at: str | None = None) -> T:
    """As `consult`. `at` picks the learnings; their use is always as it stands now."""
    credit_commits(store)
    journal, refs = read_journal(store), store.refs()
    return consult(store, lambda catalog: question(Ledger(store, catalog, journal, refs)), at)


def impact_of(store: Store, entry: MemoryEntry) -> float:
    return consult_ledger(store, lambda ledger: ledger.impact(entry))


def keep_pushed_evidence(project: Store) -> None:
    """What pushed messages say goes on the events ref too, for clones with less history."""

    def question(ledger: Ledger) -> list[Event]:
        default = ledger.refs.default
        if not (default and default.remote_tip):
            return []
        unpushed = commits_only_in(project.repo, default.tips, default.remote_tip)
        return [
            event
            for id in ledger.learnings_with_events()
            for event, place in ledger.events(id).items()
            if place == "message" and event.commit not in unpushed
            if ledger.catalog.having("id", id)
        ]

    journal_events(project, consult_ledger(project, question))
