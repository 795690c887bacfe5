"""How a command ends: the one place where an error becomes a message and an exit code."""

import os
from collections.abc import Callable

from gitmem.cli.terminal import Terminal
from gitmem.model.errors import GitmemError, io_errors


def exit_code_of(terminal: Terminal, work: Callable[[], int | None]) -> int:
    try:
        with io_errors():
            return work() or 0
    except GitmemError as error:
        try:
            terminal.fail(error)
        except OSError:
            # It is stdout that cannot be written.
            terminal.as_json = False
            terminal.fail(error)
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        pass
    except Exception as error:
        if os.environ.get("GITMEM_DEBUG"):
            raise
        hint = "This is a fault in gitmem. Set GITMEM_DEBUG=1 to see where it happens."
        terminal.fail(GitmemError("internal", f"{type(error).__name__}: {error}", hint))
    return 1
