"""The trigger index: the learnings that a file or a shell command brings up.

This is read before most of an agent's tool calls, so it has each such learning ready to match and
to show, and needs neither SQLite nor the YAML parser.
"""

import os
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from gitmem.agents.cards import Card, card_of
from gitmem.filesystem.file_cache import UNSETTLED, stamp_of_files
from gitmem.model.errors import GitmemError
from gitmem.model.event import hashed
from gitmem.model.globs import covers, longest_literal, match_length, preload_regexes, regexes_of
from gitmem.store import layout
from gitmem.store.store import Store
from gitmem.store.tiers import stores_of

MAX_FOR_FILES, MAX_FOR_COMMAND = 5, 3
# A lesson of lower severity is not worth an interruption.
_WARNING_SEVERITIES = ("high", "critical")
_Ranked = tuple[tuple[float, ...], Card]


class Triggered(NamedTuple):
    """The cards of the learnings that were triggered, best first."""

    by_file: list[Card]
    by_command: list[Card]


class _Row(NamedTuple):
    """One learning in the index. `trigger` and `card` have the fields of `Trigger` and `Card`."""

    # Every path that the patterns cover contains one of these texts.
    prefilter: Sequence[str]
    patterns: Sequence[str]
    trigger: Sequence[Any] | None
    impact: float
    stale: bool
    card: Sequence[Any]


def find_triggered(
    project: Store, paths: Sequence[str], command: str, is_new: Callable[[Card], bool]
) -> Triggered:
    """Match paths and a command in all tiers. `is_new` is true of an unsent card."""
    indexes = [_TriggerIndex(store) for store in stores_of(project)]

    def match() -> Triggered:
        return Triggered(
            _best_first(found for index in indexes for found in index.by_file(paths)),
            _best_first(found for index in indexes for found in index.by_command(command)),
        )

    triggered = match()
    by_file, by_command = triggered
    cards = by_file + by_command
    # Recheck labels and ranking only if an unsent learning matched. With `recall_reviewed_only`,
    # a merge can add learnings to the index, so it is always rechecked.
    if not (project.config.recall_reviewed_only or any(map(is_new, cards))):
        return triggered
    must_choose = len(by_file) > MAX_FOR_FILES or len(by_command) > MAX_FOR_COMMAND
    rebuilt = [index.recheck(cards, with_impacts=must_choose) for index in indexes]
    return match() if any(rebuilt) else triggered


class _TriggerIndex:
    """One tier's index. It is rebuilt at once if a learning has changed.

    Its labels and impacts also depend on the code and refs, which change with nearly every commit,
    so only `recheck` checks those.
    """

    def __init__(self, store: Store) -> None:
        self._store, self._repo = store, store.project.repo
        rights = hashed("rights", repr(store.rights.partitions_in(store.tier)))
        key = store.project.config, store.source and store.repo.head()
        self._cache = store.file_cache(f"triggers-{rights}", key)
        self._is_fresh = False
        self._data: dict[str, Any] = self._cache.load()
        if not self._data or self._data["missing"] != self._missing_files():
            self._build()

    def by_file(self, paths: Sequence[str]) -> Iterator[_Ranked]:
        preload_regexes(self._data["translations"])
        for path in paths:
            can_prefilter = path.isascii() and not path.endswith("/")
            for row in map(_Row._make, self._data["rows"]):
                if can_prefilter and not any(text in path for text in row.prefilter):
                    continue
                if covers(row.patterns, path):
                    nearest = max(match_length(pattern, path) for pattern in row.patterns)
                    yield (not row.stale, nearest, row.impact), Card(*row.card)

    def by_command(self, command: str) -> Iterator[_Ranked]:
        rows = [row for row in map(_Row._make, self._data["rows"]) if row.trigger]
        if command and rows:
            # A hook for a file has no time to import this.
            from gitmem.agents.command_triggers import CommandLine, Trigger

            line = CommandLine(command)
            for row in rows:
                if line.fires(Trigger(*row.trigger or ())):
                    card = Card(*row.card)
                    yield (card.severity == "critical", row.impact), card

    def recheck(self, cards: Sequence[Card], *, with_impacts: bool) -> bool:
        """Rebuild the index if it may be wrong about these cards. Return whether it did."""
        if self._is_fresh or self._labels_are_current({card.id for card in cards}, with_impacts):
            return False
        self._build()
        return True

    def _build(self) -> None:
        # A hook whose index is up to date has no time to import this.
        from gitmem.index.listing import list_work_tree

        store, started = self._store, time.time_ns()
        # The listing must be no older than the cache, or a change between the two would be lost.
        store.memo.pop("listing", None)
        tip, refs = self._refs()
        self._data = _read_rows(store) | {"tip": tip, "refs": refs}
        self._data["missing"] = self._missing_files()
        self._data["code"] = stamp_of_files(self._repo.root, self._data["anchored"], started)
        self._data["git index"] = self._git_index_stamp(started)
        self._is_fresh = True
        listing = list_work_tree(store)
        watched = [*listing.folders, *listing.stamps]
        if store.repo.enabled("core.sparsecheckout"):
            watched.append(os.path.relpath(store.repo.git_dir / "index", store.repo.root))
        if listing.is_settled and not store.time_limit.was_reached:
            self._cache.save(self._data, watched)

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


def _read_rows(store: Store) -> dict[str, Any]:
    """Compute the index's content from the learnings that have files, commands or a warning."""
    # A hook whose index is up to date has no time to import these.
    from gitmem.agents.command_triggers import trigger_of
    from gitmem.anchors.staleness import Staleness
    from gitmem.learnings.find import hits_having
    from gitmem.model.entry import patterns_of, severity_of

    facets = {"glob": (), "commands": (), "severity": _WARNING_SEVERITIES}
    staleness, rows, anchored = Staleness(store), [], set()
    for hit in hits_having(store, facets):
        entry = staleness.with_current_paths(hit.entry)
        patterns = list(dict.fromkeys(patterns_of(hit.entry) + patterns_of(entry)))
        anchored |= {anchor.path for anchor in (*entry.anchors, *hit.entry.anchors)}
        severity = severity_of(entry)
        is_about_commands = severity in _WARNING_SEVERITIES if severity else entry.commands
        trigger = trigger_of(entry) if is_about_commands else None
        prefilter = [longest_literal(pattern) for pattern in patterns]
        rows.append(_Row(prefilter, patterns, trigger, hit.impact, hit.stale, card_of(hit)))
    return {
        "rows": rows,
        "anchored": sorted(anchored),
        "stale": [Card(*row.card).id for row in rows if row.stale],
        "translations": regexes_of(pattern for row in rows for pattern in row.patterns),
    }


def _best_first(found: Iterable[_Ranked]) -> list[Card]:
    cards: dict[str, Card] = {}
    for _, card in sorted(found, key=lambda item: item[0], reverse=True):
        cards.setdefault(card.id, card)
    return list(cards.values())
