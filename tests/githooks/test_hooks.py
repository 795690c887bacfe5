"""The hooks do their work beside whatever is there, and never get in git's way."""

import json
import os
import subprocess
import sys

import pytest
from ruamel.yaml import YAML

from gitmem.filesystem.locks import LOCK_TIMEOUT_SECONDS, file_lock
from tests.model.test_secrets import TOKEN
from tests.repos import PROJECT, Repo, npm_program, posix_only, session

pytestmark = [posix_only, pytest.mark.usefixtures("keywords_only")]
BAD = f"summary: Use {TOKEN}\n"


@pytest.fixture
def hooked(repo):
    repo.cli("init")
    return repo


def run(repo, *command):
    done = subprocess.run(command, cwd=repo.root, capture_output=True, text=True, check=False)
    return done.returncode, done.stdout + done.stderr


def commit(repo, path, text):
    repo.git("add", repo.write(path, text))
    result = run(repo, "git", "commit", "-m", "Change")
    repo.git("reset", "--hard")
    return result


def blocks_a_secret(repo):
    code, said = commit(repo, ".trw/learnings/bad.yaml", BAD)
    return code != 0 and "looks like" in said and TOKEN not in said


def not_reached(repo):
    [check] = [check for check in repo.memory.doctor() if check.name == "hooks"]
    return check.message.partition(";")[0] if check.status != "ok" else ""


def hook_files(repo):
    files = (path for path in (repo.root / ".git").glob("[hi][on]*/*") if path.name != "index")
    return {path.name: (path.read_bytes(), path.lstat().st_mode) for path in files}


def test_init_installs_them_unless_told_not_to(repo):
    repo.cli("init", "--no-hooks")
    assert "pre-commit" in not_reached(repo) and not blocks_a_secret(repo)
    repo.git("reset", "--hard", "HEAD~1"), repo.cli("init")
    assert not_reached(repo) == "" and blocks_a_secret(repo)


@pytest.mark.parametrize(
    "script",
    [
        "#!/bin/sh\necho theirs; exit 1\n",
        "#!/usr/bin/env bash\nset -eu\nexec sh -c 'echo theirs; exit 1'",
        f"#!{sys.executable}\nprint('theirs')\nraise SystemExit(1)\n",
        "link",
    ],
)
def test_beside_a_hook_that_fails_and_back_again(repo, script):
    hook = repo.root / ".git/hooks/pre-commit"
    if script == "link":
        repo.hook("real", "echo theirs; exit 1"), hook.symlink_to("real")
    else:
        repo.write(".git/hooks/pre-commit", script), hook.chmod(0o750)
    before = hook_files(repo)
    repo.cli("hooks", "install", "--merge-driver")
    once = hook_files(repo)
    repo.cli("hooks", "install", "--merge-driver")
    code, said = commit(repo, "a.py", "x")
    assert (code, "theirs" in said, hook_files(repo)) == (1, True, once) and blocks_a_secret(repo)
    repo.cli("hooks", "uninstall")
    assert hook_files(repo) == before and "gitmem" not in repo.git("config", "--local", "-l")


def test_a_hook_that_is_switched_off_stays_off(repo):
    repo.write(".git/hooks/pre-commit", "#!/bin/sh\nexit 1\n")
    repo.cli("init")
    assert commit(repo, "a.py", "x")[0] == 0 and blocks_a_secret(repo)


def test_another_pre_push_hook_still_gets_its_input(repo, remote):
    repo.hook("pre-push", "cat > .git/pushed")
    repo.configure(share_events="on-push"), repo.cli("init")
    repo.git("remote", "add", "origin", remote.root)
    repo.specific(), repo.memory.recall("WAL"), repo.git("push", "origin", "main")
    assert repo.read(".git/pushed").startswith("refs/heads/main") and remote.git(
        "rev-parse", "gitmem-events"
    )
    assert repo.memory.status().unshared_events == 0


