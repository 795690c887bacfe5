"""The learnings that a file or a command calls up.

This runs before most of an agent's tool calls, so it reads a sheet that has each such learning
ready to match and to show. Like every index, the sheet is checked against the files on each read.
"""

import json
import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from gitmem.agents.context.cards import Card
from gitmem.model.event import hashed
from gitmem.model.globs import closeness, covers, use_translations
from gitmem.store.atomic import write_atomically
from gitmem.store.file_state import state_of
from gitmem.store.store import Store
from gitmem.store.tiers import stores_of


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
    by_file: list[tuple[tuple[float, ...], Card]] = []
    by_command: list[tuple[tuple[float, ...], Card]] = []
    for store in stores_of(project):
        sheet = _Sheet(store)
        found = sheet.matching(paths, command)
        # Labels and order depend on more than the learnings, and matter only if there is news.
        if any(is_new(card) for part in found for _, card in part) and sheet.refresh():
            found = sheet.matching(paths, command)
        by_file += found[0]
        by_command += found[1]
    return Cued(_best_first(by_file), _best_first(by_command))


class _Sheet:
    def __init__(self, store: Store) -> None:
        self._store = store
        rights = hashed("rights", repr(store.rights.partitions_in(store.tier)))
        self._file = store.state.cache / f"cues-1-{store.state.worktree_name}-{rights}"
        self._is_fresh = False
        self._data = self._read()
        if not self._data or self._is_outdated():
            self._make()

    def matching(
        self, paths: Sequence[str], command: str
    ) -> tuple[list[tuple[tuple[float, ...], Card]], ...]:
        cues = [Cue._make(cue) for cue in self._data["cues"] if paths or cue[2]]
        use_translations(self._data["translations"])
        by_file, by_command = [], []
        for path in paths:
            is_plain = path.isascii() and not path.endswith("/")
            for cue in cues:
                may = any(needle in path for needle in cue.needles) if is_plain else cue.patterns
                if may and covers(cue.patterns, path):
                    nearest = max(closeness(pattern, path) for pattern in cue.patterns)
                    by_file.append(((not cue.stale, nearest, cue.impact), Card(*cue.card)))
        if command and (triggered := [cue for cue in cues if cue.trigger]):
            from gitmem.agents.context.triggers import CommandLine, Trigger

            line = CommandLine(command)
            for cue in triggered:
                if line.fires(Trigger(*cue.trigger or ())):
                    card = Card(*cue.card)
                    by_command.append(((card.severity == "critical", cue.impact), card))
        return list(by_file), list(by_command)

    def refresh(self) -> bool:
        """Whether it had to be made again."""
        if self._is_fresh or self._data["rest"] == self._state_of_rest(self._data["anchored"]):
            return False
        self._make()
        return True

    def _make(self) -> None:
        from gitmem.agents.context.cue_making import make_cues
        from gitmem.store.listing import list_work_tree

        listing = list_work_tree(self._store)
        watched = [*listing.folders, *listing.signatures]
        if self._store.repo.enabled("core.sparsecheckout"):
            watched.append(os.path.relpath(listing.repo.git_dir / "index", listing.repo.root))
        # Taken first, so that a change in the meantime shows on the next read.
        state = self._state_of_learnings(watched)
        self._data = make_cues(self._store) | {"learnings": state, "watched": "\0".join(watched)}
        self._data["rest"] = self._state_of_rest(self._data["anchored"])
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

    def _state_of_learnings(self, watched: Sequence[str]) -> str | None:
        """None while a file is so new that it could change unseen."""
        repo = self._store.repo
        state = repo.head() if self._store.source else state_of(repo.root, watched)
        return None if state is None else f"{state} {self._store.project.config}"

    def _state_of_places(self) -> str:
        """Code whose file is gone may have turned up in another, which changes git's index."""
        repo = self._store.project.repo
        gone = [p for p in self._data["anchored"] if not os.path.exists(f"{repo.root}/{p}")]
        return repr((gone, gone and _stamp(f"{repo.git_dir}/index")))

    def _state_of_rest(self, anchored: Sequence[str]) -> str:
        root = self._store.project.repo.root
        return hashed("rest", repr((self._store.refs(), [_stamp(f"{root}/{p}") for p in anchored])))


def _stamp(path: str) -> tuple[int, ...] | None:
    try:
        facts = os.stat(path)
    except (OSError, ValueError):
        return None
    return facts.st_mtime_ns, facts.st_ctime_ns, facts.st_size


def _best_first(found: list[tuple[tuple[float, ...], Card]]) -> list[Card]:
    cards: dict[str, Card] = {}
    for _, card in sorted(found, key=lambda item: item[0], reverse=True):
        cards.setdefault(card.id, card)
    return list(cards.values())
