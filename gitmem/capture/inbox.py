"""The inbox: which topics wait as drafts."""

import os
from collections.abc import Callable, Sequence
from functools import cache, cached_property

from gitmem.agents.observed_fixes import read_lapses
from gitmem.capture.decisions import Decisions, Record
from gitmem.capture.drafts import SHORTEST_KEY, Draft, draft_of
from gitmem.capture.find_topics import find_topics
from gitmem.capture.known import learning_finder, source_ref_of
from gitmem.capture.proposed import Proposed
from gitmem.capture.readings import Reading, all_readings
from gitmem.capture.stranded import Stranded
from gitmem.capture.topics import Topic
from gitmem.clients import all_clients
from gitmem.learnings.removed import Removed
from gitmem.model.dates import iso, now
from gitmem.model.entry import MemoryEntry
from gitmem.model.errors import GitmemError
from gitmem.model.model_text import sanitize_for_model
from gitmem.model.text import one_line
from gitmem.promotion.loaded import loaded_texts
from gitmem.store.store import Store

# Topics that are only fair are listed while fewer than this are listed or decided on.
_FEW = 5


class Inbox:
    """The topics of all readings, with what has been decided about them."""

    def __init__(self, store: Store, readings: Sequence[Reading] | None = None) -> None:
        self._store = store
        self.readings = all_readings(store) if readings is None else readings
        self.topics = find_topics(self.readings, read_lapses(store))
        self.decisions = Decisions(store)
        self._removed = Removed(store)
        self._by_key = {topic.key: topic for topic in self.topics}
        self._learning_by_key = cache(lambda key: self._find_learning(self._by_key[key]))

    def open_topics(self) -> list[Topic]:
        """List the topics that are neither expired, accepted nor dismissed."""
        return [t for t in self.topics if not (t.expiry < now() or self.decisions.is_closed(t))]

    def listed(self) -> list[Topic]:
        """List the topics that deserve a person's time, best first."""
        strong, fair = [], []
        for topic in self.open_topics():
            verdict = self.verdict_on(topic)
            if verdict["keep"] if verdict else topic.strength == "strong":
                strong.append(topic)
            elif topic.strength == "fair" and not verdict:
                fair.append(topic)
        strong = self.not_in_store(strong)
        decided = (t for t in self.topics if t.expiry >= now() and self.decisions.is_closed(t))
        room = max(_FEW - len(strong) - len(list(decided)), 0)
        return strong + self.not_in_store(fair[:room])

    def not_in_store(self, topics: Sequence[Topic]) -> list[Topic]:
        """Leave out the topics that a learning says, or said until it was removed."""
        return [t for t in topics if not (self.learning_of(t) or self._was_removed(t))]

    def _was_removed(self, topic: Topic) -> bool:
        entry = MemoryEntry(id="", summary=topic.summary, source_ref=source_ref_of(topic))
        # Undoing an acceptance removes a learning too.
        return self._removed.has(entry) and not self.decisions.latest(topic, "reopened")

    def learning_of(self, topic: Topic) -> MemoryEntry | None:
        """Return the learning that already says what a topic says, if one does."""
        return self._learning_by_key(topic.key)

    def verdict_on(self, topic: Topic) -> Record | None:
        """Return the writer's verdict. A "no" is dropped once twice as many sessions have it."""
        verdict = self.decisions.latest(topic, "judged")
        is_outgrown = verdict and len(topic.sessions) >= 2 * verdict["sessions"]
        return None if verdict and is_outgrown and not verdict["keep"] else verdict

    def draft(self, topic: Topic) -> Draft:
        verdict = self.verdict_on(topic)
        return draft_of(topic, self._instructions, verdict if verdict and verdict["keep"] else None)

    def find(self, keys: Sequence[str]) -> list[Topic]:
        """Return the topics that keys, or their starts, name. "all" names the listed ones."""
        found: list[Topic] = []
        for key in (key.strip().lower() for key in keys):
            found += self.listed() if key == "all" else [self._topic_with(key)]
        return list({topic.key: topic for topic in found}.values())

    def _topic_with(self, key: str) -> Topic:
        # A key that was shown earlier may no longer be its topic's first mark.
        exact = [topic for topic in self.topics if topic.key == key]
        found = exact or [t for t in self.topics if any(mark.startswith(key) for mark in t.marks)]
        if not found or len(key) < SHORTEST_KEY:
            message = f"no draft has the key {one_line(sanitize_for_model(key), 20)}"
            raise GitmemError("not_found", message, "`gitmem inbox` lists the keys.", field="key")
        if len(found) > 1 and len(key) < len(found[0].key):
            message = f"{key} starts {len(found)} keys: {', '.join(t.key for t in found[:5])}"
            raise GitmemError("ambiguous_id", message, "Give more of the key.", field="key")
        return found[0]

    @cached_property
    def _find_learning(self) -> Callable[[Topic], MemoryEntry | None]:
        return learning_finder(self._store)

    @cached_property
    def _instructions(self) -> dict[str, str]:
        return loaded_texts(self._store, all_clients())


def count_drafts(store: Store, learnings: int) -> int:
    """Count what `list_drafts` lists. Finding topics is slow, so their number is cached.

    It is counted again when anything is captured or decided, or the number of `learnings` changes.
    """
    folder = store.state.capture_folder
    files = sorted(map(os.fspath, [*folder.glob("*.json*"), *folder.glob("readings/*")]))
    cache = store.file_cache("inbox", (files, learnings, iso(now())[:10]), is_absolute=True)
    topics: int | None = cache.load() if files else 0
    if topics is None:
        topics = len(Inbox(store).listed())
        cache.save(topics, files)
    return topics + len(Stranded(store).by_key) + len(Proposed(store).split(["all"])[0])


def list_drafts(store: Store, keys: Sequence[str], *, all: bool) -> list[Draft]:
    """List the stranded learnings first, as someone has thought each worth recording."""
    inbox, stranded, proposed = Inbox(store), Stranded(store), Proposed(store)
    own, others = stranded.split(keys or ["all"])
    mined, others = proposed.split(others)
    topics = inbox.find(others)
    if all and not keys:
        topics += inbox.not_in_store([t for t in inbox.open_topics() if t not in topics])
    return [*map(stranded.draft, own), *map(inbox.draft, topics), *map(proposed.draft, mined)]
