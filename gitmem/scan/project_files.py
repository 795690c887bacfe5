"""List and read the files that git tracks, or would track, for a scan."""

import posixpath
from collections import defaultdict
from fnmatch import fnmatchcase
from functools import cache

from gitmem.formats.encoding import decode
from gitmem.git.repository import Repository
from gitmem.git.snapshot import Snapshot
from gitmem.model import limits
from gitmem.model.findings import InvalidInput
from gitmem.scan.tool_settings import Settings, parse_settings

INSTALLED = frozenset(("node_modules", "__pycache__", "venv", "site-packages"))
VENDORED = INSTALLED | {"vendor", "third_party", "third-party"}

# A manifest in one of these describes something other than the project.
_NOT_THE_PROJECT = VENDORED | {
    *("test", "tests", "testdata", "fixtures", "__fixtures__", "__tests__"),
    *("example", "examples", "samples", "template", "templates"),
}
_MAX_DEPTH = 2
_MAX_MANIFESTS = 300
_MAX_PATTERN = 200
_LANGUAGES = {".toml": "TOML", ".json": "JSON", ".jsonc": "JSON", ".yaml": "YAML", ".yml": "YAML"}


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
        own = filter(_may_hold_a_manifest, self._names)
        self._own_folders = sorted(own, key=lambda folder: (folder.count("/"), folder))

    def __contains__(self, path: str) -> bool:
        return path in self._listed

    def matching(self, folder: str, *patterns: str) -> list[str]:
        """Return the matching paths directly in a folder, in the order of the patterns."""
        names = self._names.get(folder, ())
        return [folder + name for p in patterns for name in names if fnmatchcase(name, p)]

    def first(self, folder: str, *patterns: str) -> str:
        return next(iter(self.matching(folder, *patterns)), "")

    def nearest(self, folder: str, *names: str) -> str:
        """Return the closest file with one of the names, in the folder or above it, or ""."""
        found = next((folder + name for name in names if folder + name in self), "")
        return found if found or not folder else self.nearest(parent_of(folder), *names)

    def folders_with(self, *names: str) -> list[str]:
        """Return the project's own folders that have one of these manifests, root first."""
        found = [f for f in self._own_folders if any(f + name in self for name in names)]
        if len(found) > _MAX_MANIFESTS:
            self._warn(f"Read only {_MAX_MANIFESTS} of the folders that have a {names[0]}.")
        return found[:_MAX_MANIFESTS]

    def folders_under(self, folder: str) -> list[str]:
        return sorted(found for found in self._names if found.startswith(folder))

    def text(self, path: str, *, quiet: bool = False) -> str:
        """Return a file's text, or "". `quiet` drops the warning, for a file that may be binary."""
        before = len(self.warnings)
        text = self._text(path)
        if quiet:
            del self.warnings[before:]
        return text or ""

    def settings(self, path: str, language: str = "") -> Settings:
        """Parse a settings file. The result is empty if the file is missing or invalid."""
        if path not in self._settings:
            self._settings[path] = Settings()
            language = language or _LANGUAGES.get(posixpath.splitext(path)[1], "INI")
            if (text := self._text(path)) is not None:
                try:
                    self._settings[path] = parse_settings(text, language)
                except ValueError:
                    self.skip(path, f"it is not valid {language}")
        return self._settings[path]

    def skip(self, path: str, reason: str) -> None:
        self._warn(f"Skipped {''.join(filter(str.isprintable, path))}: {reason}.")

    def _warn(self, warning: str) -> None:
        if warning not in self.warnings:
            self.warnings.append(warning)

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


def matches_glob(name: str, pattern: str) -> bool:
    """Match a manifest's glob. A long one never matches, as it can take quadratic time."""
    return len(pattern) <= _MAX_PATTERN and fnmatchcase(name, pattern)


def parent_of(folder: str) -> str:
    return folder[: folder.rfind("/", 0, -1) + 1]


def _may_hold_a_manifest(folder: str) -> bool:
    steps = folder.split("/")[:-1]
    is_foreign = any(step in _NOT_THE_PROJECT or step.startswith(".") for step in steps)
    return len(steps) <= _MAX_DEPTH and not is_foreign
