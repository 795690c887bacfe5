"""Accepting and dismissing drafts, from each front end."""

from unittest.mock import patch

import pytest

from gitmem import GitmemError, Memory
from tests.conversations import WRAPPED, WRAPPER_ERROR, Claude, fixed_in
from tests.repos import on_day
from tests.servers import in_process, site_of

OTHER = ("git log --nice", "git log", "fatal: unrecognized argument: --nice")


@pytest.fixture
def keys(repo):
    fixed_in(repo, 3)
    return [draft.key for draft in fixed_in(repo, 2, *OTHER)]


def test_an_accepted_draft_comes_up_at_its_command_and_its_error(repo, keys):
    result = repo.json("inbox", "accept", keys[0], "-s", "Call bun directly", "-t", "tools")
    assert (result["imported"], result["committed"]) == (1, True)
    [hit] = repo.memory.recent()
    assert repo.files_in() == [hit.entry.path] and hit.entry.tags == ("tools",)
    assert "Call bun directly" in repo.memory.context(command=WRAPPED).text
    assert "Call bun directly" in repo.memory.context(error=WRAPPER_ERROR).text
    assert repo.memory.context(command="bun test").text == ""
    assert repo.kinds(hit.id).count("rediscovered") == 2
    assert [draft["key"] for draft in repo.json("inbox")["drafts"]] == keys[1:]


@pytest.mark.parametrize("failing", ["timeout 60 make test", "uv run make test"])
def test_an_accepted_fix_comes_up_at_a_wrapper_that_patterns_usually_skip(repo, failing):
    [draft] = fixed_in(repo, 2, failing, "make test", f"{failing.split()[0]}: command not found")
    repo.memory.accept_drafts(draft.key, summary="That wrapper is not installed")
    teammate = repo.clone("teammate").memory
    assert teammate.context(command="make test").text == ""
    assert "That wrapper" in teammate.context(command=failing).text


def test_all_are_accepted_in_one_commit_and_only_once(repo, keys):
    assert repo.json("inbox", "accept", "all")["imported"] == 2
    assert len(repo.files_in()) == 2 and repo.memory.inbox() == []
    head, again = repo.head(), repo.json("inbox", "accept", keys[0])
    assert (again["imported"], again["duplicates"], repo.head()) == (0, 1, head)


def test_deciding_on_all_does_not_bring_up_weaker_drafts(repo):
    for number in range(7):
        Claude(repo.root).reject("make", f"Another {'abcdefg'[number] * 4} is working here")
    assert len(repo.memory.capture().drafts) == len(repo.memory.dismiss_drafts("all")) == 5
    assert (len(repo.memory.inbox()), len(repo.memory.inbox(all=True))) == (0, 2)


def test_a_teammates_clone_does_not_draft_what_was_accepted(repo, keys):
    repo.memory.accept_drafts(keys[0], summary="Call it directly")
    teammate = repo.clone("teammate")
    assert fixed_in(teammate) == ()


def test_a_draft_that_the_store_says_becomes_evidence(repo):
    id = repo.memory.learn("wrap cannot run bun", f"It prints: {WRAPPER_ERROR}").id
    assert fixed_in(repo) == ()
    assert repo.memory.capture().known == (id,)
    assert repo.kinds(id) == ["rediscovered"] * 2


def test_a_learning_that_asks_for_the_failing_form_does_not_hide_the_draft(repo):
    repo.memory.learn("Always run the tests with `wrap bun test`")
    assert len(fixed_in(repo)) == 1


def test_a_dismissal_is_remembered_as_more_sessions_come(repo, keys):
    assert repo.json("inbox", "dismiss", keys[0][:5]) == {"dismissed": keys[:1]}
    assert [draft.key for draft in fixed_in(repo, 2)] == keys[1:]
    assert "wrap" not in repo.memory.context().text


def test_a_draft_expires_unless_it_comes_again(repo, keys):
    with on_day(50):
        assert repo.memory.inbox() == [] and "Observed" not in repo.memory.context().text
        assert [draft.key for draft in fixed_in(repo, 1)] == keys[:1]


