import json

import pytest

ROWS = (
    "Title,Content,Tags,Event Type,Date,Priority\n"
    'Café queue,"Wait; then, run","a, b",Decision,2026-03-14,High\n'
)
RECORD = {"title": "Café queue", "note": "Wait; then, run", "labels": ["a", "b"]}
RECORD |= {"eventType": "decision", "createdAt": "14 March 2026", "priority": "urgent"}
YAML = (
    "title: Café queue\nbody: Wait; then, run\ntags: [a, b]\n"
    "kind: decision\ndate: 2026-03-14\nimportance: high\n"
)
SEMICOLONS = (
    "TITLE;CONTENT;TAGS;TYPE;DATE;PRIORITY\r\n"
    'Café queue;"Wait; then, run";a, b;DECISION;14.03.2026;high\r\n'
)
BAD_BYTE = b'{"summary": "Caf\xc3\xa9"}\n{"summary": "Bad \xff"}\n'
SAME = {
    "day numbers.csv": ROWS.replace("2026-03-14", "46095"),
    "padded.csv": ROWS.replace("Café queue", " Café queue ").replace("Decision", "Decision."),
    "from a chat.csv": f"```csv\n{ROWS}```\n",
    "plain.csv": ROWS,
    "title and blank rows.csv": f"Notes,,,,,\n\n{ROWS},,,,,\n",
    "semicolons.csv": SEMICOLONS.encode("cp1252"),
    "sep line.csv": f"sep=;\r\n{SEMICOLONS}".encode("utf-8-sig"),
    "tabs.TSV": SEMICOLONS.replace(";", "\t").replace("Wait\t", "Wait;").encode("utf-16"),
    "one.json": json.dumps(RECORD, indent=2),
    "list.json": json.dumps([RECORD], indent=2).encode("utf-16"),
    "wrapped.json": json.dumps({"version": 1, "learnings": [RECORD]}),
    "document.jsonl": json.dumps([RECORD], indent=2),
    "lines.json": f"{json.dumps(RECORD)}\n{json.dumps(RECORD)}\n",
    "no suffix": json.dumps(RECORD),
    "one.yaml": YAML,
    "list.yml": "entries:\n  - " + YAML.replace("\n", "\r\n    "),
    "documents.yaml": f"---\n{YAML}---\n{YAML}",
}


def imported(repo, name, content):
    repo.write(name, content)
    return repo.memory.import_files(repo.root / name)


@pytest.mark.parametrize("name", SAME)
def test_every_spelling_gives_the_same_learning(repo, name):
    result = imported(repo, name, SAME[name])
    [entry] = result.entries
    assert (entry.summary, entry.detail, entry.tags) == (
        "Café queue",
        "Wait; then, run",
        ("a", "b"),
    )
    assert (entry.type, entry.importance, entry.source_ref) == ("decision", "high", name)
    assert (str(entry.created.date()), result.failed) == ("2026-03-14", 0)
    assert len(repo.notices) == (name in ("semicolons.csv", "tabs.TSV", "list.json"))


@pytest.mark.parametrize(
    ("name", "content", "line", "cause"),
    [
        ("a.csv", 'summary,date\n"Good\none",\nBad,01/02/2026\n', 4, "ambiguous"),
        ("a.csv", "summary,tags\nGood,a\nBad,a,b\n", 3, "has 3 cells"),
        ("a.csv", 'summary,tags\nGood,a\n"Bad,a\n', 3, "quotation marks"),
        ("a.csv", 'summary,tags\n"Bad,a\nGood,a\n', 2, "quotation marks"),
        ("a.yaml", "- Good\n- See issue #12 first\n", 2, "starts a YAML comment"),
        ("a.json", '[\n  "Good",\n\n  {"tags": ["a"]}\n]', 4, "is missing"),
        ("a.jsonl", BAD_BYTE, 2, "the line is not valid UTF-8"),
        ("no suffix", BAD_BYTE, 2, "the line is not valid UTF-8"),
        ("a.yaml", "- Good\n- summary: Bad\n  date: soon\n", 2, "not a date"),
    ],
)
def test_a_bad_record_is_reported_with_its_line(repo, name, content, line, cause):
    result = imported(repo, name, content)
    [finding] = result.findings
    assert (result.imported, finding.line) == (1, line) and cause in finding.message


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", "x,y\n1,2\n", "no column is named"),
        ("a.json", '[\n  {"summary": "a"\n]', "not valid JSON"),
        ("a.py", "print(1)\n", "shows a format"),
        ("a.yaml", b"- Caf\xc3\xa9\n- Bad \xff\n", "not valid UTF-8"),
        ("a.md", "word " * 3_400_000, "16 MiB"),
    ],
    ids=["no header", "broken", "unknown", "bad byte", "large"],
)
def test_a_file_that_cannot_be_read_names_the_cause(repo, name, content, cause):
    repo.write(name, content)
    assert cause in repo.json("import", name, code=1)["error"]["message"]


