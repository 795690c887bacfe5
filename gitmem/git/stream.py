"""Reading git's output while it comes, so that its size does not matter."""

import os
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from itertools import groupby

from gitmem.git.repository import GitFailure, Repository

# Keeps a partial clone from fetching. Older versions of git know only the second.
OFFLINE = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "none"}

_CHUNK_BYTES = 1 << 16
_NOT_FOREIGN = tuple(
    f":(exclude,attr:linguist-{kind}{value})"
    for kind in ("generated", "vendored")
    for value in ("", "=true")
)


def stream_records(
    repo: Repository, *args: str, env: Mapping[str, str] | None = None
) -> Iterator[bytes]:
    """What lies between the NULs. A record over 64 KiB is cut there."""
    with repo.start(*args, env=env) as process, ThreadPoolExecutor(1) as pool:
        assert process.stdout and process.stderr
        # A full pipe of warnings would stop git.
        errors = pool.submit(process.stderr.read)
        try:
            rest = b""
            while chunk := process.stdout.read(_CHUNK_BYTES):
                *whole, rest = (rest + chunk).split(b"\0")
                yield from (record[:_CHUNK_BYTES] for record in whole)
                rest = rest[:_CHUNK_BYTES]
            if rest:
                yield rest
            # grep exits with 1 when nothing matches.
            if process.wait() not in (0, int(args[0] == "grep")):
                raise GitFailure(args[0], errors.result())
        finally:
            process.kill()


def matching_lines(repo: Repository, pattern: str) -> Iterator[tuple[str, list[int]]]:
    """Each tracked text file with the numbers of its lines that match, in any letter case.

    Those that .gitattributes calls generated or vendored are passed over.
    """
    hits = _hits(repo, pattern)
    for path, group in groupby(hits, key=lambda hit: hit[0]):
        yield path, sorted({number for _, number in group})


def _hits(repo: Repository, pattern: str) -> Iterator[tuple[str, int]]:
    plain = ("--no-color", "--no-column", "--no-recurse-submodules", "--no-textconv")
    options = ("-z", "-n", "-o", "-I", "-i", "-E", "-e", pattern)
    # Each hit is PATH NUL NUMBER NUL MATCH NEWLINE.
    records = stream_records(repo, "grep", *plain, *options, "--", *_NOT_FOREIGN, env=OFFLINE)
    path = next(records, b"")
    for number in records:
        yield os.fsdecode(path), int(number)
        path = next(records, b"").partition(b"\n")[2]
