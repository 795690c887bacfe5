"""Each kind of evidence counts, and counts once."""

import pytest

from tests.repos import on_day, session


@pytest.fixture
def id(repo):
    with session("author"):
        return repo.specific(files=["src/db/**"])


def test_feedback_counts_once_a_task_and_the_latest_wins(repo, id):
    def answer(flag, task, name):
        with session(name):
            return repo.json("feedback", id, flag, "--task", task)["impact"]

    start = repo.impact(id)
    yes = answer("--yes", "T1", "a")
    assert start < yes == answer("--yes", "T1", "b")
    assert answer("--no", "T1", "b") < start
    assert answer("--yes", "T1", "c") == yes < answer("--yes", "T2", "c")
    assert repo.cli("feedback", id).code == repo.cli("feedback", id, "--yes", "--no").code == 2


@pytest.mark.parametrize(
    "message",
    [
        "Fix\n\nLearning-Applied: {id}",
        "Fix\n\n* learning-applied: {id} (it saved an hour)\n\nMore text\n",
        "Fix\n\nLearning-Applied: L-zzzzzzzzzz, {id}\nLearning-Applied: {id}",
        "Fix\n\nLearning-Applied: {start}",
    ],
)
def test_a_trailer(repo, id, message):
    start = repo.impact(id)
    commit = repo.commit_message(message.format(id=id, start=id[:7]))
    assert [(e.kind, e.commit) for e in repo.memory.events(id)] == [("applied", commit)]
    assert repo.impact(id) > start and commit[:7] in repo.cli("why", id).out


def test_a_trailer_waits_for_the_default_branch_and_a_squash_counts_once(repo, id):
    repo.git("switch", "-c", "work")
    for _ in range(2):
        repo.commit_message(f"Step\n\nLearning-Applied: {id}")
    assert repo.kinds() == []
    repo.git("switch", "main")
    repo.git("merge", "--squash", "work")
    repo.git("commit", "--no-edit")
    assert repo.git("log", "-1", "--format=%(trailers)") == ""
    assert repo.kinds() == ["applied"] and repo.clone("clone").impact(id) == repo.impact(id)


def test_a_squash_that_holds_its_own_revert_counts_for_nothing(repo, id):
    repo.git("switch", "-c", "work")
    wrong = repo.commit_message(f"Try\n\nLearning-Applied: {id}")
    repo.commit_message("Other work")
    repo.git("revert", wrong)
    repo.git("switch", "main")
    repo.git("merge", "--squash", "work")
    repo.git("commit", "--no-edit")
    assert repo.kinds() == []


def test_a_rewritten_commit_counts_once_and_a_dropped_one_not_at_all(repo, id):
    repo.commit_message(f"Fix\n\nLearning-Applied: {id}")
    once = repo.impact(id)
    repo.memory.deliver()
    repo.git("commit", "--amend", "-m", f"Better\n\nLearning-Applied: {id}")
    assert repo.impact(id) == once
    repo.git("reset", "--hard", "HEAD~1")
    assert repo.kinds() == []


def test_a_revert_counts_against_and_can_be_reverted(repo, id):
    start = repo.impact(id)
    repo.commit_message(f"Fix\n\nLearning-Applied: {id}")
    applied = repo.impact(id)
    repo.git("revert", "HEAD")
    assert repo.impact(id) < start
    repo.git("revert", "HEAD")
    assert repo.impact(id) == applied == repo.clone("clone").impact(id)


def test_a_revert_that_only_quotes_the_subject(repo, id):
    repo.commit_message(f"Fix the pool (#7)\n\nLearning-Applied: {id}")
    repo.commit_message('Revert "Fix the pool (#7)" (#9)')
    assert repo.kinds() == ["applied", "reverted"]


@pytest.mark.parametrize("how", ["merge", "rebase", "host's squash"])
def test_a_revert_however_it_lands(repo, id, how):
    repo.git("switch", "-c", "work")
    repo.commit_message(f"Fix\n\nLearning-Applied: {id}")
    if how != "merge":
        repo.git("revert", "HEAD")
    squashed = repo.git("log", "--reverse", "--format=* %B", "main..")
    repo.git("switch", "main"), repo.commit_message("Meanwhile")
    if how == "merge":
        repo.git("merge", "work", "-m", f"Merge\n\nLearning-Applied: {id}")
        assert repo.kinds() == ["applied"]
        repo.git("revert", "-m", "1", "HEAD")
    elif how == "rebase":
        repo.git("cherry-pick", "main..work")
    else:
        repo.commit_message(f"Feature (#3)\n\n{squashed}")
    assert repo.kinds() == ([] if how == "host's squash" else ["applied", "reverted"])


@pytest.mark.parametrize("with_merge_commit", [True, False])
def test_gitlabs_revert_of_a_merge_request(repo, id, with_merge_commit):
    def merge(number, title, message):
        repo.git("switch", "-C", "work")
        repo.commit_message(message)
        repo.git("switch", "main")
        text = f"Merge branch 'work' into 'main'\n\n{title}\n\nSee merge request a/b!{number}"
        repo.git("merge", "work", "--no-ff" if with_merge_commit else "--ff-only", "-m", text)

    title = "Make the pool safe" if with_merge_commit else "Fix"
    merge(7, title, f"Fix\n\nLearning-Applied: {id}")
    merge(70, "Other", "Other")
    assert repo.kinds() == ["applied"]
    merge(71, "Undo", f'Revert "{title}"\n\nThis reverts merge request !7')
    assert repo.kinds() == ["applied", "reverted"]


