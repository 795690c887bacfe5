"""What must hold of any input, beyond what each parser checks of itself."""

import io
import json
import re
import tempfile
import tomllib
import warnings
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import pytest
import tomlkit
from hypothesis import HealthCheck, Phase, given, seed, settings
from hypothesis import strategies as st
from pathspec import PathSpec

from gitmem import GitmemError
from gitmem.formats import json_editor
from gitmem.formats.json_editor import JsonDocument
from gitmem.formats.learning_file import edit_learning, parse_learning
from gitmem.formats.toml_editor import TomlDocument
from gitmem.model import globs
from gitmem.model.entry import EXPORT_FORMATS
from tests.bench.parsers import JSON, PARSERS, attempt
from tests.formats.test_round_trip import learnings, texts
from tests.repos import Repo


class Property(NamedTuple):
    """`cost` is how many cheap examples one of its own is worth."""

    check: object
    strategy: object
    cost: int


PROPERTIES = {}


def holds(name, strategy, cost=1):
    def register(check):
        PROPERTIES[name] = Property(check, strategy, cost)
        return check

    return register


def try_out(one, number, size):
    """Raises for a counterexample. Gives the number of examples that were tried."""
    tried = 0

    @seed(number)
    @settings(
        max_examples=max(size // one.cost, 2),
        derandomize=False,
        database=None,
        deadline=None,
        report_multiple_bugs=False,
        suppress_health_check=list(HealthCheck),
        # To shrink an example that needs repositories would take minutes.
        phases=[Phase.generate, *[Phase.shrink] * (one.cost == 1)],
    )
    @given(one.strategy)
    def run(example):
        nonlocal tried
        tried += 1
        one.check(example)

    run()
    return tried


def soup(pieces):
    run = st.lists(st.sampled_from(pieces), min_size=1, max_size=5).map("".join)
    return st.lists(run | st.characters(codec="utf-8"), min_size=1, max_size=6).map("".join)


def of_parser(parser):
    framed = st.builds(
        str.replace, st.sampled_from(parser.frames), st.just("@@"), soup(parser.pieces)
    )
    return Property(lambda text: attempt(parser, text), framed, 1)


PARSER_PROPERTIES = {name: of_parser(parser) for name, parser in PARSERS.items()}
keys = st.sampled_from(["servers", "other", "a b", "é", "//", "a.b", '"', "#"])
plain = st.booleans() | st.integers(-9, 9) | texts
values = st.recursive(
    plain, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(keys, inner), max_leaves=6
)
tables = st.dictionaries(keys, st.dictionaries(keys, values, max_size=3), max_size=3)
ENTRY = {"command": "gitmem", "args": ["mcp"]}


@holds("The JSON parser agrees with json", soup((*JSON, ",", " ", "1")) | values.map(json.dumps))
def _(text):
    try:
        expected = json.loads(text)
    except ValueError:
        # Comments and trailing commas are all that it may accept besides.
        if text.strip() and not {"/", ","} & set(text):
            with pytest.raises(json.JSONDecodeError):
                json_editor.parse(text)
    else:
        assert repr(json_editor.parse(text).value) == repr(expected)


def _edit_and_undo(document, loads, data):
    text = document.text
    document.put(("servers", "gitmem"), ENTRY)
    servers = data.get("servers", {}) | {"gitmem": ENTRY}
    assert loads(document.text) == data | {"servers": servers}
    document.remove(("servers", "gitmem"))
    # An empty container goes with the last thing in it.
    assert document.text == text or not data.get("servers", data)


@holds(
    "An edit of JSON settings keeps the rest",
    st.tuples(tables, st.sampled_from([None, 0, 2, "\t"]), st.sampled_from(["\n", "\r\n"])),
)
def _(example):
    data, indent, newline = example
    text = json.dumps(data, indent=indent).replace("\n", newline)
    _edit_and_undo(JsonDocument("a.json", text), json.loads, data)


@holds("An edit of TOML settings keeps the rest", st.tuples(tables, st.sampled_from(["", "# a\n"])))
def _(example):
    text = example[1] + tomlkit.dumps(example[0])
    with suppress(tomllib.TOMLDecodeError):
        # Not all that tomlkit writes is TOML 1.0.
        data = tomllib.loads(text)
        _edit_and_undo(TomlDocument("a.toml", text), tomllib.loads, data)


BY_HAND = (
    *(
        "# a comment",
        "",
        "mine: [1, {a: b}]  # kept",
        "category:   'workflow'",
        "task_id: >\n  a\n  b",
    ),
    *("keywords:\n- a  # one\n\n- b", "theirs:\n    deep:\n      - 1", '"partition": "a\n  b"'),
)
EDITED = ("detail: |+\n  a\n", "tags: [a,\n  b]", "source_ref: ~", "Summary: 'old'  ")


@holds(
    "An edit of a hand-written learning keeps the rest",
    st.tuples(st.permutations([*BY_HAND, *EDITED]), learnings, st.sampled_from(["\n", "\r\n"])),
)
def _(example):
    parts, change, newline = example
    data = "\n".join([*parts, ""]).replace("\n", newline).encode()
    edited = edit_learning(data, change)
    assert parse_learning(edited, "a.yaml").values == parse_learning(data, "a.yaml").values | change
    assert all(part.replace("\n", newline).encode() in edited for part in BY_HAND)


NAMES = ("a", "b", "ab", "/", "/", "-", "[")


@holds(
    "A glob matches what pathspec's own expression does",
    st.tuples(
        st.lists(st.sampled_from([*NAMES, "*", "*", "?", "/**/", "**/", "[a-b]", "[[a]", "\\*"])),
        st.lists(st.lists(st.sampled_from(NAMES), min_size=1).map("".join), min_size=10),
    ),
)
def _(example):
    pattern = "".join(example[0])
    if "***" in pattern or globs.pattern_error(pattern):
        return
    with warnings.catch_warnings(action="ignore"), suppress(ValueError, re.error):
        spec = PathSpec.from_lines("gitignore", [pattern], backend="simple")
        ours = globs.regexes_of([pattern])[pattern]
        for path in (path.strip("/") for path in example[1] if "//" not in path):
            assert any(re.search(regex, path) for regex in ours) == spec.match_file(path), path


@contextmanager
def _new_repo():
    with tempfile.TemporaryDirectory() as folder:
        yield Repo.create(Path(folder, "repo"))


def _fields_in(repo):
    hits = repo.memory.recent(limit=99, status="all", record=False)
    return {hit.entry.id: hit.entry.to_dict() | {"imported": None, "path": ""} for hit in hits}


@holds(
    "Text survives learn, update, show, export and import",
    st.lists(st.tuples(learnings, learnings), min_size=3, max_size=3),
    cost=25,
)
def _(pairs):
    with _new_repo() as repo:
        for first, second in pairs:
            second.pop("lesson", None)
            id = repo.memory.learn(**first, scope="project", allow_duplicate=True, commit=False).id
            repo.memory.update(id, **second, commit=False)
            shown, expected = repo.json("show", id), first | second
            assert expected.pop("lesson", {}).items() <= (shown["lesson"] or {}).items()
            assert {name: shown[name] for name in expected} == expected
        for format in EXPORT_FORMATS:
            with _new_repo() as other:
                file = io.BytesIO(repo.memory.export(format=format).encode())
                other.memory.import_files(file, format=format, allow_duplicate=True, commit=False)
                assert _fields_in(other) == _fields_in(repo), format


WORDS = ("cache", "deadlock", "workers", "payments", "retry", "sqlite", "parseURL", "支付", "café")
sentences = st.lists(st.sampled_from(WORDS), min_size=1, max_size=5).map(" ".join)
ACTIONS = ("learn", "update", "retire", "edit", "break", "delete", "checkout", "pull")
steps = st.tuples(st.sampled_from(ACTIONS), st.integers(0, 99), sentences)


def _take_step(repo, origin, action, number, text):
    hits = repo.memory.recent(limit=99, record=False)
    entry = sorted((hit.entry for hit in hits), key=lambda e: e.summary)[number % len(hits)]
    if action == "learn":
        repo.memory.learn(text, allow_duplicate=True, scope="project")
    elif action == "update":
        repo.memory.update(entry.id, detail=text, tags=text.split())
    elif action == "retire":
        repo.memory.update(entry.id, status="obsolete")
    elif action in ("edit", "break"):
        repo.write(entry.path, f"id: {entry.id}\nsummary: {'[' * (action == 'break')}{text}\n")
    elif action == "delete":
        (repo.root / entry.path).unlink()
    else:
        repo.git("commit", "-q", "--all", "--allow-empty", "-m", "By hand")
        if action == "pull":
            origin.memory.learn(text, allow_duplicate=True, scope="project")
            repo.git("pull", "-q", "--no-rebase", "--no-edit", "origin", "main")
        else:
            repo.git("checkout", "-q", ("main", "topic")[number % 2])


def _ranking(repo, query):
    hits = repo.memory.recall(query, limit=99, min_score=0, record=False)
    return {(hit.entry.id, hit.entry.version): hit.relevance for hit in hits}


@holds(
    "An updated index ranks like a rebuilt one",
    st.tuples(st.lists(steps, min_size=6, max_size=12), sentences),
    cost=25,
)
def _(example):
    with _new_repo() as origin:
        origin.fill(*(f"{a} {b}" for a in WORDS[:4] for b in WORDS[4:]), allow_duplicate=True)
        repo = origin.clone("clone")
        repo.git("branch", "topic")
        for step in example[0]:
            with suppress(GitmemError):
                _take_step(repo, origin, *step)
        queries = (example[1], " ".join(WORDS))
        updated = [_ranking(repo, query) for query in queries]
        repo.memory.index(rebuild=True)
        for query, before in zip(queries, updated, strict=True):
            rebuilt = _ranking(repo, query)
            assert before == pytest.approx(rebuilt, abs=2e-3)
            assert list(before) == list(rebuilt)
