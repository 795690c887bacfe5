"""init, validate, status and doctor."""

import os
import re
from pathlib import Path

import pytest

from tests.repos import Repo

CONFIG = ".trw/config.yaml"


def kinds(validation):
    return sorted(finding.kind for finding in validation.findings)


def test_init_commits_its_files_once(repo):
    repo.git("add", repo.write("app.py", "staged\n"))
    assert repo.json("init", "--no-hooks")["committed"]
    schemas = [".trw/schema/config.schema.json", ".trw/schema/learning.schema.json"]
    assert (repo.files_in(), repo.status()) == ([CONFIG, *schemas], ["M  app.py"])
    head = repo.head()
    assert repo.cli("init").out.startswith("Set up already.") and repo.head() == head


def test_init_keeps_another_tools_settings(repo):
    theirs = "# theirs\r\nbase: &base {a: 1}\r\nother: *base"
    repo.commit_file(CONFIG, theirs)
    repo.memory.init()
    assert theirs in repo.read(CONFIG) and "\r\ngitmem:\r\n" in repo.read(CONFIG)
    assert repo.memory.validate().findings == ()


def test_init_does_not_commit_the_users_edits_to_the_config(repo):
    repo.write(CONFIG, "other: not ready\n")
    repo.memory.init()
    assert repo.status() == [f"?? {CONFIG}"] and "gitmem:" in repo.read(CONFIG)


def test_fix_writes_the_id_that_the_file_had_already(repo):
    path = repo.write_learning("mine.yaml", "# note\nsummary: By hand\n")
    # The derived id is part of the stored format.
    assert repo.memory.show(path).entry.id == "L-sky2cn5j04"
    assert kinds(repo.memory.validate()) == ["incomplete"]
    result = repo.memory.validate(fix=True)
    assert (result.fixed, result.findings) == ((path,), ())
    assert "id: L-sky2cn5j04\n" in repo.read(path) and "# note\n" in repo.read(path)
    assert repo.status() == [f"?? {path}"]
    assert repo.memory.validate(fix=True).fixed == ()


def test_a_copied_file_is_a_duplicate_id(repo):
    repo.write_learning("copy.yaml", repo.read(repo.memory.learn("One").path))
    findings = repo.json("validate", code=1)["findings"]
    assert [(f["kind"], f["severity"], f["line"]) for f in findings] == [
        ("duplicate_id", "error", 2)
    ] * 2


def test_warnings_do_not_fail(repo):
    learned = repo.memory.learn("One")
    more = "tag: x\nsuperseded_by: L-0000000000\ndetail: See issue #12\n"
    repo.write(learned.path, repo.read(learned.path) + more)
    repo.write_learning("note.txt", "summary: Wrong ending\n")
    output = repo.cli("validate")
    assert output.code == 0 and "Did you mean tags?" in output.out
    assert kinds(repo.memory.validate()) == [
        *("comment", "dangling_reference", "not_read", "unknown_field")
    ]


def test_staged_checks_the_index_and_not_the_work_tree(repo):
    learned = repo.memory.learn("One")
    good = repo.read(learned.path)
    repo.git("add", repo.write(learned.path, "summary: [\n"))
    repo.write(learned.path, good)
    assert repo.memory.validate().ok and not repo.memory.validate(staged=True).ok


def test_named_files_are_checked_alone_wherever_they_lie(repo):
    repo.write_learning("bad.yaml", "[")
    repo.write("drafts/good.yaml", "summary: Fine\n")
    assert repo.json("validate", "good.yaml", folder="drafts")["checked"] == 1
    assert repo.json("validate", "missing.yaml", code=1)["error"]["code"] == "not_found"


def test_status(repo):
    repo.configure(commit="deliver")
    held = repo.memory.learn("One", type="bug")
    paths = [repo.write_learning("a.yaml", "summary: a\nstatus: resolved\n")]
    paths.append(repo.write_learning("bad.yaml", "["))
    status = repo.json("status")
    assert (status["learnings"], status["skipped"], status["search"]) == (2, 1, "keywords")
    assert status["by_status"] == {"active": 1, "resolved": 1}
    assert (status["pending"], status["uncommitted"]) == ([held.path], paths)
    assert "keywords (BM25) only; no embedding model" in repo.cli("status").out


def test_doctor_passes_a_healthy_repository(shop, model):
    shop.git("config", "gitmem.model", shop.memory.embed_status().model)
    shop.memory.init()
    shop.memory.install_hooks()
    [warning] = [check for check in shop.json("doctor")["checks"] if check["status"] != "ok"]
    assert "no build gate" in warning["message"] and "gitmem.check" in warning["hint"]
    shop.git("config", "gitmem.check", "make test")
    assert {check["status"] for check in shop.json("doctor")["checks"]} == {"ok"}


@pytest.mark.parametrize(
    ("path", "content", "name"),
    [
        (CONFIG, "gitmem:\n  commit: x\n", "config"),
        (".trw/learnings/a.yaml", "[", "learnings"),
        (".gitignore", "*.yaml\n", "commits"),
    ],
)
def test_doctor_names_the_trouble(repo, path, content, name):
    repo.write(path, content)
    checks = {check["name"]: check for check in repo.json("doctor", code=1)["checks"]}
    assert checks[name]["status"] == "error" and checks[name]["hint"]


def test_the_demo_promotes_demotes_and_reviews(tmp_path, monkeypatch):
    monkeypatch.setenv("GITMEM_MODEL", "none")
    result = Repo(tmp_path).json("demo")
    outputs = [step["output"] for step in result["steps"]]
    first, last = (float(found) for found in re.findall(r"^Impact (\S+)", "".join(outputs), re.M))
    assert 0.4 < first < 0.5 and last > 0.7 and "GITMEM_SESSION" not in os.environ
    demo = Repo(Path(result["path"]))
    assert "Seed the tax" in demo.git("log", "-p", "CLAUDE.md") and "Seed" not in demo.read(
        "CLAUDE.md"
    )
    said = {step["title"]: step["output"] for step in result["steps"]}
    review = said["The review of their pull request."]
    assert "may contradict" in review and "tax.py::tax, which changes" in review
    assert "Note domain.md" in said["An agent's session starts with a briefing."]
    assert "Warnings for this command" in said["It is about to run this."]
