"""What has been decided about topics in this clone, as a log that many processes append to."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, Protocol

from gitmem.filesystem.append_log import append_records, encode_record, read_records
from gitmem.filesystem.atomic import write_atomically
from gitmem.model.dates import iso, now
from gitmem.store.store import Store

Record = dict[str, Any]


class Subject(Protocol):
    """A topic or a proposal. A decision holds for whatever shares one of its marks."""

    @property
    def marks(self) -> Sequence[str]: ...


class Decisions:
    """An action is `accepted`, `dismissed`, `reopened`, `asked` of an agent, or `judged`."""

    def __init__(self, store: Store) -> None:
        self._file = store.state.capture_folder / "decisions.jsonl"
        self._by_mark: dict[str, list[Record]] = defaultdict(list)
        for record in read_records(self._file):
            self._index(record)

    def latest(self, topic: Subject, action: str) -> Record | None:
        records = (r for mark in topic.marks for r in self._by_mark.get(mark, ()))
        own = [record for record in records if record.get("action") == action]
        return max(reversed(own), key=lambda record: str(record.get("time")), default=None)

    def is_closed(self, topic: Subject) -> bool:
        return bool(self.latest(topic, "accepted") or self.latest(topic, "dismissed"))

    def add(self, topic: Subject, action: str, **more: object) -> None:
        record = {"time": iso(now()), "action": action, "marks": topic.marks[:50], **more}
        self._file.parent.mkdir(mode=0o700, exist_ok=True)
        append_records(self._file, [record], durable=False)
        self._index(record)

    def reopen(self, topic: Subject) -> None:
        """Take back an acceptance or a dismissal."""
        self._erase([topic], ("accepted", "dismissed"))
        self.add(topic, "reopened")

    def dismiss_and_erase(self, topics: Sequence[Subject]) -> None:
        """Dismiss topics, and delete all else about them, such as the writer's words."""
        self._erase(topics)
        for topic in topics:
            self.add(topic, "dismissed")

    def _erase(self, topics: Sequence[Subject], actions: Sequence[str] = ()) -> None:
        """Delete the topics' records of these actions, or all of them."""
        about = (r for topic in topics for mark in topic.marks for r in self._by_mark.get(mark, ()))
        own = [record for record in about if not actions or record.get("action") in actions]
        kept = [record for record in read_records(self._file) if record not in own]
        write_atomically(self._file, b"".join(map(encode_record, kept)))
        self._by_mark.clear()
        for record in kept:
            self._index(record)

    def _index(self, record: Record) -> None:
        marks = record.get("marks")
        for mark in marks if isinstance(marks, list) else ():
            self._by_mark[str(mark)].append(record)
