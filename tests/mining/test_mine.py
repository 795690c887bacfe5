"""Proposing learnings from real histories."""

import json

import pytest

from gitmem.git.reader import Commit
from gitmem.mining import commit_messages
from gitmem.mining.candidates import Candidate, shortlist
from gitmem.mining.vocabulary import Vocabulary
from tests.llm.test_writer import answer, use_command
from tests.repos import posix_only

CAUSE = "The pool handed out closed sockets, because the proxy drops idle ones after 60 seconds."
FIX = f"Fix resets in the worker\n\n{CAUSE}\n\nSigned-off-by: A <a@example.invalid>"
STATED = "Stripe sends each webhook at least once, so handlers must be idempotent"
WARNING = "Do not reorder these calls, because flush() fails on a closed journal."
REASON = "It served stale totals after a currency change."
FACT = "Windows cannot replace a file while another process has it open."
POOL = "import os\n\n\ndef connect():\n    return Pool(recycle=50)\n"
JOURNAL = f"def stop():\n    # {WARNING}\n    flush()\n    close()\n\n\nrun()\n"
SECRET = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"


def commit(repo, message, files, *options):
    repo.git("add", *(repo.write(path, text) for path, text in files.items()))
    repo.git("commit", "-q", "-m", message, *options)
    return repo.head()


def revert(repo, reason):
    repo.git("revert", "--no-edit", "HEAD")
    repo.git("commit", "-q", "--amend", "-m", repo.git("log", "-1", "--format=%B"), "-m", reason)
    return repo.head()


def candidates(*messages, author="Ann <ann@example.invalid>", paths=()):
    """The messages are of commits a month apart, newest first."""
    commits = [
        Commit(f"{n + 1:040x}", *[(99 - n) * 2_600_000] * 2, author, message)
        for n, message in enumerate(messages)
    ]
    return list(commit_messages.candidates_in(commits, Vocabulary(commits, paths)))


def from_message(message, **options):
    return [one.summary for one in candidates(message, **options)]


def keys(items):
    return [one.key for one in items]


@pytest.fixture
def history(repo):
    commit(repo, "Add the pool", {"pool.py": POOL.replace("recycle=50", "")})
    repo.commits = {
        "fix": commit(repo, FIX, {"pool.py": POOL}, "--date=2021-03-04T05:06:07Z"),
        "comment": commit(repo, "Add the journal", {"journal.py": JOURNAL}),
        "learning": commit(repo, f"Add hooks\n\nLearning: {STATED}", {"hooks.py": "seen = {}\n"}),
    }
    repo.middle = repo.commits.pop("comment")
    commit(repo, "Cache the totals", {"app.py": "print(cached)\n"})
    repo.commits["revert"] = revert(repo, REASON)
    commit(repo, "Import more", {"pool.py": f"import sys\n{POOL}", "journal.py": f"\n{JOURNAL}"})
    return repo


def test_each_kind_is_cited_anchored_and_ranked_and_nothing_is_written(history):
    head, found = history.head(), history.json("mine")["proposals"]
    assert {p["kind"]: p["commit"] for p in found} == history.commits
    assert {p["summary"]: [(a["path"], a["lines"]) for a in p["anchors"]] for p in found} == {
        STATED: [("hooks.py", "1-1")],
        f'Reverted "Cache the totals": {REASON}': [("app.py", "1-1")],
        f"Fix resets in the worker: {CAUSE}": [("pool.py", "6-6")],
    }
    assert found[0]["kind"] == "learning"
    assert [p["score"] for p in found] == sorted((p["score"] for p in found), reverse=True)
    assert f"{found[0]['key']}  learning  {STATED}" in history.cli("mine", "-n", 1).out
    assert (history.head(), history.status()) == (head, [])


