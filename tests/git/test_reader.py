"""The contract of the read interface, which pygit2 and the git program both have to meet."""

import json
import os
import subprocess
import sys

import psutil
import pytest

from gitmem.git.reader import Commit, Pygit2Reader, open_reader
from gitmem.git.repository import Repository
from gitmem.model.errors import GitmemError
from tests.repos import PROGRAM, Repo, posix_only, unavailable

AUTHOR = "Tester <tester@example.invalid>"
# Each commit has a mark, a time, a message and changes. "side" branches off at "root".
HISTORY = f"""\
commit refs/heads/main\nmark :1\ncommitter {AUTHOR} 100 +0000\ndata 5\nRoot
M 100644 inline a/é [x].txt\ndata 4\none
M 100755 inline a/b/run\ndata 4\nrun
M 120000 inline a/link\ndata 5\nb/run
M 100644 inline a.txt\ndata 0

commit refs/heads/main\nmark :2\nauthor {AUTHOR} 150 +0200\ncommitter {AUTHOR} 200 +0000
encoding ISO-8859-1\ndata 12\nCaf\udce9\n\nBody.
M 100644 inline a/é [x].txt\ndata 4\ntwo
M 100644 inline a/link\ndata 2\nx
R a.txt z.txt

commit refs/heads/side\nmark :3\ncommitter {AUTHOR} 200 +0000\ndata 7\nSide \udcff\nfrom :1
M 100644 inline side\ndata 0

commit refs/heads/main\ncommitter {AUTHOR} 300 +0000\ndata 6\nMerge\nmerge :3
M 100644 inline side\ndata 0
"""


def with_history(folder, *options):
    repo = Repo.create(folder, *options, empty=True)
    stream = HISTORY.encode("utf-8", "surrogateescape")
    subprocess.run(["git", "fast-import", "--quiet"], cwd=folder, input=stream, check=True)
    return repo


def ids_of(repo):
    return repo.git("rev-parse", "HEAD~2", "HEAD^", "HEAD^2", "HEAD").split()


def check_contract(reader, root, edit, side, merge):
    files = reader.files(root, "a")
    assert {path: (file.mode, reader.blob(file.oid)) for path, file in files.items()} == {
        "a/b/run": ("100755", b"run\n"),
        "a/link": ("120000", b"b/run"),
        "a/é [x].txt": ("100644", b"one\n"),
    }
    assert reader.files(root, "a/link") == {"a/link": files["a/link"]}
    assert (reader.file(edit, "a/é [x].txt"), reader.file(edit, "z.txt")) == (b"two\n", b"")
    assert reader.file(edit, "a/b") is None
    assert list(reader.commits([edit, root, side])) == [
        Commit(edit, 150, 200, AUTHOR, "Café\n\nBody.\n"),
        Commit(root, 100, 100, AUTHOR, "Root\n"),
        Commit(side, 200, 200, AUTHOR, "Side \ufffd\n"),
    ]
    assert list(reader.commits([])) == []
    assert reader.changed_paths(root) == ["a.txt", "a/b/run", "a/link", "a/é [x].txt"]
    assert reader.changed_paths(edit) == ["a.txt", "a/link", "a/é [x].txt", "z.txt"]
    assert reader.changed_paths(merge) == []
    assert reader.commits_between(f"{merge}^", merge) == {merge, side}
    assert reader.commits_between(merge, side[:8]) == set()


@pytest.fixture
def origin(tmp_path):
    return with_history(tmp_path / "origin")


@pytest.mark.parametrize("bulk", [False, True])
def test_what_is_not_there(origin, bulk):
    head, unknown = origin.head(), "1" * 40
    with open_reader(Repository(origin.root), bulk=bulk) as reader:
        assert (reader.files(head, "no/such"), reader.file(head, "../x")) == ({}, None)
        assert (reader.changed_paths(unknown), reader.commits_between(unknown, head)) == ([], None)
        with pytest.raises(GitmemError, match="cannot read the object"):
            reader.blob(unknown)


