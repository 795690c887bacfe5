import pytest

from gitmem import GitmemError

BY_HAND = """\
# Ask the platform team first.
Summary: Old words   # short on purpose
owner: platform
tags:
    # why it is slow
    - slow   # measured
    - db
detail: >
    Folded
    text.

lesson:
    severity: low  # so far
    trigger: Deploying
"""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_all_else_in_the_file_stays(repo, encoding, newline):
    def saved(text):
        return text.replace("\n", newline).encode(encoding)

    path = ".trw/learnings/mine.yml"
    repo.commit_file(path, saved(BY_HAND))
    result = repo.memory.update(
        path, summary="New words", add_tags=["new"], remove_tags=["DB"], severity="high"
    )
    expected = BY_HAND.replace("Old", "New").replace("- db", "- new").replace(": low", ": high")
    assert (repo.root / path).read_bytes() == saved(expected)
    assert (result.path, repo.files_in()) == (path, [path])


def test_any_field_can_be_set_and_cleared(repo):
    learned = repo.memory.learn("One")
    original = repo.read(learned.path)
    options = {
        "detail": "Why",
        "category": "workflow",
        "importance": "low",
        "source_type": "run",
        "source_ref": "r",
        "task_id": "t",
        "partition": "p",
        "promotion": "pinned",
    }
    flags = [x for name, value in options.items() for x in (f"--{name.replace('_', '-')}", value)]
    shown = repo.json("update", learned.id, *flags, "-t", "a", "-f", "*.py", "--trigger", "When")
    assert {name: shown[name] for name in options} == options
    assert (shown["tags"], shown["files"], shown["lesson"]["trigger"]) == (["a"], ["*.py"], "When")
    cleared = [x for name in (*options, "tags", "files", "lesson") for x in ("--clear", name)]
    repo.json("update", learned.id, *cleared)
    assert repo.read(learned.path) == original


def test_superseding_retires_and_reviving_undoes_it(repo):
    old, new = repo.memory.learn("Use npm"), repo.memory.learn("Use pnpm")
    entry = repo.memory.update(old.id, superseded_by=new.id[:8]).entry
    assert (entry.status, entry.superseded_by) == ("obsolete", new.id)
    assert repo.found() == ["Use pnpm"]
    with pytest.raises(GitmemError, match="its own successor"):
        repo.memory.update(new.id, superseded_by=old.id)
    assert repo.memory.update(old.id, status="active").entry == old.entry


def test_no_change_makes_no_commit(repo):
    learned = repo.memory.learn("One")
    assert repo.memory.update(learned.id, summary="One").status == "unchanged"
    assert repo.head() == learned.commit


@pytest.mark.parametrize(
    "change", [{"summary": None}, {"status": "done"}, {"superseded_by": "L-none"}, {"path": "x"}]
)
def test_a_bad_change_leaves_the_file(repo, change):
    learned = repo.memory.learn("One")
    with pytest.raises(GitmemError):
        repo.memory.update(learned.id, **change)
    assert (repo.head(), repo.status()) == (learned.commit, [])


def test_any_unique_start_of_an_id_will_do(repo):
    repo.fill({"id": "L-abc0000001", "summary": "One"}, {"id": "L-abd0000002", "summary": "Two"})
    assert {repo.json("show", id)["summary"] for id in ("L-abc", "abc", "l-ABC0")} == {"One"}
    error = repo.json("show", "L-ab", code=1)["error"]
    assert error["code"] == "ambiguous_id" and "L-abd0000002" in error["message"]
    assert repo.json("show", "L-z", code=1)["error"]["code"] == "not_found"


def test_a_new_field_merges_with_a_retirement(repo):
    id = repo.memory.learn("One").id
    repo.memory.update(id, importance="high", branch="other")
    repo.memory.update(id, status="resolved")
    repo.git("merge", "other")
    entry = repo.memory.show(id).entry
    assert (entry.importance, entry.status) == ("high", "resolved")


def test_a_value_given_beside_clear_is_kept(repo):
    id = repo.memory.learn("One", tags=["old"]).id
    assert repo.json("update", id, "--clear", "tags", "-t", "new")["tags"] == ["new"]
