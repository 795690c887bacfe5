"""Git's configuration, asked for again only once one of its files has changed."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple


class _Reading(NamedTuple):
    files: frozenset[Path]
    inputs: object
    values: dict[str, str]


class Settings:
    """For a server, in which starting git would be a sixth of a recall."""

    def __init__(self, root: Path, git_dir: Path, common_dir: Path) -> None:
        self._root, self._own = root, (common_dir / "config", git_dir / "config.worktree")
        self._last = _Reading(frozenset(), None, {})

    def current(self, run: Callable[..., bytes]) -> dict[str, str]:
        """With sections and keys in lower case."""
        last = self._last
        # Taken first, so that a change in the meantime shows on the next reading.
        inputs = last.files and (_environment(), list(map(_content, sorted(last.files))))
        if inputs == last.inputs:
            return last.values
        records = run("config", "-z", "--list", "--show-origin").split(b"\0")[:-1]
        pairs = (record.decode("utf-8", "replace").partition("\n") for record in records[1::2])
        values = {name: value if has_value else "true" for name, has_value, value in pairs}
        named = (os.fsdecode(one[5:]) for one in set(records[::2]) if one.startswith(b"file:"))
        files = frozenset((*self._own, *(self._root / name for name in (*named, *_shared_files()))))
        # An include can name a file that is yet to be written, or depend on the branch.
        has_includes = any(name.startswith(("include.", "includeif.")) for name in values)
        is_lasting = files == last.files and not has_includes
        self._last = _Reading(files, inputs if is_lasting else None, values)
        return values


def _shared_files() -> list[str]:
    """Where git looks, whether or not a file is there yet."""
    home = os.environ.get("HOME") or os.path.expanduser("~")
    return [
        os.environ.get("GIT_CONFIG_SYSTEM") or "/etc/gitconfig",
        os.environ.get("GIT_CONFIG_GLOBAL") or f"{home}/.gitconfig",
        f"{os.environ.get('XDG_CONFIG_HOME') or f'{home}/.config'}/git/config",
    ]


def _environment() -> list[object]:
    own = ((name, os.environ[name]) for name in os.environ if name.startswith("GIT_CONFIG"))
    return [*own, *_shared_files()]


def _content(file: Path) -> bytes | None:
    try:
        return file.read_bytes()
    except OSError:
        return None
