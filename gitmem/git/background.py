"""Opening a repository in the background."""

import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from gitmem.git.repository import Repository


def open_in_background(folder: Path) -> Callable[[], Repository]:
    """Git answers while Python loads the rest of the program."""
    opened: list[Repository] = []

    def open_it() -> None:
        with suppress(Exception):
            opened.append(Repository(folder))
            _ = opened[0].config

    def wait() -> Repository:
        thread.join()
        return opened[0] if opened else Repository(folder)

    thread = threading.Thread(target=open_it)
    thread.start()
    return wait
