"""Where the `gitmem` program starts. Hooks and plain recalls turn off here, before click."""

import gc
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
    # Loading libraries or a large store makes many objects and little garbage.
    gc.set_threshold(200_000, 100)
    # Starting BLAS threads takes longer than the small products here do.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("TOKENIZERS_PARALLELISM", "false")
    _insist_on_utf8()
    if sys.argv[1:2] == ["hook"] and not {"-h", "--help"}.intersection(sys.argv):
        from gitmem.cli.agent_hook import answer

        answer(sys.argv[2:])
        _end(0)

    import signal

    from gitmem.cli import fast_recall

    # Unwinding, unlike dying on the spot, releases git's index.lock.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    arguments = [_as_text(argument) for argument in sys.argv[1:]]
    if recall := fast_recall.plain_recall(arguments):
        _end(fast_recall.answer(recall))

    from gitmem.cli.main import run

    _end(run(arguments))


def _end(code: int) -> NoReturn:
    """Every file is closed by now, and the agent would wait while Python takes itself apart."""
    if sys.getprofile() or sys.gettrace():
        sys.exit(code)
    for stream in filter(None, (sys.stdout, sys.stderr)):
        with suppress(OSError):
            stream.flush()
    os._exit(code)


def _as_text(argument: str) -> str:
    """An argument that is neither UTF-8 nor a file's name came from a Latin-1 terminal."""
    try:
        argument.encode("utf-8")
    except UnicodeEncodeError:
        if not os.path.lexists(argument):
            return os.fsencode(argument).decode("cp1252", "replace")
    return argument


def _insist_on_utf8() -> None:
    """Arguments, file names and output are UTF-8 whatever the locale says."""
    if sys.getfilesystemencoding() != "utf-8" and not sys.flags.utf8_mode and os.name == "posix":
        # -P keeps a folder named gitmem in the user's repository from being imported.
        os.execv(
            sys.executable, [sys.executable, "-X", "utf8", "-P", "-m", "gitmem", *sys.argv[1:]]
        )
    for stream in (sys.stdout, sys.stderr):
        if reconfigure := getattr(stream, "reconfigure", None):
            reconfigure(encoding="utf-8", errors="backslashreplace")
