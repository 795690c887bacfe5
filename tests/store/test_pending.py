"""Where a commit would be unsafe, the file is written and the commit comes later."""

import pytest

from gitmem import GitmemError
from tests.bench.hardships import read_only, without_root_rights
from tests.repos import PROGRAM, posix_only

OPERATIONS = {
    "merge": ("merge other", "merge --abort"),
    "rebase": ("rebase other", "rebase --abort"),
    "rebase --apply": ("rebase --apply other", "rebase --abort"),
    "cherry-pick": ("cherry-pick other", "cherry-pick --abort"),
    "revert": ("revert HEAD~1", "revert --abort"),
    "bisect": ("bisect start HEAD HEAD~2", "bisect reset"),
    "squash": ("merge --squash other", "reset --hard"),
    "detached": ("checkout --detach", "checkout main"),
}


@pytest.fixture
def diverged(repo):
    repo.memory.learn("Known before")
    repo.git("checkout", "-q", "-b", "other")
    repo.commit_file("app.py", "theirs\n")
    repo.git("checkout", "-q", "main")
    repo.commit_file("app.py", "ours\n")
    repo.commit_file("app.py", "ours again\n")
    return repo


@pytest.mark.parametrize("operation", OPERATIONS)
def test_a_learning_survives_an_abort_and_is_committed_later(diverged, operation):
    repo, (start, abort) = diverged, OPERATIONS[operation]
    repo.git(*start.split(), check=False)
    head, status = repo.head(), repo.status()
    deferred = repo.memory.learn("Learned in the middle")
    assert (deferred.committed, deferred.pending, repo.head()) == (False, True, head)
    assert repo.status() == [*status, f"?? {deferred.path}"]
    assert repo.found("middle") == ["Learned in the middle"]

    repo.git(*abort.split())
    later = repo.memory.learn("Another thing entirely")
    assert (repo.files_in("HEAD~1"), repo.files_in()) == ([deferred.path], [later.path])
    assert repo.status() == []
    assert any("Committed 1 deferred file" in notice for notice in repo.notices)


def test_a_rebase_goes_on_after_a_learning(diverged):
    diverged.git("rebase", "other", check=False)
    deferred = diverged.memory.learn("Learned in the middle")
    diverged.git("add", diverged.write("app.py", "ours\n"))
    diverged.git("rebase", "--continue")
    assert diverged.memory.commit().paths == (deferred.path,)


def test_a_rebase_goes_on_after_an_update(diverged):
    id = diverged.memory.recent()[0].entry.id
    diverged.git("rebase", "other", check=False)
    assert diverged.memory.update(id, tags=["kept"]).pending
    diverged.git("add", diverged.write("app.py", "ours\n"))
    [advice] = [notice for notice in diverged.notices if "rebase --continue" in notice]
    diverged.git(*advice.split("`git ")[-1].partition("`")[0].split())
    diverged.git("rebase", "--continue")
    assert diverged.memory.commit().committed
    assert diverged.memory.show(id).entry.tags == ("kept",)


@pytest.mark.parametrize("staged", [False, True])
def test_what_an_abort_takes_back_is_restored(diverged, staged):
    repo, old = diverged, diverged.memory.recent()[0].entry
    repo.git("rebase", "other", check=False)
    repo.memory.update(old.id, tags=["one"])
    repo.memory.update(old.id, add_tags=["two"])
    new = repo.memory.learn("Learned in the middle")
    if staged:
        repo.git("add", "-A")
    repo.git("rebase", "--abort")
    assert set(repo.memory.commit().paths) == {old.path, new.path}
    assert repo.memory.show(old.id).entry.tags == ("one", "two")
    assert repo.status() == []


def test_a_later_write_on_another_branch_leaves_it(diverged):
    diverged.git("merge", "other", check=False)
    deferred = diverged.memory.learn("Meant for main")
    diverged.git("merge", "--abort")
    diverged.git("checkout", "-q", "other")
    diverged.memory.learn("Something else")
    assert diverged.status() == [f"?? {deferred.path}"]
    assert diverged.memory.commit().paths == (deferred.path,)


def test_commit_refuses_while_it_is_unsafe(diverged):
    diverged.git("merge", "other", check=False)
    deferred = diverged.memory.learn("One")
    with pytest.raises(GitmemError, match="a merge is in progress"):
        diverged.memory.commit()
    assert diverged.memory.status().pending == (deferred.path,)


def test_a_deferred_file_that_the_user_edits_or_deletes_is_theirs(repo):
    repo.git("checkout", "-q", "--detach")
    edited, deleted = repo.memory.learn("To edit"), repo.memory.learn("To delete")
    repo.git("checkout", "-q", "main")
    repo.write(edited.path, repo.read(edited.path) + "# mine\n")
    (repo.root / deleted.path).unlink()
    repo.memory.learn("Something else")
    assert not repo.memory.commit().committed
    assert repo.status() == [f"?? {edited.path}"]


