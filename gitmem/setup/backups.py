"""Backups of the settings files that removing gitmem's entries would not restore exactly.

Nothing in a file shows whether an empty `"hooks": {}`, or the empty file itself, was there before.
"""

import hashlib
from contextlib import suppress
from pathlib import Path

from gitmem.filesystem.atomic import write_atomically
from gitmem.store.store import Store


def save(store: Store, path: str, original: bytes | None, stripped: bytes | None) -> None:
    """Back up `original` if it differs from `stripped`, which is what a removal would leave."""
    delete(store, path)
    if original is not None and original != stripped:
        copy = store.state.folder / _name(store, path)
        with suppress(OSError):
            copy.parent.mkdir(exist_ok=True)
            # Settings can hold tokens.
            copy.touch(0o600)
            write_atomically(copy, _checksum(stripped) + original)


def restore(store: Store, path: str, stripped: bytes | None) -> bytes | None:
    """Return the original, or `stripped` if there is no backup or the file was edited since."""
    checksum = _checksum(stripped)
    for folder in store.state.existing_folders():
        with suppress(OSError):
            saved = (folder / _name(store, path)).read_bytes()
            if saved.startswith(checksum):
                return saved[len(checksum) :]
    return stripped


def delete(store: Store, path: str) -> None:
    for folder in store.state.existing_folders():
        with suppress(OSError):
            (folder / _name(store, path)).unlink()


def _name(store: Store, path: str) -> Path:
    key = f"{store.state.worktree_name}/{path}".encode("utf-8", "surrogateescape")
    return Path("before-setup", hashlib.sha256(key).hexdigest()[:16])


def _checksum(stripped: bytes | None) -> bytes:
    return hashlib.sha256(stripped or b"").digest()
