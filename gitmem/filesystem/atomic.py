"""Writing a file so that no reader, crash or full disk sees half of it."""

import errno
import os
import stat
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

_DRAFT = ".draft-{}.tmp"


def write_atomically(
    target: Path, data: bytes, *, drafts: Sequence[Path] = (), durable: bool = False
) -> None:
    """`drafts` are folders that get swept, so that a kill leaves no litter beside the target."""
    target.parent.mkdir(parents=True, exist_ok=True)
    folders = [*drafts, target.parent, target.parent]
    while folders:
        try:
            _write_by_way_of(folders.pop(0), target, data, durable)
            return
        except OSError as error:
            # The folder is on another disk or absent, or has just been swept.
            if not folders or error.errno not in (errno.EXDEV, errno.ENOENT):
                raise OSError(error.errno, error.strerror, os.fspath(target)) from None


def sweep_drafts(folder: Path) -> None:
    with suppress(OSError):
        for draft in folder.glob(_DRAFT.format("[0-9a-f]" * 12)):
            draft.unlink()


def _write_by_way_of(folder: Path, target: Path, data: bytes, durable: bool) -> None:
    draft = folder / _DRAFT.format(os.urandom(6).hex())
    try:
        with draft.open("xb") as file:
            file.write(data)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        if target.exists():
            draft.chmod(stat.S_IMODE(target.stat().st_mode))
        os.replace(draft, target)
    finally:
        draft.unlink(missing_ok=True)
