"""Evidence from hooks alone: what a session does after it is told a learning."""

import pytest

from gitmem.agents.cues import cues_of
from tests.conftest import PG_ERROR
from tests.hook_calls import Hooks
from tests.repos import on_day

TASK = "The checkout totals are zero in the tax tests"


@pytest.fixture
def id(repo):
    summary = "Checkout totals are zero until the tax tables are seeded"
    detail = "Run `make seed`, or call load_tax_tables(). Never run `make reset`."
    return repo.memory.learn(summary, detail, tags="tests", files=["src/tax/**"]).id


def told(repo, id):
    hooks = Hooks(repo)
    assert id in hooks.prompt(TASK)
    return hooks


@pytest.mark.parametrize(
    "act, is_used",
    [
        (lambda hooks: hooks.run("make seed && make test"), True),
        (lambda hooks: hooks.edit("a.py", "pass", "load_tax_tables()"), True),
        (lambda hooks: hooks.run("make seed", "No rule to make target", 2), False),
        (lambda hooks: hooks.run("make reset"), False),
        (lambda hooks: hooks.run("grep -r 'make seed' ."), False),
        (lambda hooks: hooks.edit("a.py", "load_tax_tables()", "load_tax_tables(1)"), False),
    ],
)
def test_using_the_command_or_name_that_it_gave(repo, id, act, is_used):
    act(told(repo, id))
    assert ("used" in repo.kinds(id)) == is_used


def test_a_session_that_was_not_told_or_knew_already_earns_it_nothing(repo, id):
    Hooks(repo).run("make seed")
    knowing = Hooks(repo)
    assert id in knowing.prompt(f"{TASK}. Try make seed")
    knowing.run("make seed")
    assert repo.kinds(id) == ["surfaced"]


def test_a_commit_to_its_files_counts_if_it_matched_the_task(repo, id):
    repo.commit_file("src/tax/rates.py", "a = 1\n")
    passing = Hooks(repo)
    assert id in passing.edit("src/tax/rates.py")
    repo.commit_file("src/tax/rates.py", "a = 2\n")
    passing.send("end")
    assert "followed" not in repo.kinds(id)
    hooks = told(repo, id)
    repo.commit_file("src/tax/rates.py", "a = 3\n")
    hooks.send("end")
    assert "followed" in repo.kinds(id)


def test_it_loses_only_if_its_failure_follows_the_telling(repo):
    id = repo.memory.learn("Install libpq-dev to build psycopg2", PG_ERROR).id
    before = repo.impact(id)
    assert id in Hooks(repo).run("pip install psycopg2", PG_ERROR, 1)
    assert repo.impact(id) == before
    hooks = Hooks(repo)
    assert id in hooks.prompt("How do I build psycopg2 with libpq-dev?")
    hooks.run("pip install psycopg2", PG_ERROR, 1)
    assert "repeated" in repo.kinds(id) and repo.impact(id) < before


def test_a_warning_that_comes_with_the_result_was_not_in_time(repo):
    lesson = {"trigger": "Pushing", "impact": "Rejected", "prevention": "Fetch", "severity": "high"}
    id = repo.memory.lesson("Fetch first", commands=["git push"], **lesson).id
    hooks = Hooks(repo)
    assert id in hooks.run("git push", "error: failed to push some refs", 1)
    assert "repeated" not in repo.kinds(id)
    hooks.run("git push", "error: failed to push some refs", 1)
    assert "repeated" in repo.kinds(id)


def test_hooks_alone_promote_what_is_used_and_not_what_is_only_told(repo, id):
    idle = repo.memory.learn("The tax tests print zero totals on the checkout page", tags="x").id
    for day in range(8):
        with on_day(day):
            hooks = told(repo, id)
            hooks.run("make seed")
            hooks.send("end")
    with on_day(8):
        assert "surfaced" in repo.kinds(idle)
        assert repo.memory.promote().promoted == (id,)


def test_the_briefing_says_how_to_cite(repo, id):
    assert "`Learning-Applied: ID`" in Hooks(repo).start()


@pytest.mark.parametrize(
    "text, words",
    [
        ("Use `pnpm install` instead of `npm install`", "npm install"),
        ("`npm install` fails here", "npm install"),
        ("Run `make lint` before `git push`", "git push"),
    ],
)
def test_what_a_learning_warns_of_is_no_cue(text, words):
    assert not cues_of(text, "").are_in_call(words.split(), words.split())
