"""The schemas are sound, help in an editor, and agree with the code."""

import json

import pytest
from jsonschema import Draft7Validator
from ruamel.yaml import YAML

from gitmem import MemoryConfig
from gitmem.model import entry, event, limits
from tests.repos import PROJECT

LEARNING, CONFIG, EVENT = (
    json.loads((PROJECT / f"schema/{name}.schema.json").read_bytes())
    for name in ("learning", "config", "event")
)


def undescribed(rule):
    for name, inner in rule.get("properties", {}).items():
        yield from [] if inner.get("description") else [name]
        yield from undescribed(inner)


@pytest.mark.parametrize("schema", [LEARNING, CONFIG, EVENT])
def test_every_field_has_a_description(schema):
    Draft7Validator.check_schema(schema)
    assert list(undescribed(schema)) == []


def test_the_code_has_the_schemas_choices_and_defaults():
    rules = LEARNING["properties"]
    assert tuple(rules["lesson"]["properties"]["severity"]["enum"]) == entry.SEVERITIES
    assert tuple(LEARNING["then"]["properties"]["category"]["enum"]) == entry.LESSON_CATEGORIES
    assert rules["summary"]["maxLength"] == limits.SUMMARY_CHARACTERS
    settings = CONFIG["properties"]["gitmem"]["properties"]
    defaults = {name: rule.get("default") for name, rule in settings.items() if name != "schema"}
    assert defaults == json.loads(json.dumps(vars(MemoryConfig())))


def test_an_editor_finds_the_schema_and_the_file_passes_it(repo):
    repo.memory.init()
    lesson = repo.memory.lesson("T", severity="high", trigger="a", impact="b", prevention="c")
    for path, schema in ((lesson.path, LEARNING), (".trw/config.yaml", CONFIG)):
        text = repo.read(path)
        link = text.partition("\n")[0].removeprefix("# yaml-language-server: $schema=")
        assert json.loads(((repo.root / path).parent / link).read_bytes()) == schema
        # To an editor, a time is text.
        values = json.loads(json.dumps(YAML(typ="safe").load(text), default=str))
        Draft7Validator(schema).validate(values)


@pytest.mark.parametrize(
    "change",
    [
        *({}, {"task": "0" * 16}, {"commit": "a" * 64}, {"more": 1}, {"v": 2}, {"kind": "liked"}),
        *({"time": "today"}, {"nonce": "a b"}, {"learning": "../x"}, {"session": "Tester"}),
        *({"task": 7}, {"commit": "HEAD"}, {"session": None}),
    ],
)
def test_the_event_reader_agrees_with_the_schema(change):
    assert set(EVENT["properties"]["kind"]["enum"]) == set(event.KINDS)
    record = event.new_event("recalled", "L-0000000001", "f" * 16).record() | change
    read = list(event.read_events(json.dumps(record).encode()))
    assert bool(read) == Draft7Validator(EVENT).is_valid(record)
