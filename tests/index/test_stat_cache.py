"""A read trusts the stat cache only as far as the disk bears it out."""

import shutil
import time

import pytest

from gitmem.index.stat_cache import StatCache, refreshed

CHANGES = {
    "a new file": lambda top: (top / "a/new.yaml").write_text("summary: New"),
    "a new folder": lambda top: shutil.copytree(top / "b", top / "a/deep/er"),
    "a removed folder": lambda top: shutil.rmtree(top / "a"),
    "a renamed folder": lambda top: (top / "a").rename(top / "c"),
    "a file in a folder's place": lambda top: (shutil.rmtree(top / "a"), (top / "a").touch()),
    "a folder in a file's place": lambda top: (
        (top / "b/two.yaml").unlink(),
        shutil.copytree(top / "a", top / "b/two.yaml"),
    ),
    "a link in a folder's place": lambda top: (top / "a").symlink_to(
        (top / "a").rename(top.parent / "moved")
    ),
    "an edit": lambda top: (top / "a/deep/one.yaml").write_text("summary: Two"),
    "nothing left": shutil.rmtree,
}


def settle():
    time.sleep(0.06)


@pytest.fixture
def cached(repo):
    for name in ("a/deep/one.yaml", "b/two.yaml"):
        repo.write_learning(name, "summary: One")
    settle()
    return refreshed(repo.root, StatCache())


def test_an_unchanged_folder_keeps_its_stat_cache(repo, cached):
    assert len(cached.paths) == 6 and refreshed(repo.root, cached) is cached


@pytest.mark.parametrize("change", CHANGES)
def test_an_updated_stat_cache_is_a_new_one(repo, cached, change):
    CHANGES[change](repo.root / ".trw/learnings")
    settle()
    updated = refreshed(repo.root, cached)
    assert updated.packed == refreshed(repo.root, StatCache()).packed != cached.packed


def test_an_edit_during_a_write_is_seen_by_the_next_read(repo, cached):
    repo.write_learning("b/two.yaml", "summary: Edited")
    written = repo.write_learning("c/three.yaml", "summary: Written")
    settle()
    partial = refreshed(repo.root, cached, [written])
    assert written in partial.paths
    assert refreshed(repo.root, partial).packed == refreshed(repo.root, StatCache()).packed


@pytest.mark.parametrize("damage", [lambda data: data[:-3], lambda data: b"", lambda d: d[::-1]])
def test_a_damaged_stat_cache_is_made_again(repo, cached, damage):
    assert repo.found("one") == ["One", "One"]
    [memo] = (repo.root / ".git/gitmem/cache").glob("*-stat-*")
    memo.write_bytes(damage(memo.read_bytes()))
    assert repo.found("one") == ["One", "One"] and repo.notices == []
