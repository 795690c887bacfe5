"""The entry point of the `gitmem` program.

Imports are late on purpose: agent hooks and common recalls finish without loading click.
"""

import gc
import io
import os
import sys
from contextlib import suppress
from typing import NoReturn


def main() -> None:
    try:
        _start()
    except KeyboardInterrupt:
        sys.exit(130)


def _start() -> None:
    # Collect seldom: loading libraries or a large store makes many objects and little garbage.
    gc.set_threshold(200_000, 100)
    # Starting BLAS threads takes longer than our small matrix products.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("TOKENIZERS_PARALLELISM", "false")
    _force_utf8()

    from gitmem.cli.signals import unwind_on_signals

    unwind_on_signals()
    if sys.argv[1:2] == ["hook"] and not {"-h", "--help"}.intersection(sys.argv):
        from gitmem.cli.agent_hook import answer

        answer(sys.argv[2:])
        _exit_fast(0)

    from gitmem.cli import fast_recall

    arguments = [_decode_argument(argument) for argument in sys.argv[1:]]
    options = fast_recall.parse_recall(arguments)
    if options:
        _exit_fast(fast_recall.run_recall(**options))

    from gitmem.cli.main import run

    _exit_fast(run(arguments))


def _exit_fast(code: int) -> NoReturn:
    """Exit without Python's slow shutdown, unless profiled. Every file is closed by now."""
    if sys.getprofile() or sys.gettrace():
        sys.exit(code)
    for stream in filter(None, (sys.stdout, sys.stderr)):
        with suppress(OSError):
            stream.flush()
    os._exit(code)


def _decode_argument(argument: str) -> str:
    """Decode as Windows-1252 an argument that is neither UTF-8 nor a file's name."""
    try:
        argument.encode("utf-8")
    except UnicodeEncodeError:
        if not os.path.lexists(argument):
            return os.fsencode(argument).decode("cp1252", "replace")
    return argument


def _force_utf8() -> None:
    """Use UTF-8 for arguments, file names and output, whatever the locale says."""
    if sys.getfilesystemencoding() != "utf-8" and not sys.flags.utf8_mode and os.name == "posix":
        # -P keeps a folder named gitmem in the user's repository from being imported.
        os.execv(
            sys.executable, [sys.executable, "-X", "utf8", "-P", "-m", "gitmem", *sys.argv[1:]]
        )
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
