"""Commit messages pass conventional-commit linters, and a learning's words cannot act in them."""

import re

import pytest


def message(repo):
    return repo.git("log", "-1", "--format=%B")


def test_the_default_subjects(repo):
    repo.memory.init()
    assert repo.subject() == "chore(memory): set up gitmem"
    id = repo.memory.learn("Enable WAL.").id
    assert message(repo) == f"chore(memory): learn Enable WAL\n\nlearn {id}"
    repo.memory.update(id, status="obsolete")
    assert repo.subject() == "chore(memory): retire Enable WAL"
    repo.fill("One", "Two")
    assert repo.subject() == "chore(memory): import 2 learnings"


@pytest.mark.parametrize(
    "summary", ["Word " * 99, "x" * 500, "长" * 300, "...", "A\n\nB: c", "\x1b[2J"]
)
def test_every_subject_is_conventional(repo, summary):
    repo.memory.learn(summary)
    subject, blank, *body = message(repo).split("\n")
    assert re.fullmatch(r"chore\(memory\): [a-z]+ .*[^.\s]", subject)
    assert subject.isprintable() and len(subject) <= 72
    assert (blank, len(body)) == ("", 1)


@pytest.mark.parametrize(
    ("summary", "trigger"),
    [
        ("Fixes #12", r"#\d"),
        ("Closes team/app#12 and GH-13", r"#\d|GH-\d"),
        ("Closes https://example.invalid/issues/12", "://"),
        ("Ask @release-team", "@"),
        ("Use [skip ci] for docs", r"\[skip ci\]"),
        ("Use ***NO_CI*** for docs", r"\*\*\*NO_CI"),
        ("x\n\nCo-authored-by: y", r"(?m)^Co-authored-by"),
    ],
)
def test_hosts_find_nothing_to_act_on(repo, summary, trigger):
    assert re.search(trigger, summary)
    result = repo.memory.learn(summary)
    assert not re.search(trigger, message(repo))
    assert repo.memory.show(result.id).entry.summary == summary


def test_the_subject_is_a_setting(repo):
    repo.configure(commit_subject="[PROJ-1] {type} {id}: {summary}")
    result = repo.memory.learn("Keep {id} and $(date) as text", type="note")
    assert repo.subject() == f"[PROJ-1] note {result.id}: Keep (id) and $(date) as text"


def test_the_clock_can_be_set(repo, monkeypatch):
    monkeypatch.setenv("GITMEM_NOW", "2031-02-03T04:05:06Z")
    assert repo.memory.learn("One").entry.created.isoformat() == "2031-02-03T04:05:06+00:00"
    assert repo.git("log", "-1", "--format=%aI").startswith("2031-02-03T04:05:06")
