"""Where the `gitmem` program starts. An agent's hook turns off here, before click is loaded."""

import gc
import os
import sys


def main() -> None:
    # Loading libraries makes many objects and little garbage.
    gc.set_threshold(1_000_000)
    # Starting BLAS threads takes longer than the small products here do.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("TOKENIZERS_PARALLELISM", "false")
    _insist_on_utf8()
    if sys.argv[1:2] == ["hook"] and not {"-h", "--help"}.intersection(sys.argv):
        from gitmem.cli.agent_hook import answer

        answer(sys.argv[2:])
        # Every file is closed by now, and the agent waits while Python takes itself apart.
        os._exit(0)

    from gitmem.cli.main import run_program

    run_program()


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
