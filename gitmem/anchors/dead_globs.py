"""Finds globs that no longer match any file, and where their files went."""

import re
from bisect import bisect_left
from collections.abc import Callable, Sequence
from functools import cache, cached_property, partial
from itertools import takewhile

from gitmem.git.diff import deleted_paths, last_deletion, renames_in
from gitmem.git.repository import Repository
from gitmem.model.globs import as_globs_from_root, literal_start, longest_literal, matches

_MAX_RENAMES, _MAX_SEPARATE_WALKS = 10, 5


def is_dead_glob(pattern: str, paths: Sequence[str]) -> bool:
    """Return whether a glob matches none of the `paths`, which must be sorted."""
    if pattern.startswith("!"):
        return False
    rooted = pattern.removeprefix("./")
    start = literal_start(rooted.lstrip("/")) if "/" in rooted.rstrip("/") else ""
    later = map(paths.__getitem__, range(bisect_left(paths, start), len(paths)))
    under = takewhile(lambda path: path.startswith(start), later) if start else paths
    # A substring test is faster, but would miss another Unicode form of the same letters.
    literal = longest_literal(pattern)
    likely = (p for p in under if literal in p or not (literal.isascii() and p.isascii()))
    return not any(matches(pattern, path) for path in likely)


class GlobHistory:
    """Searches history for what happened to the files of dead globs."""

    def __init__(self, repo: Repository, is_dead_now: Callable[[str], bool]) -> None:
        self._repo, self._is_dead_now = repo, is_dead_now
        self._renames = cache(partial(renames_in, repo))
        self._walks = 0

    def of(self, pattern: str) -> tuple[str | None, str | None]:
        """Return the commit that removed a glob's last file, and a glob for where they are now."""
        responsible = None
        for _ in range(_MAX_RENAMES):
            commit = self._last_deletion(pattern)
            responsible = responsible or commit
            moved = _apply_renames(pattern, self._renames(None) | self._renames(commit))
            if moved is None:
                break
            if not self._is_dead_now(moved):
                return responsible, moved
            pattern = moved
        return responsible, None

    def _last_deletion(self, pattern: str) -> str | None:
        # A glob that never matched walks all history, so after a few, list all deletions once.
        if self._walks >= _MAX_SEPARATE_WALKS and is_dead_glob(pattern, self._ever_deleted):
            return None
        self._walks += 1
        specs = [f":(glob){glob}" for glob in as_globs_from_root(pattern)]
        return last_deletion(self._repo, *specs, f":(literal){pattern.strip('/')}")

    @cached_property
    def _ever_deleted(self) -> list[str]:
        return deleted_paths(self._repo)


def _apply_renames(pattern: str, renames: dict[str, str]) -> str | None:
    """Return the glob after the renames, or None unless all its files went to one place."""
    head, *rest = pattern.removeprefix("./").lstrip("/").split("*")
    prefix = re.sub(r"\\([][])", r"\1", head)
    rooted = "*".join([prefix, *rest])
    if rooted in renames:
        return renames[rooted]
    # Brackets are literal if the old paths have them too.
    start = prefix if any(old.startswith(prefix) for old in renames) else literal_start(rooted)
    folder = start.rstrip("/") if start == rooted else start.rpartition("/")[0]
    targets = {
        new.removesuffix(old[len(folder) :]) if new.endswith(old[len(folder) :]) else None
        for old, new in renames.items()
        if folder and old.startswith(f"{folder}/") and matches(pattern, old)
    }
    target = targets.pop() if len(targets) == 1 else None
    if target and start != rooted:
        # In a pattern with wildcards, a folder such as [id] must be escaped.
        target = re.sub(r"[][*?\\]", r"\\\g<0>", target)
    return target and target + rooted[len(folder) :]
