"""Globs that match no file any more, and where their files went."""

import re
from bisect import bisect_left
from collections.abc import Callable, Sequence
from functools import cache, cached_property, partial
from itertools import takewhile

from gitmem.git.diff import deleted_paths, last_deletion, renames_in
from gitmem.git.repository import Repository
from gitmem.model.globs import as_globs_from_root, literal_start, longest_literal, matches

_MOST_RENAMES, _SINGLE_WALKS = 10, 5


def is_dead(pattern: str, paths: Sequence[str]) -> bool:
    """`paths` are in order, so that only those under the pattern's folder are tried."""
    if pattern.startswith("!"):
        return False
    rooted = pattern.removeprefix("./")
    start = literal_start(rooted.lstrip("/")) if "/" in rooted.rstrip("/") else ""
    later = map(paths.__getitem__, range(bisect_left(paths, start), len(paths)))
    under = takewhile(lambda path: path.startswith(start), later) if start else paths
    # Another Unicode form of the same letters matches too.
    needle = needle if (needle := longest_literal(pattern)).isascii() else ""
    return not any(matches(pattern, p) for p in under if needle in p or not p.isascii())


class Fates:
    def __init__(self, repo: Repository, is_dead_now: Callable[[str], bool]) -> None:
        self._repo, self._is_dead_now = repo, is_dead_now
        self._renames = cache(partial(renames_in, repo))
        self._walks = 0

    def of(self, pattern: str) -> tuple[str | None, str | None]:
        """The commit that took its last file, and the pattern that has its files now."""
        responsible = None
        for _ in range(_MOST_RENAMES):
            commit = self._last_deletion(pattern)
            responsible = responsible or commit
            moved = _followed(pattern, self._renames(None) | self._renames(commit))
            if moved is None:
                break
            if not self._is_dead_now(pattern := moved):
                return responsible, pattern
        return responsible, None

    def _last_deletion(self, pattern: str) -> str | None:
        # A glob that never had a file costs a walk of all history, so many share one.
        if self._walks >= _SINGLE_WALKS and is_dead(pattern, self._ever_deleted):
            return None
        self._walks += 1
        specs = [f":(glob){glob}" for glob in as_globs_from_root(pattern)]
        return last_deletion(self._repo, *specs, f":(literal){pattern.strip('/')}")

    @cached_property
    def _ever_deleted(self) -> list[str]:
        return deleted_paths(self._repo)


def _followed(pattern: str, renames: dict[str, str]) -> str | None:
    """Only if all its files went to the same place."""
    head, *rest = pattern.removeprefix("./").lstrip("/").split("*")
    spelled = re.sub(r"\\([][])", r"\1", head)
    if (rooted := "*".join([spelled, *rest])) in renames:
        return renames[rooted]
    # Brackets that the old paths have too are text.
    start = spelled if any(old.startswith(spelled) for old in renames) else literal_start(rooted)
    folder = start.rstrip("/") if start == rooted else start.rpartition("/")[0]
    places = {
        new.removesuffix(old[len(folder) :]) if new.endswith(old[len(folder) :]) else None
        for old, new in renames.items()
        if folder and old.startswith(f"{folder}/") and matches(pattern, old)
    }
    place = places.pop() if len(places) == 1 else None
    if place and start != rooted:
        # Beside a wildcard, a folder such as [id] would be taken for one too.
        place = re.sub(r"[][*?\\]", r"\\\g<0>", place)
    return place and place + rooted[len(folder) :]