@pytest.mark.parametrize("bulk", [False, True])
@pytest.mark.parametrize("kind", ["plain", "worktree", "alternates", "inside a hook"])
def test_the_contract(origin, tmp_path, monkeypatch, kind, bulk):
    ids, folder = ids_of(origin), tmp_path / "other"
    if kind == "worktree":
        origin.git("worktree", "add", "--detach", folder)
    elif kind == "alternates":
        origin.git("clone", "--shared", ".", folder)
    elif kind == "inside a hook":
        monkeypatch.setenv("GIT_DIR", str(Repo.create(folder, empty=True).root / ".git"))
        monkeypatch.setenv("GIT_INDEX_FILE", str(folder / "index"))
    repo = Repository(folder if kind in ("worktree", "alternates") else origin.root)
    with open_reader(repo, bulk=bulk) as reader:
        assert isinstance(reader, Pygit2Reader) == bulk
        if bulk:
            # pygit2 has to answer by itself.
            monkeypatch.delattr(Repository, "start")
        check_contract(reader, *ids)


@pytest.mark.parametrize(
    "option", ["--object-format=sha256", "--ref-format=reftable", "--filter=tree:0"]
)
def test_the_contract_where_libgit2_cannot_serve(origin, tmp_path, option):
    if "reftable" in option and "--ref-format" not in origin.git("init", "-h", check=False):
        unavailable("reftable needs git 2.45")
    is_clone = "filter" in option
    repo = origin.clone("new", option) if is_clone else with_history(tmp_path / "new", option)
    with open_reader(Repository(repo.root), bulk=True) as reader:
        check_contract(reader, *ids_of(repo))


@pytest.mark.parametrize("kind", ["shallow", "replace"])
def test_history_is_as_git_shows_it(origin, kind):
    edit = origin.git("rev-parse", "HEAD^")
    repo = origin.clone("shallow", "--depth=2") if kind == "shallow" else origin
    if kind == "replace":
        repo.git("replace", "--graft", edit)
    with open_reader(Repository(repo.root), bulk=True) as reader:
        assert "a/b/run" in reader.changed_paths(edit)
        assert reader.commits_between(f"{edit}^", edit) is None


@posix_only
def test_bulk_reads_leave_no_file_open(repo):
    id = repo.memory.learn("Enable WAL before parallel tests").id
    repo.git("repack", "-adq")
    memory = repo.memory
    assert memory.recall("WAL", at="HEAD") and memory.log(id) and memory.mine() == []
    assert memory.review("HEAD~1").changes
    process = psutil.Process()
    mapped = process.memory_maps() if sys.platform == "linux" else []
    held = [file.path for file in (*process.open_files(), *mapped)]
    assert [path for path in held if path.startswith(str(repo.root / ".git/objects"))] == []


def test_many_reverts_are_resolved_with_pygit2(repo, monkeypatch):
    id = repo.specific()
    repo.commit_message(f"Use WAL\n\nLearning-Applied: {id}")
    repo.git("revert", "--no-edit", "HEAD")
    monkeypatch.setattr("gitmem.scoring.trailers._BULK_LOOKUPS", 1)
    monkeypatch.delattr("gitmem.git.reader.Reader.commits_between")
    assert repo.kinds(id) == ["applied", "reverted"]


@posix_only
def test_everyday_commands_and_hooks_never_import_pygit2(
    repo, keywords_only, monkeypatch, tmp_path
):
    repo.cli("init")
    id = repo.specific()
    repo.commit_message(f"Use WAL\n\nLearning-Applied: {id}")
    # This stands in for pygit2, and leaves a mark.
    mark = tmp_path / "imported"
    (tmp_path / "spy").mkdir()
    (tmp_path / "spy/pygit2.py").write_text(f"open({str(mark)!r}, 'w')", encoding="utf-8")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "spy"), prepend=os.pathsep)
    repo.git("switch", "-c", "topic")
    repo.commit_file(".trw/learnings/new.yaml", "summary: Deploys need the VPN\n")
    repo.git("switch", "main")
    merge = subprocess.run(
        ["git", "merge", "topic"], cwd=repo.root, capture_output=True, check=True
    )
    assert b"gitmem: 1 learning" in merge.stderr
    payload = {"hook_event_name": "UserPromptSubmit", "session_id": "s", "cwd": str(repo.root)}
    payload["prompt"] = "Enable WAL before parallel tests"
    answer = subprocess.run(
        [PROGRAM, "hook", "claude"],
        cwd=repo.root,
        input=json.dumps(payload).encode(),
        capture_output=True,
        check=True,
    )
    assert id.encode() in answer.stdout and id in repo.process("recall", "WAL").out
    assert repo.process("learn", "One more").code == 0 and not mark.exists()
    repo.process("log", id)
    assert mark.exists()
