"""Learnings outlive their branch: siblings find them, and the inbox has those that lost it."""

import pytest

from gitmem import GitmemError, Memory
from tests.hook_calls import Hooks
from tests.repos import Repo

FACT = "Thumbnails are cached for a week"


def worktree(repo, name, *options):
    repo.git("worktree", "add", "-q", *(options or ("-b", name)), f"../{name}")
    return Repo(repo.root.parent / name)


def places(repo):
    return [(hit.entry.summary, hit.branch) for hit in repo.memory.recall("thumbnails")]


@pytest.mark.parametrize("policy", ["now", "deliver", "never"])
def test_a_sibling_finds_it_at_once_and_does_not_store_it_again(repo, policy):
    repo.configure(commit=policy)
    one, two = worktree(repo, "one"), worktree(repo, "two")
    assert places(two) == []
    id = one.memory.learn(FACT).id
    assert (places(one), places(two), places(repo)) == ([(FACT, None)], *[[(FACT, "one")]] * 2)
    assert "(unreviewed, on one)" in two.cli("recall", "thumbnails").out
    assert two.json("show", id)["branch"] == "one"
    again = two.memory.learn(FACT)
    assert (again.status, again.id, two.status()) == ("duplicate", id, [])
    assert f"{id} is on one" in two.notices[-1] and two.memory.inbox() == []
    assert two.memory.feedback(id, True).impact == one.impact(id)


def test_hooks_tell_it_with_its_branch(repo):
    one = worktree(repo, "one")
    assert Hooks(repo).before("make thumbs") == ""
    one.memory.learn(FACT, commands=["make thumbs"], files=["app.py"])
    for told in (Hooks(repo).before("make thumbs"), Hooks(repo).edit("app.py")):
        assert f"[insight, unreviewed, on one] {FACT}" in told
    assert FACT in Hooks(repo).prompt("Why are thumbnails cached for a week?")
    one.git("reset", "-q", "--hard", "HEAD~1")
    assert Hooks(repo).before("make thumbs") == ""


def test_what_changes_or_checks_files_keeps_to_this_work_tree(repo):
    id = worktree(repo, "one").memory.learn(FACT, tags="a").id
    repo.confirm(id, 5)
    assert repo.memory.promote().promoted == () and repo.memory.export() == ""
    assert repo.memory.validate().checked == 0 and repo.memory.status().by_status == {}
    with pytest.raises(GitmemError) as caught:
        repo.memory.update(id, status="resolved")
    assert "It is on one" in caught.value.hint and repo.status() == []


def test_a_branch_that_is_not_checked_out_counts_and_so_does_a_pushed_one(repo, remote):
    repo.git("remote", "add", "origin", remote.root)
    repo.memory.learn(FACT, branch="topic")
    assert places(repo) == [(FACT, "topic")]
    repo.git("push", "-q", "origin", "topic")
    repo.git("branch", "-qD", "topic")
    assert places(repo) == [(FACT, "origin/topic")] and repo.memory.inbox() == []


def test_this_work_trees_version_wins(repo):
    id = repo.memory.learn(FACT).id
    one = worktree(repo, "one")
    one.memory.learn(FACT, allow_duplicate=True)
    one.memory.update(id, summary="Thumbnails are cached for a day")
    assert places(repo) == [(FACT, None)]


def test_a_retirement_on_its_branch_is_seen(repo):
    one = worktree(repo, "one")
    id = one.memory.learn(FACT).id
    assert places(repo)
    one.memory.update(id, status="obsolete")
    assert places(repo) == []


@pytest.mark.parametrize("undo", ["revert", "rm", "delete without a commit"])
def test_one_that_this_history_took_out_stays_out(repo, undo):
    path = repo.memory.learn(FACT).path
    worktree(repo, "one")
    if undo == "revert":
        repo.git("revert", "--no-edit", "HEAD")
    else:
        (repo.root / path).unlink()
    if undo == "rm":
        repo.git("commit", "-qam", "Drop it")
    assert (places(repo), repo.memory.inbox()) == ([], [])


def test_one_whose_anchors_do_not_hold_here_stays_out(repo):
    one = worktree(repo, "one")
    one.commit_file("thumbs.py", "def resize(image):\n    return image.scale(128, 128)\n")
    one.memory.learn(FACT, anchors=["thumbs.py::resize"], commands=["make"])
    assert places(repo) == [] and Hooks(repo).before("make") == ""
    repo.git("cherry-pick", "one~1")
    assert places(repo) == [(FACT, "one")]


def test_someone_elses_branch_adds_nothing(repo):
    other = repo.clone("other")
    other.memory.learn(FACT)
    repo.memory.learn("Something of this clone's own")
    repo.git("fetch", "-q", other.root, "main:theirs")
    worktree(repo, "looking", "--checkout", "-B", "looking").git("reset", "-q", "--hard", "theirs")
    assert places(repo) == []


def test_the_gate_and_reviewed_only_hold(repo):
    worktree(repo, "one").memory.learn(FACT, partition="web")
    token = repo.memory.create_token("t", partitions="api").secret
    assert Memory.open(repo.root, token=token).recall("thumbnails") == []
    assert repo.memory.recall("thumbnails", reviewed=True) == [] != places(repo)


def deleted_branch(repo):
    repo.git("switch", "-qc", "topic")
    result = repo.memory.learn(FACT)
    repo.git("switch", "-q", "main")
    assert places(repo)
    repo.git("branch", "-qD", "topic")
    return result


def hard_reset(repo):
    result = repo.memory.learn(FACT)
    repo.git("reset", "-q", "--hard", "HEAD~1")
    return result


def removed_worktree(repo):
    result = worktree(repo, "task", "--detach").memory.learn(FACT)
    assert places(repo) == [(FACT, "the worktree task")]
    repo.git("worktree", "remove", "--force", "../task")
    return result


@pytest.mark.parametrize("lose", [deleted_branch, hard_reset, removed_worktree])
def test_one_that_lost_its_branch_waits_in_the_inbox(repo, lose):
    learned = lose(repo)
    repo.git("reflog", "expire", "--expire=now", "--all")
    repo.git("gc", "-q", "--prune=now")
    assert places(repo) == [] and FACT in repo.cli("status").out
    assert "inbox accept" in repo.json("show", learned.id, code=1)["error"]["hint"]
    [draft] = repo.json("inbox")["drafts"]
    assert (draft["kind"], draft["summary"]) == ("stranded", FACT)
    assert repo.json("inbox", "accept", draft["key"], "-t", "cache")["ids"] == [learned.id]
    assert repo.files_in() == [learned.path] and repo.memory.show(learned.id).entry.tags == (
        "cache",
    )
    assert repo.memory.inbox() == []


def test_it_leaves_the_inbox_when_dismissed_or_learned_again(repo):
    repo.memory.dismiss_drafts(hard_reset(repo).id)
    assert repo.memory.inbox() == []
    hard_reset(repo)
    assert len(repo.memory.inbox()) == 1
    repo.memory.learn(FACT)
    assert repo.memory.inbox() == []


def test_the_copies_are_not_pushed_or_cloned(repo, remote):
    hard_reset(repo)
    repo.git("remote", "add", "origin", remote.root)
    repo.git("push", "-q", "--all", "origin")
    repo.memory.sync()
    assert "refs/gitmem" not in remote.git("for-each-ref") + repo.clone("other").git("for-each-ref")
