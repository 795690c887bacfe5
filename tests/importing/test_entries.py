"""A file is cut where a person would cut it, whatever its language and its tool."""

import pytest

from tests.importing.test_import_prose import entries

pytestmark = pytest.mark.usefixtures("keywords_only")

LOG = """\
# Errors

What went wrong, newest first.

## [ERR-20250310-001] bug

**Logged**: 2025-03-10T09:01:00Z
**Priority**: HIGH
**Status**: pending
**Area**: backend

### Summary
The worker drops jobs that are in flight at a restart.

### Suggested Fix
Drain the queue first.

### Metadata
- Source: conversation
- Related Files: `src/queue.py:12`, src/worker.py
- Tags: queue, restart
"""


def summaries(repo, path, text):
    return [entry.summary for entry in entries(repo, path, text)]


@pytest.mark.parametrize("text", [LOG, LOG.replace("\n", "\r\n"), LOG.encode("utf-16")])
def test_labelled_lines_become_fields(repo, text):
    [entry] = entries(repo, ".learnings/ERRORS.md", text)
    assert entry.summary == "The worker drops jobs that are in flight at a restart."
    assert entry.detail == "### Suggested Fix\nDrain the queue first."
    assert (entry.type, entry.importance, entry.status) == ("bug", "high", "active")
    assert (entry.files, entry.tags) == (("src/queue.py", "src/worker.py"), ("queue", "restart"))
    assert entry.created.isoformat() == "2025-03-10T09:01:00+00:00"


@pytest.mark.parametrize(
    "heading",
    [
        "2025-02-03 - {}",
        "[2025/02/03] {}",
        "{} (3 Feb 2025)",
        "February 3, 2025: {}",
        "03.02.2025 {}",
        "2025年2月3日 {}",
    ],
)
def test_a_headings_date_is_when_it_was_learned(repo, heading):
    title = "Build the lookup table once"
    text = (
        f"## {heading.format(title)}\nIt was slow.\n\nNow it is not.\n\n## 2025-04-01 Later on\nB\n"
    )
    first, _ = entries(repo, "journal.md", text)
    assert (first.summary, str(first.created.date())) == (title, "2025-02-03")
    assert first.detail == "It was slow.\n\nNow it is not."


def test_a_date_that_is_the_point_stays_in_the_text(repo):
    text = "## 2025-01-01 The old API goes away\nMove off it.\n\nSunset: 2025-06-30\n"
    [entry] = entries(repo, "lessons.md", text + "\n## Plans for 2999-01-01\n")
    assert "Sunset: 2025-06-30" in entry.detail and entry.created.month == 1


@pytest.mark.parametrize(
    "form",
    [
        "## {title}\n\n**Síntoma**: {problem}\n\n**Arreglo**: {fix}\n\n",
        "## {title}\n- **증상**: {problem}\n- **해결**: {fix}\n\n",
        "## {title}\n### 現象\n{problem}\n### 対策\n{fix}\n\n",
        "## Thema\n{title}\n## Ursache\n{problem}\n## Lösung\n{fix}\n\n",
        "**F:** {problem}\n\n**A:** {fix}\n\n",
        "- Problème: {problem}\n- Remède: {fix}\n",
        "## {problem}?\n\n- {fix}\n- Ask again if that does not help you.\n\n",
        "- {problem}\n  - {fix}\n",
    ],
)
@pytest.mark.parametrize("path", ["notes.md", "AGENTS.md"])
def test_a_problem_stays_with_its_fix(repo, path, form):
    lessons = {
        "Fixtures": ("The order suite fails on its second run.", "Truncate every table first."),
        "Clocks": ("Coupons expire an hour early in winter.", "Compare instants, not dates."),
    }
    text = "".join(form.format(title=t, problem=p, fix=f) for t, (p, f) in lessons.items())
    found = entries(repo, path, text)
    assert len(found) == 2
    for entry, parts in zip(found, lessons.values(), strict=True):
        assert all(part.rstrip(".") in entry.summary + entry.detail for part in parts)


