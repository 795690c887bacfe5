"""Two clones that each promote on main can still pull."""

import sys

import pytest

from gitmem.promotion.block import find_block
from tests.repos import posix_only

pytestmark = [posix_only, pytest.mark.usefixtures("keywords_only")]
A, B, C, D = IDS = [f"L-000000000{number}" for number in range(4)]
TEXT = "# Rules\n\nFirst.\n\nSecond.\n\nThird.\n"


@pytest.fixture
def repo(repo):
    summaries = ("Enable WAL", "Pin the linter", "Vendor the fonts", "Rotate logs daily")
    repo.fill(*({"id": id, "summary": text} for id, text in zip(IDS, summaries, strict=True)))
    return repo


def promoted(clone, path="AGENTS.md"):
    assert clone.memory.check_promoted().ok and clone.status() == []
    return set(find_block(clone.read(path).encode(), path).items)


def pull(clone, how="--no-rebase"):
    """Returns the files in conflict."""
    clone.git("pull", how, check=False)
    return clone.git("diff", "--name-only", "--diff-filter=U").splitlines()


@pytest.mark.parametrize(
    ("start", "how"), [("no file", "--rebase"), ("no block", "--no-rebase"), ("block", "--rebase")]
)
def test_both_promote_and_one_writes(repo, how, start):
    if start != "no file":
        repo.commit_file("AGENTS.md", TEXT)
    if start == "block":
        repo.memory.promote(A, D)
    clone = repo.clone("clone")
    repo.memory.promote(B), clone.memory.promote(C), clone.memory.demote(D)
    repo.commit_file("AGENTS.md", repo.read("AGENTS.md") + "\nTheir last words.\n")
    assert pull(clone, how) == []
    assert promoted(clone) == ({A, B, C} if start == "block" else {B, C})
    text = clone.read("AGENTS.md")
    assert "Their last words." in text and (start == "no file" or text.startswith(TEXT))


def test_a_file_that_they_wrote_and_gitmem_created(repo):
    clone = repo.clone("clone")
    repo.commit_file("AGENTS.md", TEXT), clone.memory.promote(A)
    assert pull(clone) == [] and promoted(clone) == {A}
    assert clone.read("AGENTS.md").startswith(TEXT)


def test_deliver_with_an_odd_name_and_crlf(repo):
    path = 'docs/our "[rules]".md'
    repo.configure(promote_targets=[path])
    repo.git("add", "-A", repo.write(path, TEXT.replace("\n", "\r\n"))[:4])
    repo.git("commit", "-m", "Add rules")
    clone = repo.clone("clone")
    for one in (repo, clone):
        one.confirm(one.specific(f"Run `make {one.root.name}` first"), 4)
        assert one.memory.deliver().promoted
    assert pull(clone, "--rebase") == [] and len(promoted(clone, path)) == 2
    assert clone.read(path).count("\n") == clone.read(path).count("\r\n")


def test_a_scoped_rule_that_both_added(repo):
    repo.commit_file("CLAUDE.md", TEXT)
    id = repo.specific(files=["*.py"])
    clone = repo.clone("clone")
    repo.memory.promote(id), clone.confirm(id, 4), clone.memory.promote()
    assert pull(clone) == [] and promoted(clone, f".claude/rules/gitmem-{id}.md") == {id}


def test_a_block_that_the_user_commits(repo):
    repo.commit_file("AGENTS.md", TEXT), repo.configure(commit="never")
    clone = repo.clone("clone")
    for one, id in ((repo, A), (clone, B)):
        one.memory.promote(id), one.git("commit", "-am", "Promote")
    assert pull(clone) == [] and promoted(clone) == {A, B}


@pytest.mark.parametrize("cause", ["their text", "a hand edit", "no gitmem"])
def test_true_conflicts_keep_their_markers_and_all_words(repo, cause):
    repo.commit_file("AGENTS.md", TEXT), repo.memory.promote(A)
    clone = repo.clone("clone")
    repo.memory.promote(B), clone.memory.promote(C)
    if cause == "no gitmem":
        driver = clone.git("config", "merge.gitmem-block.driver").replace(sys.executable, "/gone")
        clone.git("config", "merge.gitmem-block.driver", driver.replace("gitmem hooks", "gone"))
    elif cause == "a hand edit":
        repo.commit_file("AGENTS.md", repo.read("AGENTS.md").replace("WAL", "WAL, theirs"))
    else:
        for one, word in ((repo, "theirs"), (clone, "ours")):
            one.commit_file("AGENTS.md", one.read("AGENTS.md").replace("Second", word))
    assert pull(clone) == ["AGENTS.md"]
    text = clone.read("AGENTS.md")
    assert all(word in text for word in ("<<<<<<<", B, C))
    assert cause == "no gitmem" or "theirs" in text.replace(">>> theirs", "")
    assert cause != "their text" or text.index(">>>>>>>") < text.index("gitmem:start")


def test_the_users_own_driver_stays_and_uninstall_leaves_nothing(repo):
    repo.commit_file("GEMINI.md", TEXT), repo.commit_file("AGENTS.md", TEXT)
    clone = repo.clone("clone")
    clone.write(".git/info/attributes", "GEMINI.md merge=union\n")
    before = [clone.read(f".git/{name}") for name in ("config", "info/attributes")]
    clone.memory.promote(A), clone.memory.promote(B)
    assert clone.read(".git/info/attributes").count("\n") == 2
    clone.memory.uninstall_hooks()
    assert [clone.read(f".git/{name}") for name in ("config", "info/attributes")] == before
