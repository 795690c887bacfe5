"""A command dies half-way, and the next one puts that right without harm to anyone else."""

import os
import subprocess
import time

import pytest

from gitmem.git import locks as git_locks
from tests.bench.hardships import read_only, without_root_rights
from tests.bench.kills import run_until
from tests.bench.workplace import Job
from tests.repos import Repo, posix_only
from tests.store.test_concurrency import die_at

pytestmark = posix_only

BEFORE_GIT = "gitmem.git.repository:Repository:run:"


def kill_in_ref_update(repo, *args, number=1):
    assert run_until(repo, Job(args), "In a ref update", number) is None


def locks(repo):
    found = (path.relative_to(repo.root / ".git") for path in repo.root.glob(".git/**/*.lock"))
    return sorted(path.as_posix() for path in found if path.parts[0] != "gitmem")


@pytest.mark.parametrize("options", [(), ("--ref-format=reftable",)], ids=["files", "reftable"])
def test_a_read_frees_the_locks_of_a_killed_git_and_finishes_the_commit(tmp_path, options):
    if options and "ref-format" not in Repo.create(tmp_path / "a").git("init", "-h", check=False):
        pytest.skip("this git has no reftable")
    repo = Repo.create(tmp_path / "repo", *options)
    repo.git("add", repo.write("app.py", "staged\n"))
    kill_in_ref_update(repo, "learn", "Interrupted", number=2)
    assert len(locks(repo)) > 1
    assert repo.found(at="HEAD") == ["Interrupted"] and "Finished the commit" in repo.notices[0]
    assert (locks(repo), repo.status()) == ([], ["M  app.py"])


def test_a_file_that_was_staged_does_not_get_into_the_users_commit(repo):
    repo.git("add", repo.write("app.py", "staged\n"))
    die_at(repo, f"{BEFORE_GIT}update-ref+HEAD", "learn", "Interrupted")
    repo.memory.status()
    repo.git("commit", "-m", "Mine")
    assert (repo.files_in(), repo.status()) == (["app.py"], [])


@pytest.mark.parametrize("whose", ["older", "with another value"])
def test_someone_elses_ref_lock_is_left_alone(repo, whose):
    die_at(repo, f"{BEFORE_GIT}update-ref+HEAD", "learn", "Interrupted")
    lock = repo.write(".git/refs/heads/main.lock", "" if whose == "older" else f"{repo.head()}\n")
    if whose == "older":
        os.utime(repo.root / lock, (time.time() - 60,) * 2)
    assert repo.found() == ["Interrupted"] and locks(repo) == ["refs/heads/main.lock"]


@pytest.mark.parametrize("number", [1, 2, 3], ids=["events", "fetch", "unite"])
def test_a_killed_sync_leaves_no_lock_on_either_events_ref(repo, number):
    id = repo.specific()
    clone = repo.clone("clone")
    repo.confirm(id, 1), repo.git("branch", "gitmem-events", "refs/gitmem/events")
    clone.memory.recall("WAL")
    kill_in_ref_update(clone, "sync", number=number)
    assert locks(clone) and clone.memory.status() and not locks(clone)
    assert clone.memory.sync().sent == 1


@pytest.mark.parametrize("edited", [False, True])
def test_half_a_promotion_is_taken_back_unless_the_user_has_built_on_it(repo, edited):
    id = repo.specific()
    repo.commit_file("AGENTS.md", "# Rules\n")
    die_at(repo, f"{BEFORE_GIT}commit-tree", "promote", id)
    assert len(repo.status()) == 2
    if edited:
        repo.write("AGENTS.md", repo.read("AGENTS.md") + "Mine\n")
    repo.memory.status()
    assert repo.status() == [" M AGENTS.md"] * edited
    assert repo.memory.promote(id).committed and ("Mine" in repo.read("AGENTS.md")) == edited


def test_a_promotion_that_was_committed_is_not_taken_back(repo):
    id = repo.specific()
    kill_in_ref_update(repo, "promote", id)
    repo.memory.status()
    assert id in repo.git("show", "HEAD:AGENTS.md") and repo.status() == []


@pytest.mark.parametrize("state", ["prepared", "committed"])
def test_git_alone_is_killed(repo, state):
    repo.hook(
        "reference-transaction",
        f'grep -q refs/gitmem/ || [ $1 != {state} ] || {{ rm "$0"; kill -9 $PPID; }}',
    )
    assert repo.memory.learn("Interrupted").committed == (state == "committed")
    assert repo.memory.learn("The next one").committed
    assert (repo.status(), locks(repo)) == ([], [])


def test_a_deferred_file_stays_due_when_an_update_of_it_is_cut_off(repo):
    repo.configure(commit="deliver")
    held = repo.memory.learn("Held")
    die_at(repo, f"gitmem.store.store:Store:write:{held.path}", "update", held.id, "-d", "More")
    assert repo.memory.commit().paths == (held.path,)


def test_ctrl_c_between_the_index_and_head_finishes_the_commit(repo, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("gitmem.git.commit.move_ref", interrupt)
    assert repo.cli("learn", "Interrupted").code == 130
    assert (repo.status(), locks(repo)) == ([], [])


def test_a_draft_that_a_sandboxed_write_leaves_is_swept(repo, tmp_path):
    repo.memory.learn("Known before")
    dying = "import os; replace = os.replace\n"
    dying += (
        "os.replace = lambda a, b: os.kill(os.getpid(), 9) if b.match('*.yaml') else replace(a, b)"
    )
    (tmp_path / "sitecustomize.py").write_text(dying)
    env = {"PYTHONPATH": os.pathsep.join([str(tmp_path), os.environ.get("PYTHONPATH", "")])}
    with read_only(repo.root / ".git"):
        assert repo.process("learn", "Cut off", env=env, prefix=without_root_rights()).code == -9
    assert ".draft-" in repo.status()[0]
    repo.memory.learn("The next one")
    assert repo.status() == []


def test_a_commit_that_has_read_the_old_index_cannot_write_it_back(repo, monkeypatch):
    # Git asks the monitor once it has read the index, and before it locks it.
    await_gitmem = "until git log -1 | grep -q Meanwhile; do sleep 0.05; done; sleep 0.3"
    repo.hook("monitor", f"mkdir .git/asked || exit 1; unset GIT_CONFIG_PARAMETERS; {await_gitmem}")
    repo.git("add", repo.write("app.py", "staged\n"))
    take, users = git_locks._take, []

    def take_once_the_user_has_read(*paths):
        command = ["git", "-c", "core.fsmonitor=.git/hooks/monitor", "commit", "-qm", "Mine"]
        users.append(subprocess.Popen(command, cwd=repo.root))
        while not (repo.root / ".git/asked").exists():
            time.sleep(0.01)
        return take(*paths)

    monkeypatch.setattr(git_locks, "_take", take_once_the_user_has_read)
    monkeypatch.setattr("gitmem.git.commit_blockers._WAIT_SECONDS", 60)
    assert repo.memory.learn("Meanwhile").committed
    users[0].wait()
    assert repo.status() == ["M  app.py"]


def test_an_import_that_is_killed_and_tried_again_keeps_its_events(repo, tmp_path):
    other = Repo.create(tmp_path / "other")
    id = other.confirm(other.specific(), sessions=1)
    (file := tmp_path / "export.jsonl").write_text(other.memory.export(events=True), "utf-8")
    die_at(repo, f"{BEFORE_GIT}update-ref+HEAD", "import", str(file))
    assert repo.memory.import_files(file).duplicates == 1 and repo.kinds(id) == ["helpful"]
