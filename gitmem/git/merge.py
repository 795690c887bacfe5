"""Merging two edits of one text, as git would."""

import tempfile
from pathlib import Path

from gitmem.git.repository import GitFailure, Repository


def merge_texts(
    repo: Repository, base: bytes, one: bytes, other: bytes, *, keep_both: bool = False
) -> bytes | None:
    """Return the text with both edits. Where they conflict, return None, or `keep_both`."""
    with tempfile.TemporaryDirectory(prefix="gitmem-") as folder:
        files = [Path(folder, name) for name in ("one", "base", "other")]
        for file, data in zip(files, (one, base, other), strict=True):
            file.write_bytes(data)
        try:
            return repo.run("merge-file", "-p", *(["--union"] * keep_both), *map(str, files))
        except GitFailure:
            return None
