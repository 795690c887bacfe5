"""Reads and writes small JSON state files. A missing or damaged one reads as empty."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from gitmem.filesystem.atomic import write_atomically


def read_state(file: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(file.read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}


def write_state(file: Path, state: Mapping[str, Any]) -> None:
    write_atomically(file, json.dumps(state).encode())
