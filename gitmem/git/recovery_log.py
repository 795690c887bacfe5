"""What a command is about to do, written down first, so that after a kill the next can see to it.

An intent that is torn was never acted on. Whoever reads one holds the lock that its writer held.
"""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from gitmem.git.repository import Repository

_FOLDER = "gitmem/intents"


class Intent:
    """`git_dir` is the work tree's own, or the common one for what concerns them all."""

    def __init__(self, git_dir: Path, name: str) -> None:
        self.file = git_dir / _FOLDER / name

    def declare(self, facts: Mapping[str, Any]) -> None:
        self.file.parent.mkdir(parents=True, exist_ok=True)
        self.file.write_bytes(json.dumps(facts).encode())

    def read(self) -> dict[str, Any]:
        try:
            return dict(json.loads(self.file.read_bytes()))
        except (OSError, ValueError, TypeError):
            return {}

    def withdraw(self) -> None:
        self.file.unlink(missing_ok=True)


def any_intent(repo: Repository) -> bool:
    for git_dir in {repo.git_dir, repo.common_dir}:
        try:
            if os.listdir(f"{git_dir}/{_FOLDER}"):
                return True
        except OSError:
            continue
    return False
