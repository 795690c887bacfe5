"""Edits of one learning on two branches, with and without the driver."""

from itertools import combinations

import pytest

from tests.repos import posix_only

pytestmark = pytest.mark.usefixtures("keywords_only")

EDITS = {
    "type": "decision",
    "summary": "Two",
    "detail": "One\nTwo\n",
    "tags": ["a"],
    "importance": "high",
    "files": ["src/**"],
    "status": "resolved",
}


def merge(repo, ours, theirs, **fields):
    learned = repo.memory.learn("One", allow_duplicate=True, **fields)
    (
        repo.memory.update(learned.id, branch=learned.id, **theirs),
        repo.memory.update(learned.id, **ours),
    )
    repo.git("merge", learned.id, check=False)
    return learned


def test_any_two_usual_fields_merge_with_no_driver(repo):
    for one, other in combinations(EDITS, 2):
        learned = merge(repo, {one: EDITS[one]}, {other: EDITS[other]})
        merged = repo.memory.show(learned.id).entry.to_dict()
        assert (repo.status(), merged[one], merged[other]) == ([], EDITS[one], EDITS[other])


@pytest.fixture
def driven(repo):
    repo.cli("hooks", "install", "--merge-driver")
    return repo


@posix_only
def test_lists_unite_and_removals_hold(driven):
    ours = {"tags": ["b", "c"], "task_id": "T1", "severity": "high"}
    theirs = {"tags": ["a", "b", "d"], "source_ref": "run 7", "trigger": "t"}
    entry = driven.memory.show(merge(driven, ours, theirs, tags=["a", "b"]).id).entry
    assert (entry.tags, entry.task_id, entry.source_ref) == (("b", "c", "d"), "T1", "run 7")
    assert (entry.lesson.severity, entry.lesson.trigger, driven.status()) == ("high", "t", [])


@posix_only
@pytest.mark.parametrize("field", ["summary", "category"])
def test_a_true_conflict_keeps_its_markers_and_the_rest_is_merged(driven, field):
    learned = merge(driven, {field: "Ours", "tags": ["a"]}, {field: "Theirs", "tags": ["b"]})
    before, _, conflict = driven.read(learned.path).partition("<<<<<<<")
    conflict, _, after = conflict.partition(">>>>>>>")
    assert driven.status() == [f"UU {learned.path}"] and "Ours" in conflict and "Theirs" in conflict
    assert "  - a\n  - b\n" in before + after


@posix_only
def test_their_comment_and_their_line_of_the_detail_are_kept(driven):
    learned = driven.memory.learn("One", "a\nb\nc\nd\n")
    driven.git("switch", "-c", "other")
    driven.commit_file(
        learned.path, "# Theirs\n" + driven.read(learned.path).replace("  d\n", "  D\n")
    )
    driven.git("switch", "main"), driven.memory.update(learned.id, detail="A\nb\nc\nd\n")
    driven.git("merge", "other")
    assert driven.memory.show(learned.id).entry.detail == "A\nb\nc\nD\n"
    assert driven.read(learned.path).startswith("# Theirs")


@posix_only
@pytest.mark.parametrize("missing", ["python", "merge-driver"])
def test_without_gitmem_a_conflict_still_has_markers(driven, monkeypatch, missing):
    (driven.root / ".git/gitmem/hooks" / missing).unlink()
    monkeypatch.setenv("PATH", "/usr/bin:/bin")
    assert "<<<<<<<" in driven.read(merge(driven, {"summary": "Ours"}, {"summary": "Theirs"}).path)


@posix_only
def test_a_confirmed_anchor_wins_over_a_moved_one(driven):
    driven.commit_file("a.py", "a = 1\n\n\nb = 2\n")
    id = driven.memory.learn("b is two", anchors="a.py::b").id
    driven.git("switch", "-c", "other"), driven.commit_file("a.py", "import x\na = 1\n\n\nb = 2\n")
    driven.memory.verify(fix=True), driven.git("switch", "main")
    driven.commit_file("a.py", "a = 1\n\n\nb = 1 + 1\n"), driven.memory.verify(id, confirm=True)
    driven.git("merge", "other")
    hit = driven.memory.show(id)
    assert (len(hit.entry.anchors), hit.stale) == (1, False)
