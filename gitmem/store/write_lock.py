"""The lock that lets one gitmem process write at a time, in all worktrees of a clone."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from gitmem.filesystem.atomic import delete_temp_files
from gitmem.filesystem.locks import file_lock
from gitmem.filesystem.stopping import WRITING
from gitmem.git.recovery_log import any_intent
from gitmem.model.errors import GitmemError
from gitmem.store.store import Store


@contextmanager
def write_lock(store: Store, *, wait: bool = True) -> Iterator[None]:
    """Keep other gitmem writers out, after cleaning up behind one that was killed."""
    timeout = store.time_limit.lock_timeout if wait else 0
    with file_lock(store.state.folder / "write.lock", timeout), WRITING.running():
        for folder in store.temp_folders:
            delete_temp_files(folder)
        if any_intent(store.repo) and store.state.git_dir_is_writable:
            # Slow to import, and seldom needed.
            from gitmem.store.recovery import recover

            recover(store)
        if wait:
            # Another writer may have changed files since this operation listed them.
            store.reread_overlay()
        yield


def recover_unless_locked(store: Store) -> None:
    """Clean up behind a killed gitmem now, so that it blocks the user's git no longer."""
    if any_intent(store.repo):
        with suppress(GitmemError, OSError), write_lock(store, wait=False):
            pass
