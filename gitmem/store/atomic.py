"""Writing a file so that no reader, crash or full disk sees half of it."""

import errno
import os
import stat
from pathlib import Path


def write_atomically(
    target: Path, data: bytes, *, drafts: Path | None = None, durable: bool = False
) -> None:
    """`drafts` is a folder outside the work tree, so that a kill leaves no litter in it."""
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = (drafts or target.parent) / f".draft-{os.urandom(6).hex()}.tmp"
    try:
        with draft.open("xb") as file:
            file.write(data)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        if target.exists():
            draft.chmod(stat.S_IMODE(target.stat().st_mode))
        os.replace(draft, target)
    except OSError as error:
        if drafts is None or error.errno != errno.EXDEV:
            raise OSError(error.errno, error.strerror, os.fspath(target)) from None
        write_atomically(target, data, durable=durable)
    finally:
        draft.unlink(missing_ok=True)
