"""What git ignores is private: it is imported only when it is named."""

import pytest

from tests.repos import Repo

pytestmark = pytest.mark.usefixtures("keywords_only")


def would_import(repo, *paths):
    return {one["summary"] for one in repo.json("import", *paths, "--dry-run")["learnings"]}


@pytest.fixture
def rules(repo):
    repo.commit_file("AGENTS.md", "- Tracked despite the pattern\n")
    repo.commit_file(".gitignore", "/*.md\nmine.md\nscratch/\n")
    repo.write("CLAUDE.md", "- Private at the root\n")
    repo.write(".claude/rules/mine.md", "- Private among the rules\n")
    repo.write(".claude/rules/team.md", "- Untracked and shared\n")
    repo.write("scratch/rules/one.md", "- Private in a folder\n")
    return repo


def test_a_folder_is_read_without_what_git_ignores(rules):
    assert would_import(rules, ".") == {"Tracked despite the pattern", "Untracked and shared"}
    assert would_import(rules, ".claude") == {"Untracked and shared"}
    assert "git ignores it" in rules.cli("import", ".").out
    suggested = rules.memory.importable()
    assert "AGENTS.md" in suggested and "CLAUDE.md" not in suggested


def test_what_is_named_is_imported(rules):
    found = would_import(rules, "CLAUDE.md", "scratch")
    assert found == {"Private at the root", "Private in a folder"}


def test_a_submodule_has_its_own_rules(rules):
    inner = Repo.create(rules.root / ".claude/rules/shared")
    inner.commit_file(".gitignore", "local.md\n")
    inner.commit_file("mine.md", "- Tracked in the submodule\n")
    inner.write("local.md", "- Private in the submodule\n")
    rules.git("add", ".claude/rules/shared")
    assert would_import(rules, ".claude") == {"Untracked and shared", "Tracked in the submodule"}
