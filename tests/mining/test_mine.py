"""Proposing learnings from real histories."""

import pytest

from gitmem.git.reader import Commit
from gitmem.mining import comments, commit_messages
from gitmem.mining.candidates import Candidate, shortlist

CAUSE = "The pool handed out closed sockets, because the proxy drops idle ones after 60 seconds."
FIX = f"Fix resets in the worker\n\n{CAUSE}\n\nSigned-off-by: A <a@example.invalid>"
STATED = "Stripe sends each webhook at least once, so handlers must be idempotent"
WARNING = "Do not reorder these calls, because flush() fails on a closed journal."
REASON = "It served stale totals after a currency change."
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


def from_message(message, author="Ann <ann@example.invalid>"):
    return [
        c.summary for c in commit_messages.candidates_in([Commit("a" * 40, 0, 0, author, message)])
    ]


def from_source(path, source):
    return list(comments.candidates_in(path, source, range(1, source.count("\n") + 1)))


@pytest.fixture
def history(repo):
    commit(repo, "Add the pool", {"pool.py": POOL.replace("recycle=50", "")})
    repo.commits = {
        "fix": commit(repo, FIX, {"pool.py": POOL}, "--date=2021-03-04T05:06:07Z"),
        "comment": commit(repo, "Add the journal", {"journal.py": JOURNAL}),
        "learning": commit(repo, f"Add hooks\n\nLearning: {STATED}", {"hooks.py": "seen = {}\n"}),
    }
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
        f"In journal.py (stop): {WARNING}": [("journal.py", "4-5")],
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


class Keyboard:
    isatty = staticmethod(lambda: True)


def test_since_takes_a_revision_or_a_time(history):
    since = history.commits["comment"]
    assert {p.kind for p in history.memory.mine(since=since)} == {"learning", "revert"}
    assert history.memory.mine(since="2099-01-01") == []
    assert history.json("mine", "--since", "nonsense", code=1)["error"]["code"] == "bad_since"


def test_code_is_followed_through_a_rename_and_ranks_lower_once_gone(repo):
    commit(repo, FIX, {"pool.py": POOL})
    repo.git("mv", "pool.py", "db.py")
    repo.git("commit", "-q", "-m", "Rename")
    [moved] = repo.memory.mine()
    assert list(map(str, moved.anchors)) == ["db.py:1-5"]
    repo.git("mv", "db.py", "pool.py")
    commit(repo, "Rewrite", {"pool.py": "connect = None\n"})
    [rewritten] = repo.memory.mine()
    assert (rewritten.key, rewritten.anchors, rewritten.files) == (moved.key, (), ("pool.py",))
    assert rewritten.score < moved.score
    repo.git("rm", "-q", "pool.py")
    assert repo.memory.mine() == []


def test_a_reverted_revert_gives_nothing(repo):
    commit(repo, "Cache the totals", {"app.py": "print(cached)\n"})
    revert(repo, REASON)
    revert(repo, "The stale totals were caused by the rates service after all.")
    assert repo.memory.mine() == []


def test_files_that_are_not_the_projects_own_code_give_nothing(repo):
    paths = ("vendor/a.py", "a.md", ".trw/a.py", "marked.py")
    files = dict.fromkeys(paths, JOURNAL) | {"made.py": f"# Generated by protoc\n\n{JOURNAL}"}
    commit(repo, "Add files", files | {".gitattributes": "marked.py linguist-generated\n"})
    commit(repo, FIX, {"guide.md": "Text\n"})
    repo.write("app.py", JOURNAL)
    assert repo.memory.mine() == []


def test_empty_shallow_and_partial_clones(history, tmp_path):
    assert history.create(tmp_path / "empty", empty=True).json("mine") == {"proposals": []}
    shallow = history.clone("shallow", "--depth=1").cli("mine")
    assert shallow.code == 0 and "shallow" in shallow.err and WARNING in shallow.out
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
    assert from_message(FIX, "renovate[bot] <bot@example.invalid>") == []


def test_summaries_stand_alone():
    assert from_message(f"Fix bug\n\n{CAUSE}") == [CAUSE]
    assert from_message("Revert lazy imports because they deadlock under gevent") == [
        'Reverted "lazy imports" because they deadlock under gevent'
    ]
    wrapped = "Tune\n\nLearning: Redis evicts\nlocks first\nLearning: Cron runs in UTC\nAcked-by: A"
    assert from_message(wrapped) == ["Redis evicts locks first", "Cron runs in UTC"]
    assert len(from_message("Tune\n\nLearning: " + "Redis evicts locks " * 99)[0]) <= 500


@pytest.mark.parametrize(
    ("path", "source", "code"),
    [
        ("a.c", f"/*\n * WARNING: {WARNING}\n */\nflush();\n", (4, 4)),
        ("a.ts", f"// {WARNING}\n\nflush();\nclose();\n", (3, 4)),
        ("a.sql", f"-- {WARNING}\nCOMMIT;\n", (2, 2)),
        ("a.py", f"flush()  # {WARNING}\n", (1, 1)),
    ],
)
def test_comment_styles(path, source, code):
    assert [(c.statement, c.comment.code) for c in from_source(path, source)] == [(WARNING, code)]


@pytest.mark.parametrize(
    "text",
    [
        "# WARNING: do not remove this!",
        f"# TODO: {WARNING}",
        "# Read the port from the settings file. Otherwise, take the default of the scheme.",
        "# Usage: prune [-f]\n# With -f, do not print an error when a folder is missing.",
        "# Copyright Acme. You must not use this file, because the terms reject it.",
        f'text = """\n# {WARNING}\n"""',
        f'print("a # {WARNING}")',
        f"# {WARNING} {SECRET}",
    ],
)
def test_comments_that_teach_nothing(text):
    assert from_source("a.py", f"{text}\nrun()\n") == []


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
