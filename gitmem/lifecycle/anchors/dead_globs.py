"""Globs that match no file any more, and where their files went."""

from bisect import bisect_left
from collections.abc import Sequence
from itertools import islice, takewhile

from gitmem.git.differences import last_deletion, renames_in
from gitmem.git.repository import Repository
from gitmem.model.globs import as_globs_from_root, literal_start, matches

_MOST_RENAMES = 10


def is_dead(pattern: str, paths: Sequence[str]) -> bool:
    """`paths` are in order, so that only those under the pattern's folder are tried."""
    if pattern.startswith("!"):
        return False
    rooted = pattern.removeprefix("./")
    start = literal_start(rooted.lstrip("/")) if "/" in rooted.rstrip("/") else ""
    later = islice(paths, bisect_left(paths, start), None)
    return not any(matches(pattern, p) for p in takewhile(lambda p: p.startswith(start), later))


def fate_of(repo: Repository, pattern: str, paths: Sequence[str]) -> tuple[str | None, str | None]:
    """The commit that took its last file, and the pattern that has its files now."""
    responsible = None
    for _ in range(_MOST_RENAMES):
        specs = [f":(glob){glob}" for glob in as_globs_from_root(pattern)]
        commit = last_deletion(repo, *specs, f":(literal){pattern.strip('/')}")
        responsible = responsible or commit
        moved = _followed(pattern, renames_in(repo, None) | renames_in(repo, commit))
        if moved is None:
            break
        if not is_dead(pattern := moved, paths):
            return responsible, pattern
    return responsible, None


def _followed(pattern: str, renames: dict[str, str]) -> str | None:
    """Only if all its files went to the same place."""
    rooted = pattern.removeprefix("./").lstrip("/")
    if rooted in renames:
        return renames[rooted]
    start = literal_start(rooted)
    folder = start.rstrip("/") if start == rooted else start.rpartition("/")[0]
    places = {
        new.removesuffix(old[len(folder) :]) if new.endswith(old[len(folder) :]) else None
        for old, new in renames.items()
        if folder and old.startswith(f"{folder}/") and matches(pattern, old)
    }
    place = places.pop() if len(places) == 1 else None
    return place and place + rooted[len(folder) :]