def test_accepting_by_key_stores_it_once_whatever_the_limit(history):
    fix = next(p for p in history.memory.mine() if p.kind == "fix")
    assert history.json("mine", "-n", 1, "--accept", fix.key[:6])["imported"] == 1
    entry = history.memory.recent()[0].entry
    assert (entry.source_type, entry.source_ref, entry.type) == ("commit", fix.commit, "bug")
    assert entry.created.isoformat() == "2021-03-04T05:06:07+00:00"
    assert (entry.detail, entry.anchors) == (CAUSE, fix.anchors) and entry.imported > entry.created
    assert history.memory.accept(fix).duplicates == 1
    history.memory.update(entry.id, summary="Recycle sockets early", status="obsolete")
    assert history.json("mine", "--accept", fix.key, code=1)["error"]["code"] == "not_found"


def test_the_result_has_what_was_accepted(history):
    result = history.memory.accept(*history.memory.mine(limit=1))
    assert [entry.summary for entry in result.entries] == [STATED]


def test_a_branch_gets_all_that_are_listed(history):
    head = history.head()
    assert history.json("mine", "-n", 3, "--branch", "mined")["imported"] == 3
    assert sum("/learnings/" in path for path in history.files_in("mined")) == 3
    assert (history.head(), history.status()) == (head, [])


def test_interactive_asks_on_a_terminal_only(history, monkeypatch):
    assert history.cli("mine", "--interactive").code == 2
    answers = iter("ynq")
    monkeypatch.setattr("gitmem.cli.import_commands.sys", type("sys", (), {"stdin": Keyboard}))
    monkeypatch.setattr("click.termui.visible_prompt_func", lambda _: next(answers))
    assert "Accepted 1 learning." in history.cli("mine", "--interactive", "--no-commit").out
    assert history.found() == [STATED] and history.subject() == "Import more"
    assert [one.kind for one in history.memory.mine()] == ["fix"]


class Keyboard:
    isatty = staticmethod(lambda: True)


def test_since_takes_a_revision_or_a_time(history):
    since = history.middle
    assert {p.kind for p in history.memory.mine(since=since)} == {"learning", "revert"}
    assert history.memory.mine(since="2099-01-01") == []
    assert history.json("mine", "--since", "nonsense", code=1)["error"]["code"] == "bad_since"


def test_proposals_wait_in_the_inbox_and_a_dismissed_one_stays_away(history):
    assert history.memory.mine(dry_run=True) and history.memory.inbox() == []
    stated, reverted, fix = history.memory.mine()
    history.memory.mine(since="2099-01-01")
    assert keys(history.memory.inbox()) == keys([stated, reverted, fix])
    assert f"Commit {fix.commit[:10]}, at pool.py:6-6." in history.cli("inbox", "show", fix.key).out
    assert history.memory.dismiss_drafts(reverted.key[:5]) == [reverted.key]
    [entry] = history.memory.accept_drafts(fix.key, summary="Recycle sockets early").entries
    assert (entry.source_ref, entry.anchors, entry.detail) == (fix.commit, fix.anchors, CAUSE)
    assert keys(history.memory.mine(all=True)) == keys(history.memory.inbox()) == [stated.key]
    history.memory.accept(stated)
    assert history.memory.inbox() == []


def test_what_a_teammate_accepted_leaves_the_inbox(history):
    other = history.clone("other")
    other.memory.accept(*other.memory.mine(limit=2))
    history.memory.mine()
    history.git("pull", "-q", str(other.root), "HEAD")
    assert [one.summary for one in history.memory.inbox()] == [f"Fix resets in the worker: {CAUSE}"]


@posix_only
def test_the_writer_judges_and_words_each_proposal_once(history):
    _, reverted, fix = history.memory.mine()
    verdicts = [answer(fix.key, summary="Recycle sockets."), answer(reverted.key, keep=False)]
    drafts = [json.loads(verdict)["drafts"][0] for verdict in verdicts]
    sent = use_command(history, json.dumps({"drafts": drafts}))
    assert len(history.json("mine", "--no-writer")["proposals"]) == 3 and not sent.exists()
    for _ in range(2):
        assert [one.summary for one in history.memory.mine()] == [STATED, "Recycle sockets."]
    assert sent.read_text("utf-8").count("You are editing") == 1
    assert [one.worded for one in history.memory.inbox()] == [False, True]


