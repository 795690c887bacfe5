"""Workspace notes."""

import pytest

from gitmem import GitmemError
from tests.repos import posix_only, session


def note(repo, name, text):
    return repo.write(f".trw/workspace/{name}.md", text)


def test_their_order(repo, home):
    for name in ("zebra", "workflows", "api", "domain", "conventions", "architecture", "AGENT"):
        note(repo, name, f"About {name}")
    (own := home / ".trw/gitmem/.trw/workspace").mkdir(parents=True)
    (own / "style.md").write_text("Be brief", encoding="utf-16")
    briefing = repo.memory.context()
    order = ["style", "AGENT", "architecture", "conventions", "domain", "workflows", "api", "zebra"]
    assert [one.name for one in briefing.notes] == order
    assert sorted(order, key=lambda name: briefing.text.index(f"Note {name}.md")) == order
    assert repo.cli("notes", "user:style").out == "Be brief\n"
    repo.git("config", "gitmem.userTier", "false")
    assert "Be brief" not in repo.memory.context().text


def test_what_does_not_fit_is_named_and_searchable(repo, either_search):
    note(repo, "AGENT", "A web shop.")
    filler = "".join(f"## Part {n}\n\nNothing of interest in part {n}.\n" for n in range(300))
    note(repo, "billing", f"{filler}## Refunds\n\nRefunds go through the ledger service.\n")
    with session("one"):
        briefing = repo.memory.context()
        assert briefing.more_notes == ("billing",) and "did not fit: billing" in briefing.text
        assert "ledger service" in repo.memory.context("How do refunds work?").text
        assert repo.memory.context("How do refunds work?").text == ""
        assert repo.memory.context("web shop").text == ""
    assert repo.json("recall", "refunds")["notes"][0]["text"].startswith("## Refunds")
    assert "notes" not in repo.json("recall", "kubernetes")


def test_an_edit_or_a_removal_counts_from_the_next_turn(repo):
    path = note(repo, "AGENT", "Use tabs.<!-- unseen by reviewers -->")
    with session("one"):
        assert "unseen" not in (text := repo.memory.context().text) and "[unreviewed]" in text
        repo.commit_file(path, "Use spaces.")
        assert "Note AGENT.md [changed]:\n> Use spaces." in repo.memory.context("go on").text
        (repo.root / path).unlink()
        assert "removed: AGENT" in repo.memory.context("go on").text


@posix_only
def test_a_link_or_a_binary_file_is_skipped(repo, tmp_path):
    (tmp_path / "private.md").write_text("private", encoding="utf-8")
    note(repo, "blob", b"\0\0\1\2" * 99)
    (repo.root / ".trw/workspace/AGENT.md").symlink_to(tmp_path / "private.md")
    assert repo.memory.notes() == [] and len(repo.notices) == 2
    with pytest.raises(GitmemError, match="link"):
        repo.memory.write_note("AGENT", "x", replace=True)


def test_writing_keeps_the_rest_and_commits_the_note_alone(repo):
    path = ".trw/workspace/Domain.md"
    repo.commit_file(
        path, "\ufeff# Shop\r\n\r\n## Tax\r\n\r\nOld\r\n### Sub\r\nx\r\n## End\r\nZ\r\n"
    )
    repo.git("add", repo.write("staged.py", "x"))
    assert repo.memory.write_note("domain", "New", section="tax", replace=True).committed
    assert repo.memory.write_note("domain", "More").committed
    assert not repo.memory.write_note("domain", "More").committed
    expected = "\ufeff# Shop\r\n\r\n## Tax\r\n\r\nNew\r\n\r\n## End\r\nZ\r\n\r\nMore\r\n"
    assert (repo.read(path), repo.files_in(), repo.status()) == (expected, [path], ["A  staged.py"])


def test_writing_leaves_scans_block_and_unsaved_edits_alone(repo):
    repo.commit_file("Makefile", "test:\n\ttrue\n")
    repo.memory.scan()
    before = repo.read(path := ".trw/workspace/AGENT.md")
    repo.memory.write_note("agent", "Mine", section="Overview")
    assert before[before.index("<!--") :] in repo.read(path) and not repo.memory.scan().warnings
    repo.write(path, "Not in git")
    with pytest.raises(GitmemError, match="would replace"):
        repo.memory.write_note("AGENT", "x", replace=True)
    assert not repo.memory.write_note("AGENT", "Added").committed
    assert repo.read(path) == "Not in git\n\nAdded\n"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("../x", "a"),
        ("nul", "a"),
        ("a", " "),
        ("a", "AKIA" + "Q" * 16),
        ("a", "x" * 300_000),
        ("a", "<!-- x"),
    ],
    ids=range(6),
)
def test_bad_notes_are_refused(repo, name, text):
    with pytest.raises(GitmemError):
        repo.memory.write_note(name, text)
    assert repo.status() == []


