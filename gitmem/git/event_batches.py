"""Batches of events in commits. They are named by their content, so histories merge as a union."""

import re
from collections.abc import Sequence

from gitmem.git.objects import files_at, missing_objects, program_reader
from gitmem.git.repository import Repository, nul_split

EPOCH, FIRST_EPOCH = "epoch", 1
_BATCH = re.compile(
    r"100\d+ blob (?P<oid>\w+) +(?P<size>\d+)\t(?P<path>batches/[\w/-]{1,200}\.jsonl)"
)
_LARGEST_BYTES = 64 << 20


def batches_in(repo: Repository, tips: Sequence[str]) -> set[str]:
    """Their blob ids."""
    whole = [tip for tip in tips if not missing_objects(repo, tip)]
    return {oid for tip in newest_epoch(repo, whole) for oid in batch_files(repo, tip).values()}


def batch_files(repo: Repository, tip: str) -> dict[str, str]:
    """Blob ids by path. A remote's tree may hold anything, and the rest is passed over."""
    rows = nul_split(repo.run("ls-tree", "-r", "-z", "-l", tip, "--", "batches"))
    files = (found for row in rows if (found := _BATCH.fullmatch(row)))
    return {file["path"]: file["oid"] for file in files if int(file["size"]) <= _LARGEST_BYTES}


def other_files(repo: Repository, tip: str) -> set[str]:
    """What lies among the batches and is passed over."""
    return files_at(repo, tip, "batches").keys() - batch_files(repo, tip).keys()


def holds_events(repo: Repository, tip: str) -> bool:
    return bool(repo.run("ls-tree", "--name-only", tip, "--", EPOCH, "batches"))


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


def newest_epoch(repo: Repository, tips: Sequence[str]) -> list[str]:
    """A purge raises the epoch, and a union with an older history must not undo it."""
    if len(tips) < 2:
        return list(tips)
    epochs = {}
    with program_reader(repo) as read:
        for tip in tips:
            file = files_at(repo, tip, EPOCH).get(EPOCH)
            text = read(file.oid).strip() if file and file.is_regular else b""
            epochs[tip] = int(text) if text.isdigit() and len(text) < 10 else FIRST_EPOCH
    return [tip for tip in tips if epochs[tip] == max(epochs.values())]
