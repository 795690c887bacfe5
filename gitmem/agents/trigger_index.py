"""The learnings that a file or a command calls up.

This runs before most of an agent's tool calls, so it reads a sheet that has each such learning
ready to match and to show. Like every index, the sheet is checked against the files on each read.
"""

import json
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from gitmem.agents.cards import Card
from gitmem.filesystem.atomic import write_atomically
from gitmem.filesystem.stamps import state_of
from gitmem.model.errors import GitmemError
from gitmem.model.event import hashed
from gitmem.model.globs import closeness, covers, use_translations
from gitmem.store import layout
from gitmem.store.store import Store
from gitmem.store.tiers import stores_of

FOR_FILES, FOR_A_COMMAND = 5, 3
_Ranked = tuple[tuple[float, ...], Card]


class Cue(NamedTuple):
    """One of the `needles` is in every path that the `patterns` cover."""

    needles: Sequence[str]
    patterns: Sequence[str]
    trigger: Sequence[Any] | None
    impact: float
    stale: bool
    card: Sequence[Any]


class Cued(NamedTuple):
    """Best first."""

    by_file: list[Card]
    by_command: list[Card]


def find_cued(
    project: Store, paths: Sequence[str], command: str, is_new: Callable[[Card], bool]
) -> Cued:
    sheets = list(map(_Sheet, stores_of(project)))

    def matching() -> Cued:
        return Cued(
            _best_first(found for sheet in sheets for found in sheet.by_file(paths)),
            _best_first(found for sheet in sheets for found in sheet.by_command(command)),
        )

    cued = matching()
    cards = [*cued.by_file, *cued.by_command]
    # Labels and order depend on more than the learnings, and matter only if there is news.
    # But where a review decides what is on the sheet, the news may be missing from it.
    if not (project.config.recall_reviewed_only or any(map(is_new, cards))):
        return cued
    must_choose = len(cued.by_file) > FOR_FILES or len(cued.by_command) > FOR_A_COMMAND
    remade = [sheet.refresh(cards, with_impacts=must_choose) for sheet in sheets]
    return matching() if any(remade) else cued


class _Sheet:
    def __init__(self, store: Store) -> None:
        self._store = store
        rights = hashed("rights", repr(store.rights.partitions_in(store.tier)))
        self._file = store.state.cache / f"cues-2-{store.state.worktree_name}-{rights}"
        self._is_fresh = False
        self._data = self._read()
        if not self._data or self._is_outdated():
            self._make()

    def by_file(self, paths: Sequence[str]) -> Iterator[_Ranked]:
        use_translations(self._data["translations"])
        for path in paths:
            is_plain = path.isascii() and not path.endswith("/")
            for cue in self._cues:
                may = any(needle in path for needle in cue.needles) if is_plain else cue.patterns
                if may and covers(cue.patterns, path):
                    nearest = max(closeness(pattern, path) for pattern in cue.patterns)
                    yield (not cue.stale, nearest, cue.impact), Card(*cue.card)

    def by_command(self, command: str) -> Iterator[_Ranked]:
        if command and (triggered := [cue for cue in self._cues if cue.trigger]):
            from gitmem.agents.command_triggers import CommandLine, Trigger

            line = CommandLine(command)
            for cue in triggered:
                if line.fires(Trigger(*cue.trigger or ())):
                    card = Card(*cue.card)
                    yield (card.severity == "critical", cue.impact), card

    def refresh(self, cards: Sequence[Card], *, with_impacts: bool) -> bool:
        """Whether it had to be made again, to be right about these."""
        if self._is_fresh or self._holds_for({card.id for card in cards}, with_impacts):
            return False
        self._make()
        return True

    @property
    def _cues(self) -> Iterator[Cue]:
        return map(Cue._make, self._data["cues"])

    def _make(self) -> None:
        from gitmem.agents.trigger_index_builder import make_cues
        from gitmem.index.listing import list_work_tree

        listing = list_work_tree(self._store)
        watched = [*listing.folders, *listing.signatures]
        if self._store.repo.enabled("core.sparsecheckout"):
            watched.append(os.path.relpath(listing.repo.git_dir / "index", listing.repo.root))
        # Taken first, so that a change in the meantime shows on the next read.
        state = self._state_of_learnings(watched)
        first = {"learnings": state, "refs": self._refs(), "index": self._state_of_index()}
        self._data = make_cues(self._store) | first | {"watched": "\0".join(watched)}
        self._data["code"] = self._state_of_code()
        self._data["places"] = self._state_of_places()
        self._is_fresh = True
        if state:
            text = json.dumps(self._data, separators=(",", ":"))
            with suppress(OSError):
                write_atomically(self._file, f"{hashed('cues', text)}{text}".encode())

    def _read(self) -> dict[str, Any]:
        try:
            saved = self._file.read_text("ascii")
        except (OSError, ValueError):
            return {}
        is_whole = saved[:16] == hashed("cues", saved[16:])
        return dict(json.loads(saved[16:])) if is_whole else {}

    def _is_outdated(self) -> bool:
        now = self._state_of_learnings(self._data["watched"].split("\0")), self._state_of_places()
        return now != (self._data["learnings"], self._data["places"])

    def _holds_for(self, ids: set[str], with_impacts: bool) -> bool:
        """Nearly every commit moves the impacts a little, and few change a label."""
        data, (tip, refs) = self._data, self._refs()
        old_tip, old_refs = data["refs"]
        if data["code"] != self._state_of_code() or (with_impacts and refs != old_refs):
            return False
        # The code of a stale learning may have turned up in any file.
        if ids.intersection(data["stale"]) and data["index"] != self._state_of_index():
            return False
        if tip == old_tip or not (tip and old_tip):
            return bool(tip == old_tip)
        from gitmem.git.diff import differences

        try:
            return not differences(self._store.repo, old_tip, tip, within=layout.LEARNINGS)
        except GitmemError:
            return False

    def _refs(self) -> tuple[str | None, str]:
        """The commit whose learnings count as reviewed, and the state of all evidence."""
        refs = self._store.refs()
        return refs.default.tip if refs.default else None, repr(refs)

    def _state_of_learnings(self, watched: Sequence[str]) -> str | None:
        """None while a file is so new that it could change unseen."""
        repo = self._store.repo
        state = repo.head() if self._store.source else state_of(repo.root, watched)
        return None if state is None else f"{state} {self._store.project.config}"

    def _state_of_places(self) -> str:
        """Code whose file is gone may have turned up in another, which changes git's index."""
        repo = self._store.project.repo
        gone = [p for p in self._data["anchored"] if not os.path.exists(f"{repo.root}/{p}")]
        return repr((gone, gone and self._state_of_index()))

    def _state_of_index(self) -> str:
        return repr(_stamp(f"{self._store.project.repo.git_dir}/index"))

    def _state_of_code(self) -> str:
        root = self._store.project.repo.root
        return hashed("code", repr([_stamp(f"{root}/{path}") for path in self._data["anchored"]]))


def _stamp(path: str) -> tuple[int, ...] | None:
    try:
        facts = os.stat(path)
    except (OSError, ValueError):
        return None
    return facts.st_mtime_ns, facts.st_ctime_ns, facts.st_size


def _best_first(found: Iterable[_Ranked]) -> list[Card]:
    cards: dict[str, Card] = {}
    for _, card in sorted(found, key=lambda item: item[0], reverse=True):
        cards.setdefault(card.id, card)
    return list(cards.values())
