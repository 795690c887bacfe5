"""Opening a repository for a process that asks one question and ends."""

import os
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from gitmem.git.repository import Repository


class MomentaryRepository(Repository):
    """Its configuration is read once."""

    def afresh(self) -> Repository:
        return self

    def __fspath__(self) -> str:
        return os.fspath(self.root)


def opened_meanwhile(folder: Path) -> Callable[[], MomentaryRepository]:
    """Git answers while Python loads the rest of the program."""
    opened: list[MomentaryRepository] = []

    def open_it() -> None:
        with suppress(Exception):
            opened.append(MomentaryRepository(folder))
            _ = opened[0].config

    def wait() -> MomentaryRepository:
        thread.join()
        return opened[0] if opened else MomentaryRepository(folder)

    thread = threading.Thread(target=open_it)
    thread.start()
    return wait
