"""Listing the learning files of the work tree, the staging area or a commit."""

import hashlib
import os
from array import array
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from functools import cached_property
from typing import Any

from gitmem.filesystem.file_cache import UNSETTLED
from gitmem.git.objects import TreeFile, files_at
from gitmem.git.reader import open_reader
from gitmem.git.repository import Repository
from gitmem.git.worktree import sparse_files, staged_files
from gitmem.index.stat_cache import FILE, FOLDER, LINK, STRAY, StatCache, refreshed
from gitmem.model import limits
from gitmem.model.errors import GitmemError
from gitmem.store import layout
from gitmem.store.elsewhere import cached_elsewhere
from gitmem.store.store import Store

COLLECTIONS = ("learnings", "wiki", "notes")


class Listing:
    """A set of files to index, each with a stamp that changes when the file does.

    The index remembers the last listing of each `name`, and reads only what differs from that.
    Wiki pages and notes are indexed through subclasses, each in a `collection` of its own.
    """

    collection = "learnings"
    # Whether a token that is limited to some partitions sees only the files in those.
    has_partitions = True
    # Whether blobs are read with pygit2.
    is_bulk = False

    def __init__(self, repo: Repository, name: str, on_disk: StatCache | None = None) -> None:
        self.repo, self.name, self.on_disk = repo, name, on_disk or StatCache()
        self.links = list(self.on_disk.of_kind(LINK))
        # The object ids of the files that are read from git.
        self.blobs: dict[str, str] = {}
        # The stamps of the files that `on_disk` does not have.
        self.other_stamps: dict[str, int] = {}
        # Files on disk whose deletion waits for a proposal.
        self.hidden: list[str] = []
        # For each learning that is not of this work tree, the branch that has it.
        self.branches: dict[str, str] = {}
        # The absolute paths of the files outside the folder that the listing depends on.
        self.sources: list[str] = []

    @cached_property
    def stamps(self) -> dict[str, int]:
        stamps = self.on_disk.of_kind(FILE) | self.other_stamps
        for path in self.hidden:
            stamps.pop(path, None)
        return stamps

    def put_blob(self, path: str, blob: str | None) -> None:
        """List a blob in place of a file, or with None hide the file."""
        if blob:
            self.blobs[path], self.other_stamps[path] = blob, stamp_of_hash(blob)
        else:
            self.hidden.append(path)

    @property
    def strays(self) -> list[str]:
        """The files in the learnings folder that have no YAML name."""
        return list(self.on_disk.of_kind(STRAY))

    @property
    def folders(self) -> list[str]:
        return list(self.on_disk.of_kind(FOLDER)) or [layout.LEARNINGS]

    @cached_property
    def digest(self) -> bytes:
        """A hash of all paths and stamps."""
        names = "\0".join([*self.other_stamps, *self.hidden]).encode("utf-8", "surrogatepass")
        data = self.on_disk.digest + array("q", self.other_stamps.values()).tobytes() + names
        return hashlib.sha1(data, usedforsecurity=False).digest()

    @cached_property
    def is_settled(self) -> bool:
        """Whether every file is old enough for its stamp to be trusted."""
        return UNSETTLED not in self.on_disk.stamps and UNSETTLED not in self.other_stamps.values()

    def parse(self, data: bytes, path: str) -> dict[str, Any]:
        """Return the record to index for a file: its `path`, and its `values` or its `fault`."""
        # Slow to import, and most recalls parse nothing.
        from gitmem.formats.learning_file import parse_learning

        parsed = parse_learning(data, path)
        if parsed.values is not None:
            return {"path": path, "values": parsed.values}
        fault = next(finding for finding in parsed.findings if finding.severity == "error")
        return {"path": path, "fault": asdict(fault)}

    @contextmanager
    def reader(self) -> Iterator[Callable[[str], bytes]]:
        """Provide a function that reads a listed file, up to one byte past the size limit."""
        with open_reader(self.repo, bulk=self.is_bulk) as objects:

            def read(path: str) -> bytes:
                if path in self.blobs:
                    return objects.blob(self.blobs[path])[: limits.FILE_BYTES + 1]
                with open(f"{self.repo.root}/{path}", "rb") as file:
                    return file.read(limits.FILE_BYTES + 1)

            yield read


