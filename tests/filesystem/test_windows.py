"""What Windows needs, as far as another system can show it."""

import os

import pytest

from gitmem.filesystem import atomic
from tests.repos import posix_only


@posix_only
@pytest.mark.parametrize("entry", [".", "", "bin"])
def test_a_clones_own_git_is_never_run(repo, monkeypatch, entry):
    for path in ("git", "bin/git"):
        (repo.root / repo.write(path, "#!/bin/sh\n: > ran\n")).chmod(0o755)
    with monkeypatch.context() as patch:
        patch.chdir(repo.root)
        patch.setenv("PATH", entry + os.pathsep + os.environ["PATH"])
        assert repo.memory.learn("Workers need WAL").committed
    assert not (repo.root / "ran").exists()


def test_a_file_that_is_open_elsewhere_is_replaced_once_it_is_free(tmp_path, monkeypatch):
    refusals, replace = [PermissionError(13, "Access is denied")] * 2, os.replace

    def refusing(source, target):
        if refusals:
            raise refusals.pop()
        replace(source, target)

    monkeypatch.setattr(os, "replace", refusing)
    monkeypatch.setattr(atomic, "_PAUSES", (0, 0))
    atomic.write_atomically(tmp_path / "a", b"new")
    refusals += [PermissionError(13, "Access is denied")] * 3
    with pytest.raises(PermissionError):
        atomic.write_atomically(tmp_path / "a", b"newer")
    assert (tmp_path / "a").read_bytes() == b"new"
