"""The whole life of a learning, in each kind of repository."""

import shutil
import subprocess

import pytest

from gitmem.git.repository import Repository
from tests.repos import Repo, unavailable


def live_a_life(repo):
    memory, before = repo.memory, repo.status()
    assert memory.init().pending is False
    learned = memory.learn("Enable WAL before parallel tests", "Two workers\ndeadlock.\n")
    assert (learned.commit, repo.files_in()) == (repo.head(), [learned.path])
    assert memory.update(learned.id, status="resolved").committed
    assert memory.feedback(learned.id, True).events_commit
    assert repo.found("parallel deadlock") == []
    assert repo.found("parallel deadlock", at="HEAD~1") == [learned.entry.summary]
    assert [step.action for step in memory.log(learned.id)] == ["changed", "created"]
    assert memory.learn("Proposed", branch="proposal").committed
    assert "Proposed" in repo.found(at="proposal")
    pinned = memory.learn("Pinned").id
    assert memory.promote(pinned).committed and pinned in repo.git("show", "HEAD:AGENTS.md")
    assert memory.demote(pinned).demoted == (pinned,) and memory.deliver().ok
    assert memory.validate().ok and memory.validate(staged=True).ok
    assert repo.status() == before
    repo.git("fsck", "--strict")


@pytest.fixture
def origin(repo):
    repo.commit_file("src/a.py", "a\n")
    old = repo.memory.learn("Known before the clone")
    repo.memory.update(old.id, tags=["old"])
    return repo


def test_unborn_head(tmp_path):
    repo = Repo.create(tmp_path / "new", empty=True)
    assert repo.found("anything") == []
    repo.git("add", repo.write("first.py", "x\n"))
    live_a_life(repo)
    assert repo.status() == ["A  first.py"]


def test_plain_clone_needs_no_init(origin):
    clone = origin.clone("clone")
    assert [hit.reviewed for hit in clone.memory.recall("clone")] == [True]
    assert clone.memory.learn("Written without init").committed


def test_shallow(origin):
    clone = origin.clone("shallow", "--depth=1")
    live_a_life(clone)
    assert "--unshallow" in clone.cli("recall", "--at", "HEAD~20").err


@pytest.mark.parametrize("omitted", ["blob:none", "tree:0"])
def test_partial(origin, omitted):
    clone = origin.clone("partial", f"--filter={omitted}")
    assert "?" in clone.git("rev-list", "--objects", "--missing=print", "HEAD")
    assert [hit.entry.tags for hit in clone.memory.recall("clone", at="HEAD~1")] == [()]
    live_a_life(clone)


@pytest.mark.parametrize("option", ["--no-sparse-index", "--sparse-index"])
def test_sparse_checkout_that_hides_the_store(origin, option):
    clone = origin.clone("sparse")
    clone.git("sparse-checkout", "set", "--cone", option, "src")
    assert not (clone.root / ".trw").exists()
    [hidden] = clone.memory.recall("clone")
    assert clone.memory.update(hidden.entry.id, add_tags=["new"]).committed
    live_a_life(clone)
    clone.git("sparse-checkout", "reapply")
    assert clone.memory.show(hidden.entry.id).entry.tags == ("old", "new")
    assert clone.status() == []


def test_split_index(repo):
    repo.git("config", "core.splitIndex", "true")
    repo.git("add", repo.write("staged.py", "x\n"))
    live_a_life(repo)
    assert list((repo.root / ".git").glob("sharedindex.*"))


def test_autocrlf(origin):
    clone = origin.clone("windows", "-c", "core.autocrlf=true", "-c", "core.safecrlf=true")
    [old] = clone.memory.recall("clone")
    assert "\r\n" in clone.read(old.entry.path) and old.reviewed
    assert clone.memory.update(old.entry.id, detail="One\nTwo\n").committed
    assert "\r" not in clone.git("cat-file", "blob", f"HEAD:{old.entry.path}")
    assert clone.memory.show(old.entry.id).entry.detail == "One\nTwo\n"
    live_a_life(clone)


def test_signed_commits(repo, home):
    if not shutil.which("ssh-keygen"):
        unavailable("ssh-keygen is not installed")
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", home / "key"], check=True)
    (home / "signers").write_bytes(b"tester@example.invalid " + (home / "key.pub").read_bytes())
    repo.git("config", "gpg.format", "ssh")
    repo.git("config", "gpg.ssh.allowedSignersFile", home / "signers")
    repo.git("config", "user.signingKey", home / "key")
    repo.git("config", "commit.gpgSign", "true")
    live_a_life(repo)
    assert repo.git("log", "-3", "--format=%G?", "proposal").split() == ["G", "G", "G"]


def test_a_failed_signature_defers(repo):
    repo.git("config", "commit.gpgSign", "true")
    repo.git("config", "gpg.program", "no-such-signer")
    result = repo.memory.learn("One")
    assert result.pending and repo.status() == [f"?? {result.path}"]


def test_inside_a_submodule_and_beside_one(origin, tmp_path):
    outer = Repo.create(tmp_path / "outer")
    outer.git("submodule", "add", "-q", origin.root.as_uri(), "lib")
    outer.git("commit", "-qm", "Add lib")
    before = outer.head()
    live_a_life(Repo(outer.root / "lib"))
    assert (outer.head(), outer.status()) == (before, [" M lib"])
    live_a_life(outer)


def test_sha256(tmp_path):
    repo = Repo.create(tmp_path / "sha256", "--object-format=sha256")
    live_a_life(repo)
    assert len(repo.head()) == 64


def test_reftable(repo, tmp_path):
    if "--ref-format" not in repo.git("init", "-h", check=False):
        unavailable("reftable needs git 2.45")
    repo = Repo.create(tmp_path / "reftable", "--ref-format=reftable")
    live_a_life(repo)
    repo.commit_file("app.py", "two\n")
    repo.commit_file("app.py", "three\n")
    repo.git("revert", "HEAD~1", check=False)
    assert "revert" in repo.memory.learn("During a revert").reason


def test_odd_characters_in_the_path(tmp_path):
    live_a_life(Repo.create(tmp_path / "my [repo] é#%20"))


@pytest.mark.parametrize("bare", [False, True])
def test_init_outside_a_work_tree_writes_nothing(tmp_path, home, bare):
    place = Repo(tmp_path / "place")
    place.root.mkdir()
    if bare:
        place.git("init", "-q", "--bare")
    before = sorted(tmp_path.rglob("*"))
    assert place.json("init", code=1)["error"]["code"] == "not_a_repository"
    assert sorted(tmp_path.rglob("*")) == before


@pytest.mark.parametrize(
    ("steps", "branch"),
    [
        (["switch -c fix/größe"], "fix/größe"),
        (["pack-refs --all"], "main"),
        (["switch --orphan unborn"], "unborn"),
        (["switch --detach"], None),
        (
            ["symbolic-ref refs/heads/old refs/heads/main", "symbolic-ref HEAD refs/heads/old"],
            "main",
        ),
    ],
)
def test_the_current_branch(repo, steps, branch):
    repo.commit_file("a.txt", "a")
    for step in steps:
        repo.git(*step.split())
    assert Repository(repo.root).branch() == branch
