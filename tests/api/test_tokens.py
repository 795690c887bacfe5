"""Tokens, and what their holders can and cannot reach."""

import inspect
import json
import os

import pytest

from gitmem import GitmemError, Memory
from tests.repos import on_day, session
from tests.servers import in_process, over_stdio

HIDDEN = "Zebra payroll rates are in the vault"


def holder(repo, **rights):
    secret = repo.memory.create_token(os.urandom(4).hex(), **rights).secret
    return Memory.open(repo.root, token=secret, on_notice=repo.notices.append)


def refusal(function, *arguments, **options):
    with pytest.raises(GitmemError) as error:
        function(*arguments, **options)
    return error.value.code


@pytest.fixture
def hidden(repo):
    """A learning that every kind of cue would bring up, in a partition of its own."""
    lesson = dict.fromkeys(("trigger", "impact", "prevention"), "Zebra deploy")
    about = {"tags": ["zebra"], "files": ["*.py"], "commands": ["make*"], "partition": "hr"}
    repo.memory.learn("Buttons show the rates", partition="web", files=["*.py"])
    return repo.confirm(repo.memory.lesson(HIDDEN, severity="critical", **lesson, **about).id)


def test_the_life_of_a_token(repo):
    rights = ("--write", "--expires", "2d", "--tier", "project,user")
    made = json.loads(repo.cli("token", "create", "bot", "--json", *rights).out)
    assert (made["write"], made["tiers"], made["partitions"]) == (True, ["project", "user"], [])
    files = (file for file in repo.root.rglob("*") if file.is_file())
    assert not any(made["token"].encode() in file.read_bytes() for file in files)
    assert repo.status() == [] and made["token"] not in repo.cli("token", "list", "--json").out
    assert refusal(repo.memory.learn, f"Use {made['token']}") == "secret"
    memory = Memory.open(repo.root, token=made["token"])
    assert memory.learn("A fact").committed and repo.memory.audit_log()[0].token == "bot"
    with on_day(3):
        assert refusal(memory.recall) == "bad_token"
        assert "expired" in repo.cli("token", "list").out
    assert repo.cli("token", "create", "bot").code == 1
    assert repo.cli("token", "revoke", "bot").code == 0
    assert refusal(memory.recall) == refusal(Memory.open(repo.root, token="").recall) == "bad_token"


@pytest.mark.parametrize(
    "arguments",
    [("a b",), ("a", "--tier", "x"), ("a", "--expires", "2001-01-01"), ("a", "--expires", "x")],
)
def test_bad_tokens_are_not_made(repo, arguments):
    assert repo.cli("token", "create", *arguments).code == 1 and repo.memory.tokens() == []


def test_every_method_is_denied_to_a_reader_unless_it_only_reads(repo):
    id, memory = repo.specific(), holder(repo)
    head = repo.head()
    values = {"id": id, "helpful": True, "hits": [], "severity": "low"}
    allowed = set()
    for name, method in inspect.getmembers(memory, inspect.ismethod):
        if not name.startswith(("_", "open")):
            wanted = inspect.signature(method).parameters.values()
            needed = (p.name for p in wanted if p.default is p.empty and "VAR" not in p.kind.name)
            try:
                method(**{parameter: values.get(parameter, "x") for parameter in needed})
            except GitmemError as error:
                if error.code == "denied":
                    continue
            allowed.add(name)
    assert allowed == {
        *("recall", "recent", "lessons", "show", "log", "events", "why", "mark_shown", "context"),
        *("inbox", "report", "cases", "waiting", "count_by_type"),
        *(
            "notes",
            "note",
            "search_notes",
            "check_promoted",
            "consolidate",
            "verify",
            "overview",
            "health",
        ),
    }
    assert (repo.head(), repo.status()) == (head, [])


def test_a_reader_may_dry_run_promote_and_demote(repo):
    id = repo.specific()
    repo.memory.promote(id)
    memory, head = holder(repo), repo.head()
    assert memory.promote(dry_run=True).current == memory.demote(id, dry_run=True).demoted == (id,)
    assert refusal(memory.demote, id) == "denied"
    assert refusal(holder(repo, partitions=["web"]).demote, id, dry_run=True) == "denied"
    assert (repo.head(), repo.status()) == (head, [])


