"""Git's configuration, cached until one of its files changes."""

import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from gitmem.filesystem.file_cache import UNSETTLED, stamp_of_files


class _Reading(NamedTuple):
    """Git's settings, with the environment and files that they came from."""

    values: dict[str, str]
    environment: list[object]
    files: list[str]
    stamp: int


class GitConfig:
    """An in-memory cache of the settings: in a server, starting git would be half of a recall.

    It follows the same rule as `FileCache`, but is never written to disk, as it may hold secrets.
    """

    def __init__(self, root: Path, git_dir: Path, common_dir: Path) -> None:
        self._root = root
        self._own_files = (common_dir / "config", git_dir / "config.worktree")
        self._last = _Reading({}, [], [], UNSETTLED)

    def current(self, run_git: Callable[..., bytes]) -> dict[str, str]:
        """Return all settings, with sections and keys in lower case."""
        last, shared = self._last, _shared_files()
        variables = [(key, os.environ[key]) for key in os.environ if key.startswith("GIT_CONFIG")]
        environment: list[object] = [*variables, *shared]
        is_reusable = environment == last.environment and last.stamp != UNSETTLED
        if is_reusable and stamp_of_files(None, last.files) == last.stamp:
            return last.values
        started = time.time_ns()
        records = run_git("config", "-z", "--list", "--show-origin").split(b"\0")[:-1]
        values, files = {}, {*self._own_files, *(self._root / name for name in shared)}
        for origin, setting in zip(records[::2], records[1::2], strict=True):
            name, has_value, value = setting.decode("utf-8", "replace").partition("\n")
            values[name] = value if has_value else "true"
            file = self._root / os.fsdecode(origin).removeprefix("file:")
            files.add(file)
            if name.startswith(("include.", "includeif.")):
                # Watch an included file even if it does not exist yet.
                files.add(file.parent / os.path.expanduser(value))
        watched = [*map(os.fspath, files), *map(os.path.realpath, files)]
        depends_on_branch = any(name.startswith("includeif.onbranch:") for name in values)
        stamp = UNSETTLED if depends_on_branch else stamp_of_files(None, watched, started)
        self._last = _Reading(values, environment, watched, stamp)
        return values


def _shared_files() -> list[str]:
    home = os.environ.get("HOME") or os.path.expanduser("~")
    return [
        os.environ.get("GIT_CONFIG_SYSTEM") or "/etc/gitconfig",
        os.environ.get("GIT_CONFIG_GLOBAL") or f"{home}/.gitconfig",
        f"{os.environ.get('XDG_CONFIG_HOME') or f'{home}/.config'}/git/config",
    ]
