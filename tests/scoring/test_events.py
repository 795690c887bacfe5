"""Events reach the events ref by way of the journal, and every change the audit log."""

import json
import os
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from jsonschema import Draft7Validator

from gitmem.model.schemas import schema
from tests.repos import Repo, on_day, session

REF, JOURNAL = "refs/gitmem/events", ".git/gitmem/journal/open.jsonl"


def committed(repo):
    paths = repo.git("ls-tree", "-r", "--name-only", REF, "batches").split()
    return [json.loads(line) for p in paths for line in repo.git("show", f"{REF}:{p}").splitlines()]


def share(repo, files, branch="gitmem-events"):
    """Puts files on a branch with no parent, as a teammate's gitmem would."""
    repo.git("switch", "-q", "--orphan", branch)
    repo.git("add", *(repo.write(path, text) for path, text in files.items()))
    repo.git("commit", "-qm", "Events")
    repo.git("switch", "-q", "main")


def line(id, number, **changes):
    record = {"v": 1, "time": "2020-01-01T00:00:00Z", "nonce": f"{number:08}", "kind": "helpful"}
    return json.dumps(record | {"learning": id, "session": f"{number:016}"} | changes) + "\n"


def test_a_hundred_recalls_leave_the_tree_clean_for_a_pull(repo):
    id = repo.specific()
    clone = repo.clone("clone")
    for number in range(100):
        with session(str(number)):
            clone.memory.recall("WAL")
    repo.memory.update(id, tags=["changed"])
    assert clone.status() == []
    clone.git("pull", "--ff-only")
    assert 0.5 < clone.impact(id) < 0.7


def test_a_batch_holds_no_query_task_or_name(repo):
    id, head = repo.specific(), repo.head()
    with session("walrus"):
        repo.cli("recall", "parallel tests zebra")
        assert repo.json("log", "--events")["events"][0]["recorded_in"] is None
        answer = repo.json("feedback", id, "--yes", "--task", "otter")
    events = committed(repo)
    assert [event["kind"] for event in events] == ["recalled", "helpful"]
    assert all(map(Draft7Validator(schema("event")).is_valid, events))
    history = repo.git("log", "-p", "--format=fuller", REF)
    assert "[skip ci]" in history
    assert not [word for word in ("walrus", "zebra", "otter", "ester") if word in history]
    assert {e["recorded_in"] for e in repo.json("log", "--events")["events"]} == {
        answer["events_commit"]
    }
    assert (repo.head(), repo.status()) == (head, [])


def test_what_is_no_use_leaves_no_event(repo):
    id = repo.specific()
    for command in ("recent", "recall", f"show {id}", "recall WAL --no-record", f"why {id}"):
        assert id in repo.cli(*command.split()).out
    repo.cli("recall", "WAL", "--at", "HEAD")
    assert repo.kinds() == []


def test_only_what_fits_the_budget_was_shown(repo):
    repo.fill(*(f"Cache rule number {number}" for number in range(5)))
    shown = repo.cli("recall", "cache", "--budget", "40").out.count("L-")
    assert 0 < shown < 5 and repo.kinds() == ["recalled"] * shown


def test_a_recall_counts_and_surfacing_does_not(repo):
    asked, unasked = repo.specific("Rule one"), repo.specific("Rule two")
    start = repo.impact(asked)
    repo.memory.mark_shown([repo.memory.show(asked)])
    repo.memory.mark_shown([repo.memory.show(unasked)], automatic=True)
    assert start == repo.impact(unasked) < repo.impact(asked)


def test_asking_twice_gives_one_answer(repo):
    id = repo.specific()
    start, first = repo.impact(id), repo.memory.recall("WAL")
    assert repo.memory.recall("WAL") == first and start < first[0].impact == repo.impact(id)
    assert repo.kinds() == ["recalled"]


def test_an_old_or_large_journal_is_committed(repo):
    repo.fill(*(f"Cache rule number {number}" for number in range(200)))
    repo.memory.recall("cache", limit=1)
    with on_day(2):
        repo.memory.recall("cache", limit=1)
    assert len(committed(repo)) == 2
    for name in "ab":
        with session(name):
            repo.memory.recall("cache", limit=200)
    assert len(committed(repo)) == 402 and repo.memory.status().journalled_events == 0


@pytest.mark.parametrize("damage", [b'{"v":1,"time":"20', b"\0\xff" * 9, b"[" * 5000, b"7\n"])
def test_a_torn_line_loses_nothing_else(repo, damage):
    id = repo.specific()
    repo.memory.recall("WAL")
    for log in (JOURNAL, ".git/gitmem/audit.jsonl"):
        repo.write(log, (repo.root / log).read_bytes() + damage)
    repo.memory.feedback(id, True)
    assert [event["kind"] for event in committed(repo)] == ["recalled", "helpful"]
    assert [record.action for record in repo.memory.audit_log()] == ["feedback", "learn"]


def test_damage_in_the_journal_is_set_aside_and_never_shared(repo):
    id = repo.specific()
    repo.write(JOURNAL, '{"v":1,"time":7}\ntorn\n' + line(id, 1, v=2) + line(id, 2, kind="liked"))
    repo.memory.feedback(id, True)
    assert sorted(event["kind"] for event in committed(repo)) == ["helpful", "helpful", "liked"]
    assert repo.read(".git/gitmem/journal/damaged.bak") == '{"v":1,"time":7}\ntorn\n'
    assert "2 damaged lines" in repo.notices[0]


