"""What holds for every command."""

import json
import os
import re
import shutil
import subprocess
from importlib import import_module
from pathlib import Path

import click
import pytest

from gitmem.cli.main import SECTIONS, gitmem
from tests.project.cli_reference import commands
from tests.repos import PROGRAM, PROJECT, Repo, finish, posix_only, unavailable

ID, OTHER = "L-0000000001", "L-0000000002"
CALLS = {
    "learn": ["Two"],
    "lesson": ["T", "--severity", "low", "--trigger", "a", "--impact", "b", "--prevention", "c"],
    "update": [ID, "--status", "resolved"],
    "import": ["-"],
    "merge": [ID, OTHER],
    "both-hold": [ID, OTHER],
    "show": [ID],
    "log": [ID],
    "why": [ID],
    "source": ["list"],
    "hooks": ["install"],
    "feedback": [ID, "--yes"],
    "demote": [ID],
    "forget": [ID, "--yes"],
    "uninstall": ["--yes"],
    "completion": ["bash"],
    "setup": ["claude"],
    "token": ["list"],
    "wiki": ["list"],
}
# They speak a protocol, and have tests of their own.
SERVERS = ("mcp", "serve", "hook")


@pytest.mark.parametrize("name", [n for n in gitmem.list_commands(None) if n not in SERVERS])
def test_json_from_elsewhere_with_dash_c(repo, tmp_path, monkeypatch, name):
    monkeypatch.setenv("GITMEM_MODEL", "none")
    repo.fill({"id": ID, "summary": "One"}, {"id": OTHER, "summary": "Another"})
    repo.git("remote", "add", "origin", Repo.create(tmp_path / "remote").root)
    output = Repo(tmp_path).cli("-C", "repo/.trw", name, *CALLS.get(name, []), "--json")
    assert output.code == 0 and isinstance(json.loads(output.out), dict)
    assert repo.cli(name, "--help").out.startswith(f"Usage: gitmem {name}")


def all_commands():
    return [context.command for context in commands(click.Context(gitmem))]


def test_help_lists_every_command_once_in_a_section(repo):
    text = repo.cli("--help").out
    assert re.findall(r"(?m)^(\w.*):$", text) == ["Options", *SECTIONS]
    listed = re.findall(r"(?m)^  ([a-z][a-z-]+)  ", text)
    assert listed == gitmem.list_commands(None) and listed[0] == "learn"
    defined = {
        one
        for file in (PROJECT / "gitmem/cli").glob("*.py")
        for one in vars(import_module(f"gitmem.cli.{file.stem}")).values()
        if isinstance(one, click.Command) and not isinstance(one, click.Group)
    }
    assert defined == set(all_commands())


@pytest.mark.parametrize("group", ["", "wiki", "token", "source", "hooks"])
def test_no_summary_is_cut(repo, monkeypatch, group):
    monkeypatch.setenv("COLUMNS", "80")
    text = repo.cli(*group.split(), "--help").out
    summaries = re.findall(r"(?m)^  [a-z]+  +(.+(?:\n {3,}.+)*)", text)
    assert len(summaries) >= 3 and max(map(len, text.splitlines())) <= 80
    assert [one for one in summaries if not re.search(r"[^.]\.$", one)] == []


def test_every_option_has_help_and_scope_goes_with_tier():
    options = [p for c in all_commands() for p in c.params if isinstance(p, click.Option)]
    assert [one.opts for one in options if not one.help] == []
    assert [o.opts for o in options if ("--scope" in o.opts) != ("--tier" in o.opts)] == []


@pytest.mark.parametrize("flag", ["--scope", "--tier"])
def test_scope_and_tier_are_the_same_option(repo, monkeypatch, flag):
    monkeypatch.setenv("GITMEM_SESSION", "one")
    id = repo.json("learn", "Port 5433 is taken", flag, "session")["id"]
    assert repo.json("recall", "port", flag, "project")["results"] == []
    assert repo.json("recent", flag, "session")["results"][0]["id"] == id
    assert repo.json("update", id, flag, "project")["tier"] == "project"
    assert "tiers: user;" in repo.cli("token", "create", "bot", flag, "user").err


def test_hints_name_the_flag_that_helps(repo, monkeypatch):
    monkeypatch.setenv("GITMEM_SESSION", "one")
    id = repo.memory.learn("Port 5433 is taken", scope="session").id
    assert "--scope project" in repo.cli("wiki", "promote", id).err
    assert "--scope project" in repo.cli("learn", "A", "--tier", "session", "--branch", "b").err
    secret = "Use db://app:Zq7Lm2Xw9@host"
    assert "add --allow-secret" in repo.cli("learn", secret).err
    assert "add --allow-secret" in repo.json("learn", secret, code=1)["error"]["hint"]
    assert " -f" in repo.cli("learn", "One", "--anchor", "src/").err
    records = json.dumps({"summary": secret}).encode()
    assert "add --allow-secret" in repo.cli("import", "-", stdin=records).err
    [finding] = repo.json("import", "-", stdin=records, code=1)["findings"]
    assert "add --allow-secret" in finding["hint"]
    # This command has no such flag.
    error = json.loads(repo.cli("source", "add", "a", secret[4:], "--json").out)["error"]
    assert error["code"] == "secret" and "--allow-secret" not in error["hint"]


def test_the_fields_of_a_result(repo):
    repo.memory.learn("One", tags=["a"])
    for arguments in (["recall", "one", "--no-record"], ["recent"]):
        [result] = repo.json(*arguments)["results"]
        assert result.keys() >= {"id", "summary", "tags", "relevance", "impact"}
        assert (result["tier"], result["reviewed"], result["stale"]) == ("project", True, False)


