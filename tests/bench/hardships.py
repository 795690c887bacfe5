"""A disk that is full, and a folder that cannot be written."""

import errno
import os
import shutil
import subprocess
import sys
from contextlib import contextmanager, nullcontext
from functools import partial

from tests.repos import unavailable

_PAGE = 4096


class Tmpfs:
    complaint = "(?i)no space|diskspace|couldn't write"

    def __init__(self, folder):
        self.folder = folder

    @contextmanager
    def leaving(self, pages):
        """Gives a context that the command must run in."""
        filler = self.folder / "filler"
        with filler.open("wb", buffering=0) as file:
            try:
                while True:
                    file.write(bytes(256 * _PAGE))
            except OSError as error:
                assert error.errno == errno.ENOSPC
            file.truncate(file.tell() - pages * _PAGE)
        try:
            yield nullcontext
        finally:
            filler.unlink()


class SizeLimit(Tmpfs):
    """Stands in for a full disk: no file can grow past a size, and a git that tries is killed."""

    # Git is given no time to name the cause.
    complaint = "too large|failed"

    def leaving(self, pages):
        return nullcontext(partial(_files_up_to, pages * 160))


@contextmanager
def small_disk(folder):
    """A tmpfs of its own where it may mount one."""
    folder.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=16m", "tmpfs", folder]
    if (
        sys.platform != "linux"
        or subprocess.run(mount, capture_output=True, check=False).returncode
    ):
        print("No tmpfs can be mounted; RLIMIT_FSIZE stands in for a full disk.", file=sys.stderr)
        yield SizeLimit(folder)
        return
    try:
        yield Tmpfs(folder)
    finally:
        subprocess.run(["umount", "--lazy", folder], check=True)


@contextmanager
def read_only(folder):
    modes = {path: path.stat().st_mode for path in (folder, *folder.rglob("*"))}
    for path, mode in modes.items():
        path.chmod(mode & ~0o222)
    try:
        yield
    finally:
        for path, mode in modes.items():
            path.chmod(mode)


def without_root_rights():
    """The start of a command line that makes file modes count."""
    if os.geteuid():
        return ()
    if not shutil.which("setpriv"):
        unavailable("root ignores file modes, and setpriv is not installed")
    return ("setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override")


@contextmanager
def _files_up_to(size):
    import resource

    resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))
    yield
