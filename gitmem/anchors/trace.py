"""What git's history says of code that has changed: by which commit, and where it went."""

from dataclasses import replace
from difflib import SequenceMatcher
from typing import NamedTuple

from gitmem.anchors.fingerprint import read_fingerprint
from gitmem.anchors.locate import Locator, span_in
from gitmem.anchors.symbols import Span
from gitmem.anchors.tokens import Code
from gitmem.git.diff import last_deletion, renames_in
from gitmem.git.history import file_history
from gitmem.git.objects import program_reader
from gitmem.git.snapshot import Snapshot
from gitmem.model.anchor import Anchor

_MOST_RENAMES, _MOST_VERSIONS = 10, 200


class Trace(NamedTuple):
    """`commit` is None for a change that is not committed. `successor` is the best guess at
    where the changed code stands."""

    commit: str | None
    successor: Anchor


def trace(locator: Locator, anchor: Anchor) -> Trace:
    for _ in range(_MOST_RENAMES):
        found = _in_its_file(locator, anchor)
        # That commit may only have moved the code to another file.
        then = found.commit and Locator(Snapshot(locator.snapshot.repo, found.commit)).locate(
            anchor
        )
        if not then or then.is_stale or then.path == anchor.path:
            break
        anchor = replace(anchor, path=then.path)
    return found


def _in_its_file(locator: Locator, anchor: Anchor) -> Trace:
    repo = locator.snapshot.repo
    path = _renamed(locator, anchor.path)
    successor = replace(anchor, path=path, word=None, fingerprint=None)
    mark, now = read_fingerprint(anchor.fingerprint), locator.code(path)
    versions = file_history(repo, path)[:_MOST_VERSIONS]
    if not versions and path != anchor.path:
        versions = file_history(repo, anchor.path)[:_MOST_VERSIONS]
    responsible = None
    with program_reader(repo) as read:
        for version in versions:
            then = Code(read(version.new)) if version.new else None
            if mark and then and (span := span_in(then, version.path, anchor, mark)):
                if now and anchor.lines and not anchor.symbol:
                    successor = replace(successor, lines=_carried(span, then.lines, now.lines))
                return Trace(responsible, successor)
            responsible = version.commit
    # No commit ever had it as it was anchored.
    return Trace(versions[0].commit if versions else None, successor)


def _renamed(locator: Locator, path: str) -> str:
    repo = locator.snapshot.repo
    for _ in range(_MOST_RENAMES):
        if locator.code(path):
            break
        deletion = last_deletion(repo, f":(literal){path}")
        if not (new := renames_in(repo, None).get(path) or renames_in(repo, deletion).get(path)):
            break
        path = new
    return path


def _carried(span: Span, old: list[str], new: list[str]) -> str:
    """The lines of the new version that stand where the span stood in the old."""
    matcher = SequenceMatcher(None, [s.strip() for s in old], [s.strip() for s in new], False)
    first, last = span[0] - 1, span[1]
    start, end = len(new), 0
    for action, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        if old_start < last and old_end > first:
            cut = action == "equal" or old_end - old_start == new_end - new_start
            start = min(start, new_start + cut * max(first - old_start, 0))
            end = max(end, new_end - cut * max(old_end - last, 0))
    return f"{start + 1}-{end}"
