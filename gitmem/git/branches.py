"""The default branch, and the tip on which learnings count as reviewed."""

from typing import NamedTuple

from gitmem.git.repository import Repository


class DefaultBranch(NamedTuple):
    name: str
    tip: str | None


def default_branch(repo: Repository, configured: str | None) -> DefaultBranch | None:
    """The configured branch, else the remote's HEAD, else main or master, else the only one."""
    remotes = [
        name.removeprefix("remote.").removesuffix(".url")
        for name in repo.config
        if name.startswith("remote.") and name.endswith(".url")
    ]
    remote = "origin" if "origin" in remotes or not remotes else remotes[0]
    tracking, local = f"refs/remotes/{remote}/", "refs/heads/"
    wanted = [configured] if configured else ["HEAD", "main", "master"]
    tips, targets = _refs(repo, *(space + name for name in wanted for space in (tracking, local)))
    if configured:
        name = configured
    elif target := targets.get(f"{tracking}HEAD"):
        return DefaultBranch(target.removeprefix(tracking), tips[f"{tracking}HEAD"])
    elif usual := [name for name in wanted[1:] if {tracking + name, local + name} & tips.keys()]:
        name = usual[0]
    else:
        tips, _ = _refs(repo, local, tracking)
        names = [ref.removeprefix(local) for ref in tips if ref.startswith(local)]
        if len(names) != 1:
            return None
        name = names[0]
    return DefaultBranch(name, tips.get(tracking + name) or tips.get(local + name))


def _refs(repo: Repository, *patterns: str) -> tuple[dict[str, str], dict[str, str]]:
    listing = repo.ask("for-each-ref", "--format=%(refname) %(objectname) %(symref)", *patterns)
    rows = [line.split(" ") for line in (listing or "").split("\n") if line]
    return {ref: oid for ref, oid, _ in rows}, {ref: target for ref, _, target in rows}