def test_a_long_history_lists_only_what_is_likely(history, monkeypatch):
    monkeypatch.setattr("gitmem.mining.mine._SHORT_HISTORY", 3)
    commit(history, f"Fix saving\n\n{FACT}", {"save.py": "retry(replace)\n"})
    assert {one.summary for one in history.memory.mine()} == {STATED, f"Fix saving: {FACT}"}
    unlikely = history.memory.mine(all=True, dry_run=True)[-1]
    assert history.json("mine", "--accept", unlikely.key)["imported"] == 1


def test_code_is_followed_through_a_rename_and_a_fix_that_is_gone_is_dropped(repo):
    commit(repo, FIX, {"pool.py": POOL})
    repo.git("mv", "pool.py", "db.py")
    repo.git("commit", "-q", "-m", "Rename")
    [moved] = repo.memory.mine()
    assert list(map(str, moved.anchors)) == ["db.py:1-5"]
    commit(repo, "Rewrite", {"db.py": "connect = None\n"})
    assert repo.memory.mine() == []


def test_a_fix_that_a_comment_explains_is_dropped(repo):
    commit(repo, FIX, {"pool.py": f"# The proxy drops idle sockets after 60 seconds.\n{POOL}"})
    assert repo.memory.mine() == []


def test_of_several_changes_only_the_one_that_is_named_is_anchored(repo):
    files = {"a.py": "move_file(a, b)\n", "b.py": "x = 1\n"}
    commit(repo, "Fix saving\n\nOn Windows `move_file` cannot replace a file that is open.", files)
    commit(repo, FIX, {"c.py": "y = 1\n", "d.py": "z = 1\n"})
    found = [(list(map(str, one.anchors)), one.files) for one in repo.memory.mine()]
    assert found == [(["a.py:1-1"], ()), ([], ())]


def test_an_errors_text_is_whole():
    error = "EPERM: operation not permitted, rename 'a.tmp' -> 'a'"
    [summary] = from_message(f'Revert "Save at once"\n\nIt failed with:\n\n    {error}\n')
    assert summary.endswith(f"It failed with: `{error}`")


def test_a_change_that_came_back_or_was_only_postponed_is_not_likely():
    undone = 'Revert "Cache totals"\n\nIt broke each nightly export of overdue customer invoices.'
    assert [one.is_likely for one in candidates(undone)] == [True]
    assert [one.is_likely for one in candidates(f"{undone} Out for now.")] == [False]
    assert candidates("Cache totals", undone) == []


def test_what_broke_before_ranks_higher():
    message = f"Fix the symlink race in staging\n\n{FACT}"
    [once], [again] = candidates(message), candidates(message, "Fix another symlink race")
    assert again.score > once.score and "Similar fixes" in again.detail


def test_a_name_of_the_projects_own_is_no_outside_fact():
    message = "Fix saving\n\nWith Quokka a file cannot be replaced while it is open."
    assert candidates(message)[0].is_likely
    assert not candidates(message, paths=[f"quokka/{n}.py" for n in range(3)])[0].is_likely


def test_a_reverted_revert_gives_nothing(repo):
    commit(repo, "Cache the totals", {"app.py": "print(cached)\n"})
    revert(repo, REASON)
    revert(repo, "The stale totals were caused by the rates service after all.")
    assert repo.memory.mine() == []


def test_files_that_are_not_the_projects_own_code_give_nothing(repo):
    for path in ("vendor/a.py", "guide.md", ".trw/a.py"):
        commit(repo, FIX, {path: POOL})
    commit(repo, FIX, {"made.py": f"# Generated by protoc\n\n{POOL}"})
    assert repo.memory.mine() == []


