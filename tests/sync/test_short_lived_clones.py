"""Clones with little history get the team's scores, and give theirs before they are deleted."""

import psutil
import pytest

from tests.repos import on_day, posix_only

pytestmark = pytest.mark.usefixtures("keywords_only")
USED, IDLE = "L-0000000001", "L-0000000002"


@pytest.fixture
def repo(repo):
    repo.fill({"id": USED, "summary": "Enable WAL"}, {"id": IDLE, "summary": "Pin the linter"})
    repo.configure(share_events="on-push")
    return repo


def commit_on_day(repo, monkeypatch, day, message):
    seconds = int(repo.git("log", "-1", "--format=%ct", "main")) + day * 86400
    with monkeypatch.context() as patch:
        patch.setenv("GIT_COMMITTER_DATE", f"@{seconds} +0000")
        return repo.commit_message(message)


def scores(clone):
    return [(clone.impact(id), clone.kinds(id)) for id in (USED, IDLE)]


def test_every_kind_of_clone_gets_a_full_clones_scores(repo, monkeypatch):
    commit_on_day(repo, monkeypatch, 1, f"Learning-Applied: {USED}")
    (
        repo.git("switch", "-c", "old"),
        commit_on_day(repo, monkeypatch, 1, f"Learning-Applied: {IDLE}"),
    )
    repo.git("switch", "main")
    for message in (f"Learning-Applied: {USED}", f"Learning-Applied: {USED}", "Plain"):
        commit_on_day(repo, monkeypatch, 2, message)
    (
        repo.git("switch", "-c", "new"),
        commit_on_day(repo, monkeypatch, 1, f"Learning-Applied: {IDLE}"),
    )
    repo.git("switch", "main"), repo.git("branch", "-m", "trunk")
    with on_day(20):
        full = repo.clone("full")
        full.confirm(USED, 1), full.memory.sync()
        wanted = scores(full)
        assert wanted[0][1].count("applied") == 3 and wanted[1][1] == []
        kinds = ["--depth=1", "--single-branch -b old"]
        for number, options in enumerate([*kinds, "--depth=1 -b old", "--depth=1 -b new"]):
            clone = repo.clone(f"clone{number}", *options.split())
            history, config = clone.git("log", "--format=%H"), clone.read(".git/config")
            scores(clone)
            assert clone.memory.sync().sent == 0, options
            assert scores(clone) == wanted, options
            assert clone.memory.status().default_branch == "trunk"
            assert clone.memory.recall("WAL", record=False)[0].reviewed
            assert (
                history in clone.git("log", "--format=%H") and clone.read(".git/config") == config
            )
            assert ("depth" in options) == (clone.root / ".git/shallow").exists()


def test_a_shallow_clone_can_still_merge_and_counts_what_it_deepens_to(repo, monkeypatch):
    for message in (f"Learning-Applied: {USED}", "Older", "Fork"):
        commit_on_day(repo, monkeypatch, 1, message)
    repo.git("switch", "-c", "topic"), commit_on_day(repo, monkeypatch, 1, "Mine")
    repo.git("switch", "main"), commit_on_day(repo, monkeypatch, 2, "Theirs")
    clone = repo.clone("clone", "--depth=2", "-b", "topic")
    with on_day(20):
        assert clone.memory.status().default_branch is None
        clone.memory.sync(), clone.git("merge", "origin/main")
        assert clone.kinds() == []
        clone.git("fetch", "--unshallow")
        assert clone.kinds() == ["applied"]


@pytest.mark.parametrize("setting", ["on-push", "manual"])
def test_deliver_shares_only_where_the_team_has_asked(repo, setting):
    repo.configure(share_events=setting, recall_limit=5)
    clone = repo.clone("clone", "--depth=1")
    shared = clone.memory.deliver(check="exit 0", applied=[USED]).shared
    assert (shared, repo.clone("next").kinds()) == (
        (1, ["delivered"]) if setting == "on-push" else (0, [])
    )


def test_deliver_succeeds_without_the_remote(repo):
    clone = repo.clone("clone", "--depth=1")
    clone.confirm(USED, 1), clone.git("remote", "set-url", "origin", repo.root / "gone")
    code, _, said = clone.cli("deliver")
    assert code == 0 and "not shared" in said and clone.memory.status().unshared_events == 1


@posix_only
def test_pre_push_gives_up_on_a_stalled_remote_and_leaves_no_process(repo, monkeypatch):
    clone = repo.clone("clone")
    clone.confirm(USED, 1), clone.hook("stall", "trap '' TERM; echo $$ > .git/pid; exec sleep 60")
    clone.git("config", "remote.origin.uploadpack", clone.root / ".git/hooks/stall")
    monkeypatch.setattr("gitmem.githooks.run._PRE_PUSH_SECONDS", 1.5)
    code, _, said = clone.cli("hooks", "run", "pre-push", "origin")
    assert code == 0 and "no answer" in said
    if (clone.root / ".git/pid").exists():
        assert not is_alive(int(clone.read(".git/pid")))


def is_alive(pid):
    try:
        process = psutil.Process(pid)
        psutil.wait_procs([process], 0.2)
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
