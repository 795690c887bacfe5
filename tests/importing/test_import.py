import json

import pytest

GOOD = [
    {"summary": "Café orders use a queue", "tags": ["a"], "source": "wiki", "type": "Decision"},
    {"summary": "Second", "detail": "Line\u2028separator", "created": "14 March 2026"},
]
TEXT = "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in GOOD)


def counts(result):
    return result["imported"], result["duplicates"], result["failed"]


def only_entry(repo, record):
    repo.fill(record)
    return repo.memory.recent(status="all")[0].entry


@pytest.mark.parametrize(
    "content",
    [TEXT, f"\ufeff{TEXT}", TEXT.encode("utf-16"), TEXT.replace("\n", "\r\n\r\n"), TEXT.rstrip()],
    ids=["plain", "BOM", "UTF-16", "CRLF and blank lines", "no last line break"],
)
def test_one_commit_and_a_second_run_adds_nothing(repo, content):
    repo.commit_file("in.jsonl", content)
    assert counts(repo.json("import", "in.jsonl")) == (2, 0, 0)
    head = repo.head()
    assert len(repo.files_in()) == 2 and repo.status() == []
    first, second = (repo.memory.recall(word)[0].entry for word in ("cafe", "second"))
    assert (first.summary, first.type, first.source_ref) == (GOOD[0]["summary"], "decision", "wiki")
    assert (second.detail, second.created.day) == (GOOD[1]["detail"], 14)
    assert counts(repo.json("import", "in.jsonl")) == (0, 2, 0) and repo.head() == head


def test_bad_lines_are_listed_and_good_ones_land(repo):
    lines = [
        *(b'{"summary": "Good"}', b'{"summary": "cut', b"", b"[1]", b'{"detail": "x"}'),
        *(b'{"summary": "db://app:Zq7Lm2Xw9@host"}', b'{"summary": "\\ud800"}'),
        *(b'{"summary": "a", "summary": "b"}', b"[" * 5000, b'{"summary": {"a": 1}}'),
        b'{"summary": "Fine"}',
    ]
    repo.write("in.jsonl", b"\n".join(lines))
    result = repo.json("import", "in.jsonl", code=1)
    assert counts(result) == (2, 0, 8)
    assert [finding["line"] for finding in result["findings"]] == [2, 4, 5, 6, 7, 8, 9, 10]
    assert sorted(repo.found()) == ["Fine", "Good"]
    said = repo.cli("import", "in.jsonl").err
    assert "in.jsonl:5: summary: is missing" in said and "Zq7Lm2" not in said


@pytest.mark.parametrize(
    ("given", "nearest"),
    [("failure", "bug"), ("gotcha", "warning"), ("design_pattern", "pattern"), ("xyzzy", "note")],
)
def test_an_unknown_type_maps_and_survives_as_a_tag(repo, given, nearest):
    entry = only_entry(repo, {"summary": "One", "type": given, "tags": "a, b"})
    assert (entry.type, entry.tags) == (nearest, ("a", "b", given))


def test_a_long_summary_moves_into_the_detail(repo):
    long = "The first sentence says what matters most here. " + "More words follow " * 40
    entry = only_entry(repo, {"summary": long, "detail": "Own detail"})
    assert entry.summary == "The first sentence says what matters most here."
    assert entry.detail == f"{long}\n\nOwn detail"


def test_a_retired_or_reworded_record_does_not_come_back(repo):
    repo.write("in.jsonl", '{"summary": "One"}\n{"id": "L-0000000002", "summary": "Two"}\n')
    repo.json("import", "in.jsonl")
    repo.memory.update(repo.memory.recall("one")[0].entry.id, status="obsolete")
    repo.memory.update("L-0000000002", summary="Reworded")
    assert counts(repo.json("import", "in.jsonl")) == (0, 2, 0)


def test_repeats_within_a_file_and_from_stdin(repo):
    twice = b'{"summary": "One"}\n' * 2
    assert counts(repo.json("import", "-", stdin=twice)) == (1, 1, 0)
    assert counts(repo.json("import", "-", "--allow-duplicate", stdin=twice)) == (2, 0, 0)


def test_fields_with_no_place_are_named(repo):
    repo.fill({"summary": "One", "votes": 3})
    assert "votes (1 line)" in repo.notices[0]


def test_progress_is_reported(repo):
    repo.write("in.jsonl", "".join(f'{{"summary": "Number {n}"}}\n' for n in range(1000)))
    assert "Checking: 1,000" in repo.cli("import", "in.jsonl").err


@pytest.mark.parametrize(
    ("content", "cause"),
    [(b"\0\0\0\1" * 9, "binary"), (None, "256 MiB")],
)
def test_a_file_of_the_wrong_kind_is_refused(repo, content, cause):
    repo.write("in.jsonl", content or "")
    if content is None:
        with (repo.root / "in.jsonl").open("wb") as file:
            file.truncate(257 << 20)
    assert cause in repo.json("import", "in.jsonl", code=1)["error"]["message"]
    assert repo.json("import", "missing.jsonl", code=1)["error"]["code"] == "unreadable"


def test_records_with_their_own_ids(repo):
    lines = (
        b'{"id": "L-aaaaaaaaaa", "summary": "Old way", "superseded_by": "L-bbbbbbbbbb"}\n'
        b'{"id": "L-bbbbbbbbbb", "summary": "Old way"}\n'
        b'{"id": "L-bbbbbbbbbb", "summary": "Quite another text"}\n'
    )
    result = repo.json("import", "-", stdin=lines, code=1)
    assert (result["imported"], result["duplicates"]) == (2, 0)
    assert [(f["kind"], f["line"]) for f in result["findings"]] == [("duplicate_id", 3)]


def test_a_type_that_maps_to_lesson_keeps_its_fields(repo):
    repo.fill({"summary": "One", "type": "mistake", "severity": "high", "trigger": "Pushing"})
    assert repo.memory.lessons(min_severity="high")[0].entry.lesson.trigger == "Pushing"


def test_the_failures_that_are_not_spelled_out_have_their_places(repo):
    repo.write("a.jsonl", "{bad\n" * 22)
    repo.write("b.jsonl", "{bad\n")
    assert "--json: a.jsonl:21, 22; b.jsonl:1\n" in repo.cli("import", "a.jsonl", "b.jsonl").err


def test_stdin_that_is_no_json_asks_for_its_format(repo):
    table = b"summary,tags\nOne,a\n"
    assert "--format" in repo.json("import", "-", stdin=table, code=1)["error"]["hint"]
    assert counts(repo.json("import", "-", "--format", "csv", stdin=table)) == (1, 0, 0)
    assert counts(repo.json("import", "-", stdin=b'[\n  "Two"\n]')) == (1, 0, 0)


def test_a_folder_with_nothing_to_read_says_so(repo):
    (repo.root / "notes").mkdir()
    said = repo.cli("import", ".", "notes").out
    assert "nothing in the usual places" in said and "notes: it holds no files" in said
