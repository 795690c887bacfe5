"""With core.safecrlf, `git add` accepts every file that gitmem writes."""

import os

import pytest

from gitmem import GitmemError

# Git's settings, the attributes of all files, and the line ending of a checkout.
RULES = [
    ({"autocrlf": "true"}, "", "\r\n"),
    ({"autocrlf": "input"}, "", "\n"),
    ({}, "eol=crlf", "\r\n"),
    ({"autocrlf": "input"}, "text=auto eol=crlf", "\r\n"),
    ({"autocrlf": "true"}, "text eol=lf", "\n"),
    ({"eol": "crlf"}, "text=auto", "\r\n"),
    ({"autocrlf": "input", "eol": "crlf"}, "text", "\n"),
    ({"autocrlf": "true"}, "-text", "\n"),
    ({"eol": "crlf"}, "", "\n"),
]


def be_strict(repo, settings, attributes=""):
    # Older than the index, so that git does not look at this file again.
    os.utime(repo.root / "app.py", (1, 1))
    repo.git("status")
    repo.write(".git/info/attributes", f"* {attributes}\n")
    for name, value in (settings | {"safecrlf": "true"}).items():
        repo.git("config", f"core.{name}", value)


def add_everything_afresh(repo):
    repo.git("add", "-A")
    repo.git("add", "--renormalize", "--", ":!app.py")


@pytest.mark.parametrize(("settings", "attributes", "ending"), RULES)
def test_a_learning_is_written_as_git_would_check_it_out(repo, settings, attributes, ending):
    be_strict(repo, settings, attributes)
    path = repo.memory.learn("One", "Two\nlines", commit=False).path
    written = repo.read(path)
    repo.git("add", "-A")
    (repo.root / path).unlink()
    repo.git("checkout", "--", path)
    assert repo.read(path) == written and written.count(ending) == written.count("\n")


def test_every_kind_of_file_can_be_added_and_is_written_once(repo, keywords_only):
    repo.commit_file("Makefile", "test:\n\tpytest\n")
    repo.git("config", "core.autocrlf", "true")
    (repo.root / "Makefile").unlink()
    repo.git("checkout", "Makefile")
    be_strict(repo, {})
    id = repo.specific()
    facts = ("Vacuum after imports", "Back up before migrating", "Turn foreign keys on", "Use UTC")
    repo.fill(*({"summary": fact, "tags": ["sqlite"]} for fact in facts))
    commands = [["init"], ["scan"], ["setup", "claude"], ["promote", id], ["scan"]]
    commands.append(["wiki", "sync"])
    repo.memory.wiki.promote(id)
    for command in commands:
        assert repo.cli(*command).code == 0
    assert list((repo.root / ".trw/wiki").rglob("*.md"))
    add_everything_afresh(repo)
    repo.git("commit", "--allow-empty", "-m", "Add the rest")
    head = repo.head()
    for command in commands:
        assert repo.cli(*command).code == 0
    assert (repo.head(), repo.status()) == (head, [])
    assert repo.memory.validate().findings == () and repo.memory.check_promoted().ok
    assert all(hit.reviewed for hit in repo.memory.recent())
    assert "\r" not in repo.git("log", "-p")


@pytest.mark.parametrize("held", [False, True])
def test_a_pending_file_can_be_added_and_is_still_committed_later(repo, held):
    repo.write(".trw/config.yaml", f"gitmem:\r\n  commit: {'deliver' if held else 'now'}\r\n")
    be_strict(repo, {"autocrlf": "true"})
    repo.git("switch", "--detach")
    result = repo.memory.learn("One")
    repo.git("add", "-A")
    repo.git("switch", "main")
    assert result.pending and repo.memory.commit().paths == (result.path,)


def test_a_file_with_the_wrong_endings_is_put_right_by_an_update(repo):
    be_strict(repo, {"autocrlf": "input"})
    learned = repo.memory.learn("One")
    repo.write(learned.path, repo.read(learned.path).replace("\n", "\r\n"))
    repo.memory.update(learned.id, tags=["new"], commit=False)
    repo.git("add", "-A")


def test_a_file_that_was_committed_with_crlf_keeps_it(repo):
    id = repo.specific()
    repo.commit_file("CLAUDE.md", "One\r\nTwo\r\n")
    be_strict(repo, {"autocrlf": "input"})
    assert repo.cli("promote", id).code == 0
    assert repo.read("CLAUDE.md").startswith("One\r\nTwo\r\n") and repo.status() == []


def test_a_failed_promotion_is_undone(repo):
    be_strict(repo, {"autocrlf": "true"})
    id = repo.specific()
    repo.git("config", "commit.gpgSign", "true")
    repo.git("config", "gpg.program", "no-such-signer")
    with pytest.raises(GitmemError):
        repo.memory.promote(id)
    assert repo.status() == []
