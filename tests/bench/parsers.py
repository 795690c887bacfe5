"""Each parser that the project wrote, with the pieces of its syntax and what must hold of it.

A reader takes any text. It may raise a GitmemError and nothing else.
"""

import json
import re
from contextlib import suppress
from types import SimpleNamespace
from typing import NamedTuple
from unittest.mock import patch

from gitmem import GitmemError
from gitmem.agents.command_triggers import CommandLine, Trigger, trigger_of
from gitmem.agents.cues import cues_of
from gitmem.agents.error_search import error_lines
from gitmem.anchors.fingerprint import Code
from gitmem.anchors.links import names_in
from gitmem.anchors.symbols import find_symbol
from gitmem.capture.changes import find_change
from gitmem.capture.privacy import scrub
from gitmem.clients.prompts import typed_text
from gitmem.formats import markdown
from gitmem.formats.config_file import parse_config, with_setting
from gitmem.formats.encoding import decode
from gitmem.formats.json_editor import JsonDocument
from gitmem.formats.learning_file import edit_learning, parse_learning
from gitmem.formats.toml_editor import TomlDocument
from gitmem.formats.yaml_reader import read_mapping
from gitmem.formats.yaml_writer import field_lines
from gitmem.importing.format_table import read_contents
from gitmem.importing.readers.csv_file import as_csv
from gitmem.importing.readers.markdown_export import FIRST_LINE, as_markdown
from gitmem.importing.readers.record import NothingToImport
from gitmem.importing.summaries import split_summary
from gitmem.mining import commit_messages
from gitmem.mining.vocabulary import Vocabulary
from gitmem.model import globs
from gitmem.model.dates import iso, parse_date, parse_window_edge
from gitmem.model.entry import Lesson, MemoryEntry, parse_anchor, span_of
from gitmem.model.event import read_events
from gitmem.model.excerpt import excerpt_of
from gitmem.model.field_checks import check_fields
from gitmem.model.model_text import sanitize_for_model, split_code
from gitmem.model.secrets import find_secrets, redact
from gitmem.notes.read import without_comments
from gitmem.promotion import block
from gitmem.promotion.lines import escape_line
from gitmem.promotion.targets import imported_names
from gitmem.scan.note_text import Notes
from gitmem.scan.project_files import ProjectFiles
from gitmem.scan.scan import collect_facts
from gitmem.scoring.trailers import claim_of, events_from
from gitmem.search.filters import Filters, take_filters
from gitmem.search.word_weights import weigh
from gitmem.search.words import split_sentences
from gitmem.shell.commands import acting_commands, reads_as_failure
from gitmem.shell.forms import calls_in
from gitmem.shell.lint import lint_findings
from gitmem.web.pages.markdown import to_html
from gitmem.wiki.page_text import WIKILINK, PageText, cited_in, passage_hash

