"""What is in the learnings folder, found by checking the last survey against the disk.

Every file is looked at, since folder times and `git status` both miss edits. Only the names in
a folder are taken on trust, for as long as the folder's own times stay.
"""

import hashlib
import os
import stat
import time
from array import array
from collections import defaultdict
from collections.abc import Collection
from contextlib import suppress
from functools import cached_property
from operator import attrgetter
from pathlib import Path

from gitmem.filesystem.stamps import is_unsettled
from gitmem.store import layout

FILE, FOLDER, LINK, STRAY = b"fdls"
UNSETTLED = 0

_FACTS = attrgetter("st_mtime_ns", "st_ctime_ns", "st_size", "st_ino")
_DIGEST, _COUNT = 20, 4


class Survey:
    """Paths, each with a kind and a stamp. It stays packed, as most reads need only `digest`."""

    def __init__(self, packed: bytes = bytes(_COUNT)) -> None:
        self.packed = packed
        self.digest = hashlib.sha1(packed, usedforsecurity=False).digest()
        count = int.from_bytes(packed[:_COUNT], "little")
        stamps_end = _COUNT + 8 * count
        self.stamps = array("q", packed[_COUNT:stamps_end])
        self.kinds = packed[stamps_end : stamps_end + count]
        self._names = packed[stamps_end + count :]

    @cached_property
    def paths(self) -> list[str]:
        return os.fsdecode(self._names).split("\0")[1:]

    def of_kind(self, kind: int) -> dict[str, int]:
        if kind not in self.kinds:
            return {}
        rows = zip(self.paths, self.kinds, self.stamps, strict=True)
        return {path: stamp for path, own, stamp in rows if own == kind}

    def stamps_on_disk(self, root: Path) -> "array[int]":
        places = self._names.replace(b"\0", b"\0%s/" % os.fsencode(root)).split(b"\0")[1:]
        stamps = array("q")
        # One chain of built-in calls, since this loop is the largest part of a large recall.
        remaining = map(hash, map(_FACTS, map(os.lstat, places)))
        while len(stamps) < len(places):
            try:
                stamps.extend(remaining)
            except OSError:
                stamps.append(UNSETTLED)
        return stamps


def remembered(memo: Path) -> Survey:
    # Windows gives every file's times with its folder's names, and is slow to give them singly.
    if os.name != "nt":
        with suppress(OSError, ValueError):
            saved = memo.read_bytes()
            if (known := Survey(saved[_DIGEST:])).digest == saved[:_DIGEST]:
                return known
    return Survey()


def remember(memo: Path, survey: Survey) -> None:
    from gitmem.filesystem.atomic import write_atomically

    with suppress(OSError):
        write_atomically(memo, survey.digest + survey.packed)


def resurvey(root: Path, known: Survey, written: Collection[str] | None = None) -> Survey:
    """`known` itself if nothing has changed. With `written`, only those files are suspected."""
    layout.inside(root, layout.LEARNINGS)
    stamps = known.stamps_on_disk(root) if written is None else known.stamps
    if stamps and stamps == known.stamps and UNSETTLED not in stamps and not written:
        return known
    suspects = {p[:end] for p in written or () for end, c in enumerate(f"{p}/") if c == "/"}
    unchanged: dict[str, tuple[int, int]] = {}
    children = defaultdict(list)
    for path, kind, old, new in zip(known.paths, known.kinds, known.stamps, stamps, strict=True):
        children[path.rpartition("/")[0]].append(path)
        if old == new != UNSETTLED and path not in suspects:
            unchanged[path] = kind, old
    found: dict[str, tuple[int, int]] = {}
    started = time.time_ns()

    def visit(path: str, item: os.DirEntry[str] | None = None) -> None:
        if entry := unchanged.get(path) or _examine(root, path, item, started):
            found[path] = entry
            if entry[0] == FOLDER:
                folders.append(path)

    folders: list[str] = []
    visit(layout.LEARNINGS)
    while folders:
        if (folder := folders.pop()) in unchanged:
            for path in children[folder]:
                visit(path)
            continue
        for item in _items_in(f"{root}/{folder}"):
            is_theirs = folder == layout.LEARNINGS and layout.is_other_tools(item.name)
            if item.name[0] != "." and not is_theirs:
                visit(f"{folder}/{item.name}", item)
    return _packed(found)


def stamp_of(facts: os.stat_result, now: int) -> int:
    if is_unsettled(facts.st_mtime_ns, facts.st_ctime_ns, now):
        return UNSETTLED
    return hash(_FACTS(facts))


def _examine(
    root: Path, path: str, item: os.DirEntry[str] | None, now: int
) -> tuple[int, int] | None:
    try:
        facts = item.stat(follow_symlinks=False) if item else os.lstat(f"{root}/{path}")
    except (FileNotFoundError, NotADirectoryError):
        return None
    if stat.S_ISDIR(facts.st_mode):
        kind = FOLDER
    elif path == layout.LEARNINGS:
        return None
    elif stat.S_ISREG(facts.st_mode) and layout.has_yaml_name(path):
        kind = FILE
    else:
        kind = LINK if stat.S_ISLNK(facts.st_mode) else STRAY
    return kind, stamp_of(facts, now)


def _items_in(folder: str) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as items:
            return sorted(items, key=attrgetter("name"))
    except (FileNotFoundError, NotADirectoryError):
        return []


def _packed(found: dict[str, tuple[int, int]]) -> Survey:
    kinds = bytes([kind for kind, _ in found.values()])
    stamps = array("q", [stamp for _, stamp in found.values()])
    names = os.fsencode("\0".join(["", *found]))
    return Survey(len(found).to_bytes(_COUNT, "little") + stamps.tobytes() + kinds + names)
