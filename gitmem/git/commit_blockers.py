"""Whether a commit must wait: it could disturb the user's work, or be discarded with it."""

import os
import sys
import time
from typing import TYPE_CHECKING

from gitmem.git.open_editor import editor_may_be_open
from gitmem.git.repository import Repository

# At run time psutil is imported inside functions, to keep it off the path of recall.
if TYPE_CHECKING:
    import psutil

_OPERATION_FILES = {
    "rebase-merge": "a rebase is in progress",
    "rebase-apply": "a rebase or `git am` is in progress",
    "MERGE_HEAD": "a merge is in progress",
    "CHERRY_PICK_HEAD": "a cherry-pick is in progress",
    "REVERT_HEAD": "a revert is in progress",
    "sequencer": "a cherry-pick or revert is in progress",
    "BISECT_LOG": "a bisect is in progress",
    "SQUASH_MSG": "a squash merge is waiting for its commit",
}
# The reftable back end keeps these as refs, not as files.
_OPERATION_REFS = ("CHERRY_PICK_HEAD", "REVERT_HEAD")
_MOVES_HEAD = frozenset(
    ("commit", "merge", "pull", "rebase", "cherry-pick", "revert", "am", "checkout", "switch")
)
_RUNS_HOOKS = _MOVES_HEAD | {"push", "clone", "worktree", "receive-pack", "hook", "gc"}
_WAIT_SECONDS = 2
# Linux gives this fixed number to the one PID namespace that sees all processes.
_OUTERMOST_NAMESPACE = "pid:[4026531836]"


def operation_in_progress(repo: Repository) -> str | None:
    for name, reason in _OPERATION_FILES.items():
        if (repo.git_dir / name).exists():
            return reason
    if repo.config.get("extensions.refstorage") == "reftable":
        for name in _OPERATION_REFS:
            if repo.resolve(name):
                return _OPERATION_FILES[name]
    return None


def is_rebasing(repo: Repository) -> bool:
    return any((repo.git_dir / name).exists() for name in ("rebase-merge", "rebase-apply"))


def reason_to_defer(repo: Repository) -> str | None:
    """Return why gitmem should not commit now, or None if it can."""
    if reason := operation_in_progress(repo):
        return reason
    if _inside_hook():
        return "this is running inside a git hook"
    if repo.branch() is None:
        return "HEAD is detached"
    if not has_identity(repo):
        return "git has no user.name and user.email"
    return command_in_progress(repo)


def has_identity(repo: Repository) -> bool:
    return all(repo.ask("var", role) for role in ("GIT_AUTHOR_IDENT", "GIT_COMMITTER_IDENT"))


def working_branch(repo: Repository) -> str | None:
    """Return the current branch, or the one that a rebase or bisect will return to."""
    for name in ("rebase-merge/head-name", "rebase-apply/head-name", "BISECT_START"):
        try:
            ref = os.fsdecode((repo.git_dir / name).read_bytes()).strip()
        except OSError:
            continue
        branch = ref.removeprefix("refs/heads/")
        if repo.resolve(f"refs/heads/{branch}"):
            return branch
    return repo.branch()


def _inside_hook() -> bool:
    if "GIT_INDEX_FILE" in os.environ:
        return True
    # Git sets this for aliases too, so look at which git command started us.
    if "GIT_EXEC_PATH" not in os.environ:
        return False
    import psutil

    return any(_git_command(parent) in _RUNS_HOOKS for parent in psutil.Process().parents())


def command_in_progress(repo: Repository) -> str | None:
    """Wait briefly for git commands that move HEAD here, and describe one that still runs.

    While its editor or hooks run, `git commit` holds no lock, yet fails if HEAD moves.
    """
    import psutil

    running, sees_all = [], not _is_in_pid_namespace()
    try:
        for process in psutil.process_iter():
            try:
                if _git_command(process) in _MOVES_HEAD and repo.root.samefile(process.cwd()):
                    running.append(process)
            except psutil.NoSuchProcess:
                continue
            except (psutil.Error, OSError):
                # It is another user's git, or its folder is hidden from this process.
                sees_all = False
    except (psutil.Error, OSError):
        sees_all = False
    deadline = time.monotonic() + _WAIT_SECONDS
    while commands := list(filter(None, map(_git_command, running))):
        if time.monotonic() > deadline:
            return f"`git {commands[0]}` is running in this work tree"
        time.sleep(0.01)
    if not sees_all and editor_may_be_open(repo):
        return "`git commit` may have its editor open outside this sandbox or container"
    return None


def _is_in_pid_namespace() -> bool:
    try:
        return sys.platform == "linux" and os.readlink("/proc/self/ns/pid") != _OUTERMOST_NAMESPACE
    except OSError:
        return True


def _git_command(process: "psutil.Process") -> str | None:
    import psutil

    try:
        if process.name() not in ("git", "git.exe", "git-receive-pack"):
            return None
        program, *arguments = process.cmdline() or [""]
    except (psutil.Error, OSError):
        return None
    if program.endswith("receive-pack"):
        return "receive-pack"
    words = iter(arguments)
    for word in words:
        if word in ("-c", "-C", "--git-dir", "--work-tree"):
            next(words, None)
        elif not word.startswith("-"):
            return word
    return None
