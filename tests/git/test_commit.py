"""A commit of gitmem's holds its own files, and leaves all else as it was."""

import pytest

from gitmem import GitmemError
from gitmem.git.worktree import changed_paths
from tests.repos import PROGRAM, Repo, posix_only


def start_work(repo):
    repo.commit_file("gone.py", "x\n")
    repo.git("rm", "-q", "gone.py")
    repo.git("add", repo.write("app.py", "staged\n"), repo.write("new.py", "new\n"))
    repo.write("app.py", "staged, then edited\n")
    repo.git("add", "--intent-to-add", repo.write("later.py", "later\n"))
    repo.write("notes.txt", "untracked\n")


def snapshot(repo):
    return repo.status(), repo.git("diff"), repo.git("diff", "--cached")


def test_learn_and_update_leave_staged_unstaged_and_untracked_work(repo):
    start_work(repo)
    before = snapshot(repo)
    result = repo.memory.learn("Enable WAL before running tests in parallel")
    assert (result.commit, repo.files_in()) == (repo.head(), [result.path])
    assert snapshot(repo) == before
    repo.memory.update(result.id, status="resolved")
    assert repo.files_in() == [result.path]
    assert snapshot(repo) == before


def test_index_flags_survive(repo):
    repo.commit_file("local.cfg", "a\n")
    repo.git("update-index", "--skip-worktree", "local.cfg")
    repo.git("update-index", "--assume-unchanged", "app.py")
    repo.memory.learn("One")
    assert repo.git("ls-files", "-v", "app.py", "local.cfg") == "h app.py\nS local.cfg"


def test_conflicts_from_a_stash_stay_unresolved(repo):
    repo.write("app.py", "stashed\n")
    repo.git("stash")
    repo.commit_file("app.py", "committed\n")
    repo.git("stash", "pop", check=False)
    result = repo.memory.learn("One")
    assert repo.files_in() == [result.path]
    assert repo.status() == ["UU app.py"]


def test_a_linked_worktree_changes_alone(repo):
    repo.git("worktree", "add", "-q", "-b", "topic", "../linked")
    linked, main = Repo(repo.root.parent / "linked"), repo.head()
    result = linked.memory.learn("Learned on the topic branch")
    assert (result.branch, linked.files_in(), linked.status()) == ("topic", [result.path], [])
    assert (repo.head(), repo.status()) == (main, [])
    assert not (repo.root / ".trw").exists()


def test_the_users_hooks_do_not_run(repo):
    for name in ("pre-commit", "commit-msg", "post-commit"):
        repo.hook(name, "touch ran; exit 1")
    assert repo.memory.learn("One").committed
    assert repo.status() == []


def test_other_tools_files_are_neither_read_nor_committed(repo):
    theirs = [
        repo.write(".trw/learnings/entries/a.yaml", "summary: Another tool's entry\n"),
        repo.write(".trw/learnings/index.yaml", "entries: [\n"),
        repo.write(".trw/signing.key", "private\n"),
    ]
    repo.memory.init()
    repo.memory.learn("Ours", commit=False)
    repo.memory.commit(all=True)
    assert repo.status() == [f"?? {path}" for path in theirs]
    assert repo.found() == ["Ours"]
    assert repo.memory.validate().findings == ()


def test_reading_changes_nothing(shop):
    before = shop.head(), (shop.root / ".git/index").read_bytes()
    id = shop.memory.recent()[0].entry.id
    for command in ("recall webhook", "recent", "lessons", "status", "doctor", "validate", "index"):
        assert shop.cli(*command.split()).code == 0
    assert shop.cli("show", id).code == shop.cli("log", id).code == 0
    assert (shop.head(), (shop.root / ".git/index").read_bytes()) == before
    assert shop.git("status", "--porcelain", "--ignored") == ""


@pytest.mark.parametrize("staged", [False, True])
def test_an_update_does_not_commit_edits_made_by_hand(repo, staged):
    learned = repo.memory.learn("One")
    repo.write(learned.path, repo.read(learned.path) + "# not ready yet\n")
    if staged:
        repo.git("add", learned.path)
    result = repo.memory.update(learned.id, tags=["new"])
    assert (result.committed, repo.head()) == (False, learned.commit)
    assert "other changes" in result.reason
    assert "# not ready yet" in repo.read(learned.path)


def test_an_update_does_not_drop_an_edit_that_is_only_staged(repo):
    learned = repo.memory.learn("One")
    original = repo.read(learned.path)
    repo.git("add", repo.write(learned.path, original + "# only in the index\n"))
    repo.write(learned.path, original)
    repo.memory.update(learned.id, tags=["new"])
    assert "# only in the index" in repo.git("show", f":{learned.path}")


def test_variables_of_another_repositorys_hook_are_ignored(repo, tmp_path, monkeypatch):
    other = Repo.create(tmp_path / "other")
    before = other.head()
    with monkeypatch.context() as patch:
        patch.setenv("GIT_DIR", str(other.root / ".git"))
        result = repo.memory.learn("One")
    assert (repo.files_in(), other.head()) == ([result.path], before)


@posix_only
def test_an_alias_is_not_a_hook(repo):
    repo.git("config", "alias.mem", f"!{PROGRAM}")
    assert "Committed as" in repo.git("mem", "learn", "One")


@posix_only
@pytest.mark.parametrize("link", [".trw", ".trw/learnings"])
def test_a_link_cannot_lead_a_write_outside(repo, tmp_path, link):
    (outside := tmp_path / "outside").mkdir()
    (repo.root / link).parent.mkdir(exist_ok=True)
    (repo.root / link).symlink_to(outside)
    with pytest.raises(GitmemError, match="symbolic link"):
        repo.memory.learn("One")
    assert list(outside.iterdir()) == []


@posix_only
def test_a_link_cannot_lead_a_read_outside(repo, tmp_path):
    repo.memory.learn("Inside")
    (tmp_path / "private.yaml").write_text("summary: Outside\n", encoding="utf-8")
    (repo.root / ".trw/learnings/link.yaml").symlink_to(tmp_path / "private.yaml")
    assert repo.found() == ["Inside"]
    assert [finding.kind for finding in repo.memory.validate(fix=True).findings] == ["symlink"]
    assert (tmp_path / "private.yaml").read_text(encoding="utf-8") == "summary: Outside\n"


def test_changes_are_found_among_more_paths_than_a_command_line_holds(repo):
    edited, _ = (repo.write_learning(name, "summary: A") for name in ("a.yaml", "b.yaml"))
    paths = [f".trw/learnings/{number:070}.yaml" for number in range(60_000)]
    assert changed_paths(repo.memory._repo, *paths, edited) == [edited]
