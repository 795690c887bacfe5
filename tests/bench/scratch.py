"""Scratch stores for the benchmarks."""

import io
import json
import os
import platform
import re
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

from gitmem import Memory


def read_json_lines(path):
    with open(path, encoding="utf-8") as file:
        return [json.loads(line) for line in file]


def write_json_lines(path, records):
    with open(path, "w", encoding="utf-8") as file:
        file.writelines(json.dumps(record) + "\n" for record in records)
    return path


def git(folder, *arguments):
    subprocess.run(["git", *arguments], cwd=folder, check=True, capture_output=True)


def start_repository(folder, clone_of=None):
    start = ("clone", "-q", clone_of) if clone_of else ("init", "-q", "-b", "main")
    git(folder.parent, *start, folder)
    for setting in ("user.name bench", "user.email b@x.invalid"):
        git(folder, "config", *setting.split())
    return folder


@contextmanager
def scratch_folder():
    """Apart from the user's git config and user tier. Git packs nothing in the background."""
    with tempfile.TemporaryDirectory(prefix="gitmem-bench-") as folder:
        config = Path(folder, "gitconfig")
        settings = "[gc]\nauto = 0\n[maintenance]\nauto = false\n[gitmem]\nuserTier = false\n"
        config.write_text(settings, encoding="utf-8")
        with patch.dict(os.environ, GIT_CONFIG_GLOBAL=str(config), GIT_CONFIG_NOSYSTEM="1"):
            yield Path(folder)


@contextmanager
def scratch_store(records):
    """A new repository with these learnings."""
    with scratch_folder() as folder:
        memory = Memory.open(start_repository(folder / "store"), on_notice=lambda message: None)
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
    described = Path("/proc/cpuinfo")
    names = re.findall(r"model name\s*: (.+)", described.read_text()) if described.exists() else []
    processor = next(iter(names), platform.machine())
    version = subprocess.check_output(["git", "--version"], text=True).strip()
    return (
        f"{platform.system()}, {os.cpu_count()} cores of {processor}, "
        f"Python {platform.python_version()}, {version}"
    )
