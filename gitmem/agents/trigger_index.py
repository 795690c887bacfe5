"""The trigger index: the learnings that a file or a shell command brings up.

This is read before most of an agent's tool calls, so it has each such learning ready to match and
to show, and needs neither SQLite nor the YAML parser. It is saved as lines of JSON, which are
parsed only as needed: what to match by, the names in the learnings' text, and each learning.
"""

import json
import os
import time
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from itertools import accumulate
from typing import Any, NamedTuple

from gitmem.agents.cards import Card
from gitmem.agents.file_choice import Candidate, Focus, choose_for_files
from gitmem.anchors.links import by_name, linked_to
from gitmem.filesystem.file_cache import UNSETTLED, stamp_of_files
from gitmem.model.errors import GitmemError
from gitmem.model.event import hashed
from gitmem.model.globs import covers, longest_literal, match_length, preload_regexes, regexes_of
from gitmem.store import layout
from gitmem.store.store import Store
from gitmem.store.tiers import stores_of

MAX_FOR_COMMAND = 3
_NAME_LINES = 128


class Triggered(NamedTuple):
    """The cards that were triggered, best first, and how many more of a file's had no place."""

    by_file: list[Card]
    by_command: list[Card]
    omitted: int = 0


def find_triggered(
    project: Store, focus: Focus, command: str, is_new: Callable[[Card], bool]
) -> Triggered:
    """Match files and a command in all tiers. `is_new` is true of an unsent card."""
    indexes = [_TriggerIndex(store) for store in stores_of(project)]

    def match() -> Triggered:
        candidates = (one for index in indexes for one in index.by_file(focus.paths))
        by_file, omitted = choose_for_files(project, list(candidates), focus)
        by_command: dict[str, Card] = {}
        fired = (one for index in indexes for one in index.by_command(command))
        for one in sorted(fired, key=lambda one: (one.card.severity != "critical", -one.merit)):
            by_command.setdefault(one.card.id, one.card)
        return Triggered(by_file, list(by_command.values()), omitted)

    triggered = match()
    cards = triggered.by_file + triggered.by_command
    # Recheck labels and ranking only if an unsent learning matched. With `recall_reviewed_only`,
    # a merge can add learnings to the index, so it is always rechecked.
    if not (project.config.recall_reviewed_only or any(map(is_new, cards))):
        return triggered
    must_choose = triggered.omitted > 0 or len(triggered.by_command) > MAX_FOR_COMMAND
    rebuilt = [index.recheck(cards, with_impacts=must_choose) for index in indexes]
    return match() if any(rebuilt) else triggered


def update_trigger_index(store: Store) -> None:
    """Bring a tier's index up to date, so that the next hook need not."""
    _TriggerIndex(store)


