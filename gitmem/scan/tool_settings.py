"""Parse other tools' settings files, in which any value may be missing or of the wrong type."""

import configparser
import json
import re
from collections.abc import Callable, Iterator
from typing import Any

from ruamel.yaml import YAML, events
from ruamel.yaml.error import YAMLError

from gitmem.formats.toml_reader import load_toml

_MAX_DEPTH = 40
# With aliases, a small YAML file can stand for a huge one.
_MAX_ITEMS = 500
_STRING = r'("(?:\\.|[^"\\])*"?)'
_COMMENT = re.compile(rf"{_STRING}|//[^\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)
_TRAILING_COMMA = re.compile(rf"{_STRING}|,(?=\s*[}}\]])", re.DOTALL)


class Settings:
    """A value in a parsed file. Looking up a missing key gives an empty Settings."""

    def __init__(self, value: object = None) -> None:
        self._value = value

    def __getitem__(self, key: str) -> "Settings":
        return Settings(self._value.get(key) if isinstance(self._value, dict) else None)

    def __bool__(self) -> bool:
        """Return whether the value exists. An empty `[tool.ruff]` still says that ruff is used."""
        return self._value is not None

    @property
    def text(self) -> str:
        if isinstance(self._value, bool):
            return str(self._value).lower()
        if isinstance(self._value, int | float) and abs(self._value) < 1e9:
            return str(self._value)
        return self._value.strip() if isinstance(self._value, str) else ""

    @property
    def fields(self) -> dict[str, "Settings"]:
        names = list(self._value)[:_MAX_ITEMS] if isinstance(self._value, dict) else []
        return {name: self[name] for name in names}

    @property
    def items(self) -> list["Settings"]:
        """The items of a list. A single value counts as a list of one."""
        if isinstance(self._value, list):
            return [Settings(item) for item in self._value[:_MAX_ITEMS]]
        return [self] if self else []

    @property
    def texts(self) -> list[str]:
        return [item.text for item in self.items if item.text]


def parse_settings(text: str, language: str) -> Settings:
    """Parse TOML, JSON, YAML or INI. Raise ValueError if the text is invalid."""
    parsers: dict[str, Callable[[str], Any]]
    parsers = {"TOML": load_toml, "JSON": _json, "YAML": _yaml, "INI": _ini}
    try:
        value = parsers[language](text)
    except (YAMLError, configparser.Error, RecursionError, AssertionError, AttributeError) as error:
        raise ValueError(language) from error
    return Settings({} if value is None else value)


def _json(text: str) -> Any:
    """Parse JSON with comments and trailing commas, as tsconfig.json may have."""
    return json.loads(_TRAILING_COMMA.sub(r"\1", _COMMENT.sub(r"\1", text)))


def _ini(text: str) -> Any:
    parser = configparser.ConfigParser(
        interpolation=None, strict=False, allow_no_value=True, inline_comment_prefixes=("#",)
    )
    # configparser takes quadratic time over lines with no name, and spaces within a line.
    if len(re.findall(r"(?m)^[^\S\n]*[=:]", text)) > _MAX_ITEMS:
        raise ValueError("INI")
    text = re.sub(r"(?<=\S)[^\S\n]{2,}", " ", text)
    # .editorconfig has a setting before its first section.
    parser.read_string(f"[ ]\n{text}")
    return {name: dict(parser[name]) for name in parser.sections()}


def _yaml(text: str) -> Any:
    """Parse YAML from events, to keep scalars as text, allow GitLab's tags and limit depth."""
    stream = YAML(typ="safe").parse(text)
    nodes = (event for event in stream if isinstance(event, events.NodeEvent))
    documents = [_yaml_value(event, stream, {}, 0) for event in nodes]
    # A GitLab pipeline may come after a header document.
    return documents[-1] if documents else None


def _yaml_value(event: Any, stream: Iterator[Any], anchors: dict[str, Any], depth: int) -> Any:
    if isinstance(event, events.AliasEvent):
        return anchors.get(event.anchor)
    if depth > _MAX_DEPTH:
        raise ValueError("YAML")
    if isinstance(event, events.ScalarEvent):
        value = event.value
    else:
        value = []
        while not isinstance(child := next(stream), events.CollectionEndEvent):
            value.append(_yaml_value(child, stream, anchors, depth + 1))
        if isinstance(event, events.MappingStartEvent):
            value = _yaml_mapping(value)
        elif event.tag == "!reference":
            value = None
    if event.anchor:
        anchors[event.anchor] = value
    return value


def _yaml_mapping(children: list[Any]) -> dict[str, Any]:
    pairs = zip(children[::2], children[1::2], strict=True)
    own = {key: value for key, value in pairs if isinstance(key, str)}
    merged = own.pop("<<", [])
    for other in merged[:10] if isinstance(merged, list) else [merged]:
        if isinstance(other, dict) and len(other) <= _MAX_ITEMS:
            own = other | own
    return own