def test_empty_shallow_and_partial_clones(history, tmp_path):
    assert history.create(tmp_path / "empty", empty=True).json("mine") == {"proposals": []}
    shallow = history.clone("shallow", "--depth=1").cli("mine")
    assert shallow.code == 0 and "shallow" in shallow.err
    partial = history.clone("partial", "--filter=blob:none")
    objects = partial.git("count-objects", "-v")
    assert {p.kind for p in partial.memory.mine()} == set(history.commits)
    assert partial.git("count-objects", "-v") == objects
    treeless = history.clone("treeless", "--filter=tree:0")
    assert {p.kind for p in treeless.memory.mine()} == set(history.commits)


@pytest.mark.parametrize(
    "message",
    [
        "Fix bug",
        "Fix bug\n\nIt was broken because of an error.",
        f"Fix typo in the pool\n\n{CAUSE}",
        f"Bump urllib3 from 1.0 to 2.0\n\n{CAUSE}",
        f"Release 1.2.0\n\n{CAUSE}",
        "Add export\n\nUsers asked for CSV files, so the report page now offers them.",
        f'Revert "Cache the totals"\n\nThis reverts commit {"b" * 40}.',
        'Revert "Cache the totals"\n\nReverts shop/shop#12\n\nBroke the build.',
        "Use the pool\n\nLearning-Applied: L-12345678 and some more words",
        f"learn: Fix resets because the proxy drops idle sockets\n\nlearn L-1234abcd\n  {CAUSE}",
        f"Fix resets\n\n{CAUSE} Try it with {SECRET}.",
        f"Log in\n\nLearning: The staging token is {SECRET} for everyone",
    ],
)
def test_routine_or_secret_messages_give_nothing(message):
    assert from_message(message) == []


def test_bots_give_nothing():
    assert from_message(FIX, author="renovate[bot] <bot@example.invalid>") == []


def test_summaries_stand_alone():
    assert from_message(f"Fix bug\n\n{CAUSE}") == [CAUSE]
    assert from_message("Revert lazy imports because they deadlock under gevent") == [
        'Reverted "lazy imports" because they deadlock under gevent'
    ]
    wrapped = "Tune\n\nLearning: Redis evicts\nlocks first\nLearning: Cron runs in UTC\nAcked-by: A"
    assert from_message(wrapped) == ["Redis evicts locks first", "Cron runs in UTC"]
    assert len(from_message("Tune\n\nLearning: " + "Redis evicts locks " * 99)[0]) <= 500


def test_the_shortlist_keeps_only_the_best():
    candidates = (Candidate("fix", str(score), "", "", score) for score in (3, 9, 9, 1, 5, 4))
    assert [candidate.score for candidate in shortlist(candidates, 2)] == [9, 5]


@pytest.mark.parametrize(
    ("body", "summaries"),
    [
        (f"Learnings:\n- {STATED}\n- {CAUSE}", [STATED, CAUSE]),
        (
            "Learning: run this before a schema change:\n\n    make check",
            ["run this before a schema change: make check"],
        ),
        (f"Root-cause: {CAUSE}", [f"Fix a crash in lint: Root-cause: {CAUSE}"]),
        (
            f"At first I thought it was caused by DNS_CACHE failing in resolve().\n\n{CAUSE}",
            [f"Fix a crash in lint: {CAUSE}"],
        ),
    ],
)
def test_lists_commands_and_true_causes_are_kept(body, summaries):
    assert from_message(f"Fix a crash in lint\n\n{body}") == summaries


def test_what_was_reverted_teaches_only_through_its_revert(repo):
    commit(repo, f"Cache the totals\n\nLearning: {STATED}", {"app.py": "print(cached)\n"})
    revert(repo, REASON)
    assert [proposal.kind for proposal in repo.memory.mine()] == ["revert"]
    assert (
        from_message("Revert button asks first\n\nEditors get a modal dialog with two choices.")
        == []
    )
