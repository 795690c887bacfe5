"""How the `gitmem` program ends on a signal. One that is ignored, as by nohup, stays ignored."""

import os
import signal
import sys
from collections.abc import Callable

from gitmem.filesystem.stopping import HOLDING_INDEX_LOCK, STOP_SIGNALS, WRITING
from gitmem.git.repository import stop_running_git

_SECONDS_TO_FINISH, _SECONDS_TO_UNDO = 3, 2


def unwind_on_signals() -> None:
    """Make each signal that stops a command raise, as Ctrl+C does, so that it cleans up."""

    def unwind(number: int, _: object) -> None:
        if sys.platform != "win32":
            # A closing terminal sends it twice, and the second must not cut the cleaning short.
            signal.signal(signal.SIGHUP, lambda *_: None)
        sys.exit(128 + number)

    _handle(unwind, ctrl_c=False)


def exit_between_writes(*, ctrl_c: bool) -> None:
    """Make a server exit on a signal, once no thread is writing.

    Raising would not do: it does not reach those threads, nor the one that waits for stdin.
    """

    def leave(number: int, _: object) -> None:
        _handle(lambda *_: None, ctrl_c=True)
        finish_writes()
        os._exit(128 + number)

    _handle(leave, ctrl_c=ctrl_c)


def finish_writes() -> None:
    """Refuse new writes, and wait for those in progress. Make a slow one defer or undo itself."""
    has_finished = WRITING.close(_SECONDS_TO_FINISH)
    HOLDING_INDEX_LOCK.close()
    # Git may be waiting for a signature or a remote.
    stop_running_git()
    if not has_finished:
        WRITING.close(_SECONDS_TO_UNDO)


def _handle(handler: Callable[[int, object], None], *, ctrl_c: bool) -> None:
    for number in STOP_SIGNALS:
        if signal.getsignal(number) != signal.SIG_IGN and (ctrl_c or number != signal.SIGINT):
            signal.signal(number, handler)
