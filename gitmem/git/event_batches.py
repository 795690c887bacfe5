"""Batches of events in commits. They are named by their content, so histories merge as a union."""

import hashlib
import re
from collections.abc import Sequence

from gitmem.git.commits import commit_dates
from gitmem.git.messages import are_ancestors
from gitmem.git.objects import files_at, program_reader, store_blob
from gitmem.git.refs import EVENTS_REF, Refs
from gitmem.git.remotes import missing_objects
from gitmem.git.repository import Repository, nul_split
from gitmem.git.trees import tree_with
from gitmem.model.wording import count

_EPOCH = "epoch"
_BATCH = re.compile(r"100\d+ blob (?P<oid>\w+) +(?P<size>\d+)\t(?P<path>batches/[\w/-]+\.jsonl)")
_LARGEST_BYTES = 64 << 20
_NEUTRAL = {
    f"GIT_{role}_{part}": value
    for role in ("AUTHOR", "COMMITTER")
    for part, value in (("NAME", "gitmem"), ("EMAIL", "gitmem@localhost"))
}


def batches_in(repo: Repository, tips: Sequence[str]) -> set[str]:
    """Their blob ids."""
    whole = [tip for tip in tips if not missing_objects(repo, tip)]
    return {oid for tip in newest_epoch(repo, whole) for oid in batch_files(repo, tip).values()}


def batch_files(repo: Repository, tip: str) -> dict[str, str]:
    """Blob ids by path. A remote's tree may hold anything, and the rest is passed over."""
    rows = nul_split(repo.run("ls-tree", "-r", "-z", "-l", tip, "--", "batches"))
    files = (found for row in rows if (found := _BATCH.fullmatch(row)))
    return {file["path"]: file["oid"] for file in files if int(file["size"]) <= _LARGEST_BYTES}


def holds_events(repo: Repository, tip: str) -> bool:
    return bool(repo.run("ls-tree", "--name-only", tip, "--", _EPOCH, "batches"))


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
    whole = [tip for tip in refs.event_tips if not missing_objects(repo, tip)]
    parent = next(iter(newest_epoch(repo, whole)), None)
    if parent is None:
        blobs[_EPOCH] = store_blob(repo, b"1\n")
    if (tree := tree_with(repo, parent, blobs)) is None:
        return None
    commit = _commit(repo, tree, [parent] if parent else [], f"record {count(len(lines), 'event')}")
    _move_ref(repo, refs, commit, is_replaced=parent != refs.own_events)
    return commit


def unite(repo: Repository, refs: Refs) -> str | None:
    """Make the events ref a descendant of the remote's branch, with the batches of both."""
    own, shared = refs.own_events, refs.shared_events
    if not shared or (own and are_ancestors(repo, [shared], [own])):
        return own
    current = newest_epoch(repo, refs.event_tips)
    united = shared
    if own and current == [own]:
        united = _commit(repo, f"{own}^{{tree}}", [own, shared], "keep the newer epoch")
    elif own in current:
        assert own
        if tree := tree_with(repo, shared, batch_files(repo, own)):
            united = _commit(repo, tree, [shared, own], "unite events")
    _move_ref(repo, refs, united, is_replaced=own not in current)
    return united


def _commit(repo: Repository, tree: str, parents: list[str], subject: str) -> str:
    made = repo.run(
        *("commit-tree", "--no-gpg-sign", *(word for p in parents for word in ("-p", p)), tree),
        stdin=f"chore(memory): {subject} [skip ci]\n".encode(),
        env=_NEUTRAL | commit_dates(),
    )
    return made.decode().strip()


def _move_ref(repo: Repository, refs: Refs, commit: str, *, is_replaced: bool) -> None:
    if is_replaced and refs.own_events:
        # Anyone who can push can raise the epoch, so what it replaces is kept.
        repo.run("update-ref", f"{EVENTS_REF}-before-{commit[:12]}", refs.own_events)
    repo.run("update-ref", EVENTS_REF, commit, refs.own_events or "")


def newest_epoch(repo: Repository, tips: Sequence[str]) -> list[str]:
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
