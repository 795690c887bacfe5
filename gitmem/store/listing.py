"""The learning files of a work tree or a commit, each with a signature that changes with it."""

import hashlib
import os
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from gitmem.git.objects import ObjectReader, TreeFile, files_at, library_reader
from gitmem.git.repository import Repository
from gitmem.git.worktree import sparse_files, staged_files
from gitmem.model import limits
from gitmem.store import layout
from gitmem.store.file_state import is_unsettled

UNSETTLED = "?"


class Listing:
    """`blobs` has the files that are read from git, not from disk."""

    def __init__(self, repo: Repository, name: str) -> None:
        self.repo, self.name = repo, name
        self.signatures: dict[str, str] = {}
        self.blobs: dict[str, str] = {}
        self.links: list[str] = []
        self.strays: list[str] = []
        self.folders: list[str] = []

    @property
    def is_settled(self) -> bool:
        return UNSETTLED not in self.signatures.values()

    def parse(self, data: bytes, path: str) -> dict[str, Any]:
        """A listed file's `values`, or its `fault`."""
        from dataclasses import asdict

        from gitmem.model.learning_file import parse_learning

        parsed = parse_learning(data, path)
        if parsed.values is not None:
            return {"path": path, "values": parsed.values}
        fault = next(finding for finding in parsed.findings if finding.severity == "error")
        return {"path": path, "fault": asdict(fault)}

    @contextmanager
    def reader(self) -> Iterator[Callable[[str], bytes]]:
        """Reads a listed file, stopping just past the size limit."""
        with ExitStack() as stack:
            objects: ObjectReader | None = None

            def read(path: str) -> bytes:
                nonlocal objects
                if path in self.blobs:
                    objects = objects or stack.enter_context(library_reader(self.repo))
                    return objects(self.blobs[path])[: limits.FILE_BYTES + 1]
                with open(os.path.join(self.repo.root, path), "rb") as file:
                    return file.read(limits.FILE_BYTES + 1)

            yield read


def digest_of_signatures(signatures: dict[str, str]) -> bytes:
    text = "\0".join([*signatures, *signatures.values()])
    return hashlib.sha1(text.encode("utf-8", "surrogatepass"), usedforsecurity=False).digest()


def list_work_tree(repo: Repository) -> Listing:
    """Every file is looked at on every read: folder times and `git status` both miss edits."""
    listing = Listing(repo, os.fspath(repo.root))
    folders = [(os.fspath(layout.inside(repo.root, layout.LEARNINGS)), layout.LEARNINGS)]
    started = time.time_ns()
    while folders:
        folder, prefix = folders.pop()
        listing.folders.append(prefix)
        for item in _children(folder):
            name = item.name
            if name[0] == "." or (prefix == layout.LEARNINGS and layout.is_other_tools(name)):
                continue
            path = f"{prefix}/{name}"
            if item.is_file(follow_symlinks=False) and layout.has_yaml_name(name):
                if signature := signature_of(item, started):
                    listing.signatures[path] = signature
            elif item.is_dir(follow_symlinks=False):
                folders.append((item.path, path))
            else:
                (listing.links if item.is_symlink() else listing.strays).append(path)
    return _with_blobs(listing, sparse_files(repo, layout.LEARNINGS))


def list_commit(repo: Repository, commit: str) -> Listing:
    return _with_blobs(Listing(repo, "history"), files_at(repo, commit, layout.LEARNINGS))


def list_staged(repo: Repository) -> Listing:
    return _with_blobs(Listing(repo, "staged"), staged_files(repo, layout.LEARNINGS))


def _with_blobs(listing: Listing, files: dict[str, TreeFile]) -> Listing:
    for path, file in files.items():
        if path in listing.signatures or not layout.is_learning_path(path):
            continue
        if file.is_regular:
            listing.signatures[path] = listing.blobs[path] = file.oid
        else:
            listing.links.append(path)
    return listing


def _children(folder: str) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as items:
            return list(items)
    except (FileNotFoundError, NotADirectoryError):
        return []


def signature_of(item: os.DirEntry[str], now: int) -> str | None:
    try:
        facts = item.stat(follow_symlinks=False)
    except FileNotFoundError:
        return None
    modified, changed = facts.st_mtime_ns, facts.st_ctime_ns
    if is_unsettled(modified, changed, now):
        return UNSETTLED
    return f"{modified} {changed} {facts.st_size} {facts.st_ino}"
