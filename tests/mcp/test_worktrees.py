"""The server writes where its session works, and paths count from their own work tree."""

import pytest

from tests.conversations import Claude
from tests.hook_calls import Hooks
from tests.repos import Repo
from tests.servers import over_stdio

FACT = "The job runner needs a writable tmp folder"


@pytest.fixture
def nested(repo):
    repo.commit_file("src/job.py", "x = 1\n")
    repo.commit_file(".gitignore", ".trees\n")
    repo.git("worktree", "add", "-q", "-b", "job", ".trees/job")
    return Repo(repo.root / ".trees/job")


def test_the_server_follows_its_session_there_and_back(repo, nested):
    talk = Claude(repo.root)
    Hooks(repo, talk).start()
    with over_stdio(repo) as agent:
        Hooks(nested, talk).prompt("Go on")
        assert agent.call("trw_learn", summary=FACT)["branch"] == "job"
        # Another client, with a server of its own.
        Hooks(repo, talk).prompt("Come back")
        Hooks(nested).start()
        assert agent.call("trw_learn", summary="Deploys need the VPN")["branch"] == "main"


def test_a_named_session_is_followed_whoever_ran_last(repo, nested):
    with over_stdio(repo, env={"CLAUDE_CODE_SESSION_ID": "mine"}) as agent:
        Hooks(nested, Claude(repo.root, "mine")).prompt("Go on")
        Hooks(repo).start()
        assert agent.call("trw_learn", summary=FACT)["branch"] == "job"
        repo.git("worktree", "remove", "--force", ".trees/job")
        assert agent.call("trw_learn", summary="Deploys need the VPN")["branch"] == "main"


@pytest.mark.parametrize("is_absolute", [True, False])
def test_a_nested_file_is_stored_and_found_by_its_own_path(repo, nested, is_absolute):
    path = str(nested.root / "src/job.py") if is_absolute else ".trees/job/src/job.py"
    entry = repo.memory.learn(FACT, files=[path], anchors=[f"{path}:1"]).entry
    assert (entry.files, entry.anchors[0].path) == (("src/job.py",), "src/job.py")
    assert repo.found(files=[path]) == [FACT] and FACT in Hooks(repo).edit(path)


def test_a_repository_of_its_own_is_no_work_tree_of_this_one(repo, nested):
    Repo.create(repo.root / "vendor/lib")
    assert repo.memory.learn(FACT, files=["vendor/lib/app.py"]).entry.files == (
        "vendor/lib/app.py",
    )
