"""`uninstall` takes gitmem out of a clone, and leaves the team's files."""

import pytest

from tests.repos import posix_only

pytestmark = posix_only


@pytest.fixture
def before(repo, keywords_only):
    repo.hook("pre-commit", "exit 0")
    repo.commit_file(".mcp.json", '{"mcpServers": {}}\n')
    state = repo.read(".git/config"), repo.read(".git/hooks/pre-commit")
    repo.cli("init")
    repo.memory.install_hooks(merge_driver=True)
    repo.memory.setup("claude", "codex")
    repo.memory.feedback(repo.memory.learn("Deploys need the VPN").id, True)
    repo.memory.learn("Thumbnails are cached for a week")
    repo.git("reset", "-q", "--hard", "HEAD~1")
    return state


def test_hooks_settings_and_the_driver_go_and_the_rest_is_named(repo, before):
    head, text = repo.head(), repo.cli("uninstall", "--yes").out
    assert (repo.read(".git/config"), repo.read(".git/hooks/pre-commit")) == before
    assert (repo.head(), repo.status()) == (head, [])
    assert ".trw/" in text.partition("What stays:")[2] and len(repo.memory.inbox()) == 1
    assert "No hook or client setting" in repo.cli("uninstall", "--yes").out


def test_a_purge_warns_and_leaves_nothing_in_the_git_directory(repo, before):
    refused = repo.cli("uninstall", "--purge")
    assert refused.code == 1 and "1 learning on no branch" in refused.err
    assert "usage event" in refused.err and repo.status() and len(repo.memory.inbox()) == 1
    repo.git("config", "gitmem.writer.model", "small")
    assert "exists only here" in repo.cli("uninstall", "--purge", "--yes").err
    assert repo.read(".git/config") == before[0] and "gitmem" not in repo.git("for-each-ref")
    assert list(repo.root.glob(".git/gitmem*")) == []
    assert repo.found() == ["Deploys need the VPN"]
