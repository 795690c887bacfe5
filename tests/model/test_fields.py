"""The field table agrees with the schema and with the signatures that are spelled out."""

import dataclasses
import inspect
import re

from gitmem import Memory, MemoryEntry
from gitmem.mcp.default_tools import trw_learn, trw_learn_update
from gitmem.model.entry import LESSON_FIELDS
from gitmem.model.fields import FIELDS, LEARN, LIST_FIELDS, UPDATE, with_flag
from gitmem.model.schemas import schema
from gitmem.web.rest.learnings import LessonFields

RULES = schema("learning")["properties"]


def test_the_schema_has_the_same_order_kinds_choices_and_defaults():
    assert list(RULES) == list(FIELDS)
    types = dict.fromkeys(LIST_FIELDS, "array") | {"lesson": "object"}
    for name, field in FIELDS.items():
        rule = RULES[name]
        assert rule.get("type", "string") == types.get(name, "string"), name
        assert ("const" in rule) == (field.kind == "number"), name
        assert (rule.get("pattern") == RULES["id"]["pattern"]) == (field.kind == "id"), name
        assert tuple(rule.get("enum", ())) == field.choices, name
        assert rule.get("default") == (field.default or None), name


def test_an_entry_has_each_field_with_its_default():
    defaults = {field.name: field.default for field in dataclasses.fields(MemoryEntry)}
    assert defaults.keys() ^ FIELDS.keys() == {"path", "schema", "allowed_secrets"}
    for name in defaults.keys() - {"id", "summary", "path"}:
        assert defaults[name] == (() if name in LIST_FIELDS else FIELDS[name].default), name


def test_a_lesson_has_the_same_fields_everywhere():
    assert LESSON_FIELDS == tuple(RULES["lesson"]["properties"]) == tuple(LessonFields.model_fields)


def test_learn_and_update_document_each_field_that_they_accept():
    def named_by(method):
        return {*inspect.signature(method).parameters, *re.findall(r"\w+", method.__doc__)}

    assert set(with_flag(LEARN)) <= named_by(Memory.learn)
    assert set(with_flag(UPDATE)) - set(with_flag(LEARN)) <= named_by(Memory.update)
    assert inspect.signature(Memory.learn).parameters["type"].default == FIELDS["type"].default


def test_the_mcp_tools_offer_only_fields_that_can_be_set():
    assert trw_learn.schema["properties"].keys() - {*with_flag(LEARN), *LESSON_FIELDS} == {"scope"}
    assert trw_learn_update.schema["properties"].keys() - with_flag(UPDATE) == {"learning_id"}


def test_no_alias_is_ambiguous():
    names = [name for field in FIELDS.values() for name in (field.name, *field.aliases)]
    assert len(names) == len(set(names))
