"""Find out whether a repository's Prettier has other settings than the defaults gitmem follows."""

import json
import re
import tomllib
from contextlib import suppress
from pathlib import Path
from typing import Any

from gitmem.formats.yaml_reader import read_mapping
from gitmem.formats.yaml_writer import LINE_WIDTH
from gitmem.model import limits
from gitmem.model.findings import InvalidInput

IGNORE_FILE = ".prettierignore"

# The options that bear on YAML, JSON or Markdown, with their defaults as lower-case text.
_DEFAULTS = {
    "printWidth": str(LINE_WIDTH),
    "tabWidth": "2",
    "useTabs": "false",
    "singleQuote": "false",
    "bracketSpacing": "true",
    "objectWrap": "preserve",
    "proseWrap": "preserve",
    "endOfLine": "lf",
    "insertPragma": "false",
    "overrides": "[]",
}
# Prettier reads these from .editorconfig.
_EDITOR_DEFAULTS = {
    "max_line_length": str(LINE_WIDTH),
    "indent_size": "2",
    "indent_style": "space",
    "end_of_line": "lf",
}
_EDITOR_SECTION = re.compile(r"(?m)^\[(?:\*+|.*\b(?:ya?ml|json|md)\b.*)\]\s*$([^\[]*)")


def other_settings(root: Path) -> str | None:
    """Name the file in `root` that changes Prettier's style, or may, since it is a script."""
    manifest = _read(root / "package.json")
    configs = sorted([*root.glob(".prettierrc*"), *root.glob("prettier.config.*")])
    with suppress(ValueError, LookupError, TypeError, RecursionError):
        if not _is_default(json.loads(manifest)["prettier"]):
            return "package.json"
    for path in configs:
        if not _is_default(_options_in(path)):
            return path.name
    is_used = configs or "prettier" in manifest + _read(root / ".pre-commit-config.yaml")
    if is_used:
        sections = "".join(_EDITOR_SECTION.findall(_read(root / ".editorconfig").lower()))
        for name, value in re.findall(r"(?m)^\s*(\w+)\s*=\s*(\w+)", sections):
            if _EDITOR_DEFAULTS.get(name, value) != value:
                return ".editorconfig"
    return None


def is_ignored(root: Path, folder: str) -> bool:
    """Tell whether Prettier's ignore file names this folder, or one above it."""
    lines = _read(root / IGNORE_FILE).splitlines()
    named = (line.strip().strip("/*") for line in lines)
    return any(f"{folder}/".startswith(f"{name}/") for name in named)


def _options_in(path: Path) -> Any:
    """Return a config file's options, or None if it is neither JSON, YAML nor TOML."""
    with suppress(InvalidInput, ValueError, RecursionError):
        if path.suffix == ".toml":
            return tomllib.loads(_read(path))
        if path.suffix in ("", ".json", ".yaml", ".yml"):
            return read_mapping(_read(path).expandtabs()).value
    return None


def _is_default(options: Any) -> bool:
    if not isinstance(options, dict):
        return False
    return all(str(options.get(name, usual)).lower() == usual for name, usual in _DEFAULTS.items())


def _read(path: Path) -> str:
    """Return a file's text. A link is passed over, as it may lead out of the repository."""
    with suppress(OSError):
        if not path.is_symlink() and path.is_file() and path.stat().st_size <= limits.FILE_BYTES:
            return path.read_text("utf-8-sig", "replace")
    return ""
