"""A secret that is in a file already: no output shows it, and the learning stays usable."""

import json

import pytest

from gitmem import GitmemError
from tests.model.test_secret_forms import made_up

pytestmark = pytest.mark.usefixtures("keywords_only")

VALUE, OTHER = (made_up("«a32»", seed)[0] for seed in (1, 2))
KEY, [BODY] = made_up("ghp_«a36»")
PEM, LINES = made_up("-----BEGIN PRIVATE" + " KEY-----\n«a64»\n«a64»")
PATH = ".trw/learnings/staging.yaml"


def store(repo, detail):
    fields = {"summary": f"Staging takes DB_PASSWORD={VALUE}", "detail": detail}
    repo.commit_file(PATH, "".join(f"{name}: {json.dumps(v)}\n" for name, v in fields.items()))
    return repo.memory.recent()[0].entry.id


def test_no_command_shows_it_but_export(repo):
    # The key lies across the place where an excerpt is cut.
    detail = f"{'word ' * 20}{KEY}\n{PEM}"
    store(repo, detail + "\nold")
    repo.git("switch", "-c", "work")
    id = store(repo, detail.replace(LINES[1], LINES[1][::-1]) + "\nnew")
    commands = [["recall", "staging"], ["recent", "--full"], ["review"], ["context", "staging"]]
    commands += [[name, id] for name in ("show", "log", "why")]
    for command in commands:
        for output in (repo.cli(*command), repo.cli(*command, "--json")):
            said = output.out + output.err
            assert "error" not in output.err and "[secret]" in said, command
            assert not [one for one in (VALUE, BODY, *LINES, LINES[1][::-1]) if one[:8] in said]
    assert VALUE in repo.cli("export").out and VALUE in repo.json("export")["text"]


def test_it_can_be_updated_and_retired_but_not_spread(repo):
    id = store(repo, "Ask first.")
    repo.git("switch", "-c", "work")
    assert repo.memory.update(id, add_tags=["ops"]).committed
    assert repo.memory.update(id, status="obsolete").committed
    assert VALUE.lower() not in repo.git("log", "--format=%B").lower()
    assert "allowed_secrets" not in repo.read(PATH)
    found = [(one["kind"], one["severity"]) for one in repo.json("review")["findings"]]
    assert found == [("secret", "warning")] and not repo.memory.validate().ok
    for change in ({"detail": f"DB_PASSWORD={VALUE}"}, {"summary": f"DB_PASSWORD={OTHER}"}):
        with pytest.raises(GitmemError, match="looks like"):
            repo.memory.update(id, **change)
    store(repo, f"token: {OTHER}")
    assert repo.cli("review").code == 1


def test_it_may_move_out_of_the_project_and_not_back(repo):
    id = store(repo, "Ask first.")
    repo.cli("init", "--user")
    assert repo.memory.update(id, scope="user", add_tags=["mine"]).tier == "user"
    with pytest.raises(GitmemError, match="looks like"):
        repo.memory.update(id, scope="project")


def test_a_new_token_is_shown(repo):
    assert repo.cli("token", "create", "one").out.startswith("gmt_")
    assert json.loads(repo.cli("token", "create", "two", "--json").out)["token"].startswith("gmt_")
