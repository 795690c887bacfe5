"""Changes to files that stand or fall with one commit, even if the command is killed."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from gitmem.git.objects import files_at
from gitmem.git.recovery_log import Intent
from gitmem.model.errors import GitmemError
from gitmem.store import layout
from gitmem.store.store import Store

_Contents = Mapping[str, bytes | None]
_INTENT = "files"


@contextmanager
def written_for_commit(
    store: Store, before: _Contents, after: _Contents, committed: Sequence[str]
) -> Iterator[None]:
    """Write the files, for the body to commit the paths in `committed`. None stands for no file."""
    files = {path: [_text(data), _text(after[path])] for path, data in before.items()}
    facts = {"head": store.repo.head(), "committed": list(committed), "files": files}
    intent = Intent(store.repo.git_dir, _INTENT)
    if store.state.git_dir_is_writable:
        intent.declare(facts)
    try:
        for path, data in after.items():
            _put(store, path, data)
        yield
    except BaseException:
        # What a full disk prevents now is left to the next command.
        with suppress(GitmemError, OSError):
            _undo(store, facts)
            intent.withdraw()
        raise
    if store.state.git_dir_is_writable:
        intent.withdraw()


def undo_uncommitted(store: Store) -> list[str]:
    """The paths that were put back. A file that has been edited since is the user's."""
    # In a hook, the user may be committing these very files.
    if "GIT_INDEX_FILE" in os.environ:
        return []
    intent = Intent(store.repo.git_dir, _INTENT)
    undone = []
    # Where history was rewritten or a link was put in since, the files are best left alone.
    with suppress(GitmemError):
        undone = _undo(store, facts) if (facts := intent.read()) else []
    intent.withdraw()
    return undone


def _undo(store: Store, facts: Mapping[str, Any]) -> list[str]:
    if _was_committed(store, facts["head"], facts["committed"]):
        return []
    undone = []
    for path, (before, after) in facts["files"].items():
        file = layout.inside(store.repo.root, path)
        if _text(file.read_bytes() if file.is_file() else None) == after:
            _put(store, path, None if before is None else before.encode("latin-1"))
            undone.append(path)
    return undone


def _was_committed(store: Store, head: str | None, paths: Sequence[str]) -> bool:
    if not paths:
        return False
    then, now = (files_at(store.repo, c, *paths) if c else {} for c in (head, store.repo.head()))
    return then != now


def _put(store: Store, path: str, data: bytes | None) -> None:
    if data is None:
        store.delete(path)
    else:
        store.write(path, data)


def _text(data: bytes | None) -> str | None:
    return None if data is None else data.decode("latin-1")