def list_learnings(store: Store, at: str | None = None) -> Listing:
    """List the store's learnings as they are now, or as they were at a revision."""
    if at is not None:
        # A learning may have been in another partition then.
        store.rights.require_whole_project()
    if store.source:
        return list_commit(store.repo, commit_of(store.repo, "HEAD"))
    if at is None:
        return list_work_tree(store)
    # Git lists the tree, so that a revision that is already indexed need not import pygit2.
    listing = list_commit(store.repo, commit_of(store.repo, at))
    listing.is_bulk = True
    return listing


def list_work_tree(store: Store) -> Listing:
    """List the work tree. An operation does so once, and then looks only at what it has written."""
    earlier: Listing | None = store.memo.get("listing")
    if earlier and not store.written:
        return earlier
    cache = store.file_cache("stat")
    if earlier:
        known = earlier.on_disk
    else:
        # Windows gives every file's times with its folder's names, and is slow to give them singly.
        saved = None if os.name == "nt" else cache.load_bytes()
        known = StatCache(saved) if saved else StatCache()
    current = refreshed(store.repo.root, known, store.written if earlier else None)
    if current.digest != known.digest:
        cache.save_bytes(current.packed)
    listing = Listing(store.repo, os.fspath(store.repo.root), current)
    _add_blobs(listing, sparse_files(store.repo, layout.LEARNINGS))
    for path in filter(layout.is_learning_path, store.overlay):
        listing.put_blob(path, store.overlay[path])
    listing.sources += store.overlay_sources
    if earlier:
        _keep_other_branches(earlier, listing, store.written)
    elif store.sees_other_branches:
        _add_other_branches(store, listing)
    store.memo["listing"] = listing
    store.written.clear()
    return listing


def list_commit(repo: Repository, commit: str, *paths: str, bulk: bool = False) -> Listing:
    """List the learnings of a commit, or only those at `paths`. `bulk` reads with pygit2."""
    listing = Listing(repo, "history")
    listing.is_bulk = bulk
    with open_reader(repo, bulk=bulk) as reader:
        files = files_at(repo, commit, *paths) if paths else reader.files(commit, layout.LEARNINGS)
    _add_blobs(listing, files)
    return listing


def list_staged(repo: Repository) -> Listing:
    listing = Listing(repo, "staged")
    _add_blobs(listing, staged_files(repo, layout.LEARNINGS))
    return listing


def commit_of(repo: Repository, revision: str) -> str:
    """Resolve a revision that the user gave, or raise an error with a hint."""
    commit = repo.resolve(revision)
    if commit:
        return commit
    hint = "Give a commit, branch or tag."
    if repo.is_shallow:
        hint += " This clone is shallow: `git fetch --unshallow` brings the rest."
    raise GitmemError("bad_revision", f"git knows no commit {revision!r}", hint)


def stamp_of_hash(hex_digits: str) -> int:
    """Make a stamp from a hash of the content. It is never `UNSETTLED`."""
    return int(hex_digits[:15], 16) + 1


def _add_other_branches(store: Store, listing: Listing) -> None:
    # The listing's own digest and stamps are kept once computed, so it is asked for neither yet.
    others = [*listing.other_stamps, *listing.hidden]
    key = listing.on_disk.digest + os.fsencode("\0".join(others))
    found = cached_elsewhere(store, key, lambda: {*listing.on_disk.paths, *others})
    for path, (blob, branch) in found.alive.items():
        listing.put_blob(path, blob)
        listing.branches[path] = branch
    listing.sources += found.watched


def _keep_other_branches(earlier: Listing, listing: Listing, written: set[str]) -> None:
    """An operation's own writes change nothing on the other branches."""
    listing.branches = {p: branch for p, branch in earlier.branches.items() if p not in written}
    for path in listing.branches:
        listing.put_blob(path, earlier.blobs[path])
    listing.sources = earlier.sources


def _add_blobs(listing: Listing, files: dict[str, TreeFile]) -> None:
    on_disk = listing.on_disk.of_kind(FILE) if files else {}
    for path, file in files.items():
        if path in on_disk or not layout.is_learning_path(path):
            continue
        if file.is_regular:
            listing.put_blob(path, file.oid)
        else:
            listing.links.append(path)
