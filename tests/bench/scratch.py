"""Scratch stores for the benchmarks."""

import io
import json
import os
import platform
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

from gitmem import Memory


def read_json_lines(path):
    with open(path, encoding="utf-8") as file:
        return [json.loads(line) for line in file]


@contextmanager
def scratch_store(records):
    """A new repository with these learnings, apart from the user's git config."""
    os.environ.update(GIT_CONFIG_GLOBAL=os.devnull, GIT_CONFIG_NOSYSTEM="1")
    with tempfile.TemporaryDirectory(prefix="gitmem-bench-") as folder:
        for command in (
            "init -q -b main",
            "config user.name bench",
            "config user.email b@x.invalid",
        ):
            subprocess.run(["git", *command.split()], cwd=folder, check=True)
        memory = Memory.open(Path(folder), on_notice=lambda message: None)
        memory.init()
        lines = "".join(json.dumps(record) + "\n" for record in records).encode()
        result = memory.import_files(io.BytesIO(lines), allow_duplicate=True, allow_secret=True)
        if result.imported != len(records):
            raise SystemExit(
                f"Only {result.imported} of {len(records)} landed: {result.findings[0]}"
            )
        yield memory


@contextmanager
def using_model(name):
    """`None` keeps the user's own choice."""
    before = os.environ.get("GITMEM_MODEL", "")
    os.environ["GITMEM_MODEL"] = before if name is None else name
    try:
        yield
    finally:
        os.environ["GITMEM_MODEL"] = before


def machine():
    return (
        f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, "
        f"Python {platform.python_version()}"
    )
