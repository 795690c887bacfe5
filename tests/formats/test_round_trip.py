"""Text comes back exactly."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from ruamel.yaml import YAML

from gitmem.formats.learning_file import edit_learning, parse_learning, render_learning

AWKWARD = [
    *("a #b", "`code` first", "key: value", "no", "1.10", "12e345", "a\tb", "end  ", "  start"),
    *("🎉 done", "null", "~", "- item", "*.py", "&x", "!x", "%x", "@x", "{a}", "[a]", "|", "> q"),
    *("'", '"', "\\", "a\r\nb", "a\n\n\n", "\n\na", " \n a", "---\n...", "0o17", "2026-01-01"),
    *("a\x00b", "a\x85b", "a\u2028b", "\ufeffa", "<<<<<<< HEAD\n=======\n>>>>>>> x", "12:30:45"),
]
pieces = st.sampled_from([*AWKWARD, " ", "\n", "\t", "#", ":"]) | st.text(max_size=4)
texts = st.lists(pieces, min_size=1, max_size=6).map("".join).filter(str.strip)
labels = st.lists(texts.map(str.strip), min_size=1, max_size=3, unique=True)
MEDIUM = {"importance": "medium"}
EMPTY = MEDIUM | {"detail": "", "tags": [], "files": []}
learnings = st.fixed_dictionaries(
    {"summary": texts},
    optional={
        "detail": texts,
        "tags": labels,
        "source_ref": texts,
        "lesson": st.fixed_dictionaries({"trigger": texts}, optional={"prevention": texts}),
    },
)


def test_awkward_text_through_the_command_line_and_a_clone(repo):
    ids = [
        repo.json("learn", "-d", text, "--task", text, "--allow-duplicate", "--", text)["id"]
        for text in AWKWARD
    ]
    clone = repo.clone("clone")
    for id, text in zip(ids, AWKWARD, strict=True):
        shown = clone.json("show", id)
        assert (shown["summary"], shown["detail"], shown["task_id"]) == (text, text, text)


@given(learnings)
def test_any_text_reads_back(values):
    assert parse_learning(render_learning(values, None), "a.yaml").values == MEDIUM | values


@pytest.mark.parametrize("version", [(1, 1), (1, 2)])
@given(values=learnings)
def test_an_ordinary_yaml_loader_reads_the_same(version, values):
    loader = YAML(typ="safe", pure=True)
    loader.version = version
    assert loader.load(render_learning(values, None)) == EMPTY | values


@given(learnings, learnings, st.sampled_from([b"\n", b"\r\n"]))
def test_any_edit_reads_back(old, new, newline):
    new.pop("lesson", None)
    data = (b"# kept\n" + render_learning(old, None) + b"mine: 1\n").replace(b"\n", newline)
    edited = edit_learning(data, new)
    assert parse_learning(edited, "a.yaml").values == MEDIUM | old | new
    assert edited.startswith(b"# kept" + newline) and edited.endswith(b"mine: 1" + newline)


def test_the_stored_form(repo, monkeypatch):
    monkeypatch.setenv("GITMEM_NOW", "2026-03-14T09:30:00Z")
    repo.memory.init()
    result = repo.memory.learn(
        "Enable WAL", "Or two workers deadlock.\n", type="warning", tags="sqlite", files="src/**"
    )
    assert result.path == f".trw/learnings/{result.id[2:4]}/{result.id}-enable-wal.yaml"
    assert repo.read(result.path) == (
        "# yaml-language-server: $schema=../../schema/learning.schema.json\n"
        f"schema: 1\nid: {result.id}\ncreated: 2026-03-14T09:30:00Z\n\n"
        "type: warning\n\nsummary: Enable WAL\n\ndetail: |\n  Or two workers deadlock.\n\n"
        "tags:\n  - sqlite\n\nimportance: medium\n\nfiles:\n  - src/**\n\n"
        "# active, resolved or obsolete\nstatus: active\n"
    )


@pytest.mark.parametrize("blank_lines", range(3))
def test_a_field_is_added_after_a_block_that_keeps_its_blank_lines(blank_lines):
    data = b"summary: a\ndetail: |+\n  b\n" + b"\n" * blank_lines + b"status: active\n"
    values = parse_learning(edit_learning(data, {"tags": ["c"]}), "a.yaml").values
    assert (values["detail"], values["tags"]) == ("b\n" + "\n" * blank_lines, ["c"])
