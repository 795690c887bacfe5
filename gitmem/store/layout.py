"""The paths under .trw/, a folder that gitmem shares with the tool TRW."""

import posixpath
from pathlib import Path

from gitmem.model.errors import GitmemError
from gitmem.model.ids import slug

TRW = ".trw"
CONFIG = ".trw/config.yaml"
LEARNINGS = ".trw/learnings"
WORKSPACE = ".trw/workspace"
BOTH_HOLD = ".trw/both-hold"
# These names in the learnings folder belong to TRW, and are left alone.
TRW_NAMES = frozenset(("entries", "receipts", "pending", "dead_letter", "index.yaml"))


def learning_path(learning_id: str, summary: str) -> str:
    # Shards keep the tree that each commit rewrites small.
    return f"{LEARNINGS}/{learning_id[2:4]}/{learning_id}-{slug(summary)}.yaml"


def schema_path(name: str) -> str:
    return f"{TRW}/schema/{name}.schema.json"


def schema_link(name: str, from_file: str) -> str:
    return posixpath.relpath(f"/{schema_path(name)}", posixpath.dirname(f"/{from_file}"))


def has_yaml_name(path: str) -> bool:
    return path.lower().endswith((".yaml", ".yml"))


def is_learning_path(path: str) -> bool:
    steps = path.removeprefix(f"{LEARNINGS}/").split("/")
    return (
        path.startswith(f"{LEARNINGS}/")
        and has_yaml_name(path)
        and steps[0] not in TRW_NAMES
        and not any(step.startswith(".") for step in steps)
    )


def inside(root: Path, path: str) -> Path:
    """Join a path to the root. Raise if it has a symbolic link, which could lead anywhere."""
    target = root.resolve()
    for step in path.split("/"):
        target /= step
        if target.is_symlink() or target.resolve() != target:
            raise GitmemError(
                "symlink",
                f"{target.relative_to(root.resolve()).as_posix()} is a symbolic link",
                "gitmem follows no links under .trw/. Put a real file or folder in its place.",
            )
    return target