@pytest.mark.parametrize(
    "arguments, code",
    [
        (["accept", "ffff0000"], "not_found"),
        (["dismiss", "a"], "not_found"),
        (["accept", "all", "-s", "One for both"], "usage"),
        (["accept"], "usage"),
        (["accept", "-i"], "usage"),
        (["accept", "KEY", "-s", "Use ghp_" + "a1B2" * 9], "secret"),
        (["accept", "KEY", "ffff0000"], "not_found"),
    ],
)
def test_a_refusal_changes_nothing(repo, keys, arguments, code):
    head = repo.head()
    output = repo.cli("inbox", *(keys[0] if one == "KEY" else one for one in arguments), "--json")
    assert output.code and f'"code": "{code}"' in output.out
    assert (repo.head(), repo.status(), len(repo.memory.inbox())) == (head, [], 2)


def test_one_by_one(repo, keys):
    with patch("gitmem.cli.capture_commands.sys") as system:
        system.stdin.isatty.return_value = True
        output = repo.cli("inbox", "accept", "-i", stdin=b"e\nCall bun directly\nd\n")
    assert output.code == 0 and "Evidence:" in output.out
    assert (repo.found(), repo.memory.inbox()) == (["Call bun directly"], [])


def test_a_transcripts_text_cannot_control_the_terminal(repo):
    Claude(repo.root).reject("npm install", "no npm \x1b[2J\u202e here please")
    shown = repo.cli("capture").out + repo.cli("inbox", "show", "all").out
    assert "no npm" in shown and "\x1b" not in shown and "\u202e" not in shown


def test_over_mcp(repo, keys):
    with in_process(repo) as agent:
        assert [draft["key"] for draft in agent.call("trw_inbox")["drafts"]] == keys
        assert agent.refused("trw_inbox", accept=keys[:1], dismiss=["ffff"])["code"] == "not_found"
        assert repo.found() == []
        reply = agent.call("trw_inbox", accept=keys[0], summary="Call bun", dismiss=keys[1:])
    assert (reply["imported"], reply["dismissed"]) == (1, keys[1:])
    assert (repo.found(), repo.memory.inbox()) == (["Call bun"], [])


def test_over_rest(repo, keys):
    with (
        site_of(repo) as server,
        server.client(repo.memory.create_token("t", write=True).secret) as http,
    ):
        assert [draft["key"] for draft in http.get("/api/inbox").json()["drafts"]] == keys
        accepted = http.post("/api/inbox/accept", json={"keys": keys[:1], "summary": "Call bun"})
        assert accepted.json()["imported"] == 1
        assert http.post("/api/inbox/dismiss", json={"keys": ["ffff"]}).status_code == 404
        assert http.post("/api/inbox/dismiss", json={"keys": keys[1:]}).status_code == 200
        assert http.get("/api/report").json()["sessions"] == 5
    assert (repo.found(), repo.memory.inbox()) == (["Call bun"], [])


def test_the_gate(repo, keys):
    def holder(name, **rights):
        return Memory.open(repo.root, token=repo.memory.create_token(name, **rights).secret)

    reader, confined = holder("reader"), holder("confined", write=True, partitions="web")
    assert len(reader.inbox()) == 2
    denied = [confined.inbox, confined.report, holder("writer", write=True).capture]
    for memory in (reader, confined):
        denied += [
            lambda m=memory: m.accept_drafts("all"),
            lambda m=memory: m.dismiss_drafts("all"),
        ]
    for call in denied:
        with pytest.raises(GitmemError, match="token"):
            call()
    assert "wrap" not in confined.context().text + confined.context(command=WRAPPED).text


def test_an_acceptance_is_undone_only_while_the_learning_is_unchanged(repo, keys):
    [entry] = repo.memory.accept_drafts(keys[0]).entries
    repo.memory.dismiss_drafts(keys[1])
    assert "back in the inbox" in repo.cli("inbox", "undo", keys[1]).out
    repo.memory.update(entry.id, tags=["mine"])
    for key, said in ((keys[0], "changed since"), (keys[1], "neither accepted nor dismissed")):
        with pytest.raises(GitmemError, match=said):
            repo.memory.reopen_draft(key)
    assert [draft.key for draft in repo.memory.inbox()] == keys[1:] and len(repo.found()) == 1
