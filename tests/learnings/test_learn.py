import errno
import re

import pytest

from gitmem import GitmemError, Lesson
from gitmem.model.entry import TYPES


def test_every_field_is_stored(repo):
    result = repo.json(
        *("learn", "Orders use a queue", "-d", "Why", "-t", "a,b", "-t", "c", "--type", "Decision"),
        *("-f", "src/**", "-k", "outbox", "--importance", "high", "--category", "design"),
        *("--source-type", "run", "--source-ref", "run 7", "--task", "T-1", "--partition", "api"),
        *("--command", "git push*"),
    )
    assert re.fullmatch(r"L-[0-9a-z]{10}", result["id"])
    assert [result[name] for name in ("status", "committed", "tier", "similar")] == [
        *("recorded", True, "project", [])
    ]
    assert 0.4 <= result["impact"] <= 0.55
    expected = {
        "summary": "Orders use a queue",
        "detail": "Why",
        "tags": ["a", "b", "c"],
        "type": "decision",
        "files": ["src/**"],
        "keywords": ["outbox"],
        "importance": "high",
        "category": "design",
        "source_type": "run",
        "source_ref": "run 7",
        "task_id": "T-1",
        "partition": "api",
        "commands": ["git push*"],
        "status": "active",
    }
    shown = repo.clone("clone").json("show", result["id"])
    assert {name: shown[name] for name in expected} == expected


def test_every_type(repo):
    for kind in TYPES:
        repo.memory.learn(f"A {kind}", type=kind, commit=False)
    assert [repo.found(type=kind) for kind in TYPES] == [[f"A {kind}"] for kind in TYPES]


def test_a_lesson(repo):
    result = repo.json(
        *("lesson", "Build first", "--severity", "high", "--category", "verification"),
        *("--trigger", "Pushing", "--impact", "No styles", "--prevention", "Run the bundler"),
    )
    entry = repo.memory.show(result["id"]).entry
    assert (entry.type, entry.category) == ("lesson", "verification")
    assert entry.lesson == Lesson(
        severity="high", trigger="Pushing", impact="No styles", prevention="Run the bundler"
    )
    assert "Prevention: Run the bundler" in repo.cli("lessons", "bundler").out


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_detail_can_come_from_stdin(repo, encoding):
    result = repo.json("learn", "One", "-d", "-", stdin="Zwölf\n  lines\n".encode(encoding))
    assert repo.memory.show(result["id"]).entry.detail == "Zwölf\n  lines\n"


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"summary": ""}, "summary: is missing"),
        ({"summary": " \n"}, "summary: is empty"),
        ({"summary": "x" * 501}, "the limit is 500"),
        ({"detail": "x" * 256 * 1024}, "256 KiB"),
        ({"detail": "\ud83d"}, "half of a Unicode character"),
        ({"tags": list(map(str, range(51)))}, "the limit is 50"),
        ({"tags": [{"a": 1}]}, "tags: must be text"),
        ({"type": "idea"}, "type: 'idea' is not allowed"),
        ({"files": ["../elsewhere"]}, "outside the repository"),
        ({"files": ["*a" * 20]}, "wildcards"),
        ({"importanse": "high"}, "importanse: cannot be set"),
        ({"lesson": Lesson(), "category": "other"}, "category: 'other' is not allowed"),
    ],
)
def test_bad_input_writes_nothing(repo, fields, cause):
    with pytest.raises(GitmemError, match=cause) as caught:
        repo.memory.learn(**{"summary": "One"} | fields)
    assert caught.value.hint and not (repo.root / ".trw").exists()


def test_a_full_disk_leaves_no_half_of_a_file(repo, monkeypatch):
    old = repo.memory.learn("One")

    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("os.fsync", full)
    for arguments in (("learn", "Two"), ("update", old.id, "-d", "More")):
        assert "No space left" in repo.json(*arguments, code=1)["error"]["message"]
    assert (repo.status(), repo.memory.status().pending) == ([], ())


def test_paths_are_stored_from_the_root(repo):
    repo.write("src/db/pool.py", "")
    globs = ("pool.py", "./*.sql", "../api/**", "docs/**", repo.root / "app.py")
    result = repo.json("learn", "One", *(x for g in globs for x in ("-f", g)), folder="src/db")
    assert result["path"].startswith(".trw/learnings/")
    assert repo.memory.show(result["id"]).entry.files == (
        *("src/db/pool.py", "src/db/*.sql", "src/api/**", "docs/**", "app.py"),
    )


def test_a_file_name_keeps_latin_letters(repo):
    path = repo.memory.learn("Größe Søren Łódź Æsir Þór").path
    assert path.endswith("-grosse-soren-lodz-aesir-thor.yaml")
