"""Finding a repository and running git in it."""

import os
import subprocess
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from gitmem.filesystem.programs import find_program
from gitmem.git.config import GitConfig
from gitmem.model.dates import now
from gitmem.model.errors import GitmemError

# Git exports these to hooks. They apply to that one command, so ours must not inherit them.
_INHERITED = {
    *("GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_PREFIX"),
    *(f"GIT_{mode}_PATHSPECS" for mode in ("LITERAL", "GLOB", "NOGLOB", "ICASE")),
}
# Keeps a partial clone from fetching. Older versions of git know only the second.
OFFLINE = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "none"}
_CHUNK_BYTES, _MAX_RECORD_BYTES = 1 << 16, 1 << 19
_started: list["subprocess.Popen[bytes]"] = []
# Re-entrant, as a signal's handler takes it too.
_started_lock = threading.RLock()


class GitFailure(GitmemError):
    def __init__(self, command: str, stderr: bytes) -> None:
        lines = stderr.decode("utf-8", "replace").strip().splitlines() or ["no message"]
        reasons = [line for line in lines if line.startswith(("fatal:", "error:"))] or lines
        self.reason = reasons[0].removeprefix("fatal: ").removeprefix("error: ").strip()
        is_full = any(s in self.reason for s in ("No space left", "diskspace", "couldn't write"))
        hint = "Check the free space on the disk." if is_full else "Run `gitmem doctor`."
        super().__init__("git_failed", f"git {command} failed: {self.reason}", hint)


class Repository:
    """One work tree. Paths are relative to `root`, with forward slashes."""

    def __init__(self, start: Path) -> None:
        if not start.is_dir():
            raise GitmemError("not_a_repository", f"{start} is not a folder", "Check the path.")
        self.root = start
        self._location = _explicit_location(start)
        try:
            answer = self.run(
                *("rev-parse", "--path-format=absolute", "--show-toplevel", "--git-dir"),
                *("--git-common-dir", "--show-object-format", "--show-prefix"),
            )
        except GitFailure as failure:
            raise _no_work_tree(start, failure.reason) from None
        lines = os.fsdecode(answer).split("\n")
        if lines[0].startswith("--"):
            raise GitmemError("git_too_old", "this git is too old", "Install git 2.31 or later.")
        self.root, self.git_dir, self.common_dir = map(Path, lines[:3])
        self.object_format, self.prefix = lines[3:5]
        self._git_config = GitConfig(self.root, self.git_dir, self.common_dir)

    def __fspath__(self) -> str:
        """Return the root, so that `Memory.open` accepts a repository that is already open."""
        return os.fspath(self.root)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Repository) and other.root == self.root

    def __hash__(self) -> int:
        return hash(self.root)

    def with_fresh_config(self) -> "Repository":
        """Return a copy that will check git's configuration again."""
        fresh = object.__new__(Repository)
        vars(fresh).update({name: value for name, value in vars(self).items() if name != "config"})
        return fresh

    def run(self, *args: str, stdin: bytes = b"", env: Mapping[str, str] | None = None) -> bytes:
        with self.start(*args, env=env) as process:
            try:
                output, errors = process.communicate(stdin)
            except SystemExit:
                # Leaving the block waits for git, which may be waiting for a person.
                process.terminate()
                raise
        if process.returncode:
            raise GitFailure(next(a for a in args if a[0] != "-" and "=" not in a), errors)
        return output

    def ask(self, *args: str, stdin: bytes = b"") -> str | None:
        """Run git and return its output as text, or None if it fails."""
        try:
            return os.fsdecode(self.run(*args, stdin=stdin)).removesuffix("\n")
        except GitFailure:
            return None

    def stream(
        self, *args: str, stdin: bytes = b"", env: Mapping[str, str] | None = None
    ) -> Iterator[bytes]:
        """Run git and yield its NUL-separated records as they come. Very long ones are cut."""
        with self.start(*args, env=env) as process:
            assert process.stdin and process.stdout and process.stderr
            # Read in a thread, because a full pipe of warnings would block git.
            errors: list[bytes] = []
            thread = threading.Thread(target=errors.extend, args=[process.stderr], daemon=True)
            thread.start()
            try:
                with suppress(BrokenPipeError), process.stdin:
                    process.stdin.write(stdin)
                rest = b""
                while chunk := process.stdout.read(_CHUNK_BYTES):
                    *records, rest = (rest + chunk).split(b"\0")
                    yield from records
                    rest = rest[:_MAX_RECORD_BYTES]
                if rest:
                    yield rest
                process.wait()
            finally:
                process.kill()
                thread.join()
        # grep exits with 1 when nothing matches.
        if process.returncode and (args[0], process.returncode) != ("grep", 1):
            raise GitFailure(args[0], b"".join(errors))

    def start(self, *args: str, env: Mapping[str, str] | None = None) -> "subprocess.Popen[bytes]":
        """Start git with pipes, without a hook's GIT_* variables or optional locks."""
        try:
            process = subprocess.Popen(
                [_git_program(), *args],
                cwd=self.root,
                env={**_environment(), **self._location, "GIT_OPTIONAL_LOCKS": "0", **(env or {})},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
            )
        except FileNotFoundError:
            raise _no_work_tree(self.root, "it is gone") from None
        with _started_lock:
            _started[:] = [*(one for one in _started if one.returncode is None), process]
        return process

    @cached_property
    def config(self) -> dict[str, str]:
        """Git's configuration, with sections and keys in lower case. No commit can change it."""
        return self._git_config.current(self.run)

    def enabled(self, setting: str) -> bool:
        return self.config.get(setting, "").lower() not in ("", "false", "no", "off", "0")

    @property
    def is_partial(self) -> bool:
        return any(name.endswith((".promisor", ".partialclone")) for name in self.config)

    @property
    def rename_option(self) -> str:
        """Git's option to find renames. A partial clone finds exact ones, to avoid fetching."""
        return "-M100%" if self.is_partial else "-M"

    @property
    def is_shallow(self) -> bool:
        return (self.common_dir / "shallow").exists()

    def head(self) -> str | None:
        """Return the current commit, or None before the first."""
        return self.ask("rev-parse", "-q", "--verify", "HEAD^{commit}")

    def resolve(self, revision: str) -> str | None:
        if "\0" in revision or revision.startswith("^"):
            return None
        found = self.ask("rev-parse", "-q", "--verify", "--end-of-options", revision)
        return found and self.ask("rev-parse", "-q", "--verify", f"{found}^{{commit}}")

    def branch(self) -> str | None:
        """Return the current branch, or None on a detached HEAD."""
        # A commit asks six times, so read the files. Packed, symbolic and reftable refs need git.
        with suppress(OSError):
            head = os.fsdecode((self.git_dir / "HEAD").read_bytes().rstrip())
            name = head.removeprefix("ref: refs/heads/")
            if name != head and (self.common_dir / "refs/heads" / name).read_bytes()[:4] != b"ref:":
                return name
        ref = self.ask("symbolic-ref", "-q", "HEAD")
        return ref and ref.removeprefix("refs/heads/")