def test_no_identity(repo):
    repo.git("config", "--global", "--remove-section", "user")
    repo.git("config", "user.useConfigOnly", "true")
    assert "user.name" in repo.cli("learn", "One").out
    repo.git("config", "user.name", "Tester")
    repo.git("config", "user.email", "tester@example.invalid")
    assert repo.memory.commit().committed


def test_someone_elses_index_lock_is_left_alone(repo):
    repo.write(".git/index.lock", "")
    result = repo.memory.learn("One")
    assert result.pending and "index.lock" in result.reason
    (repo.root / ".git/index.lock").unlink()
    assert repo.memory.commit().paths == (result.path,)


def test_a_locked_branch_leaves_the_index_as_it_was(repo):
    repo.write(".git/refs/heads/main.lock", "")
    result = repo.memory.learn("One")
    assert result.pending and repo.status() == [f"?? {result.path}"]


def test_an_ignored_store_is_not_forced_in(repo):
    repo.commit_file(".gitignore", ".trw/\n")
    result = repo.memory.learn("One")
    assert not result.committed and "git ignores" in result.reason
    assert repo.found("one") == ["One"]
    assert repo.cli("doctor").code == 1


@posix_only
@pytest.mark.parametrize("hook", ["pre-commit", "post-commit", "post-checkout"])
def test_inside_a_git_hook(repo, hook):
    repo.hook(hook, f"'{PROGRAM}' learn 'From a hook' > .git/said")
    repo.commit_file("app.py", "changed\n")
    repo.git("checkout", "-q", "main")
    assert "inside a git hook" in repo.read(".git/said")
    assert repo.files_in() == ["app.py"]
    assert repo.memory.commit().committed


@posix_only
def test_while_the_user_writes_a_commit_message(repo):
    # The clean environment makes the editor stand in for an agent in another terminal.
    agent = f"env -u GIT_INDEX_FILE -u GIT_EXEC_PATH '{PROGRAM}' learn Meanwhile > .git/said"
    repo.git("add", repo.write("app.py", "changed\n"))
    repo.git("-c", f"core.editor={agent}; echo Mine >", "commit")
    assert "`git commit` is running" in repo.read(".git/said")
    assert (repo.subject(), repo.files_in()) == ("Mine", ["app.py"])


@posix_only
def test_a_read_only_git_directory(repo, home):
    prefix = without_root_rights()
    repo.memory.learn("Known before")
    with read_only(repo.root / ".git"):
        learned = repo.process("learn", "From a sandbox", prefix=prefix)
        recalled = repo.process("recall", "sandbox", prefix=prefix)
        assert repo.process("feedback", learned.out.split()[1], "--yes", prefix=prefix).code == 0
    assert "the git directory is read-only" in learned.out
    assert "From a sandbox" in recalled.out
    repo.memory.learn("Outside again")
    assert repo.memory.deliver().events_commit and repo.kinds() == ["recalled", "helpful"]
    assert repo.memory.status().journalled_events == 0
    assert repo.status() == []


def test_a_damaged_pending_list_loses_no_learning(repo):
    repo.configure(commit="deliver")
    held = repo.memory.learn("One")
    next(repo.root.glob(".git/gitmem/pending/*/*.json")).write_bytes(b'{"bra')
    assert repo.memory.status().uncommitted == (held.path,)
    assert repo.memory.commit(all=True).paths == (held.path,)


def test_an_update_builds_on_one_that_an_abort_took_back(diverged):
    id = diverged.memory.recent()[0].entry.id
    diverged.git("rebase", "other", check=False)
    diverged.memory.update(id, detail="First")
    diverged.git("restore", ".trw")
    diverged.memory.update(id, add_tags=["second"])
    diverged.git("rebase", "--abort")
    entry = diverged.memory.update(id, importance="high").entry
    assert (entry.detail, entry.tags, diverged.status()) == ("First", ("second",), [])


@pytest.mark.parametrize("operation", ["merge", "rebase"])
def test_the_next_write_brings_back_what_add_and_abort_deleted(diverged, operation):
    diverged.git(operation, "other", check=False)
    deferred = diverged.memory.learn("Learned in the middle")
    diverged.git("add", "-A")
    diverged.git(operation, "--abort")
    assert diverged.memory.learn("Learned in the middle").id == deferred.id
    diverged.memory.learn("Another thing entirely")
    assert (diverged.files_in("HEAD~1"), diverged.status()) == ([deferred.path], [])


def test_a_held_file_stays_pending_while_it_is_stashed(repo):
    repo.configure(commit="deliver")
    held = repo.memory.learn("Held")
    repo.git("stash", "-u")
    assert not repo.memory.commit().committed
    repo.git("stash", "pop")
    assert repo.memory.commit().paths == (held.path,)