def test_deliver_names_the_notes_that_may_be_outdated(repo):
    repo.commit_file("Makefile", "test:\n\ttrue\n")
    repo.commit_file("docs/a.md", "a")
    repo.memory.scan()
    repo.memory.write_note("db", "The pool is in `src/db/`.")
    repo.memory.write_note("manual", "docs/a.md is the manual, and has no tests.")
    repo.memory.write_note("zh", "连接池在src/db/pool.py里。")
    repo.memory.write_note("fr", "Voir `mes notes/été.md`.")
    with session("one"):
        repo.memory.context()
        assert repo.memory.deliver().outdated_notes == ()
        repo.commit_file("src/db/pool.py", "x = 1\n")
        repo.write("mes notes/été.md", "x")
        repo.write("Makefile", "test:\n\ttrue\nbuild:\n\ttrue\n")
        named = {one.path.split("/")[-1] for one in repo.memory.deliver().outdated_notes}
        assert {"db.md", "zh.md", "fr.md", "AGENT.md"} <= named and "manual.md" not in named
        assert "db.md, as it speaks of src/db/" in repo.cli("deliver").out


def test_a_sparse_checkout_has_the_notes(repo):
    repo.memory.write_note("Billing", "Refunds go through the ledger service.")
    sparse = repo.clone("sparse", "--sparse")
    assert not (sparse.root / ".trw").exists()
    assert "Note Billing.md:\n> Refunds" in sparse.memory.context().text
    assert sparse.memory.search_notes("refunds")
    assert sparse.memory.write_note("billing", "Not by hand.").committed
    [one] = sparse.memory.notes()
    assert one.text == "Refunds go through the ledger service.\n\nNot by hand."


@pytest.mark.parametrize("name", ["api/auth", "C++ (old)", "हिंदी"])
def test_any_note_that_is_there_can_be_changed(repo, name):
    repo.commit_file(f".trw/workspace/{name}.md", "Old\n")
    assert repo.memory.write_note(name, "New").committed
    assert repo.memory.note(name).text == "Old\n\nNew"


def test_scan_writes_into_a_note_of_another_letter_case(repo):
    repo.commit_file("Makefile", "test:\n\ttrue\n")
    repo.commit_file(path := ".trw/workspace/agent.md", "Use tabs.\n")
    assert path in repo.memory.scan().paths
    assert [one.name for one in repo.memory.notes()] == ["AGENT"]


def test_notes_that_differ_only_in_case_are_each_told_once(repo):
    note(repo, "AGENT", "Upper")
    note(repo, "agent", "Lower")
    if repo.read(".trw/workspace/AGENT.md") != "Upper":
        pytest.skip("this file system ignores case")
    assert [repo.memory.note(name).text for name in ("AGENT", "agent")] == ["Upper", "Lower"]
    with session("one"):
        assert len(repo.memory.context().notes) == 2
        assert repo.memory.context("go on").text == ""


def test_notes_told_whole_do_not_crowd_out_the_parts_of_others(repo):
    note(repo, "AGENT", "".join(f"## Refunds {n}\n\nRefunds are refunds.\n" for n in range(3)))
    filler = "".join(f"## Part {n}\n\nNothing of interest in part {n}.\n" for n in range(300))
    note(repo, "billing", f"{filler}## Money\n\nRefunds go through the ledger service.\n")
    with session("one"):
        assert repo.memory.context().more_notes == ("billing",)
        assert "ledger service" in repo.memory.context("refunds").text


def test_what_a_small_budget_left_unsaid_comes_later(repo, known):
    for name in ("AGENT", "architecture", "conventions", "domain", "workflows"):
        note(repo, name, "A web shop.")
    with session("one"):
        assert "budget is too small" in repo.cli("context", "--budget", "100", "--no-record").err
        assert not repo.memory.context(budget=100).notes
        briefing = repo.memory.context()
        assert briefing.index and "Note AGENT.md [unreviewed]:" in briefing.text


def test_of_notes_that_differ_only_in_case_the_one_named_is_written(repo):
    repo.commit_file("Makefile", "docs:\n\ttrue\n")
    repo.memory.scan()
    if (repo.root / (mine := ".trw/workspace/Workflows.md")).exists():
        pytest.skip("this file system ignores case")
    repo.commit_file(mine, "Mine\n")
    assert repo.memory.scan().paths == ()
    repo.memory.write_note("workflows", "New", replace=True)
    assert (repo.read(mine), repo.memory.note("workflows").text) == ("Mine\n", "New")
