"""Searches history for what became of an anchor's code, or of a glob that matches no file."""

import re
from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from functools import cache, cached_property, partial
from itertools import takewhile

from gitmem.anchors.fingerprint import Code, read_fingerprint
from gitmem.anchors.locate import Locator, find_span
from gitmem.anchors.symbols import Span
from gitmem.git.diff import deleted_paths, last_deletion, renames_in
from gitmem.git.history import file_history
from gitmem.git.objects import open_cat_file
from gitmem.git.repository import Repository
from gitmem.git.snapshot import Snapshot
from gitmem.model.entry import Anchor
from gitmem.model.globs import as_globs_from_root, literal_start, longest_literal, matches

_MAX_RENAMES, _MAX_VERSIONS, _MAX_SEPARATE_WALKS = 10, 200, 5


def trace_anchor(locator: Locator, anchor: Anchor) -> tuple[str | None, Anchor]:
    """Return the commit that changed the code (None if uncommitted), and a likely new anchor."""
    for _ in range(_MAX_RENAMES):
        commit, successor = _trace_in_file(locator, anchor)
        if not commit:
            break
        # That commit may only have moved the code to another file.
        then = Locator(Snapshot(locator.snapshot.repo, commit)).locate(anchor)
        if then.is_stale or then.path == anchor.path:
            break
        anchor = replace(anchor, path=then.path)
    return commit, successor


def _trace_in_file(locator: Locator, anchor: Anchor) -> tuple[str | None, Anchor]:
    """Walk the file's versions back to the last one that had the code unchanged."""
    repo = locator.snapshot.repo
    path = _follow_renames(locator, anchor.path)
    successor = replace(anchor, path=path, word=None, fingerprint=None)
    fingerprint, now = read_fingerprint(anchor.fingerprint), locator.code(path)
    versions = file_history(repo, path)[:_MAX_VERSIONS]
    if not versions and path != anchor.path:
        versions = file_history(repo, anchor.path)[:_MAX_VERSIONS]
    responsible = None
    with open_cat_file(repo) as read:
        for version in versions:
            then = Code(read(version.new)) if version.new else None
            span = fingerprint and then and find_span(then, version.path, anchor, fingerprint)
            if then and span:
                if now and anchor.lines and not anchor.symbol:
                    successor = replace(successor, lines=_map_lines(span, then.lines, now.lines))
                return responsible, successor
            responsible = version.commit
    # No commit ever had it as it was anchored.
    return versions[0].commit if versions else None, successor


def _follow_renames(locator: Locator, path: str) -> str:
    repo = locator.snapshot.repo
    for _ in range(_MAX_RENAMES):
        if locator.code(path):
            break
        deletion = last_deletion(repo, f":(literal){path}")
        new = renames_in(repo, None).get(path) or renames_in(repo, deletion).get(path)
        if not new:
            break
        path = new
    return path


def _map_lines(span: Span, old: list[str], new: list[str]) -> str:
    """Map a span of the old lines to the new ones through their diff, as "first-last"."""
    matcher = SequenceMatcher(None, [s.strip() for s in old], [s.strip() for s in new], False)
    first, last = span[0] - 1, span[1]
    start, end = len(new), 0
    for _, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        if old_start < last and old_end > first:
            # A block that kept its length maps line by line. Any other is taken whole.
            by_line = old_end - old_start == new_end - new_start
            start = min(start, new_start + max(first - old_start, 0) if by_line else new_start)
            end = max(end, new_end - max(old_end - last, 0) if by_line else new_end)
    return f"{start + 1}-{end}"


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