def test_no_result_is_success(repo):
    assert repo.cli("recall", "anything") == (0, "", "No learning matches.\n")
    assert repo.json("recall", "anything")["results"] == []


@pytest.mark.parametrize(
    ("code", "arguments"),
    [
        (1, "show L-nothing"),
        (1, "recall --at nowhere"),
        (1, "recall --since someday"),
        (2, "recal x"),
        (2, "learn"),
        (2, "learn x --type idea"),
        (2, "learn x --no-commit --branch b"),
        (2, "lesson x"),
        (2, "update L-1"),
        (2, "recall --min-score 2"),
        (2, "recall --bogus"),
        (2, "-C nowhere status"),
    ],
)
def test_failures(repo, code, arguments):
    text = repo.cli(*arguments.split())
    assert (text.code, text.out) == (code, "")
    assert text.err.startswith("error: ") and "\nhint: " in text.err
    as_json = repo.cli(*arguments.split(), "--json")
    error = json.loads(as_json.out)["error"]
    assert as_json.code == code and all(error[name] for name in ("code", "message", "hint"))


@pytest.mark.parametrize("text", ["--no-verify skips hooks", "-f forces a push", "- a bullet"])
def test_a_sentence_may_start_with_a_hyphen(repo, text):
    id = repo.json("learn", text, "-d", "-t is not a tag", "--source-ref=a b")["id"]
    entry = repo.memory.show(id).entry
    assert (entry.summary, entry.detail, entry.source_ref) == (text, "-t is not a tag", "a b")
    assert [result["id"] for result in repo.json("recall", text, "-n", "1")["results"]] == [id]


def test_a_lone_flag_is_searched_for_after_two_hyphens(repo):
    repo.memory.learn("Push with --force-with-lease")
    assert "put -- before it" in repo.cli("recall", "--force-with-lease").err
    assert "Push with" in repo.cli("recall", "--", "--force-with-lease").out


def test_a_learning_cannot_steer_the_terminal(repo):
    id = repo.memory.learn("red \x1b[31m\u202e\nL-forged  1.00", "\x1b]0;title\x07").id
    for arguments in (["recall", "red"], ["show", id], ["log", id], ["recent", "--full"]):
        output = repo.cli(*arguments).out
        assert not {"\x1b", "\x07", "\u202e"} & set(output) and "\nL-forged" not in output


@posix_only
@pytest.mark.parametrize("locale", ["C", "Latin-1"])
def test_utf8_in_any_locale(repo, tmp_path, locale):
    env = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    if locale == "Latin-1":
        if not Path("/usr/share/i18n/locales/en_US").exists():
            unavailable("no locale sources to build a Latin-1 locale from")
        build = ["localedef", "-i", "en_US", "-f", "ISO-8859-1", tmp_path / "en_US.ISO-8859-1"]
        subprocess.run(build, check=True)
        env |= {"LOCPATH": str(tmp_path), "LC_ALL": "en_US.ISO-8859-1"}
    repo.write_learning("заметка.yaml", "summary: Кэш\n")
    learned = json.loads(repo.process("learn", "Größe 数据 🎉", "--json", env=env).out)
    assert "summary: Größe 数据 🎉\n" in repo.read(learned["path"])
    assert repo.subject().endswith("Größe 数据 🎉")
    assert "Größe 数据 🎉" in repo.process("recall", "数据", env=env).out
    assert "заметка.yaml" in repo.process("recall", "кэш", "--json", env=env).out
    assert "Größe" in repo.process("recall", "größe".encode("latin-1"), env=env).out


@posix_only
def test_a_reader_that_leaves_early_causes_no_noise(shop):
    process = shop.start("recent")
    process.stdout.close()
    assert process.stderr.read() == b""
    process.stderr.close()
    process.wait()


@posix_only
@pytest.mark.parametrize(
    ("typed", "offered"),
    [("rec", "recall recent"), ("learn x --type dec", "decision"), ("show L-0", ID)],
)
def test_completion_in_bash(repo, typed, offered):
    repo.fill({"id": ID, "summary": "One"})
    script = (
        f'eval "$(gitmem completion bash)"; COMP_WORDS=(gitmem {typed}); '
        'COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _gitmem_completion gitmem; echo "${COMPREPLY[@]}"'
    )
    shell = subprocess.Popen(
        [shutil.which("bash"), "-c", script],
        cwd=repo.root,
        env=os.environ | {"PATH": f"{Path(PROGRAM).parent}:{os.environ['PATH']}"},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
    )
    assert finish(shell).out.strip() == offered


def test_the_demo(repo, either_search):
    before = repo.head(), repo.status()
    repo.git("config", "--global", "--remove-section", "user")
    tour = repo.json("demo")
    said = {step["title"]: step["output"] for step in tour["steps"]}
    assert tour["search"] == either_search
    assert "Enable WAL" in said["Find it by its words."]
    assert said["The staged work is as it was."] == "A  checkout.py\n"
    assert "Already known" in said["Nothing is learned twice."]
    assert "`uv run pytest tests/billing`" in said["A third is told before it tries."]
    assert said["It takes the working form."] == ""
    if either_search == "hybrid":
        assert "Large photos" in said["Find one in other words."].splitlines()[0]
    assert (repo.head(), repo.status()) == before
    assert repo.json("demo", ".", code=1)["error"]["code"] == "bad_folder"