def test_a_force_push_counts_once(repo, id):
    repo.git("config", "receive.denyCurrentBranch", "ignore")
    clone = repo.clone("clone")
    for amend in ((), ("--amend",)):
        clone.git("commit", "--allow-empty", *amend, "-m", f"Fix {amend}\n\nLearning-Applied: {id}")
        clone.git("push", "-f"), clone.memory.deliver()
    assert clone.kinds() == ["applied"] and clone.impact(id) == repo.impact(id)


def test_every_sign_that_one_piece_of_work_gives_is_not_enough(repo, id):
    with session("a"):
        repo.memory.recall("WAL")
        repo.git("add", repo.write("src/db/pool.py", "x"))
        repo.commit_message(f"Fix\n\nLearning-Applied: {id}")
        repo.memory.feedback(id, True)
        assert repo.memory.deliver(check="git --version", applied=id).promoted == ()


def test_history_is_read_from_the_first_learning_on(repo):
    id = "L-0000000001"
    repo.commit_message(f"Too early\n\nLearning-Applied: {id}")
    assert repo.kinds() == []
    repo.fill({"id": id, "summary": "One"})
    repo.commit_message(f"In time\n\nLearning-Applied: {id}")
    for _ in range(11):
        repo.git("commit", "--allow-empty", "-m", "More")
    assert repo.kinds() == repo.clone("clone").kinds() == ["applied"]


def test_a_learning_cannot_vouch_through_its_commit_message(repo, id):
    repo.configure(commit_subject="{summary}")
    repo.memory.learn(f"Learning-Applied: {id}")
    assert repo.kinds() == []


def test_pushed_trailers_reach_a_shallow_clone(repo, id):
    repo.commit_message(f"Fix\n\nLearning-Applied: {id}")
    repo.commit_message("Later")
    clone = repo.clone("clone")
    clone.commit_message("Unpushed\n\nLearning-Applied: " + id)
    clone.memory.deliver()
    clone.git("push", "origin", "refs/gitmem/events:refs/heads/gitmem-events")
    assert clone.kinds() == ["applied", "applied"]
    assert repo.clone("shallow", "--depth=1", "--no-single-branch").impact(id) == repo.impact(id)


def test_a_commit_to_its_files_after_a_recall(repo, id):
    repo.commit_file("src/db/early.py", "x")
    with session("a"):
        repo.memory.recall("WAL")
        recalled = repo.impact(id)
        repo.commit_file("README.md", "x")
        assert repo.kinds() == ["recalled"]
        for text in "12":
            repo.commit_file("src/db/pool.py", text)
    with session("b"):
        assert repo.kinds() == ["recalled", "followed"]
        assert recalled < repo.impact(id) < recalled + 0.04


@pytest.mark.parametrize("cause", ["pulled", "another session", "closed", "too late", "broad"])
def test_commits_that_are_no_sign_of_use(repo, id, monkeypatch, cause):
    clone = repo.clone("clone")
    if cause == "broad":
        clone.git("add", *(clone.write(f"src/db/{number}.py", "x") for number in range(30)))
        clone.git("commit", "-m", "Many")
    with session("a"):
        clone.memory.recall("WAL")
        if cause == "closed":
            clone.memory.deliver()
    if cause == "another session":
        with session("b"):
            clone.memory.recall(clone.memory.learn("Something else").entry.summary)
    if cause == "too late":
        monkeypatch.setenv("GIT_COMMITTER_DATE", "2099-01-01T00:00:00Z")
    (repo if cause == "pulled" else clone).commit_file("src/db/pool.py", "x")
    clone.git("pull", "--ff-only", check=False)
    assert (clone.root / "src/db/pool.py").exists() and clone.kinds(id) == ["recalled"]


def test_learning_it_again_unaided_is_evidence(repo, id):
    start = repo.impact(id)
    for _ in range(2):
        with session("a"):
            again = repo.json("learn", "Enable WAL before parallel tests")
    assert (again["id"], repo.kinds()) == (id, ["rediscovered"]) and again["impact"] > start


@pytest.mark.parametrize("cause", ["recalled", "shown", "listed", "own", "promoted", "retired"])
def test_learning_again_what_one_has_seen_is_none(repo, id, cause):
    if cause == "retired":
        repo.memory.update(id, status="obsolete")
    if cause == "promoted":
        repo.confirm(id), repo.memory.promote()
    with session("author" if cause == "own" else "a"):
        repo.cli(
            *{"recalled": ["recall", "WAL"], "shown": ["show", id], "listed": ["recent"]}.get(
                cause, ["status"]
            )
        )
        before = repo.memory.why(id) if cause == "retired" else None
        again = repo.memory.learn("Enable WAL before parallel tests")
    assert (again.id, again.status) == (id, "duplicate") and "rediscovered" not in repo.kinds()
    assert before is None or (again.entry.status, again.impact) == ("obsolete", before.impact)


def test_without_a_name_a_session_is_a_user_and_a_day(repo, id, monkeypatch):
    repo.memory.recall("WAL"), repo.memory.deliver(), repo.memory.recall("WAL")
    with on_day(1):
        repo.memory.recall("WAL")
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ID", "an agent's own")
    repo.memory.recall("WAL")
    assert len({event.session for event in repo.memory.events()}) == len(repo.kinds()) == 3