ID = "L-7k3m9qx2ab"
COMMON = (" ", "\n", "a", "1", "\t", "\r", "é", "\\", '"', "'", "-", ".", ",", ":", "/", "_", "A")
YAML = (
    *("summary: ", "tags:", "detail: |", "\n  ", "- ", "[", "]", "{", "}", "#", " #", "? ", ": "),
    *("&a ", "*a", "!!", "!x ", "|", ">", "---\n", "...\n", "%YAML 1.1\n", "\x85", "\u2028"),
    *("\ufeff", "files: ", "anchors: ", "created: ", "lesson:", "\n- a", "\na1: b", "<<<<<<< "),
)
MARKDOWN = (
    *("# ", "#", "## a\n", "- ", "- a\n", "1. ", "```", "```\n", "~~~\n", "`", "*", "**", "> "),
    *("<!--", "-->", "<", ">", "<a", "[", "]", "(", ")", "[[", "|", "---\n", "===\n", "\n\n", "@"),
    *("    ", "a: ", "status: ", "~~", "{", "Never use it. ", "@a.md ", "=", "!"),
)
JSON = (
    *("{", "}", "[", "]", '"a":', '"summary":', '"a"', "null", "//", "/*", "*/", "1e9", "\\u"),
    *('{"summary":"a"}', '"learnings":', '"hooks":', "```", '"tags":', "\\ud800", '"a":1,'),
)
TOML = ("[", "]", "[a]\n", "[[a]]\n", "a = ", "a.", "{", "}", '"""', "'''", "#", "1,\n", "=")
SHELL = (
    *("git ", "push ", "sudo ", "sh -c ", "docker exec ", "<<", "<<a\n", "|", "&", ";", "(", ")"),
    *("`", "$", ">", "#", "*", "?", "[", "a=1 ", "--force ", "before ", "without ", "-m ", "npm "),
)
GLOB = ("*", "**", "**/", "?", "[", "]", "[a]", "[!", "{", "}", "{a,b}", "!", "#", "*a", "../")
DATE = ("2026", "-03", "-14", "T", "09:30", "Z", "+", "GMT", " (", ")", "March ", "7d", "ago", "9")
SECRETS = (
    *("://", "@", "sk-", "sk-ant-", "AKIA", "AKIA" + "B" * 16 + " ", "eyJ", ".eyJ", "?password="),
    *("-----BEGIN " + "PRIVATE KEY-----", "a" * 16, "://a:bcd@e ", "hooks.slack.com/services/T"),
    *("xoxb-1", "ghp_", "{", "}", "</", "\x1b", "\u202e"),
)
CODE = (
    *("def a", "def a():\n", "class a:\n", "function a", "impl ", "a(", "(", ")", "{", "}", "\n "),
    *("a = ", "a=1\n", "@", "@a\n", "/*", "*/", "//", "#", '"""', "<", "*", "a a", "a.", ",)"),
)
PROSE = (
    *("Revert ", 'Revert "', "Fix ", "Learning: ", "Learnings:\n", "because ", "crash ", "\n\n"),
    *("This reverts commit abcdef1", "* ", "- ", "# WARNING: ", "# never ", "otherwise ", "(", "`"),
    *("Learning-Applied: ", ID, "Fixes #", "\n ", "```", "# ", "=", "!", "must stay ", "\nb = 1\n"),
)
OUTPUT = ("Error: ", "\x1b[", "error ", "at ", "0x", "://", "a.py:1", "(", "failed", "*** ", "E")
BUILD = (
    *("$(a)", "a: ", "a = ", "\n\t", "define a\n", "include ", "export ", "git ", "echo ", "#"),
    *("make ", "rsync ", "cd ", "(", ")", "$(", "{", "*", ":*", "[", "=", "\\\n", "setup("),
)
MARKERS = (f"{block.START}\n", f"{block.END}\n", "<!-- Made by gitmem promote ", f"- {ID}: ")


class Parser(NamedTuple):
    """Text goes where a frame has `@@`, so that it gets past the outer syntax."""

    name: str
    read: object
    pieces: tuple
    frames: tuple


PARSERS = {}


def parser(name, pieces, *frames):
    def register(read):
        PARSERS[name] = Parser(name, read, (*COMMON, *pieces), ("@@", *frames))
        return read

    return register


def attempt(one, text):
    with suppress(GitmemError):
        one.read(text)


@parser("learning file", YAML, "summary: a\n@@", "summary: a\ndetail: @@", "summary: a\nx: [@@]")
def _learning(text):
    parsed = parse_learning(text.encode(), "a.yaml", audit=True)
    errors = {finding.kind for finding in parsed.findings if finding.severity == "error"}
    assert (parsed.values is None) == bool(errors - {"secret"})


@parser("YAML editor", YAML, "summary: a\n@@", "@@\nsummary: a\n", "summary: a\ntags:\n@@")
def _edit(text):
    before = parse_learning(text.encode(), "a.yaml").values
    change = {"status": "obsolete", "tags": ["a", "b"]}
    after = parse_learning(edit_learning(text.encode(), change), "a.yaml").values
    assert before is None or after == before | change


@parser("YAML writer", YAML, "a@@", "a @@a")
def _write(text):
    value = {"text": text, "list": [text]}
    assert read_mapping("\n".join([*field_lines("a", value), ""])).value == {"a": value}


