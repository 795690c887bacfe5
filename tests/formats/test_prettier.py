"""What gitmem writes passes the real Prettier, and survives being rewritten by it."""

import json
import subprocess

import pytest

from gitmem.formats.learning_file import edit_learning, parse_learning, render_learning
from tests.formats.test_round_trip import AWKWARD
from tests.repos import npm_program, posix_only

pytestmark = pytest.mark.usefixtures("keywords_only")

OTHER_STYLE = ("--single-quote", "--tab-width=4", "--print-width=40", "--prose-wrap=always")
MARKED_UP = (
    "Deploy *only* with **care**: __init__ loads *.py, _private and ``a`` or ` b ` for a*b*c"
)


@pytest.fixture(scope="session")
def prettier(request):
    """Runs Prettier in a repository, and returns the files that it lists."""
    program = npm_program(request, "prettier", 3, "bin/prettier.cjs")

    def run(repo, *options):
        command = ["node", program, "--list-different", *options, "."]
        done = subprocess.run(command, cwd=repo.root, capture_output=True, text=True, check=False)
        assert not done.stderr
        return done.stdout.splitlines()

    return run


def test_any_text_passes_and_survives_another_style(prettier, repo):
    written = {}
    for number, text in enumerate([*AWKWARD, "it's", "a\n\xa0b \n", " a\n" + "b" * 90]):
        values = {"id": "L-0123456789", "summary": text, "detail": text, "status": "active"}
        changes = {"lesson": {"trigger": f"{text}\n{text}"}, "source_ref": f"a\n{text}"}
        data = edit_learning(render_learning(values, None), changes)
        written[repo.write(f"{number}.yaml", data)] = values | changes | {"importance": "medium"}
    repo.write("list.yaml", edit_learning(b"tags: [a]\n", {"tags": ["a" * 40, "b" * 40]}))
    repo.write("group.yaml", edit_learning(b"lesson: { impact: a }\n", {"lesson": {"impact": "1"}}))
    assert prettier(repo) == []
    assert prettier(repo, "--write", *OTHER_STYLE)
    for path, values in written.items():
        assert parse_learning(repo.read(path).encode(), path).values == values


def test_every_writer_passes_and_leaves_another_style_alone(prettier, repo):
    repo.write("CLAUDE.md", "# Rules\n"), repo.write(".github/copilot-instructions.md", "# Rules\n")
    repo.write(".mcp.json", '{ "mcpServers": { "other": { "command": "other" } } }\n')
    repo.write(".claude/settings.json", '{\n  "hooks": { "Stop": [{ "hooks": [] }] }\n}\n')
    server = json.dumps({"command": "gitmem", "args": ["mcp", "x" * 40]})[1:-1]
    server = server.replace(', "args"', ',\n      "args"')
    repo.write(
        ".cursor/mcp.json",
        f'{{\n  "mcpServers": {{\n    "gitmem": {{\n      {server}\n    }}\n  }}\n}}\n',
    )
    repo.git("add", "-A"), repo.git("commit", "-m", "Start")
    code = "Like this:\n\n```js\nrun( 'a' )  \nmark('```')\n```"
    usual = {"tags": ["deploy"], "promotion": "pinned", "wiki": "source"}
    repo.memory.init()
    first = repo.memory.learn(MARKED_UP, code, **usual).id
    scoped = repo.memory.learn("Deploy from a tag", files=["*.py"], **usual).id
    commands = (["promote"], ["scan"], ["wiki", "sync"], ["init", "--no-hooks"])
    commands += (["setup", "claude", "codex", "copilot", "cursor", "gemini"],)
    assert [repo.cli(*command).code for command in commands] == [0] * len(commands)
    page = repo.git("grep", "-l", first, "--", ".trw/wiki")
    assert r"_only_ with **care**: \_\_init\_\_ loads \*.py" in repo.read("CLAUDE.md")
    assert prettier(repo) == []

    rewritten = prettier(repo, "--write", *OTHER_STYLE)
    assert {page, f".claude/rules/gitmem-{scoped}.md", "CLAUDE.md"} <= set(rewritten)
    repo.git("add", "-A"), repo.git("commit", "-m", "Format")
    formatted = repo.head()
    for command in commands:
        output = repo.cli(*command)
        assert output.code == 0 and "edited" not in output.out + output.err
    assert (repo.head(), repo.status()) == (formatted, [])
    checks = {check.name: check.status for check in repo.memory.doctor()}
    assert (checks["config"], checks["promotion"]) == ("ok", "ok")
    repo.memory.update(first, status="obsolete"), repo.cli("wiki", "sync")
    assert "care" not in repo.read(page) and f"[{first}]" not in repo.read(page)


def test_a_new_field_and_a_status_merge_with_no_driver_after_formatting(prettier, repo):
    id = repo.memory.learn("One").id
    prettier(repo, "--write", *OTHER_STYLE), repo.git("commit", "--allow-empty", "-am", "Format")
    repo.memory.update(id, branch="other", task_id="T1")
    repo.memory.update(id, status="resolved", files=["*.py"])
    repo.git("merge", "other")
    entry = repo.memory.show(id).entry
    assert (entry.task_id, entry.status, entry.files) == ("T1", "resolved", ("*.py",))


def test_init_mends_a_schema_that_differs_in_more_than_layout(repo):
    repo.memory.init()
    for text in ("{}\n", "{"):
        repo.commit_file(".trw/schema/config.schema.json", text)
        assert repo.memory.init().paths == (".trw/schema/config.schema.json",)


@pytest.mark.parametrize(
    ("files", "named"),
    [
        ({".prettierrc": '{\n\t"singleQuote": true\n}'}, ".prettierrc"),
        ({".prettierrc.toml": "tabWidth = 4"}, ".prettierrc.toml"),
        ({"prettier.config.mjs": "export default {}"}, "prettier.config.mjs"),
        ({"package.json": '{"prettier": "@team/style"}'}, "package.json"),
        ({".prettierrc": "", ".editorconfig": "[*]\nindent_size = 4\n"}, ".editorconfig"),
        ({".prettierrc": "", ".editorconfig": "[*.py]\nindent_size = 4\n"}, None),
        ({".editorconfig": "[*]\nindent_size = 4\n"}, None),
        ({".prettierrc": "semi: false\ntabWidth: 2\n", "package.json": "["}, None),
        ({".prettierrc": "tabWidth: 4\n", ".prettierignore": "dist\n.trw/**\n"}, None),
    ],
)
def test_init_offers_the_ignore_line_for_other_settings(repo, files, named):
    for path, text in files.items():
        repo.write(path, text)
    repo.memory.init()
    offers = [notice for notice in repo.notices if "add `/.trw/` to .prettierignore" in notice]
    assert [f" {named} " in offer for offer in offers] == ([True] if named else [])


@posix_only
def test_init_follows_no_link_to_prettiers_settings(repo, tmp_path, keywords_only):
    (tmp_path / "outside.json").write_text('{"prettier": {"tabWidth": 8}}')
    (repo.root / "package.json").symlink_to(tmp_path / "outside.json")
    repo.memory.init()
    assert repo.notices == []
