"""Batches of events in commits. They are named by their content, so histories merge as a union."""

import hashlib
from collections.abc import Sequence

from gitmem.git.commits import commit_dates
from gitmem.git.objects import files_at, program_reader, store_blob
from gitmem.git.refs import EVENTS_REF, Refs
from gitmem.git.repository import Repository
from gitmem.git.trees import tree_with
from gitmem.model.wording import count

_EPOCH = "epoch"
_NEUTRAL = {
    f"GIT_{role}_{part}": value
    for role in ("AUTHOR", "COMMITTER")
    for part, value in (("NAME", "gitmem"), ("EMAIL", "gitmem@localhost"))
}


def batches_in(repo: Repository, tips: Sequence[str]) -> set[str]:
    """Their blob ids."""
    return {
        file.oid
        for tip in _newest_epoch(repo, tips)
        for path, file in files_at(repo, tip, "batches").items()
        if file.is_regular and path.endswith(".jsonl")
    }


def commits_of_batches(repo: Repository, tips: Sequence[str]) -> dict[str, str]:
    """For each batch's blob id, the commit that added it."""
    if not tips:
        return {}
    log = repo.run(
        *("log", "--raw", "--root", "--no-abbrev", "--no-renames", "--no-show-signature"),
        *("--no-color", "--format=%H", *tips, "--"),
    )
    commits, commit = {}, ""
    for line in filter(None, log.decode("utf-8", "replace").split("\n")):
        if line.startswith(":"):
            commits[line.split()[3]] = commit
        else:
            commit = line
    return commits


def commit_batch(repo: Repository, refs: Refs, lines: Sequence[bytes]) -> str | None:
    """Add a batch to the events ref. None if it is there already."""
    data = b"".join(line + b"\n" for line in lines)
    name = hashlib.sha256(data).hexdigest()[:32]
    blobs = {f"batches/{name[:2]}/{name}.jsonl": store_blob(repo, data)}
    parent = next(iter(_newest_epoch(repo, refs.event_tips)), None)
    if parent is None:
        blobs[_EPOCH] = store_blob(repo, b"1\n")
    if (tree := tree_with(repo, parent, blobs)) is None:
        return None
    made = repo.run(
        *("commit-tree", "--no-gpg-sign", *(["-p", parent] if parent else []), tree),
        stdin=f"chore(memory): record {count(len(lines), 'event')} [skip ci]\n".encode(),
        env=_NEUTRAL | commit_dates(),
    )
    commit = made.decode().strip()
    repo.run("update-ref", EVENTS_REF, commit, refs.own_events or "")
    return commit


def _newest_epoch(repo: Repository, tips: Sequence[str]) -> list[str]:
    """A purge raises the epoch, and a union with an older history must not undo it."""
    if len(tips) < 2:
        return list(tips)
    epochs = {}
    with program_reader(repo) as read:
        for tip in tips:
            file = files_at(repo, tip, _EPOCH).get(_EPOCH)
            text = read(file.oid).strip() if file and file.is_regular else b""
            epochs[tip] = int(text) if text.isdigit() and len(text) < 10 else 0
    return [tip for tip in tips if epochs[tip] == max(epochs.values())]
