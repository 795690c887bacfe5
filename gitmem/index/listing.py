"""The learning files of a work tree or a commit, each with a signature that changes with it."""

import hashlib
import os
from array import array
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

from gitmem.git.objects import ObjectReader, TreeFile, files_at, library_reader
from gitmem.git.repository import Repository
from gitmem.git.worktree import sparse_files, staged_files
from gitmem.index.stat_cache import (
    FILE,
    FOLDER,
    LINK,
    STRAY,
    UNSETTLED,
    Survey,
    remember,
    remembered,
    resurvey,
)
from gitmem.model import limits
from gitmem.store import layout
from gitmem.store.store import Store

_kept: "WeakKeyDictionary[Repository, Listing]" = WeakKeyDictionary()


class Listing:
    """`blobs` has the files that are read from git, not from disk."""

    def __init__(self, repo: Repository, name: str, survey: Survey | None = None) -> None:
        self.repo, self.name, self.survey = repo, name, survey or Survey()
        self.links = list(self.survey.of_kind(LINK))
        self.blobs: dict[str, str] = {}
        # The signatures of the files that the survey does not have.
        self.added: dict[str, int] = {}

    @cached_property
    def signatures(self) -> dict[str, int]:
        return self.survey.of_kind(FILE) | self.added

    @property
    def strays(self) -> list[str]:
        return list(self.survey.of_kind(STRAY))

    @property
    def folders(self) -> list[str]:
        return list(self.survey.of_kind(FOLDER)) or [layout.LEARNINGS]

    @cached_property
    def digest(self) -> bytes:
        """Changes with any signature."""
        names = "\0".join(self.added).encode("utf-8", "surrogatepass")
        data = self.survey.digest + array("q", self.added.values()).tobytes() + names
        return hashlib.sha1(data, usedforsecurity=False).digest()

    @cached_property
    def is_settled(self) -> bool:
        return UNSETTLED not in self.survey.stamps and UNSETTLED not in self.added.values()

    def parse(self, data: bytes, path: str) -> dict[str, Any]:
        """A listed file's `values`, or its `fault`."""
        from dataclasses import asdict

        from gitmem.formats.learning_file import parse_learning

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


def list_work_tree(store: Store) -> Listing:
    listing = _kept.get(store.repo) or _surveyed(store, remembered(_memo(store)))
    if store.repo.is_still:
        _kept[store.repo] = listing
    return listing


@contextmanager
def listing_kept(store: Store) -> Iterator[None]:
    """One look at the disk serves all the reads inside. Tell `note_written` of each write."""
    if store.repo in _kept or store.source:
        yield
        return
    _kept[store.repo] = list_work_tree(store)
    try:
        yield
    finally:
        del _kept[store.repo]


def note_written(store: Store, paths: Collection[str]) -> None:
    if store.repo in _kept:
        _kept[store.repo] = _surveyed(store, _kept[store.repo].survey, paths)


def list_commit(repo: Repository, commit: str) -> Listing:
    return _with_blobs(Listing(repo, "history"), files_at(repo, commit, layout.LEARNINGS))


def list_staged(repo: Repository) -> Listing:
    return _with_blobs(Listing(repo, "staged"), staged_files(repo, layout.LEARNINGS))


def signature_of_hash(digits: str) -> int:
    return int(digits[:15], 16) + 1


def _surveyed(store: Store, known: Survey, written: Collection[str] | None = None) -> Listing:
    repo = store.repo
    if (survey := resurvey(repo.root, known, written)).digest != known.digest:
        remember(_memo(store), survey)
    listing = Listing(repo, os.fspath(repo.root), survey)
    return _with_blobs(listing, sparse_files(repo, layout.LEARNINGS))


def _memo(store: Store) -> Path:
    return store.state.cache / f"survey-1-{store.state.worktree_name}"


def _with_blobs(listing: Listing, files: dict[str, TreeFile]) -> Listing:
    on_disk = listing.survey.of_kind(FILE) if files else {}
    for path, file in files.items():
        if path in on_disk or not layout.is_learning_path(path):
            continue
        if file.is_regular:
            listing.blobs[path], listing.added[path] = file.oid, signature_of_hash(file.oid)
        else:
            listing.links.append(path)
    return listing
