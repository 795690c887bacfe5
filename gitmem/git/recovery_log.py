"""The log of what a command is about to do, so that the next command can recover after a kill.

A half-written intent was never acted on. Its reader must hold the lock that its writer held.
"""

import json
import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from gitmem.filesystem.atomic import read_state
from gitmem.git.repository import Repository

_FOLDER = "gitmem/intents"


class Intent:
    """A file that says what a command is about to do. If it is left, the command was killed.

    `git_dir` is the work tree's own, or the common one for a step that affects all work trees.
    """

    def __init__(self, git_dir: Path, name: str) -> None:
        self.file = git_dir / _FOLDER / name

    def declare(self, details: Mapping[str, Any]) -> None:
        self.file.parent.mkdir(parents=True, exist_ok=True)
        self.file.write_bytes(json.dumps(details).encode())

    def read(self) -> dict[str, Any]:
        return read_state(self.file)

    def withdraw(self) -> None:
        self.file.unlink(missing_ok=True)


def any_intent(repo: Repository) -> bool:
    for git_dir in {repo.git_dir, repo.common_dir}:
        with suppress(OSError):
            if os.listdir(f"{git_dir}/{_FOLDER}"):
                return True
    return False
