"""The action and the workflows: linted, and their scripts run against a local remote."""

import json
import os
import shutil
import subprocess
import sys

import pytest
from ruamel.yaml import YAML

from tests.repos import PROJECT, posix_only

pytestmark = [posix_only, pytest.mark.usefixtures("keywords_only")]
HOOKS = PROJECT / "hooks"
# Stands in for GitHub's program. It keeps each call, and lists a stranger's comment, and its own
# once that was posted. With $OWNER, the token is a personal one.
GH = """#!/bin/sh
echo "$*" >> "$CALLS"
for last; do :; done
case "$*" in
"api user"*) [ -n "$OWNER" ] && echo "$OWNER" ;;
*--paginate*)
    jq -n --arg body '<!-- gitmem-review -->' --argjson posted "$(grep -c POST "$CALLS")" \\
        '[{id: 66, $body, user: {login: "x", type: "User"}},
          {id: 77, $body, user: {login: env.OWNER, type: (if env.OWNER then "User" else "Bot" end)}}
         ][:1 + $posted]' | jq "$last" ;;
*body=@*) [ -z "$FORK" ] && cat "${last#body=@}" > "$CALLS.body" ;;
esac
"""


def load(path):
    return YAML(typ="safe").load(HOOKS / path)


@pytest.fixture
def shell(tmp_path, tool):
    tool("jq")
    (tmp_path / "gitmem/bin").mkdir(parents=True)
    (tmp_path / "gitmem/bin/gh").write_text(GH, encoding="utf-8")
    (tmp_path / "gitmem/bin/gh").chmod(0o755)
    base = {
        "PATH": os.pathsep.join((os.path.dirname(sys.executable), os.environ["PATH"])),
        "RUNNER_TEMP": tmp_path,
        "CALLS": tmp_path / "calls",
        "GITHUB_ACTION_PATH": HOOKS,
        "GITHUB_REPOSITORY": "team/shop",
        "GITHUB_STEP_SUMMARY": tmp_path / "summary",
        "COMMAND": "review",
        "FAIL_ON": "error",
        "COMMENT": "true",
        "PULL_REQUEST": "5",
    }

    def run(repo, script=load("action.yml")["runs"]["steps"][1]["run"], **variables):  # noqa: B008
        env = os.environ | {name: str(value) for name, value in (base | variables).items()}
        command = ["bash", "-ec", script]
        return subprocess.run(
            command, cwd=repo.root, env=env, capture_output=True, text=True, check=False
        )

    return run


@pytest.fixture
def pull_request(remote):
    clone = remote.clone("clone")
    (
        clone.git("switch", "--detach"),
        clone.commit_file(".trw/learnings/a.yaml", "summary: Fixed it\n"),
    )
    return clone


def test_the_linters(repo, tool):
    shutil.copytree(HOOKS, repo.root / "hooks")
    for file in HOOKS.glob("workflows/github-*.yml"):
        text = file.read_text(encoding="utf-8").replace("OWNER/gitmem/hooks@COMMIT", "./hooks")
        repo.write(f".github/workflows/{file.name}", text)
    shutil.copy(PROJECT / ".github/workflows/tests.yml", repo.root / ".github/workflows")
    scripts = [p for p in HOOKS.rglob("*") if p.is_file() and p.suffix != ".yml"]
    for command in ([tool("actionlint")], [tool("shellcheck"), "-x", *scripts]):
        done = subprocess.run(command, cwd=repo.root, capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stdout + done.stderr
    assert not any("${{" in step["run"] for step in load("action.yml")["runs"]["steps"])


@pytest.mark.parametrize("is_personal", [False, True])
def test_a_review_keeps_one_comment(pull_request, shell, tmp_path, monkeypatch, is_personal):
    if is_personal:
        monkeypatch.setenv("OWNER", "maintainer")
    first = shell(pull_request, GITHUB_BASE_REF="main")
    assert first.returncode == 0 and "::warning file=.trw/learnings/a.yaml" in first.stdout
    assert shell(pull_request, GITHUB_BASE_REF="main", FAIL_ON="warning").returncode == 1
    calls = (tmp_path / "calls").read_text(encoding="utf-8")
    assert calls.count("POST repos/team/shop/issues/5/comments") == 1 and "PATCH" in calls
    assert "comments/77" in calls and "too vague" in (tmp_path / "calls.body").read_text("utf-8")


def test_a_fork_gets_its_review_without_a_comment(pull_request, shell, tmp_path):
    done = shell(pull_request, GITHUB_BASE_REF="main", FORK="1")
    assert done.returncode == 0 and "No comment" in done.stdout
    assert "too vague" in (tmp_path / "summary").read_text(encoding="utf-8")


@pytest.mark.parametrize("host", ["github", "gitlab"])
def test_the_scheduled_branch(remote, shell, tmp_path, host):
    remote.git("config", "receive.advertisePushOptions", "true")
    script = "\n".join(load("workflows/gitlab-ci.yml")["gitmem-tidy"]["script"])

    def tidy(name):
        if host == "github":
            return shell(remote.clone(name), COMMAND="tidy").returncode
        variables = {"GITMEM_PUSH_URL": remote.root, "CI_DEFAULT_BRANCH": "main"}
        return shell(
            remote.clone(name), script.replace("/tmp/gitmem", str(PROJECT)), **variables
        ).returncode

    assert tidy("idle") == 0 and "tidy" not in remote.git("branch")
    clone = remote.clone("clone")
    id = clone.confirm(clone.specific())
    clone.fill("Cache rule one", "Cache rule one", allow_duplicate=True)
    clone.git("push"), clone.memory.sync()
    assert tidy("busy") == tidy("again") == 0 and id in remote.git("show", "gitmem/tidy:AGENTS.md")
    assert remote.git("rev-list", "--count", "main..gitmem/tidy") == "2"
    assert host == "gitlab" or "pr create --base main" in (tmp_path / "calls").read_text("utf-8")


@pytest.mark.parametrize("named", ["develop", ""])
def test_tidying_on_a_default_branch_with_another_name(remote, shell, named):
    remote.git("branch", "develop"), remote.git("symbolic-ref", "HEAD", "refs/heads/develop")
    clone = remote.clone("clone")
    id = clone.confirm(clone.specific())
    clone.git("push"), clone.memory.sync()
    checkout = remote.clone("checkout")
    checkout.git("remote", "set-head", "origin", "--delete")
    assert shell(checkout, COMMAND="tidy", DEFAULT_BRANCH=named).returncode == 0
    assert id in remote.git("show", "gitmem/tidy:AGENTS.md")


@pytest.mark.parametrize("variable", ["CI_MERGE_REQUEST_TARGET_BRANCH_NAME", "CI_DEFAULT_BRANCH"])
def test_the_review_for_gitlab_in_either_kind_of_pipeline(pull_request, shell, variable):
    job = load("workflows/gitlab-ci.yml")["gitmem-review"]
    assert "rules" not in job
    script, variables = "\n".join(job["script"]), {variable: "main", "CI_PROJECT_ID": 1}
    assert shell(pull_request, script, **variables).returncode == 0
    [item] = json.loads(pull_request.read("gitmem-review.json"))
    assert (item["check_name"], item["severity"]) == ("gitmem/vague", "minor")
    pull_request.git("switch", "main")
    assert shell(pull_request, script, **variables).returncode == 0
    assert json.loads(pull_request.read("gitmem-review.json")) == []