def test_an_agent_hears_the_remedy_of_a_long_entry_in_any_language(repo):
    story = " ".join(f"Der Lauf {n} der Bestellungen brach nachts wieder ab." for n in range(20))
    entry = f"**Symptom**: {story}\n\n**Abhilfe**: Tabellen leeren.\n\n**Folge**: Alles grün.\n"
    entries(repo, "lessons.md", f"## 2025-01-01 Doppelte Schlüssel bei Bestellungen\n{entry}")
    assert "Tabellen leeren" in repo.cli("context", "doppelte Schlüssel bei Bestellungen").out


def test_lessons_under_a_session_and_items_under_a_bare_date(repo):
    text = (
        "# Lessons\n\n## Session 2025-02-04: Shop\n\n### Lesson 1: Fixtures\nEmpty the tables.\n\n"
        "### Lesson 2: Clocks\nUse instants.\n\n## 2025-03-05\n"
        "- The proxy drops idle sockets after a minute\n- Cron on the server runs in UTC\n"
    )
    assert [(e.summary, e.created.month) for e in entries(repo, "tasks/lessons.md", text)] == [
        ("Fixtures: Empty the tables.", 2),
        ("Clocks: Use instants.", 2),
        ("Lessons: The proxy drops idle sockets after a minute", 3),
        ("Lessons: Cron on the server runs in UTC", 3),
    ]


@pytest.mark.parametrize(
    ("path", "head", "timeline"),
    [
        ("a.md", "# Ausfall der Kasse am 2025-05-06", "- Alarm"),
        ("a.md", "# Ausfall der Kasse\n\n**Datum:** 2025-05-06", "- Alarm"),
        ("2025-05-06-kasse.md", "# Ausfall der Kasse", "- Alarm"),
        ("a.md", "# Ausfall der Kasse", "- 09:01 Alarm\n- 09:10 Neustart\n- 09:30 Ende"),
        ("docs/postmortems/a.md", "# Ausfall der Kasse", "- Alarm"),
    ],
)
def test_a_postmortem_is_one_learning(repo, path, head, timeline):
    parts = f"## Kurz\nNiemand konnte zahlen.\n## Ablauf\n{timeline}\n## Ursache\nPlatte voll.\n"
    [entry] = entries(repo, path, f"{head}\n\n{parts}## Maßnahmen\n- Logs rotieren\n")
    assert entry.summary.startswith("Ausfall der Kasse") and "Logs rotieren" in entry.detail


def test_the_same_topics_under_two_headings_are_still_rules(repo):
    topics = "### Tests\n- Run the {0} tests before a push\n### Style\n- Keep each {0} file short\n"
    text = f"## Server\n{topics.format('server')}## Client\n{topics.format('client')}"
    assert len(entries(repo, "AGENTS.md", text)) == 4


def test_status_pointers_and_padding_are_not_learnings(repo):
    text = """\
# Guide

This file tells agents how to work here.

See @docs/AGENTS.md

**Last updated**: 2025-01-02

## Done
- [x] Move the mailer to the new relay

## More
- [The style guide](docs/style.md)

## Ports
| Service      | Port      |
| ------------ | --------- |
| mailer       | 2525      |
| relay        | 25        |

## Files
Never edit `CHANGELOG.md`.
"""
    ports, files = entries(repo, "AGENTS.md", text)
    assert ports.summary == "Ports: mailer, 2525; relay, 25"
    assert ports.detail == "| Service | Port |\n| --- | --- |\n| mailer | 2525 |\n| relay | 25 |"
    assert files.summary == "Files: Never edit `CHANGELOG.md`."


def test_a_table_of_statements_gives_one_for_each_row(repo):
    rows = (
        "| The order suite fails on its second run | Truncate every table in the teardown |\n"
        "| Coupons expire an hour early in winter | Compare instants and never local dates |\n"
    )
    found = summaries(repo, "lessons.md", f"| Mistake | Rule |\n|---|---|\n{rows}")
    assert found[1:] == [
        "Mistake: Coupons expire an hour early in winter, "
        "Rule: Compare instants and never local dates"
    ]


def test_a_long_list_is_split_and_each_item_keeps_its_condition(repo):
    items = [f"Update the {n}th table of rates before you touch the code for it." for n in range(7)]
    text = "## Tax\nRates change often. When you add a country:\n\n- " + "\n- ".join(items)
    assert summaries(repo, "AGENTS.md", text) == [
        "Tax: Rates change often.",
        *(f"Tax: When you add a country: {item.rstrip('.')}" for item in items),
    ]
