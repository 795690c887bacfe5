"""Learnings that only name a file or a symbol, and the choice among a file's learnings."""

import json

import pytest

from gitmem import Memory
from tests.repos import Repo, session

POOL = """import os

def open_pool(size):
    return [connect() for _ in range(size)]


class LeaseKeeper:
    def renew_lease(self):
        return os.getpid()
"""
CROWD = (
    "pool.py closes idle sockets after a minute",
    "pool.py retries the TLS handshake twice",
    "pool.py logs slow checkouts as warnings",
    "pool.py must not call renew_lease while holding the mutex",
    "pool.py reads its credentials from the vault",
)


@pytest.fixture
def code(repo):
    repo.commit_file("src/db/pool.py", POOL)
    repo.commit_file("src/db/index.ts", "export const poolSize = 4\n")
    repo.commit_file("web/index.ts", "function main() {\n  const poolSize = 2\n}\n")
    return repo


def told(repo, path):
    return [hit.entry.summary for hit in repo.memory.context(files=path).results]


def hook(repo, tool, folder=".", **given):
    payload = {"hook_event_name": "PreToolUse", "tool_name": tool, "tool_input": given}
    return repo.cli("hook", "claude", stdin=json.dumps(payload).encode(), folder=folder).out


@pytest.mark.parametrize(
    ("text", "path"),
    [
        ("See src/db/pool.py.", "src/db/pool.py"),
        ("It is in (`pool.py:12`)", "src/db/pool.py"),
        ("As [the pool](./src/db/pool.py) does", "src/db/pool.py"),
        ("Seen in /home/someone/shop/src/db/pool.py", "src/db/pool.py"),
        ("Call open_pool() once", "src/db/pool.py"),
        ("LeaseKeeper.renew_lease is slow", "src/db/pool.py"),
        ("The size is in db/index.ts", "src/db/index.ts"),
        ("poolSize is a power of two", "src/db/index.ts"),
        ("Every index.ts exports a type", None),
        ("See https://example.com/src/db/pool.py", None),
        ("Do not connect to the pool", None),
    ],
    ids=range(11),
)
def test_a_name_in_the_text_links_a_learning_to_its_file(code, text, path):
    stored = code.read(code.memory.learn("A fact", text).path)
    for file in ("src/db/pool.py", "src/db/index.ts", "web/index.ts"):
        assert code.found(files=file) == told(code, file) == ["A fact"] * (file == path)
    assert code.read(code.memory.recent()[0].entry.path) == stored and not code.status()


def test_a_name_stops_linking_when_a_second_file_has_it(code):
    code.memory.learn(CROWD[0])
    assert told(code, "src/db/pool.py") == [CROWD[0]]
    code.commit_file("tools/pool.py", "")
    assert told(code, "src/db/pool.py") == []


def test_recall_lists_every_link_after_the_attached_learnings(code):
    code.fill({"summary": "Attached", "files": ["*.py"]})
    code.fill(*CROWD)
    assert code.found(files="src/db/pool.py")[0] == "Attached"
    assert set(code.found(files="src/db/pool.py")) == {"Attached", *CROWD}


def test_a_users_learning_names_no_file_of_this_project(code):
    code.cli("init", "--user")
    code.memory.learn(CROWD[0], scope="user")
    assert code.found(files="src/db/pool.py") == told(code, "src/db/pool.py") == []


def test_the_task_chooses_among_many(code):
    code.fill(*CROWD, *(f"Handshake {n} times out on TLS port {n}" for n in range(3)))
    assert told(code, "src/db/pool.py") == []
    with session("one"):
        context = code.memory.context("The TLS handshake times out on some port")
        assert CROWD[1] not in context.text
        code.memory.context("go on")
        assert told(code, "src/db/pool.py") == [CROWD[1]]
        assert told(code, "src/db/pool.py") == []


@pytest.mark.parametrize(
    ("tool", "given"),
    [
        ("Read", {"file_path": "src/db/pool.py", "offset": 7, "limit": 3}),
        ("Edit", {"file_path": "src/db/pool.py", "old_string": "def renew_lease(self):"}),
        ("Edit", {"file_path": "src/db/pool.py", "old_string": "os.getpid()"}),
        ("MultiEdit", {"file_path": "src/db/pool.py", "edits": [{"new_string": "renew_lease()"}]}),
        ("Bash", {"command": "sed -n '7,9p' src/db/pool.py"}),
        ("apply_patch", {"command": "*** Update File: src/db/pool.py\n@@\n+ renew_lease()"}),
    ],
)
def test_the_lines_choose_among_many(code, tool, given):
    code.fill(*CROWD)
    assert hook(code, "Read", file_path="src/db/pool.py", offset=1, limit=4) == ""
    said = hook(code, tool, **given)
    assert [summary for summary in CROWD if summary in said] == [CROWD[3]]


def test_an_anchor_in_the_lines_comes_first(code):
    code.memory.learn("About the lease", anchors=["src/db/pool.py:8-9"])
    code.memory.learn("About opening", anchors=["src/db/pool.py:3-4"])
    said = hook(code, "Edit", file_path="src/db/pool.py", old_string="return os.getpid()")
    assert said.index("About the lease") < said.index("About opening")


def test_what_was_attached_on_purpose_is_told_whatever_the_task(code):
    of_a_commit = ["src/db/pool.py", "a", "b", "c"]
    code.fill(*CROWD, {"summary": "Never fork", "files": ["src/db/**"]})
    code.fill({"summary": "Shipped in March", "files": of_a_commit})
    with session("one"):
        code.memory.context("Translate the checkout banner into Welsh")
        assert told(code, "src/db/pool.py") == ["Never fork"]


def test_review_notes_the_learning_that_names_a_changed_symbol(code):
    code.fill(*CROWD, "db/index.ts is generated")
    code.git("switch", "-q", "-c", "topic")
    code.commit_file("src/db/pool.py", f"{POOL}\nLeaseKeeper().renew_lease()\n")
    code.commit_file("src/db/index.ts", "export const poolSize = 8\n")
    notes = {(f.path, f.line) for f in code.memory.review().findings if f.kind == "applies"}
    assert notes == {("src/db/pool.py", 11), ("src/db/index.ts", 1)}


def test_in_a_submodule_without_a_store_the_parent_answers(repo, tmp_path):
    library = Repo.create(tmp_path / "library")
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", str(library.root), "lib")
    repo.git("commit", "-q", "-m", "Add the library")
    id = repo.memory.learn("The library is linked statically", files=["lib/app.py"]).id
    inside = Memory.open(repo.root / "lib")
    assert id in hook(repo, "Read", folder="lib", file_path="app.py")
    assert id in inside.context(files="./app.py").text
    assert id in repo.cli("recall", "linked statically", folder="lib").out
    assert id in repo.cli("recall", "-f", "app.py", folder="lib").out
    inside.feedback(id, True)
    own = inside.learn("The library has a memory of its own now", scope="project", commit=False).id
    assert [hit.entry.id for hit in inside.recall("library")] == [own]