@pytest.mark.parametrize("moment", ["0001-01-01T00:00:00Z", "9999-12-31T23:59:59Z"])
def test_a_clock_that_leaps_is_named_once(repo, monkeypatch, moment):
    id = repo.specific()
    monkeypatch.setenv("GITMEM_NOW", moment)
    first, second = (repo.cli("feedback", id, "--yes") for _ in range(2))
    assert (first.code, second.code) == (0, 0)
    assert f"The clock says {moment[:10]}" in first.err and "clock" not in second.err


def test_what_a_clock_that_ran_ahead_left_does_not_last(repo):
    id, ahead = repo.specific(), time.time() + 1e8
    with on_day(1000):
        repo.memory.recall("WAL")
    os.utime(repo.root / repo.write(f".git/gitmem/live/main/{'0' * 16}", ""), (ahead, ahead))
    repo.memory.recall("WAL")
    assert [e["learning"] for e in committed(repo) if e["session"] != "0" * 16] == [id, id]


@pytest.mark.parametrize("durable", [False, True])
def test_fsync_on_append(repo, monkeypatch, durable):
    repo.configure(fsync_on_append=durable)
    id, synced, fsync = repo.specific(), set(), os.fsync
    monkeypatch.setattr(os, "fsync", lambda file: (synced.add(os.fstat(file).st_ino), fsync(file)))
    repo.memory.recall("WAL")
    repo.memory.update(id, tags=["new"])
    logs = (repo.root / JOURNAL, repo.root / ".git/gitmem/audit.jsonl")
    assert [log.stat().st_ino in synced for log in logs] == [durable] * 2


def test_writers_beside_a_commit_of_the_journal_lose_nothing(repo):
    id = repo.specific()
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda n: repo.memory.feedback(id, True, task=str(n)), range(30)))
    assert len({event["task"] for event in committed(repo)}) == 30


def test_a_plain_clone_has_the_same_scores(repo):
    id = repo.confirm(repo.specific())
    repo.git("branch", "gitmem-events", REF)
    clone = repo.clone("clone")
    assert clone.impact(id) == repo.impact(id) > 0.7
    clone.confirm(id, 1)
    clone.git("push", "origin", f"{REF}:refs/heads/gitmem-events")
    repo.index_file.unlink()
    assert repo.clone("third").impact(id) == clone.impact(id) > repo.impact(id)


def test_repeated_unknown_and_malformed_events_change_nothing(repo):
    id = repo.specific()
    good = line(id, 1) + line(id, 2)
    bad = line(id, 3, kind="liked") + line(id, 4, v=2) + line(id, 5, time="2020-13-01T00:00:00Z")
    share(repo, {"batches/a/a.jsonl": good, "batches/b/b.jsonl": f"{bad}{{\n{good}"})
    assert repo.clone("clone").kinds() == ["helpful", "helpful"]


def test_a_higher_epoch_is_not_undone_by_an_old_clone(repo):
    id = repo.specific()
    clone = repo.clone("clone")
    clone.confirm(id)
    share(repo, {"epoch": "2\n", "batches/a/a.jsonl": line(id, 1, kind="recalled")})
    clone.git("fetch")
    clone.confirm(id, 1, helpful=False)
    assert clone.kinds() == ["recalled", "unhelpful"]
    assert clone.git("show", f"{REF}:epoch") == "2" and "purged" in clone.notices[0]


def test_age_is_in_active_days(repo):
    id, other = repo.specific(), repo.memory.learn("Something else").id
    start = repo.impact(id)
    with on_day(400):
        assert repo.impact(id) == start
    for day in (400, 500):
        with on_day(day):
            repo.memory.feedback(other, True)
    with on_day(900):
        assert start - 0.03 < repo.impact(id) < start
        assert "2 active days" in repo.cli("why", id).out
    assert repo.impact(id) == start and repo.impact(other) < 0.5


def test_an_imported_learning_is_as_young_as_its_import(repo):
    other = repo.memory.learn("Something else").id
    for day in range(-5, 0):
        with on_day(day):
            repo.memory.feedback(other, True)
    repo.fill({"summary": "Old rule", "date": "2015-01-01"}, "New rule")
    assert len({hit.impact for hit in repo.memory.recall("rule", record=False)}) == 1


def test_the_audit_log_has_who_what_and_how(repo):
    id = repo.json("learn", "One", "--no-commit")["id"]
    repo.memory.commit(id)
    repo.memory.update(id, summary="Two", branch="proposal")
    repo.write_learning("by-hand.yaml", "summary: Three\n")
    repo.cli("validate", "--fix")
    repo.cli("promote", id)
    records = repo.json("log", "--audit")["audit"][::-1]
    assert [f"{r['action']} by {r['interface']}" for r in records] == [
        *("learn by cli", "commit by api", "update by api", "fix by cli", "promote by cli")
    ]
    assert {record["who"] for record in records} == {"Tester <tester@example.invalid>"}
    assert records[-1]["commit"] == repo.head() and len(repo.memory.audit_log(id[:6])) == 4


def test_worktrees_share_one_ledger(repo, tmp_path):
    id = repo.specific()
    repo.git("worktree", "add", tmp_path / "linked")
    Repo(tmp_path / "linked").memory.recall("WAL")
    assert repo.kinds(id) == ["recalled"]
