"""The index is built in saved steps by one builder, and hooks answer from what there is."""

import json
import os
import shutil
import sqlite3
from contextlib import closing

import pytest

from gitmem import Memory
from gitmem.filesystem.file_cache import CACHE_VERSION
from gitmem.filesystem.locks import file_lock

SIZE = 450


@pytest.fixture
def unindexed(repo):
    """More learnings than two steps take, and no index."""
    repo.fill(*(f"Rotate the key of service{number} weekly" for number in range(SIZE)))
    shutil.rmtree(repo.index_file.parent)
    return repo


def hook(repo, event, **fields):
    payload = {"hook_event_name": event, "session_id": "one", "cwd": str(repo.root)} | fields
    output = repo.cli("hook", "claude", stdin=json.dumps(payload).encode())
    assert (output.code, output.err) == (0, "")
    return output.out


def indexed(repo):
    with closing(sqlite3.connect(repo.index_file)) as sql:
        keys = [key for (key,) in sql.execute("SELECT key FROM items")]
    return sum(key.startswith(b"learnings/version\0") for key in keys)


def test_hooks_without_time_each_add_a_step(unindexed, monkeypatch):
    monkeypatch.setattr("gitmem.store.store._HOOK_SECONDS", 0)
    assert "still being indexed" in hook(unindexed, "SessionStart")
    first = indexed(unindexed)
    assert 0 < first < SIZE
    for _ in range(SIZE // first):
        hook(unindexed, "UserPromptSubmit", prompt="Which key does service7 rotate weekly?")
    assert indexed(unindexed) == SIZE
    assert unindexed.found("service449")[0] == "Rotate the key of service449 weekly"


def test_an_interrupted_build_keeps_its_steps(unindexed):
    def interrupt(label, done, total):
        if label == "Reading" and done >= 400:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        Memory.open(unindexed.root, on_progress=interrupt).recall("key")
    assert indexed(unindexed) == 400
    assert len(unindexed.found("key", limit=999, min_score=0)) == SIZE


def test_a_hook_answers_from_what_there_is_while_another_process_builds(repo, known):
    repo.memory.recall("warm")
    repo.write_learning("new.yaml", "summary: Parallel tests need their own ports\n")
    before = indexed(repo)
    with file_lock(repo.root / ".git/gitmem/build.lock"):
        said = hook(repo, "UserPromptSubmit", prompt="Enable WAL for the parallel tests")
    assert known["task"] in said and "own ports" not in said
    assert indexed(repo) == before


def test_an_older_versions_files_go_and_its_vectors_stay(shop, model):
    assert shop.memory.index().computed == 9
    cache = shop.index_file.parent
    shop.index_file.rename(cache / f"v{CACHE_VERSION - 1}-index.sqlite3")
    newer = f"v{CACHE_VERSION + 1}-refs-main"
    for name in ("survey-main", newer):
        (cache / name).touch()
    state = shop.memory.index()
    assert (state.computed, state.embedded) == (0, 9)
    assert [n for n in os.listdir(cache) if not n.startswith(f"v{CACHE_VERSION}-")] == [newer]
