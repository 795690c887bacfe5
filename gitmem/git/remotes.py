"""Fetching and pushing. Only gitmem's own refs are involved, and no setting is changed.

A `deadline` is a time of `time.monotonic`, at which git is ended.
"""

import math
import re
import subprocess
import time
from contextlib import suppress

from gitmem.git.history import LOG
from gitmem.git.objects import missing_objects
from gitmem.git.repository import Repository
from gitmem.model.errors import GitmemError
from gitmem.model.secrets import redact
from gitmem.model.text import one_line

_TIMEOUT_SECONDS = 300
_SECONDS_TO_END = 0.5
_FETCH = ("fetch", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--no-auto-gc")
_PUSH = ("push", "--porcelain", "--no-verify", "--no-follow-tags", "--recurse-submodules=no")
_LOST_RACE = (
    *("fetch first", "non-fast-forward", "cannot lock ref", "failed to update ref"),
    *("incorrect old value", "reference already exists"),
)
_CANNOT_WRITE = re.compile(
    r"^(?:error|fatal): (.*(?:No space left|quota exceeded|couldn't write).*)", re.MULTILINE
)


class Unreachable(GitmemError):
    def __init__(self, remote: str, output: str) -> None:
        # Git appends this to any ssh failure. The message of ssh itself comes before it.
        message = output.partition("fatal: Could not read from remote")[0].strip() or output
        lines = [line for line in message.splitlines() if line.strip()] or ["no message"]
        errors = [line for line in lines if line.startswith(("!", "remote:", "fatal:", "ssh:"))]
        errors = errors or [line for line in lines if line.startswith("error:")]
        cause = one_line(" ".join((errors or lines)[:2]).replace("fatal: ", ""), 300)
        refused = "rejected]" in output
        super().__init__(
            "refused" if refused else "unreachable",
            redact(f"{remote} {'refused the push' if refused else 'cannot be reached'}: {cause}"),
            "Check the network, the URL and your access.",
        )


def fetch_branch(
    repo: Repository, remote: str, branch: str, tracking: str, deadline: float = math.inf
) -> bool:
    """Fetch a branch into a tracking ref. Return False if the remote has no such branch."""
    refspec = f"+refs/heads/{branch}:{tracking}"
    for _ in range(3):
        code, output = _run_remote(
            repo, *_FETCH, "--refmap=", "--", remote, refspec, deadline=deadline
        )
        if not code or "couldn't find remote ref" in output:
            return not code
        # Another process in this clone may be moving the same ref.
        if not any(text in output for text in _LOST_RACE):
            break
    raise Unreachable(remote, output)


def fetch_recent(
    repo: Repository, remote: str, branch: str, tracking: str, deadline: float = math.inf
) -> bool:
    """Like `fetch_branch`, but go only as far back as the history of a shallow clone.

    A fixed depth could cut that history, or hide the commit that a later merge starts from.
    """
    times = repo.run(*LOG, "--format=%ct", "--branches", "HEAD", "--").split()
    refspec = f"+refs/heads/{branch}:{tracking}"
    # Git refuses the first if the whole branch is older.
    for depth in (f"--shallow-since=@{min(map(int, times))} +0000", "--depth=1"):
        options = (depth, "--refmap=", "--", remote, refspec)
        code, output = _run_remote(repo, *_FETCH, *options, deadline=deadline)
        if not code or "couldn't find remote ref" in output:
            return not code
    raise Unreachable(remote, output)


def default_branch_of(repo: Repository, remote: str, deadline: float = math.inf) -> str | None:
    """Ask a remote which branch its HEAD names."""
    code, output = _run_remote(
        repo, "ls-remote", "--symref", "--", remote, "HEAD", deadline=deadline
    )
    if code:
        raise Unreachable(remote, output)
    found = re.search(r"(?m)^ref: refs/heads/(\S+)\tHEAD$", output)
    return found[1] if found else None


def push_commit(
    repo: Repository, remote: str, commit: str, branch: str, deadline: float = math.inf
) -> bool:
    """Push a commit, skipping the user's pre-push hook. Return False if someone pushed first."""
    refspec = f"{commit}:refs/heads/{branch}"
    code, output = _run_remote(repo, *_PUSH, "--", remote, refspec, deadline=deadline)
    if code and not any(text in output for text in _LOST_RACE):
        raise Unreachable(remote, output)
    return not code


def replace_branch(
    repo: Repository, remote: str, commit: str, branch: str, old: str | None
) -> None:
    """Set a remote's branch to a commit, or with "" delete it, provided that it is at `old`."""
    lease = f"--force-with-lease=refs/heads/{branch}:{old or ''}"
    code, output = _run_remote(repo, *_PUSH, lease, "--", remote, f"{commit}:refs/heads/{branch}")
    if code:
        raise Unreachable(remote, output)


def fetch_objects(repo: Repository, remote: str, tip: str, deadline: float = math.inf) -> None:
    """Fetch the trees and blobs of a commit that a partial clone lacks."""
    before = None
    while (missing := missing_objects(repo, tip)) and missing != before:
        settings = ("-c", "fetch.negotiationAlgorithm=noop")
        options = ("--filter=blob:none", "--stdin", "--", remote)
        code, output = _run_remote(
            repo, *settings, *_FETCH, *options, stdin="\n".join(missing), deadline=deadline
        )
        if code:
            raise Unreachable(remote, output)
        before = missing


def fetch_newest(copy: Repository, url: str) -> None:
    """Make a private copy's HEAD the newest commit of another repository's default branch."""
    options = ("--depth=1", "--update-head-ok", "--", url, "+HEAD:refs/heads/main")
    code, output = _run_remote(copy, "-c", "protocol.ext.allow=never", *_FETCH, *options)
    if "couldn't find remote ref" in output:
        raise GitmemError("empty", f"{url} has no default branch", "Push one to it first.")
    if code:
        raise Unreachable(url, output)


def _run_remote(
    repo: Repository, *command: str, stdin: str = "", deadline: float = math.inf
) -> tuple[int, str]:
    seconds = min(deadline - time.monotonic(), _TIMEOUT_SECONDS)
    if seconds <= 0:
        return 1, "no answer in time"
    with repo.start(*command, env={"LC_ALL": "C"}) as process:
        try:
            stdout, stderr = process.communicate(stdin.encode(), seconds)
        except subprocess.TimeoutExpired:
            _end_with_helpers(process)
            return 1, f"no answer within {math.ceil(seconds)} seconds"
    output = (stdout + stderr).decode("utf-8", "replace")
    # A local remote's errors have no "remote:" prefix, so only in a fetch is the disk surely ours.
    if process.returncode and "fetch" in command and (found := _CANNOT_WRITE.search(output)):
        hint = "Nothing is lost. Check the free space on the disk, and the permissions there."
        raise GitmemError("io_error", redact(f"git cannot store what it fetched: {found[1]}"), hint)
    return process.returncode, output


def _end_with_helpers(git: "subprocess.Popen[bytes]") -> None:
    """End git and what it started, such as ssh, which would outlive it.

    They are asked first, so that git removes its locks and a prompt restores the terminal.
    """
    import psutil  # Slow to import, and seldom needed.

    helpers = []
    with suppress(psutil.Error, OSError):
        helpers = psutil.Process(git.pid).children(recursive=True)
    git.terminate()
    for helper in helpers:
        with suppress(psutil.Error):
            helper.terminate()
    for helper in psutil.wait_procs(helpers, _SECONDS_TO_END)[1]:
        with suppress(psutil.Error):
            helper.kill()
    with suppress(subprocess.TimeoutExpired):
        git.wait(_SECONDS_TO_END)
    git.kill()
