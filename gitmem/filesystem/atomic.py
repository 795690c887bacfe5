"""Atomic writes, of which no reader or crash sees half, and JSON state files that use them."""

import errno
import json
import os
import stat
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

_TEMP_NAME = ".draft-{}.tmp"
# The pauses between tries, in seconds. Only on Windows can waiting help.
_PAUSES = (0.01, 0.03, 0.1, 0.3, 0.6) if os.name == "nt" else ()


def write_atomically(
    target: Path, data: bytes, *, temp_folders: Sequence[Path] = (), durable: bool = False
) -> None:
    """Write a temporary file and rename it to `target`. `durable` flushes it to disk first.

    `temp_folders` are tried before the target's own, so that a kill leaves nothing beside it.
    """
    target.parent.mkdir(parents=True, exist_ok=True)
    folders = [*temp_folders, target.parent, target.parent]
    while folders:
        try:
            _write_and_rename(folders.pop(0), target, data, durable)
            return
        except OSError as error:
            # Go on if the folder is missing or on another disk, or the file was just cleaned up.
            if not folders or error.errno not in (errno.EXDEV, errno.ENOENT):
                raise OSError(error.errno, error.strerror, os.fspath(target)) from None


def replace_file(source: Path, target: Path) -> None:
    """Rename a file over another. Windows refuses while a reader or a scanner has either open."""
    for pause in _PAUSES:
        with suppress(PermissionError):
            os.replace(source, target)
            return
        time.sleep(pause)
    os.replace(source, target)


def delete_temp_files(folder: Path) -> None:
    with suppress(OSError):
        for temp in folder.glob(_TEMP_NAME.format("[0-9a-f]" * 12)):
            temp.unlink()


def _write_and_rename(folder: Path, target: Path, data: bytes, durable: bool) -> None:
    temp = folder / _TEMP_NAME.format(os.urandom(6).hex())
    try:
        with temp.open("xb") as file:
            file.write(data)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        if target.exists():
            temp.chmod(stat.S_IMODE(target.stat().st_mode))
        replace_file(temp, target)
    finally:
        temp.unlink(missing_ok=True)


def read_state(file: Path) -> dict[str, Any]:
    """Read a JSON object from a file. A missing or damaged file gives {}."""
    try:
        return dict(json.loads(file.read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}


def write_state(file: Path, state: Mapping[str, Any]) -> None:
    write_atomically(file, json.dumps(state).encode())
