"""Searches history for the commit that changed an anchor's code, and for where that is now."""

from dataclasses import replace
from difflib import SequenceMatcher

from gitmem.anchors.fingerprint import read_fingerprint
from gitmem.anchors.locate import Locator, find_span
from gitmem.anchors.symbols import Span
from gitmem.anchors.tokens import Code
from gitmem.git.diff import last_deletion, renames_in
from gitmem.git.history import file_history
from gitmem.git.objects import open_cat_file
from gitmem.git.snapshot import Snapshot
from gitmem.model.entry import Anchor

_MAX_RENAMES, _MAX_VERSIONS = 10, 200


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
