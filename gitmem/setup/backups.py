"""Files as they were before setup, for the few where taking gitmem out does not give that back.

Nothing in a file shows whether an empty `"hooks": {}`, or the empty file itself, was there before.
"""

import hashlib
from contextlib import suppress
from pathlib import Path

from gitmem.filesystem.atomic import write_atomically
from gitmem.store.store import Store


def remember(store: Store, path: str, original: bytes | None, stripped: bytes | None) -> None:
    """`stripped` is what a removal would leave."""
    forget(store, path)
    if original is not None and original != stripped:
        copy = store.state.folder / _name(store, path)
        with suppress(OSError):
            copy.parent.mkdir(exist_ok=True)
            # Settings can hold tokens.
            copy.touch(0o600)
            write_atomically(copy, _seal(stripped) + original)


def restored(store: Store, path: str, stripped: bytes | None) -> bytes | None:
    """The original, unless the user has changed the file since."""
    seal = _seal(stripped)
    for place in store.state.places_in_use():
        with suppress(OSError):
            if (saved := (place / _name(store, path)).read_bytes()).startswith(seal):
                return saved[len(seal) :]
    return stripped


def forget(store: Store, path: str) -> None:
    for place in store.state.places_in_use():
        with suppress(OSError):
            (place / _name(store, path)).unlink()


def _name(store: Store, path: str) -> Path:
    key = f"{store.state.worktree_name}/{path}".encode("utf-8", "surrogateescape")
    return Path("before-setup", hashlib.sha256(key).hexdigest()[:16])


def _seal(stripped: bytes | None) -> bytes:
    return hashlib.sha256(stripped or b"").digest()
