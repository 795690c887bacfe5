"""Many processes at once, and processes that are killed."""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from tests.repos import finish, posix_only

pytestmark = posix_only

# Runs the command line, and dies without clean-up at the call that has the words, joined by +.
_DYING = """
import importlib, os, sys
from gitmem.cli.main import run
module, owner, method, word = sys.argv[1].split(":")
owner = getattr(importlib.import_module(module), owner)
original = getattr(owner, method)
def dying(self, *args, **options):
    if set(word.split("+")) <= set(map(str, args)):
        os.kill(os.getpid(), 9)
    return original(self, *args, **options)
setattr(owner, method, dying)
run(sys.argv[2:])
"""


def die_at(repo, place, *args):
    command = [sys.executable, "-c", _DYING, place, *args]
    assert subprocess.run(command, cwd=repo.root, check=False).returncode == -9


def processes_in(repo):
    working = psutil.process_iter(["cwd", "status"])
    return [p for p in working if p.info["cwd"] == str(repo.root) and p.info["status"] != "zombie"]


def test_eight_writers_beside_a_user_who_commits(repo):
    writers = [repo.start("learn", f"Writer {n} was here", "--json") for n in range(8)]
    count = 0
    while any(writer.poll() is None for writer in writers) and count < 200:
        count += 1
        # Like any git command, the user's can meet a lock.
        repo.git("add", repo.write("app.py", f"{count}\n"), check=False)
        repo.git("commit", "-qm", "Mine", check=False)
    results = [json.loads(finish(writer).out) for writer in writers]
    repo.memory.commit()
    committed = repo.git("ls-tree", "-r", "--name-only", "HEAD", ".trw").splitlines()
    assert committed == sorted(result["path"] for result in results)
    assert set(repo.git("log", "--grep=^Mine", "--format=", "--name-only").split()) == {"app.py"}
    assert "app.py" not in repo.git("log", "--grep=^chore", "--format=", "--name-only")
    repo.git("fsck", "--strict")


def test_the_same_learning_from_many_at_once_is_stored_once(repo):
    writers = [repo.start("learn", "Enable WAL", "--json") for _ in range(6)]
    results = [json.loads(finish(writer).out) for writer in writers]
    assert sorted(result["status"] for result in results) == ["duplicate"] * 5 + ["recorded"]
    assert len({result["id"] for result in results}) == 1


def test_one_memory_serves_many_threads(repo, model):
    memory = repo.memory

    def work(number):
        memory.learn(f"Thread {number} owns partition p{number}")
        return memory.recall(f"p{number}")[0].entry.summary

    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(work, range(6))) == [
            f"Thread {number} owns partition p{number}" for number in range(6)
        ]
    assert repo.status() == []


@pytest.mark.parametrize("stage", ["Reading", "Indexing", "Embedding"])
def test_a_kill_while_indexing_among_eight_readers_offline(repo, model, home, stage):
    repo.fill(*(f"Queue {n} retries {n * 7} times" for n in range(250)), "Payments need a key")
    repo.index_file.unlink()
    die_at(repo, f"gitmem.model.reporter:Reporter:progress:{stage}", "recall", "payment")
    readers = [repo.start("recall", "payment key") for _ in range(8)]
    for output in map(finish, readers):
        assert (output.code, output.err) == (0, "")
        assert "Payments need a key" in output.out
    assert repo.memory.embed_status().embedded == 251
    assert not (home / ".cache/huggingface").exists()
    assert processes_in(repo) == []


@pytest.mark.parametrize("step", ["hash-object", "commit-tree", "update-index", "update-ref"])
def test_a_kill_while_committing_is_mended_by_the_next_command(repo, step):
    repo.git("add", repo.write("app.py", "staged\n"))
    die_at(repo, f"gitmem.git.repository:Repository:run:{step}", "learn", "Interrupted")
    assert repo.found("interrupted") == ["Interrupted"]
    assert not (repo.root / ".git/index.lock").exists()
    repo.memory.learn("The next one")
    assert repo.status() == ["M  app.py"]
    assert sorted(repo.found(at="HEAD")) == ["Interrupted", "The next one"]
    repo.git("fsck", "--strict")
