"""The clients' files: read once, edited in memory, and written all together or not at all."""

import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from difflib import unified_diff
from pathlib import PurePosixPath

from gitmem.formats.encoding import Encoding, decode
from gitmem.formats.json_editor import JsonDocument
from gitmem.formats.settings_document import NEWLINE, Document
from gitmem.formats.toml_editor import TomlDocument
from gitmem.model.errors import GitmemError
from gitmem.model.findings import InvalidInput
from gitmem.promotion.files import CommitFiles, WorkFiles
from gitmem.store.store import Store

Contents = Mapping[str, bytes | None]


@dataclass
class _Opened:
    document: Document
    text: str
    encoding: Encoding


class SettingsFiles:
    """Methods take the path that a client reads. Contents go by where that path leads."""

    def __init__(self, store: Store, files: WorkFiles, supposed: Contents | None = None) -> None:
        self._store, self._files, self._supposed = store, files, supposed
        self._opened: dict[str, _Opened] = {}
        self._behind_links: set[str] = set()
        self.before: dict[str, bytes | None] = {}

    @classmethod
    def in_work_tree(cls, store: Store) -> "SettingsFiles":
        return cls(store, WorkFiles(store.repo, CommitFiles(store.repo, store.repo.head())))

    def supposing(self, contents: Contents) -> "SettingsFiles":
        """As if there were these files and no others."""
        return SettingsFiles(self._store, self._files, contents)

    def target(self, path: str) -> str | None:
        """None if a link leads out of the repository, or into git's own files."""
        repo, target = self._store.repo, self._files.resolve(path)
        return None if not target or (repo.root / target).is_relative_to(repo.git_dir) else target

    def exists(self, path: str) -> bool:
        """Also if it is about to."""
        return os.path.lexists(self._store.repo.root / path) or bool(
            self.target(path) in self._opened and self.open(path).text
        )

    def mentions(self, path: str, *words: str) -> bool:
        """Spares parsing, and failing on, a file that has nothing to do with gitmem."""
        target = self.target(path)
        data = (target and self._read(target)) or b""
        # Without its zero bytes, ASCII in UTF-16 reads as ASCII.
        return any(word.encode() in data.replace(b"\0", b"") for word in words)

    def open(self, path: str) -> Document:
        if (target := self.target(path)) is None:
            message = f"{path} is behind a link that leads out of the repository or into .git"
            raise GitmemError("unsafe_path", message, "Replace the link. No file was changed.")
        if target != path:
            self._behind_links.add(target)
        if target not in self._opened:
            self._check_kinds(target)
            self.before[target] = self._read(target)
            try:
                text, encoding = decode(self.before[target] or b"")
            except InvalidInput as error:
                raise InvalidInput([replace(f, path=target) for f in error.findings]) from None
            kind = TomlDocument if path.endswith(".toml") else JsonDocument
            self._opened[target] = _Opened(kind(target, text), text, encoding)
        return self._opened[target].document

    def edited(self) -> dict[str, bytes | None]:
        """None stands for a file that an edit has left with nothing in it."""
        return {
            path: None if file.document.is_blank() else file.encoding.encode(file.document.text)
            for path, file in self._opened.items()
            if file.document.text != file.text
        }

    def diff(self, contents: Contents) -> str:
        lines: list[str] = []
        for path, new in contents.items():
            old = self.before[path]
            source = "/dev/null" if old is None else f"a/{path}"
            result = "/dev/null" if new is None else f"b/{path}"
            lines += unified_diff(_lines(old), _lines(new), source, result, lineterm="")
        return "".join(f"{line}\n" for line in lines)

    def write(self, contents: Contents) -> None:
        written = []
        try:
            # Deletions come last, since writing a file anew would not bring back its mode.
            for path in sorted(contents, key=lambda path: contents[path] is None):
                self._write(path, contents[path])
                written.append(path)
        except BaseException:
            for path in written:
                with suppress(OSError):
                    self._write(path, self.before[path])
            raise

    def _check_kinds(self, path: str) -> None:
        root = self._store.repo.root
        for step in (path, *map(str, PurePosixPath(path).parents)):
            kind, fits = ("file", os.path.isfile) if step == path else ("folder", os.path.isdir)
            if os.path.lexists(root / step) and not fits(root / step):
                hint = "Move it away, and run setup again. No file was changed."
                raise GitmemError("invalid_settings", f"{step} should be a {kind}", hint)

    def _read(self, path: str) -> bytes | None:
        if self._supposed is not None:
            return self._supposed.get(path)
        try:
            return self._files.read(path)
        except GitmemError as error:
            raise GitmemError(error.code, error.message, "No file was changed.") from None

    def _write(self, path: str, data: bytes | None) -> None:
        if data is not None:
            self._store.write(path, data)
            return
        root = self._store.repo.root
        (root / path).unlink(missing_ok=True)
        # A folder that a link points to is the user's.
        if path not in self._behind_links:
            with suppress(OSError):
                for folder in PurePosixPath(path).parents[:-1]:
                    (root / folder).rmdir()


def _lines(data: bytes | None) -> list[str]:
    lines = NEWLINE.split(decode(data or b"")[0])
    return lines if lines[-1] else lines[:-1]
