"""Reaching remotes. Only gitmem's own refs are fetched or pushed, and no setting is changed."""

import re
import subprocess

from gitmem.git.objects import missing_objects
from gitmem.git.repository import Repository
from gitmem.model.errors import GitmemError
from gitmem.model.secrets import redact
from gitmem.model.text import one_line

_PATIENCE_SECONDS = 300
_FETCH = ("fetch", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--no-auto-gc")
_LOST_RACE = (
    *("fetch first", "non-fast-forward", "cannot lock ref", "failed to update ref"),
    *("incorrect old value", "reference already exists"),
)
_CANNOT_WRITE = re.compile(
    r"^(?:error|fatal): (.*(?:No space left|quota exceeded|couldn't write).*)", re.MULTILINE
)


class Unreachable(GitmemError):
    def __init__(self, remote: str, said: str) -> None:
        # Git adds this to any failure of ssh, whose own words come first and have no prefix.
        own = said.partition("fatal: Could not read from remote")[0].strip() or said
        lines = [line for line in own.splitlines() if line.strip()] or ["no message"]
        telling = [line for line in lines if line.startswith(("!", "remote:", "fatal:", "ssh:"))]
        telling = telling or [line for line in lines if line.startswith("error:")]
        cause = one_line(" ".join((telling or lines)[:2]).replace("fatal: ", ""), 300)
        refused = "rejected]" in said
        super().__init__(
            "refused" if refused else "unreachable",
            redact(f"{remote} {'refused the push' if refused else 'cannot be reached'}: {cause}"),
            "Check the network, the URL and your access.",
        )


def fetch_branch(repo: Repository, remote: str, branch: str, tracking: str) -> bool:
    """False if the remote has no such branch."""
    refspec = f"+refs/heads/{branch}:{tracking}"
    for _ in range(3):
        code, said = _reach(repo, *_FETCH, "--refmap=", "--", remote, refspec)
        if not code or "couldn't find remote ref" in said:
            return not code
        # Another process in this clone may be moving the same ref.
        if not any(sign in said for sign in _LOST_RACE):
            break
    raise Unreachable(remote, said)


def push_commit(repo: Repository, remote: str, commit: str, branch: str) -> bool:
    """False if someone else pushed first. The user's pre-push hook is for the user's code."""
    options = ("--porcelain", "--no-verify", "--no-follow-tags", "--recurse-submodules=no")
    code, said = _reach(repo, "push", *options, "--", remote, f"{commit}:refs/heads/{branch}")
    if code and not any(sign in said for sign in _LOST_RACE):
        raise Unreachable(remote, said)
    return not code


def fetch_objects(repo: Repository, remote: str, tip: str) -> None:
    before = None
    while (missing := missing_objects(repo, tip)) and missing != before:
        settings = ("-c", "fetch.negotiationAlgorithm=noop")
        options = ("--filter=blob:none", "--stdin", "--", remote)
        code, said = _reach(repo, *settings, *_FETCH, *options, stdin="\n".join(missing))
        if code:
            raise Unreachable(remote, said)
        before = missing


def fetch_newest(copy: Repository, url: str) -> None:
    """Make a private copy's HEAD the newest commit of another repository's default branch."""
    options = ("--depth=1", "--update-head-ok", "--", url, "+HEAD:refs/heads/main")
    code, said = _reach(copy, "-c", "protocol.ext.allow=never", *_FETCH, *options)
    if "couldn't find remote ref" in said:
        raise GitmemError("empty", f"{url} has no default branch", "Push one to it first.")
    if code:
        raise Unreachable(url, said)


def _reach(repo: Repository, *command: str, stdin: str = "") -> tuple[int, str]:
    with repo.start(*command, env={"LC_ALL": "C"}) as process:
        try:
            output, errors = process.communicate(stdin.encode(), _PATIENCE_SECONDS)
        except subprocess.TimeoutExpired:
            process.kill()
            return 1, f"no answer within {_PATIENCE_SECONDS} seconds"
    said = (output + errors).decode("utf-8", "replace")
    # A local remote's own complaints come without "remote:", so only a fetch's are surely ours.
    if process.returncode and "fetch" in command and (found := _CANNOT_WRITE.search(said)):
        hint = "Nothing is lost. Check the free space on the disk, and the permissions there."
        raise GitmemError("io_error", redact(f"git cannot store what it fetched: {found[1]}"), hint)
    return process.returncode, said
