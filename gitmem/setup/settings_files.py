"""The clients' settings files: read once, edited in memory, written all or nothing, backed up."""

import hashlib
import os
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from typing import NamedTuple, cast

from gitmem.filesystem.atomic import write_atomically
from gitmem.formats.encoding import Encoding, decode
from gitmem.formats.json_editor import JsonDocument
from gitmem.formats.settings_document import NEWLINE, Document
from gitmem.formats.toml_editor import TomlDocument
from gitmem.model.errors import GitmemError
from gitmem.model.findings import InvalidInput
from gitmem.promotion.files import WorkFiles, file_diff
from gitmem.store.store import Store

Contents = Mapping[str, bytes | None]


@dataclass
class PlainText:
    """A file that is replaced as a whole."""

    name: str
    text: str

    def is_blank(self) -> bool:
        return not self.text.strip()


class _Opened(NamedTuple):
    document: Document | PlainText
    text: str
    encoding: Encoding


_KINDS: dict[str, Callable[[str, str], Document | PlainText]] = {
    ".toml": TomlDocument,
    ".js": PlainText,
}


class SettingsFiles:
    """The open files. Methods take a client's path; contents are keyed by the resolved one."""

    def __init__(self, store: Store, files: WorkFiles, simulated: Contents | None = None) -> None:
        self._store, self._files, self._simulated = store, files, simulated
        self._opened: dict[str, _Opened] = {}
        self._behind_links: set[str] = set()
        self.before: dict[str, bytes | None] = {}

    def simulate(self, contents: Contents) -> "SettingsFiles":
        """Return an instance that reads these contents in place of the work tree."""
        return SettingsFiles(self._store, self._files, contents)

    def resolve(self, path: str) -> str | None:
        """Follow the links in a path. Return None if they leave the repository or enter .git."""
        repo, target = self._store.repo, self._files.resolve(path)
        return None if not target or (repo.root / target).is_relative_to(repo.git_dir) else target

    def exists(self, path: str) -> bool:
        """Return whether a file exists, or will once the edits are written."""
        return os.path.lexists(self._store.repo.root / path) or bool(
            self.resolve(path) in self._opened and self._open(path).text
        )

    def mentions(self, path: str, text: str) -> bool:
        """Search a file without parsing it, so that a broken, unrelated file is no error."""
        target = self.resolve(path)
        data = (target and self._read(target)) or b""
        # Without its zero bytes, ASCII in UTF-16 reads as ASCII.
        return text.encode() in data.replace(b"\0", b"")

    def open(self, path: str) -> Document:
        """Return the editor of a JSON or TOML file."""
        return cast(Document, self._open(path))

    def open_text(self, path: str) -> PlainText:
        return cast(PlainText, self._open(path))

    def _open(self, path: str) -> Document | PlainText:
        target = self.resolve(path)
        if target is None:
            message = f"{path} is behind a link that leads out of the repository or into .git"
            raise GitmemError("unsafe_path", message, "Replace the link. No file was changed.")
        if target != path:
            self._behind_links.add(target)
        if target not in self._opened:
            self._check_file_types(target)
            self.before[target] = self._read(target)
            try:
                text, encoding = decode(self.before[target] or b"")
            except InvalidInput as error:
                raise InvalidInput([replace(f, path=target) for f in error.findings]) from None
            kind = _KINDS.get(PurePosixPath(path).suffix, JsonDocument)
            self._opened[target] = _Opened(kind(target, text), text, encoding)
        return self._opened[target].document

    def edited(self) -> dict[str, bytes | None]:
        """Return the new content of each changed file, or None where nothing is left in it."""
        return {
            path: None if file.document.is_blank() else file.encoding.encode(file.document.text)
            for path, file in self._opened.items()
            if file.document.text != file.text
        }

    def diff(self, contents: Contents) -> str:
        return "".join(file_diff(p, self.before[p], new, _lines) for p, new in contents.items())

    def write(self, contents: Contents) -> None:
        """Write all the files, or put the old contents back if one fails."""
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

    def back_up(self, path: str, stripped: bytes | None) -> None:
        """Back up the original if it differs from `stripped`, which a removal would leave.

        Nothing in a file shows whether an empty `"hooks": {}`, or the empty file, was there before.
        """
        self.delete_backup(path)
        original = self.before[path]
        if original is not None and original != stripped:
            copy = self._store.state.folder / self._backup_name(path)
            with suppress(OSError):
                copy.parent.mkdir(exist_ok=True)
                # Settings can hold tokens.
                copy.touch(0o600)
                write_atomically(copy, _checksum(stripped) + original)

    def restored(self, path: str, stripped: bytes | None) -> bytes | None:
        """Return the original, or `stripped` if there is no backup or the file was edited since."""
        checksum = _checksum(stripped)
        for folder in self._store.state.existing_folders():
            with suppress(OSError):
                saved = (folder / self._backup_name(path)).read_bytes()
                if saved.startswith(checksum):
                    return saved.removeprefix(checksum)
        return stripped

    def delete_backup(self, path: str) -> None:
        for folder in self._store.state.existing_folders():
            with suppress(OSError):
                (folder / self._backup_name(path)).unlink()

    def _backup_name(self, path: str) -> Path:
        key = f"{self._store.state.worktree_name}/{path}".encode("utf-8", "surrogateescape")
        return Path("before-setup", hashlib.sha256(key).hexdigest()[:16])

    def _check_file_types(self, path: str) -> None:
        root = self._store.repo.root
        for step in (path, *map(str, PurePosixPath(path).parents)):
            kind, fits = ("file", os.path.isfile) if step == path else ("folder", os.path.isdir)
            if os.path.lexists(root / step) and not fits(root / step):
                hint = "Move it away, and run setup again. No file was changed."
                raise GitmemError("invalid_settings", f"{step} should be a {kind}", hint)

    def _read(self, path: str) -> bytes | None:
        if self._simulated is not None:
            return self._simulated.get(path)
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


def _checksum(stripped: bytes | None) -> bytes:
    return hashlib.sha256(stripped or b"").digest()


def _lines(data: bytes) -> list[str]:
    lines = NEWLINE.split(decode(data)[0])
    return lines if lines[-1] else lines[:-1]
