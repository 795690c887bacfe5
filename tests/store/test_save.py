"""--no-commit, the `commit` setting, `gitmem commit` and --branch."""

import pytest

from gitmem import GitmemError


def test_the_output_says_that_a_commit_was_made(repo):
    output = repo.cli("learn", "Two")
    assert f"Committed as {repo.head()[:7]} on main." in output.out


def test_no_commit_is_committed_only_by_name(repo):
    kept = repo.json("learn", "Not yet", "--no-commit")
    assert kept["committed"] is False
    repo.memory.learn("Something else")
    assert repo.json("commit")["committed"] is False
    assert repo.status() == [f"?? {kept['path']}"]
    assert repo.json("commit", kept["id"][:8])["paths"] == [kept["path"]]
    assert repo.status() == []


def test_deliver_holds_writes_for_one_commit(repo):
    repo.configure(commit="deliver")
    before = repo.head()
    first, second = repo.memory.learn("First"), repo.memory.learn("Second")
    repo.memory.update(first.id, tags=["x"])
    assert first.pending and repo.head() == before
    repo.memory.commit()
    assert repo.files_in() == sorted([first.path, second.path])
    assert (repo.git("rev-parse", "HEAD~1"), repo.status()) == (before, [])
    assert repo.memory.status().pending == ()


def test_never(repo):
    repo.configure(commit="never")
    result = repo.memory.learn("One")
    assert not result.pending and not repo.memory.commit().committed
    assert repo.memory.commit(result.path).paths == (result.path,)


def test_all_takes_files_written_and_deleted_by_hand(repo):
    old = repo.memory.learn("Old")
    (repo.root / old.path).unlink()
    new = repo.write_learning("by hand.yml", "summary: New\n")
    repo.write("other.txt", "x")
    assert set(repo.memory.commit(all=True).paths) == {old.path, new}
    assert repo.status() == ["?? other.txt"]


def test_a_file_is_named_from_a_sub_folder(repo):
    path = repo.write_learning("mine.yaml", "summary: Mine\n")
    assert repo.json("commit", "mine.yaml", folder=".trw/learnings")["paths"] == [path]


@pytest.mark.parametrize(
    "content", ["summary: [\n", "summary: x\n# db://admin:hunter2hunter2@host\n"]
)
def test_a_broken_or_secret_file_is_not_committed(repo, content):
    before = repo.head()
    path = repo.write_learning("bad.yaml", content)
    with pytest.raises(GitmemError, match=r"bad\.yaml:\d"):
        repo.memory.commit(path)
    assert repo.head() == before


def test_a_proposal_touches_no_file_and_carries_no_unpushed_work(repo):
    clone = repo.clone("clone")
    clone.commit_file("unpushed.py", "x\n")
    clone.git("add", clone.write("app.py", "staged\n"))
    before = clone.head(), clone.status()
    result = clone.json("learn", "Proposed", "--branch", "memory/wal")
    assert (clone.head(), clone.status()) == before
    assert not (clone.root / ".trw").exists()
    assert clone.files_in("memory/wal") == [result["path"]]
    assert clone.git("rev-parse", "memory/wal~1") == repo.head()


def test_an_update_can_be_proposed(repo):
    old = repo.memory.learn("One")
    repo.memory.update(old.id, status="obsolete", branch="retire")
    assert repo.memory.show(old.id).entry.status == "active"
    assert repo.memory.show(old.id, at="retire").entry.status == "obsolete"


@pytest.mark.parametrize("name", ["main", "taken", "taken/below", "a b", "-x", "HEAD", "a..b", ""])
def test_a_proposal_moves_no_branch(repo, name):
    repo.git("branch", "taken")
    before = repo.git("for-each-ref")
    with pytest.raises(GitmemError):
        repo.memory.learn("One", branch=name)
    assert (repo.git("for-each-ref"), repo.status()) == (before, [])


def test_ten_branches_merge_without_conflict(repo):
    for number in range(10):
        repo.memory.learn(f"Learned on branch {number}", branch=f"b{number}")
    for number in range(10):
        repo.git("merge", "-q", "--no-edit", f"b{number}")
    assert len(repo.found(limit=50)) == 10


def test_edits_to_neighbouring_fields_merge(repo):
    old = repo.memory.learn("Summary", "Detail", tags=["a"])
    repo.memory.update(old.id, summary="Better summary", tags=["a", "b"], branch="theirs")
    repo.memory.update(old.id, detail="Better detail", status="resolved")
    repo.git("merge", "-q", "--no-edit", "theirs")
    entry = repo.memory.show(old.id).entry
    assert (entry.summary, entry.detail) == ("Better summary", "Better detail")
    assert (entry.tags, entry.status) == (("a", "b"), "resolved")


def test_a_proposal_needs_a_default_branch_to_start_from(repo):
    repo.configure(default_branch="develop")
    error = repo.json("learn", "One", "--branch", "memory/one", code=1)["error"]
    assert error["code"] == "no_default_branch" and "memory" not in repo.git("branch")


def test_committing_by_hand_warns_of_cut_text_and_refuses_a_copied_id(repo):
    repo.write_learning("cut.yaml", "summary: Never merge PR #42\n")
    assert "starts a YAML comment" in repo.cli("commit", "--all").err
    repo.write_learning("copy.yaml", repo.read(repo.memory.learn("One").path))
    assert repo.json("commit", "--all", code=1)["error"]["code"] == "duplicate_id"
