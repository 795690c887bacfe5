"""Which files are in the learnings folder, found by checking the last result against the disk.

Every file is stat-ed, since folder times and `git status` both miss edits. Only the names in a
folder are reused, for as long as the folder's own stamp is the same.
"""

import hashlib
import os
import stat
import time
from array import array
from collections import defaultdict
from collections.abc import Collection
from functools import cached_property, partial
from operator import attrgetter
from pathlib import Path

from gitmem.filesystem.file_cache import STAMPED_FIELDS, UNSETTLED, stamp_of
from gitmem.store import layout

# The kinds of entry. A stray is a file without a YAML name.
FILE, FOLDER, LINK, STRAY = b"fdls"
_COUNT_BYTES = 4


class StatCache:
    """Paths, each with its kind and stamp. They stay packed, as most reads need only `digest`."""

    def __init__(self, packed: bytes = bytes(_COUNT_BYTES)) -> None:
        self.packed = packed
        self.digest = hashlib.sha1(packed, usedforsecurity=False).digest()
        count = int.from_bytes(packed[:_COUNT_BYTES], "little")
        stamps_end = _COUNT_BYTES + 8 * count
        self.stamps = array("q", packed[_COUNT_BYTES:stamps_end])
        self.kinds = packed[stamps_end : stamps_end + count]
        self._names = packed[stamps_end + count :]

    @cached_property
    def paths(self) -> list[str]:
        return os.fsdecode(self._names).split("\0")[1:]

    def of_kind(self, wanted: int) -> dict[str, int]:
        """Return the stamps of one kind of entry, by path."""
        if wanted not in self.kinds:
            return {}
        rows = zip(self.paths, self.kinds, self.stamps, strict=True)
        return {path: stamp for path, kind, stamp in rows if kind == wanted}

    def stamps_on_disk(self, root: Path) -> "array[int]":
        """Stat each path, and return the stamps in order. On Windows the cache stays empty."""
        stamps = array("q")
        if not self.stamps:
            return stamps
        try:
            folder = os.open(root / layout.LEARNINGS, os.O_RDONLY | os.O_DIRECTORY)
        except OSError:
            return array("q", [UNSETTLED] * len(self.stamps))
        # This loop is the largest part of a large recall. So the paths are short, starting at the
        # open folder, and the loop is one chain of built-in calls.
        prefix = b"\0" + layout.LEARNINGS.encode()
        files = self._names.replace(prefix, b"\0.").split(b"\0")[1:]
        remaining = map(hash, map(STAMPED_FIELDS, map(partial(os.lstat, dir_fd=folder), files)))
        try:
            while len(stamps) < len(files):
                try:
                    stamps.extend(remaining)
                except OSError:
                    stamps.append(UNSETTLED)
        finally:
            os.close(folder)
        return stamps


def refreshed(root: Path, known: StatCache, written: Collection[str] | None = None) -> StatCache:
    """Return the folder's present state, which is `known` itself if nothing has changed.

    With `written`, only those files are looked at.
    """
    layout.inside(root, layout.LEARNINGS)
    stamps = known.stamps_on_disk(root) if written is None else known.stamps
    if stamps and stamps == known.stamps and UNSETTLED not in stamps and not written:
        return known
    touched = {parent for path in written or () for parent in _with_parents(path)}
    unchanged: dict[str, tuple[int, int]] = {}
    children = defaultdict(list)
    for path, kind, old, new in zip(known.paths, known.kinds, known.stamps, stamps, strict=True):
        children[path.rpartition("/")[0]].append(path)
        if old == new != UNSETTLED and path not in touched:
            unchanged[path] = kind, old

    found: dict[str, tuple[int, int]] = {}
    folders: list[str] = []
    started = time.time_ns()

    def visit(path: str, item: os.DirEntry[str] | None = None) -> None:
        entry = unchanged.get(path) or _kind_and_stamp(root, path, item, started)
        if entry:
            found[path] = entry
            if entry[0] == FOLDER:
                folders.append(path)

    visit(layout.LEARNINGS)
    while folders:
        folder = folders.pop()
        if folder in unchanged:
            for path in children[folder]:
                visit(path)
            continue
        for item in _list_folder(f"{root}/{folder}"):
            is_other_tools = folder == layout.LEARNINGS and item.name in layout.TRW_NAMES
            if not item.name.startswith(".") and not is_other_tools:
                visit(f"{folder}/{item.name}", item)
    return _pack(found)


def _with_parents(path: str) -> list[str]:
    steps = path.split("/")
    return ["/".join(steps[: depth + 1]) for depth in range(len(steps))]


def _kind_and_stamp(
    root: Path, path: str, item: os.DirEntry[str] | None, since: int
) -> tuple[int, int] | None:
    try:
        status = item.stat(follow_symlinks=False) if item else os.lstat(f"{root}/{path}")
    except (FileNotFoundError, NotADirectoryError):
        return None
    if stat.S_ISDIR(status.st_mode):
        kind = FOLDER
    elif path == layout.LEARNINGS:
        return None
    elif stat.S_ISREG(status.st_mode) and layout.has_yaml_name(path):
        kind = FILE
    else:
        kind = LINK if stat.S_ISLNK(status.st_mode) else STRAY
    return kind, stamp_of(status, since)


def _list_folder(folder: str) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as items:
            return sorted(items, key=attrgetter("name"))
    except (FileNotFoundError, NotADirectoryError):
        return []


def _pack(found: dict[str, tuple[int, int]]) -> StatCache:
    kinds = bytes([kind for kind, _ in found.values()])
    stamps = array("q", [stamp for _, stamp in found.values()])
    names = os.fsencode("\0".join(["", *found]))
    return StatCache(len(found).to_bytes(_COUNT_BYTES, "little") + stamps.tobytes() + kinds + names)