def test_events_are_not_pushed_unasked(hooked, remote):
    hooked.git("remote", "add", "origin", remote.root)
    assert "share_events: on-push" in hooked.cli("init").out
    hooked.confirm(hooked.specific()), hooked.git("push", "origin", "main")
    assert "events" not in remote.git("for-each-ref")


def add_printed_lines(repo):
    states = [state for state in repo.memory.install_hooks() if not state.reached]
    for state in states:
        file = repo.root / state.path
        old = file.read_text(encoding="utf-8") if file.exists() else "#!/bin/sh\n"
        if state.path.endswith(".yml"):
            old = old.replace(f"{state.name}:\n  commands:", state.lines)
        repo.write(state.path, old if state.path.endswith(".yml") else f"{old}{state.lines}\n")
        file.chmod(0o755)
    repo.git("add", "-A"), repo.git("commit", "--no-verify", "-m", "Add gitmem's lines")


def both_run(repo):
    return (
        not_reached(repo) == "" and blocks_a_secret(repo) and "theirs" in commit(repo, "b", "x")[1]
    )


def test_a_hooks_path_in_the_work_tree_is_left_alone(repo):
    repo.commit_file("githooks/pre-commit", "#!/bin/sh\necho theirs\n")
    repo.git("config", "core.hooksPath", "githooks")
    assert "# to githooks/pre-commit" in repo.cli("init").out and repo.status() == []
    assert "pre-commit" in not_reached(repo)
    add_printed_lines(repo)
    assert both_run(repo)
    without = repo.clone("without", "-c", "core.hooksPath=githooks")
    assert commit(without, ".trw/learnings/bad.yaml", BAD)[0] == 0


@pytest.fixture(scope="session")
def husky(request):
    return npm_program(request, "husky", 9, "bin.js")


def test_husky(husky, repo):
    run(repo, "node", husky), repo.commit_file(".husky/pre-commit", "echo theirs\n")
    assert "# to .husky/pre-commit" in repo.cli("init").out and repo.status() == []
    assert "pre-commit" in not_reached(repo) and "theirs" in commit(repo, "a", "x")[1]
    add_printed_lines(repo), run(repo, "node", husky)
    assert both_run(repo)


def test_lefthook(repo, tool, monkeypatch):
    monkeypatch.setenv("LEFTHOOK_BIN", tool("lefthook"))
    repo.commit_file("lefthook.yml", "pre-commit:\n  commands:\n    own:\n      run: echo theirs\n")
    run(repo, tool("lefthook"), "install")
    assert "# to lefthook.yml" in repo.cli("init").out
    assert not_reached(repo) == "not reached: pre-commit"
    add_printed_lines(repo), run(repo, tool("lefthook"), "install")
    assert both_run(repo)


def framework_config(repo, *hooks):
    own = {"id": "own", "name": "theirs", "entry": "true", "always_run": True}
    listed = [hook | {"language": "system"} for hook in (own, *hooks)]
    repo.commit_file(
        ".pre-commit-config.yaml", json.dumps({"repos": [{"repo": "local", "hooks": listed}]})
    )


@pytest.mark.parametrize("first", ["gitmem", "pre-commit"])
def test_the_pre_commit_framework(repo, tool, first):
    framework_config(repo)
    steps = [lambda: repo.cli("init"), lambda: run(repo, tool("pre-commit"), "install")]
    for step in (*steps, steps[1]) if first == "gitmem" else (steps[1], *steps):
        step()
    assert both_run(repo)
    repo.cli("hooks", "uninstall")
    assert "theirs" in commit(repo, "c", "x")[1] and not blocks_a_secret(repo)


def test_the_manifest_for_the_pre_commit_framework(repo, tool, monkeypatch):
    monkeypatch.setenv("PATH", os.path.dirname(sys.executable), prepend=os.pathsep)
    manifest = PROJECT / ".pre-commit-hooks.yaml"
    assert run(repo, tool("pre-commit"), "validate-manifest", manifest)[0] == 0
    framework_config(repo, *YAML(typ="safe").load(manifest))
    run(repo, tool("pre-commit"), "install")
    assert blocks_a_secret(repo) and "pre-commit," not in not_reached(repo)


