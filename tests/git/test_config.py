"""A process that lives on sees every change to git's configuration."""

import time

import pytest

from gitmem.git.repository import Repository
from tests.repos import posix_only

SETTING = "[gitmem]\nmodel = none\n"


@pytest.fixture
def model_now(repo):
    opened = Repository(repo.root)

    def read():
        # An answer is kept only once the files have settled.
        time.sleep(0.06)
        [value] = {opened.with_fresh_config().config.get("gitmem.model") for _ in range(3)}
        return value

    assert read() is None
    return read


def test_git_is_not_asked_while_nothing_changes(repo, tmp_path, monkeypatch, model_now):
    monkeypatch.setenv("GIT_TRACE", str(trace := tmp_path / "trace"))
    assert model_now() is None and not trace.exists()
    repo.git("config", "gitmem.model", "none")
    assert model_now() == "none" and "--show-origin" in trace.read_text(encoding="utf-8")


@pytest.mark.parametrize("scope", ["--local", "--global", "--worktree"])
def test_a_setting_comes_and_goes(repo, model_now, scope):
    repo.git("config", "extensions.worktreeConfig", "true")
    assert model_now() is None
    repo.git("config", scope, "gitmem.model", "none")
    assert model_now() == "none"
    repo.git("config", scope, "--unset", "gitmem.model")
    assert model_now() is None


def test_a_file_that_was_not_there(home, model_now):
    (home / ".config/git").mkdir(parents=True)
    (home / ".config/git/config").write_text(SETTING, encoding="utf-8")
    assert model_now() == "none"


def test_an_included_file_that_was_not_there(repo, home, model_now):
    repo.git("config", "include.path", "~/more")
    assert model_now() is None
    (home / "more").write_text(SETTING, encoding="utf-8")
    assert model_now() == "none"


@posix_only
def test_the_file_behind_a_link(home, model_now):
    (home / ".gitconfig").rename(home / "dotfile")
    (home / ".gitconfig").symlink_to(home / "dotfile")
    assert model_now() is None
    (home / "dotfile").write_text(SETTING, encoding="utf-8")
    assert model_now() == "none"


def test_the_environment(monkeypatch, model_now):
    for name, value in {"COUNT": "1", "KEY_0": "gitmem.model", "VALUE_0": "none"}.items():
        monkeypatch.setenv(f"GIT_CONFIG_{name}", value)
    assert model_now() == "none"
