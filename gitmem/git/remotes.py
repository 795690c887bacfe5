"""Fetching and pushing. Only gitmem's own refs are involved, and no setting is changed."""

import re
import subprocess

from gitmem.git.objects import missing_objects
from gitmem.git.repository import Repository
from gitmem.model.errors import GitmemError
from gitmem.model.secrets import redact
from gitmem.model.text import one_line

_TIMEOUT_SECONDS = 300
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


def fetch_branch(repo: Repository, remote: str, branch: str, tracking: str) -> bool:
    """Fetch a branch into a tracking ref. Return False if the remote has no such branch."""
    refspec = f"+refs/heads/{branch}:{tracking}"
    for _ in range(3):
        code, output = _run_remote(repo, *_FETCH, "--refmap=", "--", remote, refspec)
        if not code or "couldn't find remote ref" in output:
            return not code
        # Another process in this clone may be moving the same ref.
        if not any(text in output for text in _LOST_RACE):
            break
    raise Unreachable(remote, output)


def push_commit(repo: Repository, remote: str, commit: str, branch: str) -> bool:
    """Push a commit, skipping the user's pre-push hook. Return False if someone pushed first."""
    code, output = _run_remote(repo, *_PUSH, "--", remote, f"{commit}:refs/heads/{branch}")
    if code and not any(text in output for text in _LOST_RACE):
        raise Unreachable(remote, output)
    return not code


def replace_branch(
    repo: Repository, remote: str, commit: str, branch: str, old: str | None
) -> None:
    """Set a remote's branch to a commit, provided that it is at `old`, or absent for None."""
    lease = f"--force-with-lease=refs/heads/{branch}:{old or ''}"
    code, output = _run_remote(repo, *_PUSH, lease, "--", remote, f"{commit}:refs/heads/{branch}")
    if code:
        raise Unreachable(remote, output)


def fetch_objects(repo: Repository, remote: str, tip: str) -> None:
    """Fetch the trees and blobs of a commit that a partial clone lacks."""
    before = None
    while (missing := missing_objects(repo, tip)) and missing != before:
        settings = ("-c", "fetch.negotiationAlgorithm=noop")
        options = ("--filter=blob:none", "--stdin", "--", remote)
        code, output = _run_remote(repo, *settings, *_FETCH, *options, stdin="\n".join(missing))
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


def _run_remote(repo: Repository, *command: str, stdin: str = "") -> tuple[int, str]:
    with repo.start(*command, env={"LC_ALL": "C"}) as process:
        try:
            stdout, stderr = process.communicate(stdin.encode(), _TIMEOUT_SECONDS)
        except subprocess.TimeoutExpired:
            process.kill()
            return 1, f"no answer within {_TIMEOUT_SECONDS} seconds"
    output = (stdout + stderr).decode("utf-8", "replace")
    # A local remote's errors have no "remote:" prefix, so only in a fetch is the disk surely ours.
    if process.returncode and "fetch" in command and (found := _CANNOT_WRITE.search(output)):
        hint = "Nothing is lost. Check the free space on the disk, and the permissions there."
        raise GitmemError("io_error", redact(f"git cannot store what it fetched: {found[1]}"), hint)
    return process.returncode, output