class _TriggerIndex:
    """One tier's index. It is rebuilt at once if a learning has changed.

    Its labels and impacts also depend on the code and refs, which change with nearly every commit,
    so only `recheck` checks those.
    """

    def __init__(self, store: Store) -> None:
        self._store, self._repo = store, store.project.repo
        rights = hashed("rights", repr(store.rights.partitions_in(store.tier)))
        key = store.project.config, store.source and store.repo.head(), os.fspath(store.repo.root)
        self._cache = store.file_cache(f"triggers-{rights}", key, is_absolute=True)
        self._is_fresh = False
        self._saved = self._cache.load_bytes() or b"{}\n"
        self._data: dict[str, Any] = json.loads(self._saved[: self._saved.index(b"\n")])
        if not self._data or self._data["missing"] != self._missing_files():
            self._build()

    def by_file(self, paths: Sequence[str]) -> Iterator[Candidate]:
        preload_regexes(self._data["translations"])
        names = _NameTable(cache(self._line))
        for path in paths:
            attached = {}
            can_prefilter = path.isascii() and not path.endswith("/")
            # Every path that the patterns cover contains one of the literals.
            for number, literals, patterns in self._data["globs"]:
                if can_prefilter and not any(text in path for text in literals):
                    continue
                if covers(patterns, path):
                    attached[number] = max(match_length(pattern, path) for pattern in patterns)
            named = linked_to(self._store.project, path, names)
            for number in sorted({*attached, *named}):
                yield self._candidate(number)._replace(path=path, closeness=attached.get(number))

    def by_command(self, command: str) -> Iterator[Candidate]:
        if command and self._data["triggers"]:
            # A hook for a file has no time to import this.
            from gitmem.agents.command_triggers import CommandLine, Trigger

            line = CommandLine(command)
            for number, trigger in self._data["triggers"]:
                if line.fires(Trigger(*trigger)):
                    yield self._candidate(number)

    def recheck(self, cards: Sequence[Card], *, with_impacts: bool) -> bool:
        """Rebuild the index if it may be wrong about these cards. Return whether it did."""
        if self._is_fresh or self._labels_are_current({card.id for card in cards}, with_impacts):
            return False
        self._build()
        return True

    def _candidate(self, number: int) -> Candidate:
        card, *rest = self._line(_NAME_LINES + number)
        return Candidate(Card(*card), *rest)

    def _line(self, number: int) -> Any:
        """Parse one of the lines after the first."""
        start = self._saved.index(b"\n") + 1 + self._data["offsets"][number]
        return json.loads(self._saved[start : self._saved.index(b"\n", start)])

    def _build(self) -> None:
        # A hook whose index is up to date has no time to import these.
        from gitmem.agents.trigger_rows import read_rows
        from gitmem.index.listing import list_work_tree

        store, started = self._store, time.time_ns()
        # The listing must be no older than the cache, or a change between the two would be lost.
        store.memo.pop("listing", None)
        tip, refs = self._refs()
        rows = read_rows(store)
        anchored = sorted({anchor[0] for row in rows for anchor in row.anchors})
        globs = [(number, row.patterns) for number, row in enumerate(rows) if row.patterns]
        fields = ([r.card, len(r.patterns), r.names, r.anchors, r.stale, r.merit] for r in rows)
        names = _NameTable.split(by_name(enumerate(row.names for row in rows)))
        lines = list(map(_as_line, (*names, *fields)))
        self._data = {
            "globs": [(n, list(map(longest_literal, patterns)), patterns) for n, patterns in globs],
            "translations": regexes_of(pattern for _, patterns in globs for pattern in patterns),
            "triggers": [(number, row.trigger) for number, row in enumerate(rows) if row.trigger],
            "offsets": [0, *accumulate(map(len, lines))],
            "stale": [row.card.id for row in rows if row.stale],
            "anchored": anchored,
            "code": stamp_of_files(self._repo.root, anchored, started),
            "git index": self._git_index_stamp(started),
            "tip": tip,
            "refs": refs,
        }
        self._data["missing"] = self._missing_files()
        self._saved, self._is_fresh = b"".join([_as_line(self._data), *lines]), True
        listing = list_work_tree(store)
        watched = [f"{store.repo.root}/{path}" for path in (*listing.folders, *listing.stamps)]
        watched += listing.sources
        if store.repo.enabled("core.sparsecheckout"):
            watched.append(f"{store.repo.git_dir}/index")
        if listing.is_settled and not store.time_limit.was_reached:
            self._cache.save_bytes(self._saved, watched)

    def _labels_are_current(self, ids: set[str], with_impacts: bool) -> bool:
        data, (tip, refs) = self._data, self._refs()
        if not stamp_of_files(self._repo.root, data["anchored"]) == data["code"] != UNSETTLED:
            return False
        if with_impacts and refs != data["refs"]:
            return False
        # The code of a stale learning may have turned up in any file, which changes git's index.
        is_same_index = self._git_index_stamp() == data["git index"] != UNSETTLED
        if ids.intersection(data["stale"]) and not is_same_index:
            return False
        if tip == data["tip"]:
            return True
        if not (tip and data["tip"]):
            return False
        # Needed only after the default branch has moved, and slow to import.
        from gitmem.git.diff import differences

        try:
            return not differences(self._store.repo, data["tip"], tip, within=layout.LEARNINGS)
        except GitmemError:
            return False

    def _refs(self) -> tuple[str | None, str]:
        """Return the commit whose learnings count as reviewed, and a text for all refs."""
        refs = self._store.refs()
        return refs.default.tip if refs.default else None, repr(refs)

    def _missing_files(self) -> list[object]:
        """List the anchored files that are gone, with git's index, where their code may turn up."""
        root = self._repo.root
        gone = [path for path in self._data["anchored"] if not os.path.exists(f"{root}/{path}")]
        return [*gone, self._git_index_stamp() or time.time_ns()] if gone else []

    def _git_index_stamp(self, since: int | None = None) -> int:
        return stamp_of_files(self._repo.git_dir, ["index"], since)


class _NameTable(Mapping[str, list[int]]):
    """The rows that have each name. It is spread over many lines, of which a lookup parses one."""

    def __init__(self, line: Callable[[int], dict[str, list[int]]]) -> None:
        self._line = line

    @classmethod
    def split(cls, table: Mapping[str, list[int]]) -> list[dict[str, list[int]]]:
        lines: list[dict[str, list[int]]] = [{} for _ in range(_NAME_LINES)]
        for name, rows in table.items():
            lines[cls._place_of(name)][name] = rows
        return lines

    def __getitem__(self, name: str) -> list[int]:
        return self._line(self._place_of(name))[name]

    def __iter__(self) -> Iterator[str]:
        return (name for number in range(_NAME_LINES) for name in self._line(number))

    def __len__(self) -> int:
        return sum(1 for _ in self)

    @staticmethod
    def _place_of(name: str) -> int:
        return zlib.crc32(name.encode("utf-8", "replace")) % _NAME_LINES


def _as_line(value: Any) -> bytes:
    return json.dumps(value, separators=(",", ":")).encode() + b"\n"