@parser("config", YAML, "gitmem:\n  wiki_folder: @@", "gitmem:\n  commit_subject: @@", "x: *a\n@@")
def _config(text):
    parse_config(text.encode(), "config.yaml")
    with_setting(text.encode(), "schema.json", "commit", "never")


@parser("fields", (*GLOB, "::", "#L", ";"), "a:@@", "a::@@")
def _fields(text):
    for name in ("tags", "files", "anchors", "type", "created", "schema", text):
        values, findings = check_fields({"summary": "a", name: text})
        json.dumps(values)
        if name == "anchors" and text and not findings:
            span_of(parse_anchor(text))


@parser("Markdown", MARKDOWN, "# @@", "# a@@b")
def _markdown(text):
    assert "".join(text[part.start : part.end] for part in markdown.sections_of(text)) == text
    assert markdown.outside_code(text).count("\n") == text.count("\n")
    without_comments(text)
    split_summary(text)
    as_markdown([{"summary": text[:500], "detail": text}])


@parser("Markdown as HTML", MARKDOWN)
def _html(text):
    assert "<script" not in to_html(f"{text}<script>", lambda *_: None)


@parser("globs", GLOB, "*@@*b")
def _globs(text):
    if globs.pattern_error(text := text[:1024]) is None:
        for path in ("a" * 250, "a/" * 500 + "a", "/".join(["a" * 250] * 8), text[:250]):
            globs.covers([text], path)
        globs.as_globs_from_root(text)
        assert not text.isalnum() or globs.matches(text, f"a/{text}")


@parser("dates", DATE, "2026-03-14@@")
def _dates(text):
    # These two say what is wrong with a ValueError, and their callers name the field.
    with suppress(ValueError):
        parse_window_edge(text, end=True)
    try:
        moment = parse_date(text)
    except ValueError:
        return
    assert parse_date(iso(moment)) == moment


@parser("decoding", ("\0", "\xff\xfe", "\xfe\xff", "\xef\xbb\xbf", "\x81", "\xd8", "\xc3\xa9"))
def _decoding(text):
    data = text.encode("latin-1", "replace")
    decoded, encoding = decode(data)
    assert encoding.encode(decoded) == data


@parser("secrets", SECRETS)
def _secrets(text):
    assert all(0 <= secret.start < secret.end <= len(text) for secret in find_secrets(text))
    assert "AKIA" + "C" * 16 not in redact(f"{text} AKIA{'C' * 16}")
    assert sanitize_for_model(text).replace("\n", "").replace("\t", "").isprintable()


@parser("events", JSON, '{"v":1,"kind":@@}', '{"v":1,"kind":"helpful","time":@@}')
def _events(text):
    good = {"v": 1, "time": "2026-03-14T09:30:00Z", "nonce": "0" * 8, "kind": "helpful"}
    good |= {"learning": ID, "session": "0" * 16}
    assert [e.record() for e in read_events(f"{text}\n{json.dumps(good)}".encode())] == [good]


@parser("query", (*DATE, "type:", "tag:", "since:", "until:", "status:all ", 'tag:"', "bug"))
def _query(text):
    filters = Filters()
    rest = take_filters(text, filters)
    assert rest == text.strip() or vars(filters) != vars(Filters()) or "category" in text.lower()


@parser("promoted block", (*MARKDOWN, *MARKERS), f"{block.START}\n@@\n{block.END}\n", "---\n@@")
def _block(text):
    imported_names(text)
    found = block.find_block(data := text.encode(), "AGENTS.md")
    if found:
        _ = found.items, found.is_edited
    added = block.with_content(data, "AGENTS.md", block.Content([f"- {ID}: a"]))
    assert list(block.find_block(added, "AGENTS.md").items) == [ID]
    removed = block.with_content(added, "AGENTS.md", block.Content(None))
    assert found or (removed or b"") == data


