"""The indexes follow the files by themselves, and can stand at any commit."""

import os
import time

import pytest

from tests.repos import Repo


@pytest.fixture(autouse=True)
def _both(either_search):
    pass


def test_switch_reset_stash_and_pull(repo):
    repo.memory.learn("Cache on main")
    clone = repo.clone("clone")
    clone.git("checkout", "-q", "-b", "topic")
    clone.memory.learn("Cache on topic")
    assert sorted(clone.found("cache")) == ["Cache on main", "Cache on topic"]
    clone.git("checkout", "-q", "main")
    assert {hit.branch for hit in clone.memory.recall("cache")} == {None, "topic"}
    clone.git("branch", "-qD", "topic")
    assert clone.found("cache") == ["Cache on main"]

    repo.memory.learn("Cache from a teammate")
    clone.git("pull", "-q")
    assert clone.found("teammate") == ["Cache from a teammate"]
    clone.git("reset", "-q", "--hard", "HEAD~1")
    assert clone.found("teammate") == []

    clone.memory.learn("Cache in a stash", commit=False)
    clone.git("stash", "-u")
    assert clone.found("stash") == []
    clone.git("stash", "pop")
    assert clone.found("stash") == ["Cache in a stash"]


def test_an_edit_in_place_with_the_same_size_and_time(repo):
    file = repo.root / repo.memory.learn("Use redis").path
    # Old enough for its times to be trusted.
    time.sleep(0.1)
    assert repo.found("redis") == ["Use redis"]
    before = file.stat()
    with file.open("r+b") as stream:
        stream.write(file.read_bytes().replace(b"redis", b"kafka"))
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    time.sleep(0.1)
    assert (repo.found("kafka"), repo.found("redis")) == (["Use kafka"], [])


def test_a_file_that_is_broken_mended_moved_and_deleted(repo):
    path = repo.write_learning("a.yaml", "summary: [Use redis\n")
    assert repo.found("redis") == []
    repo.write(path, "summary: Use redis\n")
    assert repo.found("redis") == ["Use redis"]
    moved = (repo.root / path).rename(repo.root / ".trw/learnings/b.yaml")
    assert repo.memory.recall("redis")[0].entry.path == ".trw/learnings/b.yaml"
    moved.unlink()
    assert repo.found("redis") == []


def test_at_a_revision_also_after_the_cache_is_gone(repo):
    first = repo.memory.learn("Deploy with rsync")
    repo.git("tag", "-am", "v1", "v1")
    then = repo.memory.recall("deploy")[0]
    repo.memory.update(first.id, summary="Deploy with containers")
    repo.memory.learn("Deploy on Mondays")
    repo.index_file.unlink()
    [hit] = repo.memory.recall("deploy", at="v1")
    assert (hit.entry, hit.relevance) == (then.entry, then.relevance)
    assert repo.found("deploy", at="v1~1") == []
    assert len(repo.found("deploy")) == 2


def test_only_what_changed_is_read_again(shop):
    time.sleep(0.1)
    shop.memory.index()
    shop.write_learning("new.yaml", "summary: New\n")
    work = {}
    memory = type(shop.memory).open(
        shop.root, on_progress=lambda label, _, total: work.setdefault(label, total)
    )
    memory.recall("new")
    assert work["Reading"] == work.get("Embedding", 1) == 1


def test_worktrees_share_vectors_but_not_answers(shop):
    shop.git("worktree", "add", "-q", "-b", "topic", "../linked")
    linked = Repo(shop.root.parent / "linked")
    assert linked.memory.index().computed == 0
    linked.write_learning("zebra.yaml", "summary: Zebra\n")
    assert (linked.found("zebra"), shop.found("zebra")) == (["Zebra"], [])


def test_old_versions_are_dropped_without_harm(repo, monkeypatch):
    monkeypatch.setattr("gitmem.index.documents._SPARE_DOCUMENTS", 2)
    repo.memory.learn("Stays")
    for number in range(20):
        repo.write_learning("a.yaml", f"summary: Version {number}\n")
        assert repo.found("version") == [f"Version {number}"]
    assert repo.found("stays") == ["Stays"]


@pytest.mark.parametrize("branch", ["main", "release/1"])
def test_remembered_refs_follow_every_kind_of_move(repo, branch):
    def is_reviewed():
        # Refs are remembered only once their files have settled.
        time.sleep(0.06)
        return {repo.memory.show(id).reviewed for _ in range(3)}

    repo.git("branch", "-M", branch)
    repo.configure(default_branch=branch)
    before = repo.head()
    repo.git("switch", "-q", "-c", "topic")
    id = repo.specific()
    assert is_reviewed() == {False}
    repo.git("branch", "-f", branch)
    assert is_reviewed() == {True}
    repo.git("update-ref", f"refs/remotes/origin/{branch}", before)
    repo.git("pack-refs", "--all")
    assert is_reviewed() == {False}
    repo.git("update-ref", "-d", f"refs/remotes/origin/{branch}")
    assert is_reviewed() == {True}
