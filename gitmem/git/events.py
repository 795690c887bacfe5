"""The commits of the events ref, which hold usage events in batch files.

A batch is named by its content, so two histories merge as a union. A purge raises the number in the
file `epoch`. The commits have a neutral author and start no CI pipeline.
"""

import hashlib
import re
from collections.abc import Mapping, Sequence
from pathlib import PurePosixPath

from gitmem.git.history import LOG, are_ancestors
from gitmem.git.locks import move_ref
from gitmem.git.objects import files_at, missing_objects, read_object, store_blob, tree_with
from gitmem.git.refs import EVENTS_REF, Refs
from gitmem.git.repository import Repository, commit_dates, nul_split
from gitmem.model.errors import GitmemError
from gitmem.model.reporter import Reporter
from gitmem.model.text import count

EPOCH, FIRST_EPOCH = "epoch", 1
_BATCH = re.compile(
    r"100\d+ blob (?P<oid>\w+) +(?P<size>\d+)\t(?P<path>batches/[\w/-]{1,200}\.jsonl)"
)
_MAX_BATCH_BYTES = 64 << 20
_NEUTRAL_AUTHOR = {
    f"GIT_{role}_{part}": value
    for role in ("AUTHOR", "COMMITTER")
    for part, value in (("NAME", "gitmem"), ("EMAIL", "gitmem@localhost"))
}


def batches_in(repo: Repository, tips: Sequence[str]) -> set[str]:
    """Return the blob ids of the batches in these commits."""
    complete = [tip for tip in tips if not missing_objects(repo, tip)]
    return {oid for tip in newest_epoch(repo, complete) for oid in batch_files(repo, tip).values()}


def batch_files(repo: Repository, tip: str) -> dict[str, str]:
    """Return a commit's batches as blob ids by path, skipping other and oversized files."""
    rows = nul_split(repo.run("ls-tree", "-r", "-z", "-l", tip, "--", "batches"))
    files = filter(None, map(_BATCH.fullmatch, rows))
    return {file["path"]: file["oid"] for file in files if int(file["size"]) <= _MAX_BATCH_BYTES}


def other_files(repo: Repository, tip: str) -> set[str]:
    """Return the paths in the batches folder that `batch_files` skips."""
    return files_at(repo, tip, "batches").keys() - batch_files(repo, tip).keys()


def is_events_commit(repo: Repository, tip: str) -> bool:
    return bool(repo.run("ls-tree", "--name-only", tip, "--", EPOCH, "batches"))


def commits_of_batches(repo: Repository, tips: Sequence[str]) -> dict[str, str]:
    """Return the commit that added each batch, by the first 12 digits of its blob id."""
    if not tips:
        return {}
    options = ("--raw", "--root", "--no-abbrev", "--no-renames", "--format=%H")
    log = repo.run(*LOG, *options, *tips, "--")
    commits, commit = {}, ""
    for line in filter(None, log.decode("utf-8", "replace").split("\n")):
        if line.startswith(":"):
            commits[line.split()[3][:12]] = commit
        else:
            commit = line
    return commits


def newest_epoch(repo: Repository, tips: Sequence[str]) -> list[str]:
    """Return the tips with the highest epoch, so that an older history cannot undo a purge."""
    if len(tips) < 2:
        return list(tips)
    epochs = {}
    for tip in tips:
        file = files_at(repo, tip, EPOCH).get(EPOCH)
        text = read_object(repo, file.oid).strip() if file and file.is_regular else b""
        epochs[tip] = int(text) if text.isdigit() and len(text) < 10 else FIRST_EPOCH
    return [tip for tip in tips if epochs[tip] == max(epochs.values())]


def commit_batch(
    repo: Repository, refs: Refs, lines: Sequence[bytes], reporter: Reporter | None = None
) -> str | None:
    """Add a batch to the events ref. Return the commit, or None if the batch is already there."""
    data = b"".join(line + b"\n" for line in lines)
    name = hashlib.sha256(data).hexdigest()[:32]
    blobs = {f"batches/{name[:2]}/{name}.jsonl": store_blob(repo, data)}
    complete = [tip for tip in refs.event_tips if not missing_objects(repo, tip)]
    parent = next(iter(newest_epoch(repo, complete)), None)
    if parent is None:
        blobs[EPOCH] = store_blob(repo, b"%d\n" % FIRST_EPOCH)
    tree = _with_batches(repo, parent, blobs)
    if tree is None:
        return None
    commit = neutral_commit(
        repo, tree, [parent] if parent else [], f"record {count(len(lines), 'event')}"
    )
    _move_ref(repo, refs, commit, reporter or Reporter(), is_replaced=parent != refs.own_events)
    return commit


def merge_remote_events(repo: Repository, refs: Refs, reporter: Reporter) -> str | None:
    """Make the events ref a descendant of the remote's branch, with the batches of both."""
    own, shared = refs.own_events, refs.shared_events
    if not shared or (own and are_ancestors(repo, [shared], [own])):
        return own
    current = newest_epoch(repo, refs.event_tips)
    united = shared
    if own and current == [own]:
        united = neutral_commit(repo, f"{own}^{{tree}}", [own, shared], "keep the newer epoch")
    elif own and own in current:
        tree = _with_batches(repo, shared, batch_files(repo, own))
        if tree:
            united = neutral_commit(repo, tree, [shared, own], "unite events")
    _move_ref(repo, refs, united, reporter, is_replaced=own not in current)
    return united


def _with_batches(repo: Repository, commit: str | None, blobs: Mapping[str, str]) -> str | None:
    try:
        return tree_with(repo, commit, blobs)
    except GitmemError as error:
        if error.code != "not_a_folder" or commit is None:
            raise
    # Someone has pushed a file where a folder of batches belongs.
    folders = {str(folder) for path in blobs for folder in PurePosixPath(path).parents}
    in_the_way = folders.intersection(files_at(repo, commit, "batches"))
    return tree_with(repo, commit, {**dict.fromkeys(in_the_way), **blobs})


def neutral_commit(repo: Repository, tree: str, parents: list[str], subject: str) -> str:
    """Make a commit that names no person, is not signed, and starts no CI pipeline."""
    made = repo.run(
        *("commit-tree", "--no-gpg-sign", *(word for p in parents for word in ("-p", p)), tree),
        stdin=f"chore(memory): {subject} [skip ci]\n".encode(),
        env=_NEUTRAL_AUTHOR | commit_dates(),
    )
    return made.decode().strip()


def _move_ref(
    repo: Repository, refs: Refs, commit: str, reporter: Reporter, *, is_replaced: bool
) -> None:
    if is_replaced and refs.own_events:
        # Anyone who can push can raise the epoch, so what it replaces is kept.
        kept = f"{EVENTS_REF}-before-{commit[:12]}"
        move_ref(repo, kept, refs.own_events, repo.resolve(kept))
        reporter.notice(f"The team's events were purged. This clone's are kept as {kept}.")
    move_ref(repo, EVENTS_REF, commit, refs.own_events)