@pytest.mark.parametrize("name", ["a.json", "a.yaml"])
def test_every_list_of_a_document_is_read(repo, name):
    lists = '{"rules": ["Use tabs"], "gotchas": ["Do not:\\n- push"]}'
    result = imported(repo, name, lists if name == "a.json" else lists[1:-1].replace("], ", "]\n"))
    assert [entry.summary for entry in result.entries] == ["Use tabs", "Do not: push"]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.json", '{"title":"a","K":1,"K":2}'),
        ("a.csv", "title,K\na,b"),
        ("a.md", "---\nK: x\n---\na"),
    ],
)
def test_a_secret_as_a_fields_name_is_neither_shown_nor_stored(repo, name, content):
    secret = "ghp_" + "a1b2c3d4e5f6g7h8i9j0k1l2m3n4o5p6q7r8"
    repo.write(name, content.replace("K", secret))
    output = repo.cli("import", name, "--dry-run", "--json")
    assert "imported" in output.out and secret[4:20] not in output.out + output.err


def test_trw_entries_keep_their_status_and_need_only_a_summary(repo):
    repo.write(".trw/learnings/entries/a.yaml", "id: L-apgd\nsummary: Short one\n")
    full = "id: L-b\nsummary: Full one\ntags: [on]\nstatus: resolved\nimpact: 0.9\nq_value: 0.5\n"
    repo.write(".trw/learnings/entries/b.yaml", f"{full}source_type: agent\nevidence: [a log]\n")
    short, whole = repo.memory.import_files(repo.root).entries
    assert (short.status, short.source_ref) == ("active", ".trw/learnings/entries/a.yaml#L-apgd")
    assert (whole.status, whole.tags, whole.importance) == ("resolved", ("on",), "high")
    assert whole.detail == "Evidence: a log" and repo.notices == []


def test_mulch_records(repo):
    own = {"classification": "tactical", "recorded_at": "2026-02-10T00:33:18.819Z"}
    records = [
        {"type": "failure", "description": "It hangs.", "resolution": "Close it.", "id": "mx-1"},
        {"type": "pattern", "name": "type-registry", "description": "Types live in one place."},
        {"type": "decision", "title": "Use union merges for all logs", "rationale": "No driver."},
        {"type": "convention", "content": "Sort imports.", "dir_anchors": ["src"]},
    ]
    result = imported(repo, "a.jsonl", "\n".join(json.dumps(own | one) for one in records))
    assert [(e.type, e.summary, e.detail) for e in result.entries] == [
        ("bug", "It hangs.", "Resolution: Close it."),
        ("pattern", "type-registry: Types live in one place.", ""),
        ("decision", "Use union merges for all logs", "No driver."),
        ("convention", "Sort imports.", ""),
    ]
    assert (result.entries[0].source_ref, result.entries[3].files) == ("a.jsonl#mx-1", ("src/",))
    assert result.files[0].format == "mulch" and result.entries[0].created.month == 2


def test_tx_json(repo):
    learning = {"id": 7, "content": "Use WAL", "sourceType": "run", "usageCount": 3}
    about_file = {"id": 8, "filePattern": "db/*.ts", "note": "Mind the lock", "taskId": "tx-1"}
    result = imported(repo, "a.json", json.dumps({"learnings": [learning, about_file]}))
    first, second = result.entries
    assert (first.summary, first.source_type, first.source_ref) == ("Use WAL", "run", "a.json#7")
    assert (second.summary, second.files, second.task_id) == ("Mind the lock", ("db/*.ts",), "tx-1")
