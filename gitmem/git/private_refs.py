"""Refs that hold files for this clone alone. All its work trees share them, and none is pushed.

Each is a single commit with no parent, so what is taken out of one is in no history.
"""

from collections.abc import Mapping

from gitmem.git.events import neutral_commit
from gitmem.git.locks import WRITING, locks_of, logging_locks, move_ref
from gitmem.git.objects import tree_with
from gitmem.git.refs import PRIVATE_REFS
from gitmem.git.repository import Repository


def tip_of(repo: Repository, ref: str) -> str | None:
    return repo.ask("rev-parse", "-q", "--verify", ref)


def change_files(
    repo: Repository, ref: str, tip: str | None, blobs: Mapping[str, str | None], subject: str
) -> None:
    """Set these blobs in a ref that is at `tip`. None removes one. Hold the write lock."""
    tree = tree_with(repo, tip, blobs)
    if tree:
        move_ref(repo, ref, neutral_commit(repo, tree, [], subject), tip)


def delete_ref(repo: Repository, ref: str) -> None:
    with logging_locks(repo, WRITING, locks_of(repo, ref, deleting=True)):
        repo.run("update-ref", "-d", ref)


def delete_private_refs(repo: Repository) -> None:
    for ref in repo.run("for-each-ref", "--format=%(refname)", PRIVATE_REFS).decode().split():
        delete_ref(repo, ref)
