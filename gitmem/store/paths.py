"""Converts the paths that a user types to paths from the repository's root."""

import os
import posixpath
from pathlib import Path

from gitmem.git.repository import Repository
from gitmem.git.work_tree_paths import path_in_work_tree
from gitmem.model.errors import GitmemError
from gitmem.model.globs import literal_start


def path_from_root(repo: Repository, given: str) -> str:
    """Return a path or glob from the root. The current folder is its base if it matches there."""
    if os.sep == "\\":
        given = given.replace("\\", "/")
    if (repo.common_dir / "worktrees").is_dir() and (inner := _in_other_work_tree(repo, given)):
        return inner
    if os.path.isabs(given):
        for base in (Path(given), Path(os.path.realpath(given))):
            if base.is_relative_to(repo.root):
                return base.relative_to(repo.root).as_posix()
        # In gitignore style, a leading slash stands for the root.
        if os.path.lexists(given) and not _exists(repo, given.lstrip("/")):
            raise _outside_error(given)
        return given
    steps = given.split("/")
    if steps[0] == "." or ".." in steps or _exists_from_current_folder(repo, given):
        path = posixpath.normpath(repo.prefix + given)
        if path.split("/")[0] == "..":
            raise _outside_error(given)
        return f"{path}/" if given.endswith("/") else path
    return given


def path_to_match(repo: Repository, given: str) -> str:
    """Return a path from the root to test globs against. A folder's ends in a slash."""
    path = path_from_root(repo, given).lstrip("/")
    return f"{path.rstrip('/')}/" if os.path.isdir(repo.root / path) else path


def existing_path(repo: Repository, text: str) -> str | None:
    """Return the path from the root if the whole query names an existing one, else None."""
    if not text.strip("./") or len(text) > 1024 or "\n" in text or "\0" in text:
        return None
    try:
        path = path_to_match(repo, text)
    except GitmemError:
        return None
    return path if _exists(repo, path) else None


def _in_other_work_tree(repo: Repository, given: str) -> str | None:
    """Return a path from the root of another of the clone's work trees, if it leads into one."""
    absolute = os.path.normpath(os.path.join(repo.root, repo.prefix, given))
    inner = path_in_work_tree(repo, absolute)
    if inner is None or repo.root / inner == Path(absolute):
        return None
    return f"{inner}/" if given.endswith("/") else inner


def _exists_from_current_folder(repo: Repository, given: str) -> bool:
    if not repo.prefix:
        return False
    if _exists(repo, repo.prefix + given):
        return True
    # Brackets may be part of a folder's name.
    starts = (literal_start(given), given.partition("*")[0])
    folders = filter(None, (start.rpartition("/")[0] for start in starts))
    return any(_exists(repo, repo.prefix + one) and not _exists(repo, one) for one in folders)


def _exists(repo: Repository, path: str) -> bool:
    return os.path.lexists(repo.root / path)


def _outside_error(given: str) -> GitmemError:
    message, hint = f"{given} is outside the repository", "Give a path inside it."
    return GitmemError("outside_repository", message, hint, field="files", value=given)
