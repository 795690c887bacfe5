"""A `git commit` whose editor is open survives a gitmem that cannot see its process."""

import os
import shutil
import subprocess
import time

import pytest

from tests.repos import PROGRAM, Repo, posix_only

pytestmark = posix_only


@pytest.fixture
def sandbox(monkeypatch):
    monkeypatch.setattr("psutil.process_iter", list)
    monkeypatch.setattr("gitmem.git.commit_blockers._is_in_pid_namespace", lambda: True)


def abort_a_commit(repo):
    repo.git("add", repo.write("app.py", "changed\n"))
    repo.git("-c", "core.editor=false", "commit", check=False)


def age(repo, seconds):
    for file in (repo.root / ".git").rglob("*"):
        os.utime(file, (time.time(), file.stat().st_mtime - seconds))


@pytest.mark.parametrize("hooks", [False, True])
def test_in_a_real_pid_namespace(repo, hooks, monkeypatch):
    unshare = ["unshare", "--user", "--map-root-user", "--pid", "--fork", "--mount-proc"]
    if not shutil.which("unshare") or subprocess.run([*unshare, "true"], check=False).returncode:
        pytest.skip("this system gives no PID namespace")
    if hooks:
        assert repo.cli("hooks", "install").code == 0
    repo.git("add", repo.write("app.py", "changed\n"))
    # The editor is the agent, without the variables that would show it is inside git.
    learn = f"env -u GIT_INDEX_FILE -u GIT_EXEC_PATH {' '.join(unshare)} '{PROGRAM}' learn One"
    monkeypatch.setenv("GIT_EDITOR", f"{learn} && echo Mine >")
    repo.git("commit")
    assert (repo.subject(), repo.files_in(), repo.found()) == ("Mine", ["app.py"], ["One"])


@pytest.mark.parametrize("setting", ["core.commentChar=#", "core.commentChar=~", "commit.status=0"])
def test_the_wait_after_an_aborted_commit_ends(repo, sandbox, setting):
    repo.git("config", *setting.split("="))
    age(repo, 10)
    abort_a_commit(repo)
    age(repo, 50 * 60)
    first = repo.memory.learn("One")
    assert first.pending and "editor" in first.reason
    age(repo, 20 * 60)
    assert repo.memory.learn("Two").committed and repo.status() == ["M  app.py"]


@pytest.mark.parametrize("packed", [False, True])
def test_a_finished_commit_defers_nothing(repo, sandbox, packed):
    repo.git("add", repo.write("app.py", "changed\n"))
    repo.git("commit", "--edit", "-m", "Mine")
    if packed:
        repo.git("pack-refs", "--all")
    assert repo.memory.learn("One").committed


def test_a_failed_commit_without_an_editor_defers_nothing(repo, sandbox):
    age(repo, 10)
    repo.git("commit", "-m", "Nothing is staged\n\n# A heading", check=False)
    assert "A heading" in repo.read(".git/COMMIT_EDITMSG") and repo.memory.learn("One").committed


def test_an_aborted_commit_defers_nothing_where_processes_can_be_seen(repo, sandbox, monkeypatch):
    monkeypatch.setattr("gitmem.git.commit_blockers._is_in_pid_namespace", lambda: False)
    age(repo, 10)
    abort_a_commit(repo)
    assert repo.memory.learn("One").committed


def test_with_reftable(tmp_path, repo, sandbox):
    if "ref-format" not in repo.git("init", "-h", check=False):
        pytest.skip("this git has no reftable")
    repo = Repo.create(tmp_path / "reftable", "--ref-format=reftable")
    age(repo, 10)
    abort_a_commit(repo)
    assert repo.memory.learn("One").pending
    repo.git("commit", "--edit", "-m", "Mine")
    assert repo.memory.learn("Two").committed