@parser("promoted line", (*MARKDOWN, "</", "\x1b", "\u202e", "\u200b", "AKIA", "B" * 16))
def _line(text):
    line = escape_line(text)
    prose = "".join(piece for piece, is_code in split_code(line) if not is_code)
    assert line.isprintable() and not re.search(r"<!--|-->|(?<!\\)</", prose)
    assert not imported_names(line) and not list(find_secrets(line))


@parser("excerpt", (*MARKDOWN, "Fix: ", "e.g. ", "(", "| a |"))
def _excerpt(text):
    summary, detail, _ = excerpt_of(MemoryEntry(id=ID, summary=text[:20], detail=text), 200)
    assert "\n" not in summary + detail


@parser("prompt", ("<system-reminder>", "</system-reminder>", "/a ", "? ", "的", "テスト", "aB"))
def _prompt(text):
    sentences = weigh(split_sentences(typed_text(text)))
    assert all(0 <= term.rarity <= 1 for one in sentences for term in one.terms.values())


@parser("names in a learning", ("a.py", "../", "~/", "aB", "[", "file", "def ", "(", "{"))
def _names(text):
    assert all(name in text for name in names_in(text))


@parser("wiki page", (*MARKDOWN, f"[{ID}]", "Related:", " [[a]]", "[a]: b\n"), "---\n@@\n---\n")
def _page(text):
    page = PageText(text.encode())
    _ = page.title, page.body, page.sources, page.drawn, cited_in(text), WIKILINK.findall(text)
    for passage in page.passages:
        passage_hash(passage)
    page.fields["topic"] = "Design"
    assert PageText(page.to_bytes()).fields["topic"] == "Design"


def _settings(kind, text):
    document = kind("settings", text)
    document.expect(("servers", "gitmem"), dict)
    document.put(("servers", "gitmem"), {"command": "gitmem"})
    assert document.get(("servers", "gitmem")) == {"command": "gitmem"}
    document.remove(("servers", "gitmem"))


parser("JSON settings", JSON, "{@@}", '{"a": [@@1]}', '{"servers": {@@}}', '{@@"b":1}')(
    lambda text: _settings(JsonDocument, text)
)
parser("TOML settings", TOML, "a = [@@]", 'a = """@@"""', "[servers]\n@@")(
    lambda text: _settings(TomlDocument, text)
)


@parser("shell", SHELL, "git @@", '"@@')
def _shell(text):
    assert all(acting_commands(text))
    CommandLine(text).fires(Trigger(patterns=["git push --force", "*a*a*a*b", "a | b"]))


@parser("triggers", SHELL, "git @@", "*@@b")
def _triggers(text):
    line = CommandLine("git push --force " + "a" * 2000 + " | sh")
    line.fires(trigger_of(MemoryEntry(id=ID, summary="a", commands=(text,))))
    line.fires(trigger_of(MemoryEntry(id=ID, summary="a", lesson=Lesson(trigger=text))))


@parser("error text", OUTPUT)
def _errors(text):
    assert len(error_lines(text)) <= 6
    reads_as_failure(text)


@parser("command fixes", (*SHELL, "cd ", "$(", "export "), "make @@")
def _fixes(text):
    calls = calls_in(text)
    assert find_change(calls, calls, text[:700]) is None
    find_change(calls, calls_in("make -j test"), text[:700])


@parser(
    "lint findings", (*OUTPUT, ":1: ", "E501 ", " (a)", "  1:2  error  ", " --> "), "a.py:1: @@"
)
def _lint(text):
    assert all(finding.rule and finding.path for finding in lint_findings(text))


@parser("scrubbing", (*SECRETS, "token", "=", "curl ", "mysql ", "/home/", "--", "C:\\Users\\"))
def _scrubbing(text):
    assert "hunter2" not in scrub(f"PASSWORD=hunter2 {text}", "/srv/shop", 300)


@parser("cues", (*PROSE, "not ", "instead of ", "a.sh", "--a"))
def _cues(text):
    cues_of(text[:1000], text).are_in_call(["make", "a"], ["make", "a"])