@pytest.mark.parametrize("how", [["-a"], ["--amend", "-a"], ["--", "LEARNING"]])
def test_it_reads_the_index_of_this_commit_and_adds_nothing(hooked, how):
    path = hooked.memory.learn("One").path
    good, command = (
        hooked.read(path),
        ["git", "commit", "-m", "x", *(path if w == "LEARNING" else w for w in how)],
    )
    hooked.write(path, good + "type: idea\n"), hooked.write_learning("untracked.yaml", BAD)
    assert run(hooked, *command)[0] == 1
    hooked.write("app.py", "changed")
    assert run(hooked, "git", "commit", "-m", "x", "--", "app.py")[0] == 0
    hooked.write(path, good + "# fine\n")
    assert run(hooked, *command)[0] == 0 and hooked.status() == ["?? .trw/learnings/untracked.yaml"]


def test_it_warns_of_what_the_commit_makes_stale(hooked, tmp_path):
    hooked.commit_file("a b.py", "x = 1\ny = 2\n")
    id = hooked.memory.learn("x is one", anchors="a b.py:1").id
    hooked.git("worktree", "add", tmp_path / "linked")
    for repo in (hooked, Repo(tmp_path / "linked")):
        assert id not in commit(repo, "a b.py", "x = 1\ny = 3\n")[1]
        code, said = commit(repo, "a b.py", "x = 2\ny = 3\n")
        assert code == 0 and id in said and id not in commit(repo, "a b.py", "x = 3\n")[1]


@pytest.mark.parametrize("before", ["learn", "pin", "commit", "git commit", "install"])
def test_an_ordinary_commit_starts_no_python(hooked, before):
    learned = hooked.memory.learn("It greets", anchors="app.py", commit=before in ("learn", "pin"))
    if before == "pin":
        hooked.memory.promote(learned.id)
    elif before == "commit":
        hooked.memory.commit(all=True)
    elif before != "learn":
        hooked.cli("hooks", "uninstall" if before == "install" else "install")
        hooked.commit_file(learned.path, hooked.read(learned.path))
    if before == "install":
        hooked.cli("hooks", "install")
    hooked.hook("spy", "touch .git/started")
    hooked.write(".git/gitmem/hooks/python", f"{hooked.root}/.git/hooks/spy\n")
    commit(hooked, "other.py", "x")
    assert not (hooked.root / ".git/started").exists()
    commit(hooked, "app.py", "x")
    assert (hooked.root / ".git/started").exists()


@pytest.mark.parametrize("python", ["/nowhere/python", "/bin/false"])
def test_without_a_working_gitmem_git_goes_on(hooked, monkeypatch, python):
    hooked.write(".git/gitmem/hooks/python", f"{python}\n")
    monkeypatch.setenv("PATH", "/usr/bin:/bin")
    assert commit(hooked, ".trw/learnings/bad.yaml", BAD)[0] == 0


def test_a_branch_from_before_gitmem(hooked):
    hooked.memory.learn("One")
    hooked.git("switch", "-c", "old", "HEAD~2")
    assert "gitmem" not in commit(hooked, "old.py", "x")[1] and not (hooked.root / ".trw").exists()
    hooked.git("switch", "main"), hooked.git("merge", "old")
    assert hooked.status() == []


def test_post_commit_credits_the_session_that_commits(hooked):
    mine, theirs = (
        hooked.specific(f"Rule {word}", files=["app.py"]) for word in ("walrus", "zebra")
    )
    for word in ("walrus", "zebra"):
        with session(word):
            hooked.memory.recall(word)
    with session("walrus"):
        commit(hooked, "app.py", "x")
    assert hooked.git("grep", "-c", "followed", "refs/gitmem/events")
    assert (hooked.kinds(mine), hooked.kinds(theirs)) == (["recalled", "followed"], ["recalled"])


