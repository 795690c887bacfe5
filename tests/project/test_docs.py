"""The manual matches the product."""

import json
import re
import shlex

import click
import pytest

import gitmem
from gitmem.cli.main import gitmem as program
from gitmem.model.schemas import schema
from tests.project import cli_reference
from tests.repos import PROJECT
from tests.servers import in_process

SOURCE = PROJECT / "gitmem"
PAGES = [PROJECT / "README.md", *sorted((PROJECT / "docs").glob("*.md"))]


def text_of(path):
    return (PROJECT / path).read_text(encoding="utf-8")


def _one_a_line(script):
    return re.sub(r"; (?=gitmem)| \|\| ", "\n", script.replace("\\\n", ""))


def test_every_example_parses():
    examples = [
        line
        for page in PAGES
        for script in re.findall(r"^```sh\n(.*?)^```", text_of(page), re.M | re.S)
        for line in re.findall(r"^gitmem (.+)", _one_a_line(script), re.M)
    ]
    assert len(examples) > 10
    for example in examples:
        name, *arguments = shlex.split(example.partition(" | ")[0], comments=True)
        context = click.Context(program)
        command = program.get_command(context, name)
        if isinstance(command, click.Group):
            command = command.commands[arguments.pop(0)]
        command.make_context(name, arguments, context)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text_of(page)):
        file = page.parent / target if target else page
        assert file.exists()
        if anchor:
            headings = re.findall(r"^#+ (.+)", text_of(file), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_the_files_that_the_architecture_names_exist():
    named = re.findall(r"`(\w+/[\w/]*(?:\.py|\.json)?)`", text_of("docs/architecture.md"))
    missing = [n for n in named if not (PROJECT / n).exists() and not (SOURCE / n).exists()]
    assert len(named) > 50 and missing == []


def test_everything_public_is_documented():
    wanted = {
        "README.md": [f"docs/{page.name}" for page in PAGES[1:]],
        "docs/json.md": [f"`{name}" for name in program.list_commands(None) if name != "mcp"],
        "docs/formats.md": [f"`{name}`" for name in schema("learning")["properties"]],
        "docs/configuration.md": [
            f"`{name}`" for name in schema("config")["properties"]["gitmem"]["properties"]
        ],
        "docs/python.md": [
            f"`{name}" for name in (*gitmem.__all__, *dir(gitmem.Memory)) if name[0] != "_"
        ],
    }
    assert [
        (p, name) for p, names in wanted.items() for name in names if name not in text_of(p)
    ] == []


def test_the_readmes_exchange_is_what_happens(repo, model):
    call, prompt, context = re.findall(r"^```text\n(.*?)\n```", text_of("README.md"), re.M | re.S)
    tool, _, arguments = call.partition(" ")
    with in_process(repo) as agent:
        id = agent.call(tool, **json.loads(arguments))["id"]
    payload = json.dumps({"hook_event_name": "UserPromptSubmit", "prompt": prompt})
    reply = json.loads(repo.clone("teammate").cli("hook", "claude", stdin=payload.encode()).out)
    assert reply["hookSpecificOutput"]["additionalContext"] == re.sub(r"L-\w{10}", id, context)


def test_the_cli_reference_is_current():
    assert text_of("docs/cli.md") == cli_reference.page(), "Run tests.project.cli_reference."


def test_ci_runs_the_readmes_test_command():
    [command] = re.findall(r"^.*pytest$", text_of("README.md"), re.M)
    assert command in text_of(".ci/run")


def test_nothing_installs_by_the_name_of_an_unrelated_package():
    by_name = re.compile(
        r"(?:(?:install|add|pipx run) (?:-\S+ )*|uvx )[\"']?gitmem(?![\w/-]|\S* @)"
    )
    assert by_name.search("pip install -U " + "gitmem[dev]")
    files = [*PAGES, *(PROJECT / "gitmem").rglob("*.py"), PROJECT / ".ci/run"]
    assert [file.name for file in files if by_name.search(text_of(file))] == []
