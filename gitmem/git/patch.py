"""Changing part of a file in a commit or in the index, and not in the work tree.

A file that the user also edits, such as AGENTS.md, is patched in HEAD and in the index separately,
so that their edits stay staged or unstaged as they were.
"""

import os
from collections.abc import Callable, Mapping

from gitmem.git.objects import TreeFile, files_at, store_blob
from gitmem.git.repository import Repository, nul_joined
from gitmem.git.worktree import index_entries

# From a file's content to its new content. None stands for no file.
Patch = Callable[[bytes | None], bytes | None]


def patched_blobs(
    repo: Repository, commit: str | None, patches: Mapping[str, Patch]
) -> dict[str, str | None]:
    """Store the patched versions of a commit's files, and return their blob ids by path."""
    files = files_at(repo, commit, *patches) if patches else {}
    return {
        path: _patched(repo, path, files[path].oid if path in files else None, patch)
        for path, patch in patches.items()
    }


def patch_index(repo: Repository, patches: Mapping[str, Patch], env: Mapping[str, str]) -> None:
    """Apply the patches to the index file that `env` names. Call this before HEAD moves."""
    if not patches:
        return
    committed = files_at(repo, repo.head(), *patches)
    staged = index_entries(repo, patches, env)
    rows = []
    flagged: dict[str, list[str]] = {"--skip-worktree": [], "--assume-unchanged": []}
    for path, patch in patches.items():
        if path in committed and path not in staged:
            # Its removal is staged, and that is the user's work.
            continue
        tag, (mode, old) = staged.get(path, ("H", TreeFile("100644", "")))
        new = _patched(repo, path, old or None, patch)
        if new and new != old:
            rows.append(f"{mode} {new}\t{path}")
            if tag in "Ss":
                flagged["--skip-worktree"].append(path)
            if tag.islower():
                flagged["--assume-unchanged"].append(path)
        elif old and not new:
            rows.append(f"0 {'0' * len(old)}\t{path}")
    repo.run("update-index", "-z", "--index-info", stdin=nul_joined(rows), env=env)
    for flag, paths in flagged.items():
        if paths:
            repo.run("update-index", flag, "--", *paths, env=env)
    # Without this, plumbing such as `git diff-index` reports the new entries as modified.
    repo.run("update-index", "-q", "--unmerged", "--ignore-submodules", "--refresh", env=env)


def read_as_text(repo: Repository, path: str, oid: str) -> bytes:
    """Return a blob's content, through its smudge filter if it has one (such as git-crypt)."""
    if _has_filter(repo, path):
        return repo.run("cat-file", "--filters", f"--path={path}", oid)
    return repo.run("cat-file", "blob", oid)


def _patched(repo: Repository, path: str, oid: str | None, patch: Patch) -> str | None:
    old = read_as_text(repo, path, oid) if oid else None
    new = patch(old)
    if new is None or new == old:
        return None if new is None else oid
    return store_blob(repo, new, filtered_as=path if _has_filter(repo, path) else None)


def _has_filter(repo: Repository, path: str) -> bool:
    name = os.fsdecode(repo.run("check-attr", "-z", "filter", "--", path)).split("\0")[2]
    return any(f"filter.{name}.{role}" in repo.config for role in ("clean", "process"))