def _scanning(name, path, pieces, *frames):
    @parser(f"scan: {name}", pieces, *frames)
    def _(text):
        snapshot = SimpleNamespace(paths=[path], read=lambda _: text.encode())
        with patch("gitmem.scan.project_files.Snapshot", return_value=snapshot):
            facts = collect_facts(ProjectFiles(SimpleNamespace(root=None)))
        for lines in Notes(facts, text).lines.values():
            assert all(line.isprintable() and "<!--" not in line for line in lines)


_scanning("Makefile", "Makefile", BUILD, "test:\n\t@@", "## @@\ntest:\n", "@@:\n\ta")
_scanning("README", "README.md", MARKDOWN, "# a\n\n@@")
_scanning("package.json", "package.json", (*JSON, *BUILD), '{"scripts": {"test": "@@"}}')
_scanning("pyproject.toml", "pyproject.toml", TOML, '[project]\nname="a"\ndescription="@@"')
_scanning("setup.py", "setup.py", (*BUILD, "name="), "import setuptools\nsetup(@@")
_scanning("Cargo.toml", "Cargo.toml", TOML, "[package]\nname = @@", "[workspace]\nmembers = [@@]")
_scanning("go.mod", "go.mod", ("module ", "require ", "(", ")", "//", "go "), "module a\n@@")
_scanning(".editorconfig", ".editorconfig", TOML, "[*]\n@@", "[*]\nindent_size = @@")
_scanning("GitLab CI", ".gitlab-ci.yml", (*YAML, *BUILD), "a:\n  script: @@", "a:\n  script: '@@'")


def _importing(name, place, pieces, *frames):
    @parser(f"import: {name}", pieces, *frames)
    def _(text):
        with suppress(NothingToImport):
            for record in read_contents(place, text.encode(), None).records:
                with suppress(GitmemError):
                    assert record.line >= 1 and isinstance(record.read(), dict)


_importing("rules", "CLAUDE.md", MARKDOWN, "# a\n\n- @@", "---\nglobs: @@\n---\n- a", "## @@\na")
_importing("note", "a.md", MARKDOWN, "---\n@@\n---\na", "# a\n\n@@", "---\na: [@@\n---\na")
_importing("decision", "/adr/1.md", MARKDOWN, "# a\n## Status\n@@", "# a\n## Decision\n@@")
_importing("digest", "a.md", (*MARKDOWN, "```yaml\n"), f"{FIRST_LINE}\n## a\n@@")
_importing("JSON", "a.json", JSON, "[@@]", '{"learnings": [@@]}', "```@@")
_importing("JSON Lines", "a.jsonl", JSON, '{"summary": "@@"}')
_importing("YAML", "a.yaml", YAML, "- summary: @@", "learnings:\n@@")
_importing("CSV", "a.csv", (";", "|", "summary", "=", '""', "[", "45000"), "summary,created\n@@")


@parser("CSV cells", ("=", "+", "@", ";", "[", "{", "}", "\0", "\u2028"))
def _cells(text):
    if text.strip() and len(text) < 100_000:
        data = as_csv([{"summary": "a", "detail": text, "tags": [text.strip()]}]).encode()
        [record] = read_contents("a.csv", data, None).records
        assert record.read()["detail"] == text


@parser("commit messages", PROSE, "Fix a crash\n\n@@", 'Revert "a"\n\n@@', "a\n\nLearning: @@")
def _messages(text):
    commits = [SimpleNamespace(id="a" * 40, author="", authored=0, message=text)]
    found = commit_messages.candidates_in(commits, Vocabulary(commits, ()))
    assert all(len(one.summary) <= 500 for one in found)


@parser("trailers", (*PROSE, f"commit {'a' * 40}\n"), "Learning-Applied: @@")
def _trailers(text):
    claim = claim_of(SimpleNamespace(commit="a" * 40, seconds=0, text=text))
    assert all(event.learning.startswith("L-") for event in events_from([claim]))


@parser("symbols", CODE)
def _symbols(text):
    code = Code(text.encode())
    for path, symbol in (("a.py", "a"), ("a.rs", "a"), ("a.rs", "a.a.a"), ("a.c", text[:200])):
        span = find_symbol(code, path, symbol)
        assert span is None or 1 <= span[0] <= span[1] <= len(code.lines)
