import pytest

from gitmem import GitmemError, MemoryConfig

CONFIG = ".trw/config.yaml"


@pytest.mark.parametrize(
    "content",
    [
        "gitmem:\n  commit: never\n  recall_limit: 3\n".encode("utf-16"),
        "\ufeffGitmem:\r\n  Commit: Never\r\n  recall-limit: '3'\r\n",
        '{"gitmem": {"commit": "never", "recallLimit": 3}}',
        "base: &a !env X\nother: *a\ngitmem:\n  commit: never\n  recall_limit: 3\n",
    ],
)
def test_saved_another_way(repo, content):
    repo.write(CONFIG, content)
    assert repo.memory.config == MemoryConfig(commit="never", recall_limit=3)


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ("commit: sometimes", "gitmem.commit: 'sometimes' is not allowed"),
        ("recall_limit: 0", "gitmem.recall_limit: 0 is under the minimum of 1"),
        ("promote_at: 2", "gitmem.promote_at: 2 is over the maximum of 1"),
        ("recall_min_score: high", "gitmem.recall_min_score: must be a number"),
        ("commit_subject: x {title}", "gitmem.commit_subject: {title} is not a placeholder"),
        ("schema: 2", "newer"),
    ],
)
def test_a_bad_setting_stops_a_write(repo, setting, cause):
    repo.write(CONFIG, f"gitmem:\n  {setting}\n")
    with pytest.raises(GitmemError) as caught:
        repo.memory.learn("One")
    assert caught.value.message.startswith(f"{CONFIG}:2: ") and cause in caught.value.message
    assert repo.status() == [f"?? {CONFIG}"]


@pytest.mark.parametrize(
    ("content", "advice"),
    [("gitmem:\n  comit: never\n", "Did you mean commit?"), ("commit: never\n", "Indent it")],
)
def test_a_misplaced_setting_is_pointed_out(repo, content, advice):
    repo.write(CONFIG, content)
    assert repo.memory.config == MemoryConfig()
    assert advice in repo.notices[0]


def test_an_edit_takes_effect_at_once(repo):
    repo.fill("One", "Two", "Three")
    for limit in (1, 2):
        repo.write(CONFIG, f"gitmem:\n  recall_limit: {limit}\n")
        assert len(repo.found()) == limit


@pytest.mark.parametrize(
    "setting",
    [
        {"commit_subject": "\x1b[2J {summary}"},
        {"default_branch": "a\0b"},
        {"default_branch": "a" * 251},
        {"promote_targets": ["a\0.md"]},
    ],
)
def test_what_git_or_a_terminal_could_not_take_is_refused(repo, setting):
    repo.configure(**setting)
    assert f"gitmem.{next(iter(setting))}" in repo.json("status", code=1)["error"]["message"]


def test_a_change_that_needs_no_config_succeeds_beside_a_broken_one(repo):
    repo.memory.install_hooks()
    repo.cli("token", "create", "reader")
    repo.write(CONFIG, "gitmem:\n  commit: [\n")
    assert not any(hook.reached for hook in repo.memory.uninstall_hooks())
    assert repo.cli("token", "revoke", "reader").code == 0
    assert repo.memory.audit_log()[1].action == "uninstall hooks"
