"""The user and session tiers, and that neither reaches a project's history."""

import pytest

from tests.repos import Repo, on_day, session


@pytest.fixture
def user(tmp_path, home, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("GITMEM_MODEL", "none")
        assert Repo(tmp_path).json("init", "--user")["root"] == str(home / ".trw/gitmem")
    return Repo(home / ".trw/gitmem")


def all_objects(repo):
    return repo.git("cat-file", "--batch-all-objects", "--batch-check")


def test_it_is_opt_in(repo, home):
    assert repo.json("learn", "I prefer small commits")["tier"] == "project"
    assert "init --user" in repo.json("learn", "Two", "--scope", "user", code=1)["error"]["hint"]
    assert not (home / ".trw").exists()


@pytest.mark.parametrize(
    ("arguments", "tier", "reason"),
    [
        (["I prefer small commits"], "user", "preference"),
        (["Short variable names", "--type", "preference"], "user", "preference"),
        (["Always run the tests before pushing"], "user", "how to work"),
        (["I prefer snake_case names and Node.js"], "user", "preference"),
        (["I prefer to keep pool.py short"], "project", "path pool.py"),
        (["I prefer helpers in src/new/helpers"], "project", "path src/new/helpers"),
        (["I prefer open_pool for connections"], "project", "symbol open_pool"),
        (["I prefer short files", "-f", "*.py"], "project", "attached"),
        (["Never push on Fridays in this repo"], "project", "this project"),
        (["Reviews need two approvals before a merge"], "project", "its team"),
        (["The cache expires after an hour"], "project", None),
        (["I prefer small commits", "--scope", "project"], "project", None),
        (["open_pool is slow", "--scope", "user"], "user", None),
    ],
)
def test_the_choice_of_tier(repo, user, arguments, tier, reason):
    repo.commit_file("src/pool.py", "def open_pool(): ...\n")
    result = repo.json("learn", *arguments)
    assert result["tier"] == tier and (reason or "None") in str(result["tier_reason"])
    assert (user if tier == "user" else repo).files_in() == [result["path"]]


def test_all_repositories_share_it_up_to_the_cap(repo, user, tmp_path):
    user.fill(*(f"Cache rule number {number}" for number in range(8)))
    repo.fill("The cache")
    hits = repo.memory.recall("cache")
    assert [hit.tier for hit in hits] == ["project", *["user"] * 5]
    assert len(repo.found("cache", tier="user")) == 8 and len(repo.found(tier="project")) == 1
    assert "(user)" in Repo.create(tmp_path / "other").cli("recall", "cache").out
    repo.configure(recall_user_tier_cap=2)
    assert len(repo.found("cache")) == 3
    repo.git("config", "gitmem.userTier", "false")
    assert repo.found("cache") == ["The cache"]


def test_nothing_of_it_reaches_the_project(repo, user):
    repo.specific("A rule of the project")
    before = all_objects(repo)
    id = repo.specific(scope="user")
    repo.memory.recall("parallel"), repo.confirm(id), repo.memory.update(id, add_tags=["x"])
    repo.memory.deliver(check="git --version", applied=id), repo.memory.consolidate(apply=True)
    assert repo.json("promote", id, code=1)["error"]["code"] == "wrong_tier"
    assert (all_objects(repo), repo.status()) == (before, [])
    assert repo.memory.why(id).impact == user.impact(id) > 0.7 and len(repo.memory.log(id)) == 2


def test_a_personal_match_does_not_keep_it_from_the_team(repo, user):
    repo.memory.learn("I prefer small commits")
    assert repo.memory.learn("I prefer small commits").status == "duplicate"
    assert repo.memory.learn("I prefer small commits", scope="project").status == "recorded"


def test_moving_keeps_the_id_and_leaves_the_events(repo, user):
    id = repo.confirm(repo.specific(scope="user"))
    moved = repo.json("update", id, "--scope", "project", "--add-tag", "shared")
    assert (moved["id"], moved["tier"], repo.kinds(id)) == (id, "project", [])
    assert (repo.files_in(), user.found(), user.status()) == ([moved["path"]], [], [])
    repo.memory.update(id, scope="user", detail="My own zebra")
    assert "zebra" not in repo.git("log", "-p") and repo.status() == []
    assert repo.memory.show(id).entry.tags == ("sqlite", "shared") and len(user.found()) == 1


@pytest.mark.parametrize(
    "change", [("--created", "soon"), ("--clear", "detial"), ("--superseded-by", "L-zzzz")]
)
def test_a_refused_change_moves_nothing(repo, user, change):
    learned = repo.memory.learn("One")
    repo.json("update", learned.id, "--scope", "user", *change, code=1)
    assert (repo.head(), repo.status(), user.found()) == (learned.commit, [], [])


def test_a_move_keeps_an_allowed_secret_out_of_the_name(repo, user):
    id = repo.memory.learn("Use db://bob:s3cr3tpw" + "@db", scope="user", allow_secret=True).id
    assert "s3cr3tpw" not in repo.memory.update(id, scope="project").path


def test_its_place_is_remembered_without_xdg(repo, tmp_path, monkeypatch):
    monkeypatch.setenv("GITMEM_MODEL", "none")
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    repo.cli("init", "--user")
    monkeypatch.delenv("XDG_DATA_HOME")
    assert (tmp_path / "data/trw/gitmem" / repo.memory.learn("One", scope="user").path).exists()


def test_a_broken_user_tier_does_not_stop_recall(repo, user):
    repo.specific()
    user.write(".trw/config.yaml", "gitmem: [")
    assert len(repo.found("WAL")) == 1 and "Skipped the user tier" in repo.notices[-1]


def test_a_sessions_learning_is_its_own_and_ends_with_it(repo):
    before = all_objects(repo)
    with session("a"):
        learned = repo.json("learn", "Port 5433 is taken by a walrus", "--scope", "session")
        assert (learned["tier"], learned["committed"]) == ("session", False)
        repo.memory.feedback(learned["id"], True), repo.memory.commit(all=True)
    with session("b"):
        assert repo.found("walrus") == [] and repo.cli("show", learned["id"]).code == 1
        repo.memory.deliver()
    with session("a"):
        assert [hit.tier for hit in repo.memory.recall("walrus")] == ["session"]
        repo.memory.deliver()
        assert repo.found("walrus") == []
    assert (all_objects(repo), repo.status()) == (before, [])
    assert not [p for p in repo.root.rglob("*") if p.is_file() and b"walrus" in p.read_bytes()]


def test_the_days_session_outlasts_deliver_and_not_the_day(repo):
    repo.memory.learn("Scratch note", scope="session")
    assert not repo.memory.deliver().closed and repo.found() == ["Scratch note"]
    with on_day(1):
        assert repo.found() == []


def test_a_sessions_learning_can_be_kept(repo):
    with session("a"):
        repo.memory.update(repo.specific(scope="session"), scope="project")
        assert repo.memory.deliver().discarded == 0
    assert [hit.reviewed for hit in repo.memory.recent()] == [True]