def test_another_partition_cannot_be_reached_in_any_way(repo, hidden, either_search):
    repo.write(".trw/workspace/AGENT.md", "Zebra is the payroll system.")
    repo.write_learning("zebra.yaml", "summary: [Zebra")
    secret = repo.memory.create_token("web", write=True, partitions=["Web"]).secret
    with in_process(repo, secret) as agent:
        assert "1 learning " in agent.call("trw_session_start", query="payroll rates")["index"]
        assert len(agent.call("trw_recall")["results"]) == 1
        agent.call("trw_recall", query="payroll vault status:all")
        cues = {"files": ["a.py"], "command": "make deploy", "error": "Error: payroll rates vault"}
        assert not agent.call("trw_context", **cues).get("omitted")
        agent.call("tx_file_learning_list")
        agent.call("session", action="get_lessons")
        agent.refused("trw_note", name="AGENT")
        twin = agent.call("trw_learn", summary=HIDDEN.replace("Zebra", "The"))
        assert twin["status"] == "recorded"
        assert repo.memory.show(twin["id"]).entry.partition == "web"
        for tool in ("trw_instructions_sync", "trw_deliver"):
            assert agent.refused(tool)["code"] == "denied"
    assert [text for text in agent.heard if "zebra" in text.lower() or hidden in text] == []
    memory = Memory.open(repo.root, token=secret)
    assert memory.learn(HIDDEN).status == "recorded"
    assert hidden not in [event.id for event in memory.events()]
    for method in (memory.show, memory.log, memory.why, memory.events):
        assert refusal(method, hidden) == refusal(method, "L-0000000000") == "not_found"
    assert refusal(memory.feedback, hidden, False) == "not_found"
    assert refusal(memory.update, twin["id"], superseded_by=hidden) == "not_found"
    assert refusal(memory.recall, "payroll", at="HEAD") == "denied"


def test_scores_do_not_depend_on_what_is_hidden(repo, hidden):
    memory = holder(repo, partitions=["web"])
    before = memory.recall("rates vault buttons", min_score=0, record=False)[0].relevance
    repo.fill(*({"summary": f"The vault has rates {n}", "partition": "hr"} for n in range(9)))
    assert memory.recall("rates vault buttons", min_score=0)[0].relevance == before


def test_history_starts_where_a_learning_came_into_reach(repo, hidden):
    repo.memory.update(hidden, summary="Rates", partition="web")
    memory = holder(repo, partitions=["web"])
    [step] = memory.log(hidden)
    assert step.action == "created" and "vault" not in repr(step.changes)


def test_writes_stay_within_the_rights(repo, hidden):
    memory = holder(repo, write=True, partitions=["web"])
    id, path = memory.learn("Mine").id, repo.memory.show(hidden).entry.path
    head = repo.head()
    attempts = [
        refusal(memory.learn, "Theirs", partition="hr"),
        refusal(memory.learn, "Theirs", scope="session"),
        refusal(memory.learn, "Theirs", anchors=[path]),
        refusal(memory.update, id, partition="hr"),
        refusal(memory.update, id, partition=None),
        refusal(memory.update, id, scope="session"),
        refusal(memory.write_note, "AGENT", "Theirs"),
        refusal(holder(repo, write=True).deliver, check="touch ran"),
    ]
    assert set(attempts) == {"denied"} and (repo.head(), repo.status()) == (head, [])
    denials = [record for record in repo.memory.audit_log() if record.action == "denied"]
    assert len(denials) == len(attempts) and all(record.token for record in denials)
    assert "learn: the token" in repo.cli("log", "--audit").out


def test_tiers(repo):
    repo.cli("init", "--user")
    with session("one"):
        ids = {
            s: repo.memory.learn(f"A {s} fact", scope=s).id for s in ("project", "user", "session")
        }
        repo.memory.write_note("AGENT", "My own note", scope="user")
        for tier, id in ids.items():
            memory = holder(repo, write=True, tiers=[tier])
            assert [hit.entry.id for hit in memory.recall("fact")] == [id]
            assert ("My own note" in memory.context().text) == (tier == "user")
            assert {refusal(memory.show, one) for one in ids.values() if one != id} == {"not_found"}
            assert memory.learn("I prefer short answers").tier == tier
        assert refusal(holder(repo).recall, tier="user") == "denied"
        holder(repo, write=True).deliver()
        assert repo.memory.show(ids["session"])


def test_stdio_takes_its_rights_from_the_environment(repo, hidden):
    secret = repo.memory.create_token("reader", partitions=["web"]).secret
    with over_stdio(repo, env={"GITMEM_TOKEN": secret}) as agent:
        assert len(agent.call("trw_recall", query="rates")["results"]) == 1
        assert agent.refused("trw_learn", summary="x")["code"] == "denied"
        repo.memory.revoke_token("reader")
        assert agent.refused("trw_recall")["code"] == "bad_token"
