"""Git's own three-way merge of lines."""

import tempfile
from pathlib import Path

from gitmem.git.repository import GitFailure, Repository


def merge_text(repo: Repository, base: bytes, ours: bytes, theirs: bytes) -> tuple[bytes, bool]:
    """The result, and whether it is free of conflict markers."""
    with tempfile.TemporaryDirectory(prefix="gitmem-") as folder:
        versions = {"ours": ours, "base": base, "theirs": theirs}
        for name, data in versions.items():
            Path(folder, name).write_bytes(data)
        labels = [argument for name in versions for argument in ("-L", name)]
        with repo.start(
            "merge-file", "-p", *labels, *(str(Path(folder, n)) for n in versions)
        ) as git:
            merged, errors = git.communicate()
    if not 0 <= git.returncode < 128:
        raise GitFailure("merge-file", errors)
    return merged, git.returncode == 0
