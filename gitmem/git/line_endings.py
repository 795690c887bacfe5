"""The line endings that git insists on when `core.safecrlf` is true.

`git add` then refuses a file unless a checkout would give it the same line endings again. The
rules are those of `text` and `eol` in gitattributes(5).
"""

import os
from collections.abc import Iterable, Mapping

from gitmem.git.repository import Repository, nul_joined

_LF, _CRLF = b"\n", b"\r\n"
_ATTRIBUTES = ("text", "crlf", "eol", "filter")


class LineEndings:
    """Converts files for one work tree. It runs no git unless `core.safecrlf` is true."""

    def __init__(self, repo: Repository) -> None:
        self._repo = repo
        setting = repo.config.get("core.safecrlf", "").lower()
        self._is_strict = repo.enabled("core.safecrlf") and setting != "warn"
        self._attributes: dict[str, dict[str, str]] = {}

    def look_up(self, paths: Iterable[str]) -> None:
        """Read the attributes of many files at once, which saves `convert` a git for each."""
        new = [path for path in paths if path not in self._attributes]
        if not (self._is_strict and new):
            return
        self._attributes |= {path: {} for path in new}
        answer = self._repo.ask("check-attr", "-z", "--stdin", *_ATTRIBUTES, stdin=nul_joined(new))
        fields = (answer or "").split("\0")[:-1]
        for path, name, value in zip(fields[::3], fields[1::3], fields[2::3], strict=True):
            if value != "unspecified":
                self._attributes.setdefault(path, {})[name] = value

    def convert(self, path: str, data: bytes) -> bytes:
        """Return a file's content with line endings that `git add` accepts."""
        # A NUL shows UTF-16, where these bytes are not a line's end.
        if not self._is_strict or b"\0" in data:
            return data
        self.look_up([path])
        attributes = self._attributes[path]
        text = attributes.get("text") or attributes.get("crlf")
        ending = self._ending(text, attributes)
        if ending is None:
            return data
        plain = data.replace(_CRLF, _LF)
        converted = plain.replace(_LF, ending)
        git_guesses = text == "auto" or not (text or "eol" in attributes)
        if converted != data and git_guesses and b"\r" in data:
            # It takes a lone CR for binary, and leaves a file alone that was added with CRLF.
            return data if b"\r" in plain or self._is_staged_with_crlf(path) else converted
        return converted

    def _ending(self, text: str | None, attributes: Mapping[str, str]) -> bytes | None:
        """Return the line ending of a checkout, or None if git does not convert the file."""
        config = self._repo.config
        # With a filter, git converts what the filter prints, which may be encrypted.
        if text == "unset" or f"filter.{attributes.get('filter')}.clean" in config:
            return None
        if attributes.get("eol") in ("lf", "crlf"):
            return _CRLF if attributes["eol"] == "crlf" else _LF
        if "input" in (text, config.get("core.autocrlf", "").lower()):
            return _LF
        if self._repo.enabled("core.autocrlf"):
            return _CRLF
        if text is None:
            return None
        return {"lf": _LF, "crlf": _CRLF}.get(
            config.get("core.eol", "").lower(), os.linesep.encode()
        )

    def _is_staged_with_crlf(self, path: str) -> bool:
        listed = self._repo.ask("--literal-pathspecs", "ls-files", "--eol", "--", path) or ""
        return listed.startswith(("i/crlf", "i/mixed"))