@pytest.mark.parametrize("how", ["--no-rebase", "--rebase"])
def test_a_pull_says_what_came_in_and_warms_the_index(repo, how):
    clone = repo.clone("clone")
    clone.cli("hooks", "install")
    mine = clone.memory.learn("Run the migrations before the tests").id
    theirs = repo.memory.learn("Always run migrations before tests").id
    said = run(clone, "git", "pull", how)[1]
    assert said.count(f"added {theirs}: Always") == 1 and f"{theirs} duplicates {mine}" in said
    assert f"added {mine}" not in said and theirs.encode() in clone.index_file.read_bytes()


def test_git_lfs_is_still_called_once_it_is_in_use(hooked, remote, monkeypatch):
    hooked.hook("git-lfs", 'echo "$1" $(cat) > .git/lfs/called')
    monkeypatch.setenv("PATH", str(hooked.root / ".git/hooks"), prepend=os.pathsep)
    (hooked.root / ".git/lfs/objects").mkdir(parents=True)
    hooked.git("push", remote.root, "main:new")
    assert hooked.read(".git/lfs/called").startswith("pre-push refs/heads/main")


def test_a_link_that_goes_by_its_name_is_left_alone(repo):
    repo.write("all", "#!/bin/bash\n[[ ${BASH_SOURCE[0]} != */pre-commit ]]\n")
    (repo.root / "all").chmod(0o755), repo.hook("other", "")
    (repo.root / ".git/hooks/pre-commit").symlink_to("../../all")
    assert "# to .git/hooks/pre-commit" in repo.cli("init").out and commit(repo, "a", "x")[0] == 1


def test_a_merge_is_not_stopped_for_the_other_branchs_fault(repo):
    repo.git("switch", "-c", "other")
    repo.commit_file(".trw/learnings/bad.yaml", "summary: [\n")
    repo.git("switch", "main"), repo.cli("init"), repo.git("merge", "--no-commit", "other")
    assert run(repo, "git", "commit", "--no-edit")[0] == 0


def test_a_clone_that_no_hook_has_warmed_says_when_it_will_embed(repo, model, monkeypatch):
    monkeypatch.delenv("GITMEM_MODEL")
    repo.fill("Enable WAL", "Deploys need the VPN")
    clone = repo.clone("clone")
    assert "0 of 2 embedded. The next search does the rest." in clone.cli("status").out
    assert clone.found("WAL") and "2 of 2 embedded.\n" in clone.cli("status").out


def test_hooks_skip_their_work_while_another_process_holds_the_locks(repo):
    repo.specific(), repo.git("switch", "-c", "topic")
    repo.commit_file(".trw/learnings/new.yaml", "id: L-0a1b2c3d4e\nsummary: Deploys need the VPN\n")
    repo.git("switch", "-c", "behind", "main"), repo.memory.recall("WAL")
    repo.cli("hooks", "install")
    state = repo.root / ".git/gitmem"

    def work_done():
        indexed = any(b"0a1b2c3d4e" in file.read_bytes() for file in state.glob("cache/*.sqlite3*"))
        return indexed, bool(repo.git("for-each-ref", "refs/gitmem/events"))

    def git(*args):
        # Without its time limit, a hook would wait for twice as long as this.
        options = {"capture_output": True, "timeout": LOCK_TIMEOUT_SECONDS / 2}
        return subprocess.run(["git", *args], cwd=repo.root, check=True, **options).stderr

    with file_lock(state / "write.lock"), file_lock(state / "build.lock"):
        assert b"See `gitmem recent`" in git("merge", "topic")
        git("commit", "--allow-empty", "-m", "Empty"), git("checkout", "main")
        assert work_done() == (False, False)
    git("checkout", "topic"), git("commit", "--allow-empty", "-m", "Empty")
    assert work_done() == (True, True)
