"""The base class of the JSON and TOML editors, which leave all but the edited text as it was."""

import re
from abc import ABC, abstractmethod
from typing import Any, TypeVar

from gitmem.model.findings import Finding, InvalidInput

Keys = tuple[str | int, ...]
NEWLINE = re.compile(r"\r\n|\n|\r")
_Kind = TypeVar("_Kind")
_KIND_NAMES: dict[type, str] = {dict: "a mapping", list: "a list", str: "a string"}


class Document(ABC):
    """A settings file's `text`, and its parsed `data`. `name` is its path, for errors."""

    data: dict[str, Any]

    def __init__(self, name: str, text: str) -> None:
        self.name = name
        self.text = text
        newline = NEWLINE.search(text)
        self.newline = newline[0] if newline else "\n"
        self._parse()

    @abstractmethod
    def put(self, keys: Keys, value: Any) -> None:
        """Set a value, and create the mappings above it."""

    @abstractmethod
    def append(self, keys: Keys, value: Any) -> None:
        """Append to a list, or create it."""

    @abstractmethod
    def remove(self, keys: Keys) -> None:
        """Remove a value, and the containers that held nothing else."""

    @abstractmethod
    def is_blank(self) -> bool:
        """Return whether it has neither a setting nor a comment."""

    @abstractmethod
    def _parse(self) -> None: ...

    @abstractmethod
    def _offset_of(self, keys: Keys) -> int: ...

    def get(self, keys: Keys) -> Any:
        return lookup(self.data, keys)

    def expect(self, keys: Keys, kind: type[_Kind]) -> _Kind:
        """Return a value of this type, or an empty one if it is missing. Raise for another type."""
        parent = self.expect(keys[:-1], dict) if len(keys) > 1 else self.data
        value = parent.get(str(keys[-1]), kind())
        if not isinstance(value, kind):
            raise self.invalid(keys, f"should be {_KIND_NAMES[kind]}")
        return value

    def invalid(self, keys: Keys, message: str) -> InvalidInput:
        return self._error_at(self._offset_of(keys), message, ".".join(map(str, keys)) or None)

    def _error_at(self, offset: int, message: str, field: str | None = None) -> InvalidInput:
        finding = Finding(
            kind="invalid_settings",
            message=message,
            hint="Correct the file, and run setup again. No file was changed.",
            path=self.name,
            line=len(NEWLINE.findall(self.text, 0, offset)) + 1,
            field=field,
        )
        return InvalidInput([finding])

    def _splice(self, *edits: tuple[int, int, str]) -> None:
        """Apply edits, each a start, an end and the new text, given in the order of the text."""
        for start, end, new in reversed(edits):
            self.text = self.text[:start] + new + self.text[end:]
        self._parse()


def lookup(value: Any, keys: Keys) -> Any:
    try:
        for key in keys:
            value = value[key]
    except (LookupError, TypeError):
        return None
    return value
