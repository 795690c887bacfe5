"""A settings file that is edited as text, so that all but the edit stays as it was."""

import re
from abc import ABC, abstractmethod
from typing import Any, TypeVar

from gitmem.model.findings import Finding, InvalidInput

Keys = tuple[str | int, ...]
NEWLINE = re.compile(r"\r\n|\n|\r")
_Kind = TypeVar("_Kind")
_KIND_NAMES: dict[type, str] = {dict: "a mapping", list: "a list", str: "a string"}


class Document(ABC):
    """`name` is the file's path, for errors. `data` always holds what `text` says."""

    data: dict[str, Any]

    def __init__(self, name: str, text: str) -> None:
        self.name = name
        self.text = text
        self.newline = found[0] if (found := NEWLINE.search(text)) else "\n"
        self._parse()

    @abstractmethod
    def put(self, keys: Keys, value: Any) -> None:
        """Set a value, and make the mappings above it."""

    @abstractmethod
    def append(self, keys: Keys, value: Any) -> None:
        """Add to a list, or start it."""

    @abstractmethod
    def remove(self, keys: Keys) -> None:
        """Take a value out, with the containers that held nothing else."""

    @abstractmethod
    def is_blank(self) -> bool:
        """Whether it holds neither a setting nor a comment."""

    @abstractmethod
    def _parse(self) -> None: ...

    @abstractmethod
    def _offset_of(self, keys: Keys) -> int: ...

    def get(self, keys: Keys) -> Any:
        return lookup(self.data, keys)

    def expect(self, keys: Keys, kind: type[_Kind]) -> _Kind:
        """The value, or an empty one if it is missing. Any other kind is an error."""
        parent = self.expect(keys[:-1], dict) if len(keys) > 1 else self.data
        value = parent.get(str(keys[-1]), kind())
        if not isinstance(value, kind):
            raise self.invalid(keys, f"should be {_KIND_NAMES[kind]}")
        return value

    def invalid(self, keys: Keys, message: str) -> InvalidInput:
        return self._fault(self._offset_of(keys), message, ".".join(map(str, keys)) or None)

    def _fault(self, offset: int, message: str, field: str | None = None) -> InvalidInput:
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
        """Each is a start, an end and the text for it, in the order of the text."""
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
