"""Which commit wrote the lines of a file in the work tree."""

import re
from typing import NamedTuple

from gitmem.git.repository import GitFailure, Repository
from gitmem.git.stream import OFFLINE

_RUN = re.compile(rb"^([0-9a-f]{40,64}) \d+ (\d+) (\d+)$", re.MULTILINE)


class Run(NamedTuple):
    """Lines that one commit wrote. `commit` is None if they are not committed."""

    first: int
    last: int
    commit: str | None


def blame(repo: Repository, path: str, line: int | None = None) -> list[Run] | None:
    """In the file's order. None if git cannot tell, as when a partial clone lacks old versions."""
    only = [f"-L{line},{line}"] if line else []
    # blame.ignoreRevsFile is often set for all repositories, and fails in those without the file.
    for extra in ([], ["--no-ignore-revs-file"]):
        options = ("--incremental", "-w", "--no-textconv", *only, *extra)
        try:
            output = repo.run("blame", *options, "--", path, env=OFFLINE)
        except GitFailure:
            continue
        return sorted(
            Run(int(first), int(first) + int(size) - 1, id.decode() if id.strip(b"0") else None)
            for id, first, size in _RUN.findall(output)
        )
    return None


def last_commit_of(repo: Repository, path: str) -> str | None:
    """It needs no blobs. None if the file has changes; HEAD if this clone lacks the old trees."""
    literal = f":(literal){path}"
    try:
        if repo.run("status", "--porcelain", "--no-renames", "--", literal, env=OFFLINE):
            return None
        return repo.run("rev-list", "-1", "HEAD", "--", literal, env=OFFLINE).decode().strip()
    except GitFailure:
        return repo.head()
