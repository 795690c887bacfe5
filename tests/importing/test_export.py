import csv
import io
import json
import re

import pytest

from tests.repos import Repo

FORMATS = ["jsonl", "markdown", "csv"]
AWKWARD = [
    *("=SUM(A1)", "+1 for this", "- a dash", "@mention", "'=quoted", " \t=spaced", "a;=b"),
    *('say "no", twice', "## a heading\n\n```yaml\nid: x\n```", "<script>x</script> `<T>`"),
    *("ends in space  \r\nand more\n", "\x1b[31m red \u2028 line", "[not a list]", "<!-- open"),
    *("a\x00b", 'json:"a"'),
]


@pytest.fixture
def empty(tmp_path):
    return Repo.create(tmp_path / "empty")


@pytest.fixture
def varied(repo):
    repo.commit_file("a.py", "def total():\n    return 1\n")
    for number, text in enumerate(AWKWARD):
        fields = {"tags": [text, "x"], "commands": [text], "source_ref": text}
        repo.memory.learn(f"{text} {number}", detail=text, allow_duplicate=True, **fields)
    lesson = {"severity": "high", "trigger": "=push", "impact": "Broken", "prevention": "Build"}
    fields = {"anchors": ["a.py::total"], "files": ["*.{a,b}"], "importance": "high"}
    fields |= {"keywords": ["k"], "category": "workflow", "task_id": "7", "partition": "ops"}
    new = repo.memory.learn("A lesson", lesson=lesson, promotion="never", **fields).entry
    old = repo.memory.learn("Use db://app:Zq7Lm2Xw9@host", allow_secret=True).entry
    repo.memory.update(old.id, superseded_by=new.id)
    return repo


def fields_in(repo):
    hits = repo.memory.recent(limit=100, status="all", record=False)
    return {hit.entry.id: hit.entry.to_dict() | {"imported": None} for hit in hits}


@pytest.mark.parametrize("format", FORMATS)
def test_export_then_import_loses_no_field(varied, empty, format):
    path = empty.root / f"all.{format}"
    varied.cli("export", "-o", str(path))
    result = empty.memory.import_files(path)
    assert (result.findings, result.imported) == ((), len(AWKWARD) + 2)
    assert fields_in(empty) == fields_in(varied)
    assert empty.memory.export(format=format) == varied.memory.export(format=format)


@pytest.mark.parametrize("format", FORMATS)
def test_the_real_learnings_come_back_the_same(repo, empty, public_data, format):
    lines = (public_data / "learnings" / "learnings.jsonl").read_bytes().split(b"\n")
    repo.memory.import_files(io.BytesIO(b"\n".join(lines[::10])))
    text = repo.memory.export(format=format)
    assert empty.memory.import_files(io.BytesIO(text.encode()), format=format).imported > 400
    assert empty.memory.export(format=format) == text


def test_no_cell_is_a_formula(varied):
    rows = csv.reader(io.StringIO(varied.memory.export(format="csv"), newline=""))
    cells = [cell for row in rows for cell in row]
    assert "'=SUM(A1)" in cells and "'=push" in cells
    assert [cell for cell in cells if re.match(r"[\t\r]|\s*[-=+@]", cell)] == []


def test_text_cannot_start_a_section_of_the_markdown(varied):
    headings = re.findall(r"(?m)^## .*", varied.memory.export(format="markdown"))
    assert len(headings) == len(AWKWARD) + 2
    assert "## &lt;script>x&lt;/script> `<T>` 9" in headings


def test_filters_narrow_it_and_it_is_no_use(shop):
    def summaries(*arguments):
        lines = shop.cli("export", *arguments).out.splitlines()
        return {json.loads(line)["summary"] for line in lines}

    decisions = set(shop.found(type="decision", limit=99, status="all", record=False))
    assert decisions and summaries("--type", "decision") == summaries("type:decision") == decisions
    assert len(summaries()) > len(decisions) and len(summaries("-n", "2")) == 2
    retired = shop.memory.learn("No longer true").entry
    shop.memory.update(retired.id, status="obsolete")
    assert summaries("status:obsolete") == {retired.summary} and retired.summary in summaries()
    assert shop.kinds() == []


def test_personal_learnings_leave_only_when_asked_for(repo):
    repo.cli("init", "--user")
    repo.memory.learn("My own habit", scope="user")
    assert repo.memory.export() == "" and "My own habit" in repo.memory.export(tier="user")


def test_events_come_along_on_request(repo, empty):
    id = repo.specific()
    repo.confirm(id)
    assert "events" not in json.loads(repo.memory.export())
    text = repo.cli("export", "--events").out
    for _ in range(2):
        empty.json("import", "-", stdin=text.encode())
    assert empty.memory.export(events=True) == text
    assert empty.impact(id) == repo.impact(id) > 0.7
    assert "JSON Lines only" in repo.cli("export", "--events", "--format", "csv").err


@pytest.mark.parametrize("words", ["tier: free", "rate_limit:", "status:500"])
def test_words_that_are_no_filter_change_no_default(repo, words):
    repo.cli("init", "--user")
    repo.memory.learn(f"My own gateway {words}", scope="user")
    repo.fill(*({"summary": f"Gateway {n} {words}", "status": "obsolete"} for n in range(12)))
    text = repo.memory.export(f"gateway {words}", min_score=0)
    assert text.count("\n") == 12 and "My own" not in text