def create_repository(folder: Path, settings: Mapping[str, str]) -> Repository:
    """Create a repository in an existing folder, on the branch main."""
    env = _environment()
    commands = [["init", "-q", "--template=", "-b", "main"]]
    for command in commands + [["config", name, value] for name, value in settings.items()]:
        try:
            subprocess.run(
                [_git_program(), *command], cwd=folder, env=env, capture_output=True, check=True
            )
        except subprocess.CalledProcessError as error:
            raise GitFailure(command[0], error.stderr) from None
    return Repository(folder)


def _git_program() -> str:
    if program := find_program("git"):
        return program
    raise GitmemError("no_git", "git is not on the PATH", "Install git.")


def stop_running_git() -> None:
    """Ask every git that this process started to end. Git removes its own locks when it does."""
    with _started_lock:
        for process in _started:
            process.terminate()


def commit_dates() -> dict[str, str]:
    """Return the environment variables that date a commit by GITMEM_NOW."""
    stamp = f"@{int(now().timestamp())} +0000"
    names = ("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE") if os.environ.get("GITMEM_NOW") else ()
    return dict.fromkeys(names, stamp)


def nul_joined(items: list[str]) -> bytes:
    return b"".join(os.fsencode(item) + b"\0" for item in items)


def nul_split(output: bytes) -> list[str]:
    return [item for item in os.fsdecode(output).split("\0") if item]


def _environment() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name not in _INHERITED}


def _explicit_location(start: Path) -> dict[str, str]:
    git_dir, work_tree = os.environ.get("GIT_DIR"), os.environ.get("GIT_WORK_TREE")
    if git_dir and work_tree and start.resolve().is_relative_to(Path(work_tree).resolve()):
        return {"GIT_DIR": os.path.abspath(git_dir), "GIT_WORK_TREE": os.path.abspath(work_tree)}
    return {}


def _no_work_tree(start: Path, reason: str) -> GitmemError:
    if "safe.directory" in reason or "dubious ownership" in reason:
        hint = "If you trust it, add it to git's safe.directory setting."
        return GitmemError("not_a_repository", f"git refuses this repository: {reason}", hint)
    cause = "" if reason.startswith("not a git repository") else f" ({reason})"
    message = f"{start} is not inside the work tree of a git repository{cause}"
    hint = "Run `git init` first, or name a repository with `gitmem -C DIR`."
    return GitmemError("not_a_repository", message, hint)


def open_in_background(folder: Path) -> Callable[[], Repository]:
    """Start opening a repository while Python imports. Return a function that waits for it."""
    opened: list[Repository] = []

    def open_repository() -> None:
        with suppress(Exception):
            opened.append(Repository(folder))
            _ = opened[0].config

    def wait() -> Repository:
        thread.join()
        return opened[0] if opened else Repository(folder)

    thread = threading.Thread(target=open_repository)
    thread.start()
    return wait
