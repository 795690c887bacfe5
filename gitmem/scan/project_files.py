"""List, read and parse the files that git tracks, or would track, for a scan.

The settings files are other tools', so any value may be missing or of the wrong type.
"""

import configparser
import json
import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from fnmatch import fnmatchcase
from functools import cache
from typing import Any

from ruamel.yaml import YAML, events
from ruamel.yaml.error import YAMLError

from gitmem.formats.encoding import decode
from gitmem.formats.toml_editor import load_toml
from gitmem.git.repository import Repository
from gitmem.git.snapshot import Snapshot
from gitmem.model import limits
from gitmem.model.findings import InvalidInput

VENDORED = frozenset(("node_modules", "venv", "site-packages", "vendor", "third_party"))
_LANGUAGES = {".toml": "TOML", ".json": "JSON", ".jsonc": "JSON", ".yaml": "YAML", ".yml": "YAML"}

_MAX_NESTING = 40
# With aliases, a small YAML file can stand for a huge one.
_MAX_ITEMS = 500
_STRING = r'("(?:\\.|[^"\\])*"?)'
_COMMENT = re.compile(rf"{_STRING}|//[^\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)
_TRAILING_COMMA = re.compile(rf"{_STRING}|,(?=\s*[}}\]])", re.DOTALL)


class ProjectFiles:
    """Cached access to the files. A folder is "" for the root, and otherwise ends in "/"."""

    def __init__(self, repo: Repository) -> None:
        self._root, self._snapshot = repo.root, Snapshot(repo)
        self.paths = self._snapshot.paths
        self.warnings: list[str] = []
        self._listed = set(self.paths)
        self._names: dict[str, list[str]] = defaultdict(list)
        self._text = cache(self._read)
        self._settings: dict[str, Settings] = {}
        for path in self.paths:
            folder, slash, name = path.rpartition("/")
            self._names[folder + slash].append(name)

    def __contains__(self, path: str) -> bool:
        return path in self._listed

    def matching(self, folder: str, *patterns: str) -> list[str]:
        """Return the matching paths directly in a folder, in the order of the patterns."""
        names = self._names.get(folder, ())
        return [folder + name for p in patterns for name in names if fnmatchcase(name, p)]

    def first(self, folder: str, *patterns: str) -> str:
        return next(iter(self.matching(folder, *patterns)), "")

    def folders_with(self, *names: str) -> list[str]:
        """Return the folders that have a file with one of these names, root first."""
        found = (folder for folder, own in self._names.items() if not set(names).isdisjoint(own))
        return sorted(found, key=lambda folder: (folder.count("/"), folder))

    def text(self, path: str, *, quiet: bool = False) -> str:
        """Return a file's text, or "". `quiet` drops the warning, for a file that may be binary."""
        before = len(self.warnings)
        text = self._text(path)
        if quiet:
            del self.warnings[before:]
        return text or ""

    def settings(self, path: str) -> "Settings":
        """Parse a settings file. The result is empty if the file is missing or invalid."""
        if path not in self._settings:
            self._settings[path] = Settings()
            # JSON is YAML too, and `.prettierrc` may be either.
            default = "YAML" if re.search(r"/?\.(?!py)\w+rc$", path) else "INI"
            language = _LANGUAGES.get(posixpath.splitext(path)[1], default)
            if (text := self._text(path)) is not None:
                try:
                    self._settings[path] = parse_settings(text, language)
                except ValueError:
                    self.skip(path, f"it is not valid {language}")
        return self._settings[path]

    def skip(self, path: str, reason: str) -> None:
        self.warnings.append(f"Skipped {''.join(filter(str.isprintable, path))}: {reason}.")

    def _read(self, path: str) -> str | None:
        if path not in self:
            return None
        data = self._snapshot.read(path)
        if data is None:
            is_link = (self._root / path).is_symlink()
            self.skip(path, "gitmem follows no symbolic links" if is_link else "it cannot be read")
        elif len(data) > limits.FILE_BYTES:
            self.skip(path, f"it is over {limits.FILE_BYTES // 1024} KiB")
        else:
            try:
                return decode(data)[0].replace("\r\n", "\n")
            except InvalidInput:
                self.skip(path, "it is not text")
        return None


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
    if depth > _MAX_NESTING:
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
