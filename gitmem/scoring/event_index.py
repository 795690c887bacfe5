"""Indexing usage events from the events refs and from commit messages. Only new ones are read."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import islice

from gitmem.clients import instruction_paths
from gitmem.filesystem.append_log import read_or_empty
from gitmem.git.history import are_ancestors, last_commit_without, messages_with
from gitmem.git.objects import lines_in, open_cat_file
from gitmem.git.refs import Refs
from gitmem.index.database import Table
from gitmem.index.transaction import current_transaction
from gitmem.model.event import FROM_MESSAGES, Event, hashed, read_events
from gitmem.store import layout
from gitmem.store.store import Store

_BATCHES_IN_A_STEP = 50
_EVENTS_IN_MEMORY = 100_000


class EventIndex:
    """The committed events by learning. Creating it catches up with `refs`, in a transaction."""

    def __init__(self, store: Store, refs: Refs) -> None:
        self._store, self._transaction = store, current_transaction(store)
        db = self._transaction.db
        # Both hold one line for each event, by the learning's id.
        self.from_batches = db.table("batch events")
        self.from_messages = db.table("message events")
        self._progress = db.table("event progress")
        self._is_shallow = store.repo.is_shallow
        self._forget_if_depth_changed()
        default_tips = refs.default.tips if refs.default else []
        # Both, even if they are equal: in a partial clone the remote's batches become readable
        # when `sync` downloads them, which is also when it sets this clone's ref.
        event_tips = [tip for tip in (refs.own_events, refs.shared_events) if tip]
        # Each day on which there was an event, with the time of its first.
        self.days = self._index_batches(event_tips)
        for day, time in self._index_messages(default_tips).items():
            self.days[day] = min(time, self.days.get(day, time))
        # The learnings that have a line in the default branch's instruction files.
        self.in_blocks = self._index_blocks(default_tips)
        self._transaction.save()

    def short_references(self) -> list[str]:
        """Return the starts of ids that commit messages use in place of whole ones."""
        return (self._progress.get("short references") or b"").decode().split()

    def _forget_if_depth_changed(self) -> None:
        """Start again when a shallow clone gets more history or less, which moves no tip."""
        cuts = read_or_empty(self._store.repo.common_dir / "shallow") if self._is_shallow else b""
        if cuts != (self._progress.get("cuts") or b"") and self._transaction.start_writing():
            for name in ("messages", "batches", "batch ids"):
                self._progress.delete(name)
            self.from_batches.clear()
            self._progress.put("cuts", cuts)

    def _load_progress(self, source: str) -> tuple[list[str], dict[str, str]]:
        """Return the tips up to which a source of events is indexed, and the days of its events."""
        tips, days = json.loads(self._progress.get(source) or b"[[], {}]")
        return tips, days

    def _index_batches(self, tips: list[str]) -> dict[str, str]:
        indexed_tips, days = self._load_progress("batches")
        if indexed_tips == tips or not self._transaction.start_writing():
            return days
        # It brings the code that commits, and most recalls find no new batch.
        from gitmem.git.events import batches_in

        repo = self._store.repo
        present = batches_in(repo, tips)
        known = set((self._progress.get("batch ids") or b"").decode().split())
        if not known <= present:
            # The events were purged.
            self.from_batches.clear()
            known.clear()
            days.clear()
        with open_cat_file(repo) as read:
            new = sorted(present - known)
            for blobs in self._transaction.steps("Reading events", new, _BATCHES_IN_A_STEP):
                events = ((e, blob[:12]) for blob in blobs for e in read_events(read(blob)))
                while some := list(islice(events, _EVENTS_IN_MEMORY)):
                    _append(self.from_batches, some)
                    add_days(days, (event for event, _ in some if self._is_trusted(event)))
                known.update(blobs)
                self._save_batch_progress(None, known, days)
        self._save_batch_progress(tips if known == present else None, known, days)
        return days

    def _is_trusted(self, event: Event) -> bool:
        """A copy of what a message says may outlive the commit: only a shallow clone needs it."""
        return self._is_shallow or event.kind not in FROM_MESSAGES

    def _save_batch_progress(
        self, finished_tips: list[str] | None, known: set[str], days: dict[str, str]
    ) -> None:
        self._progress.put("batch ids", " ".join(known).encode())
        self._progress.put("batches", json.dumps([finished_tips, days]).encode())

    def _index_messages(self, tips: list[str]) -> dict[str, str]:
        """After history is rewritten, all is read again, so that an amended commit counts once."""
        old_tips, days = self._load_progress("messages")
        if old_tips == tips or not self._transaction.start_writing():
            return days
        # Its patterns are slow to compile, and most recalls find no new commit.
        from gitmem.scoring.trailers import GREP, Claim, events_from, with_new_claims

        repo, claims, has_learnings = self._store.repo, [], False
        if old_tips and tips and are_ancestors(repo, old_tips, tips):
            saved, has_learnings = json.loads(self._progress.require("claims"))
            claims = [Claim(*claim) for claim in saved]
        excluded = old_tips
        if not has_learnings:
            # No commit from before the first learning can name one.
            before = {tip: last_commit_without(repo, tip, layout.LEARNINGS) for tip in tips}
            excluded = list(filter(None, before.values()))
            has_learnings = any(tip != commit for tip, commit in before.items())
            claims = []
            self.from_messages.clear()
            self._progress.delete("short references")
            days.clear()
        new = messages_with(repo, GREP, tips, excluded) if has_learnings else []
        claims = with_new_claims(self._store, claims, new)
        self._progress.put("claims", json.dumps([claims, has_learnings]).encode())
        if new:
            events = list(events_from(claims))
            self.from_messages.clear()
            _append(self.from_messages, [(event, "") for event in events])
            add_days(days, events)
            short = {event.learning for event in events if len(event.learning) < 12}
            self._progress.put("short references", " ".join(short).encode())
        self._progress.put("messages", json.dumps([tips, days]).encode())
        return days

    def _index_blocks(self, tips: list[str]) -> set[str]:
        repo, targets = self._store.repo, self._store.config.promote_targets
        # Reading a tip that was only fetched could make a partial clone download.
        tips = tips[-1:] if repo.is_partial else tips
        key = hashed("blocks", repr((tips, targets)))
        saved_key, *ids = (self._progress.get("blocks") or b"-").decode().split()
        if saved_key != key and self._transaction.start_writing():
            paths = instruction_paths() + [p for p in targets if ".." not in p and p[0] != "/"]
            lines = (lines_in(repo, tip, "^[-*] L-[0-9a-z]{10}: ", paths) for tip in tips)
            ids = re.findall(r"(?m)^. (L-\w{10})", "\n".join(lines))
            self._progress.put("blocks", " ".join([key, *ids]).encode())
        return set(ids)


def unpack_events(packed: bytes | None) -> dict[Event, str]:
    """Decode one learning's events, each with the start of its batch's blob id."""
    rows = (line.split(" ") for line in (packed or b"").decode().splitlines())
    return {Event._make(row[:-1]): row[-1] for row in rows}


def days_and_kinds(packed: bytes, kinds: Sequence[str]) -> list[tuple[str, str]]:
    """Return the day and kind of the events of these kinds, without decoding them all."""
    return re.findall(rf"\n(\S{{10}})\S+ \S+ ({'|'.join(kinds)}) ", f"\n{packed.decode()}")


def add_days(days: dict[str, str], events: Iterable[Event]) -> None:
    """Record in `days` the time of each day's first event."""
    for event in events:
        days[event.day] = min(event.time, days.get(event.day, event.time))


def _append(table: Table, events: list[tuple[Event, str]]) -> None:
    lines = defaultdict(list)
    for event, batch in events:
        lines[event.learning].append(f"{' '.join(event)} {batch}\n")
    table.append_many((learning, "".join(own).encode()) for learning, own in lines.items())
