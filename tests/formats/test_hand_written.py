"""Files as people save them read like clean ones, or the message names the cause."""

import codecs
from datetime import UTC, datetime

import pytest

CLEAN = """\
created: 2026-03-14T00:00:00Z
type: decision
summary: Café orders use a queue
source_type: claude_md
tags:
  - design
  - queue
"""
SAME = {
    "BOM": codecs.BOM_UTF8 + CLEAN.encode(),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "UTF-16": CLEAN.encode("utf-16"),
    "UTF-16 big-endian without a mark": CLEAN.encode("utf-16-be"),
    "Windows-1252": CLEAN.encode("cp1252"),
    "capitals": CLEAN.replace("summary", "Summary").replace("type: decision", "Type: Decision"),
    "camel case": CLEAN.replace("source_type: claude_md", "sourceType: Claude-MD"),
    "tags in one string": CLEAN.replace("\n  - design\n  - queue", " design, queue"),
    "document markers": f"---\n{CLEAN}...\n",
    "empty fields": f"{CLEAN}detail:\nfiles: []\nstatus:\n",
    "no last line break": CLEAN.rstrip(),
}
FAULTS = {
    "detail: x\n": (1, "summary", "is missing"),
    "summary: a\ntype: desicion\n": (2, "type", "'desicion' is not allowed"),
    "type: note\nsummary: a: b\n": (2, "summary", "not valid YAML"),
    "summary: a\ntags:\n\t- b\n": (3, "tags", "not valid YAML"),
    "summary: a\nstatus: active\nstatus: obsolete\n": (3, "status", "given twice"),
    "summary: a\nSummary: b\n": (2, "summary", "given twice"),
    "summary: a\n<<<<<<< HEAD\ntype: bug\n=======\ntype: note\n>>>>>>> b\n": (2, None, "conflict"),
    "summary: a\ncreated: 01/02/2026\n": (2, "created", "ambiguous"),
    "summary: a\ncreated: March 2026\n": (2, "created", "lacks"),
    "summary: a\ncreated: 2026-02-30\n": (2, "created", "not a date"),
    "summary: a\nlesson:\n  severity: huge\n": (3, "lesson.severity", "not allowed"),
    "summary: a\nid: 7\n": (2, "id", "wrong form"),
    "summary: a\nschema: 2\n": (2, "schema", "newer"),
    "summary: &a x\ndetail: *a\n": (2, None, "aliases"),
    "summary: a\nx: " + "[" * 11 + "]" * 11: (2, None, "limit of 10"),
    "summary: " + "x" * 501: (1, "summary", "limit is 500"),
    "summary: a\ntags: " + ", ".join(map(str, range(51))): (2, "tags", "limit is 50"),
    "summary: a\ndetail: " + "x" * 256 * 1024: (1, None, "256 KiB"),
    "summary: a\n---\nsummary: b\n": (3, None, "second YAML document"),
    "- summary: a\n": (1, None, "found a list"),
    "": (1, "summary", "is missing"),
    "\x00\x00\x00\x01PNG\x00\x00": (1, None, "binary"),
}


@pytest.mark.parametrize("form", SAME)
def test_saved_another_way(repo, form):
    path = repo.write_learning("a.yaml", CLEAN)
    clean = repo.memory.show(path).entry
    assert (clean.summary, clean.tags) == ("Café orders use a queue", ("design", "queue"))
    repo.write(path, SAME[form])
    assert repo.memory.show(path).entry == clean


@pytest.mark.parametrize(
    "date",
    [
        *("2026-03-14", "2026/03/14", "14.03.2026", "14/03/2026", "3/14/2026", "14 March 2026"),
        *("Mar 14, 2026", "20260314", "2026-03-14 01:00:00 +0100", "1773446400"),
        *("Sat, 14 Mar 2026 00:00:00 GMT", "Sat Mar 14 2026 01:00:00 GMT+0100 (CET)"),
    ],
)
def test_dates(repo, date):
    path = repo.write_learning("a.yaml", f"summary: a\ncreated: {date}\n")
    assert repo.memory.show(path).entry.created == datetime(2026, 3, 14, tzinfo=UTC)


@pytest.mark.parametrize("name", ["a.yml", "A.YAML", "deep/er/my note.yaml", "заметка.yaml"])
def test_any_name_at_any_depth(repo, name):
    repo.write_learning(name, "summary: Only a summary\n")
    assert repo.found("summary") == ["Only a summary"]


def test_values_stay_as_typed(repo):
    path = repo.write_learning("a.yaml", "summary: no\ndetail: 12e345\ntags: [1.10, on, 007]\n")
    entry = repo.memory.show(path).entry
    assert (entry.summary, entry.detail, entry.tags) == ("no", "12e345", ("1.10", "on", "007"))


@pytest.mark.parametrize("content", FAULTS, ids=range(len(FAULTS)))
def test_a_bad_file_is_named_skipped_and_left(repo, content):
    line, field, cause = FAULTS[content]
    repo.write_learning("good.yaml", "summary: A good one\n")
    path = repo.write_learning("bad.yaml", content)
    recalled = repo.cli("recall", "good")
    assert recalled.code == 0 and "A good one" in recalled.out
    assert f"{path}:{line}" in recalled.err and cause in recalled.err
    [finding] = repo.json("validate", "--fix", code=1)["findings"]
    assert (finding["path"], finding["line"], finding["field"]) == (path, line, field)
    assert cause in finding["message"] and finding["hint"]
    assert repo.read(path) == content


def test_many_bad_files_make_a_short_notice(repo):
    for number in range(30):
        repo.write_learning(f"{number}.yaml", "[")
    assert repo.found() == []
    assert len(repo.notices) == 4 and "27 more files" in repo.notices[-1]


def test_a_no_break_space_is_named(repo):
    repo.write_learning("a.yaml", "summary:\xa0One\ntype: note\n")
    [finding] = repo.memory.validate().findings
    assert finding.line == 1 and "no-break space" in finding.message


def test_a_field_appended_to_a_file_that_holds_its_place(repo):
    learned = repo.memory.learn("One")
    repo.write(learned.path, repo.read(learned.path) + "detail: Mine\nimportance: high\n")
    entry = repo.memory.update(learned.id, detail="Changed").entry
    assert repo.memory.show(learned.id).entry == entry and entry.importance == "high"


def test_a_notice_has_a_files_name_without_its_escapes(repo):
    repo.write_learning("a\u202e.yaml", "summary: [")
    repo.found("anything")
    assert "a\\u202e.yaml" in repo.notices[0]


def test_a_great_many_unknown_fields_give_a_hundred_warnings(repo):
    repo.write_learning("a.yaml", "summary: a\n" + "".join(f"a{n}: 1\n" for n in range(500)))
    assert [one.kind for one in repo.memory.validate().findings].count("unknown_field") == 100
