"""Reading TOML, and editing it as text, one statement at a time.

tomlkit sees only the statement that changes. Given the whole file it regroups arrays of tables,
and deletes with a table the comments above the next one.
"""

import re
import tomllib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import tomlkit

from gitmem.formats.settings_document import Document, Keys, lookup

# Brackets and line ends, and the strings and comments in which those do not count.
_TOKEN = re.compile(
    r'"""(?:\\.|[^\\])*?"{3,5}|"(?:\\.|[^"\\])*"|#[^\n]*|'
    r"'''.*?'{3,5}|'[^']*'|[\[\]{}\n]|\Z",
    re.DOTALL,
)
_MAX_PARTS = 100
_PART = r"""\.[ \t]*(?:[\w-]+|"(?:\\.|[^"\\\n])*"|'[^'\n]*')[ \t]*"""
_LONG_KEY = re.compile(f"(?:{_PART}){{{_MAX_PARTS}}}")


@dataclass(frozen=True)
class _Statement:
    """A table's header, or a key with its value. `data` is what it says within `table`."""

    start: int
    end: int
    table: Keys
    data: dict[str, Any]

    def defines(self, keys: Keys) -> bool:
        inside = keys[: len(self.table)] == self.table and len(keys) > len(self.table)
        return inside and lookup(self.data, keys[len(self.table) :]) is not None

    def is_within(self, keys: Keys) -> bool:
        return (self.table + _sole_keys(self.data))[: len(keys)] == keys


class TomlDocument(Document):
    def put(self, keys: Keys, value: Any) -> None:
        if self.get(keys) == value:
            return
        statement, parent = self._definition_of(keys), self._definition_of(keys[:-1])
        siblings = [s for s in self._statements if s.table == keys[:-1]]
        if statement:
            self._edit(statement, keys[:-1], lambda table: table.__setitem__(keys[-1], value))
        elif isinstance(value, dict) and _is_valid(self.text + self._as_table(keys, value)):
            self._splice((len(self.text), len(self.text), self._as_table(keys, value)))
        elif siblings:
            self._add_line(siblings[-1], keys[-1:], value)
        elif parent:
            self._add_beside(parent, keys, value)
        else:
            raise self.invalid(keys[:-1], "should be a table with a header of its own")

    def append(self, keys: Keys, value: Any) -> None:
        statement = self._definition_of(keys)
        if statement:
            self._edit(statement, keys, lambda values: values.append(value))
        else:
            self.put(keys, [value])

    def remove(self, keys: Keys) -> None:
        cuts = [self._span_to_cut(s) for s in self._statements if s.is_within(keys)]
        had_last_newline = self.text.endswith("\n")
        reaches_end = bool(cuts) and cuts[-1][1] == len(self.text)
        self._splice(*((start, end, "") for start, end in cuts))
        if reaches_end and not had_last_newline:
            self._splice((len(self.text.removesuffix("\n").removesuffix("\r")), len(self.text), ""))
        statement = self._definition_of(keys)
        if statement:
            self._edit(statement, keys[:-1], lambda table: table.pop(keys[-1]))

    def is_blank(self) -> bool:
        return not self.text.strip()

    def _parse(self) -> None:
        try:
            self.data = load_toml(self.text)
        except (ValueError, RecursionError) as error:
            reason, _, place = str(error).partition(" (at ")
            line = re.match(r"line (\d+)", place)
            above = self.text.rstrip().split("\n")[: int(line[1]) - 1 if line else -1]
            offset = sum(len(text) + 1 for text in above)
            raise self._error_at(offset, f"not valid TOML: {reason}") from None
        self._statements = list(_statements_in(self.text))

    def _offset_of(self, keys: Keys) -> int:
        return next((s.start for s in self._statements if s.defines(keys) or s.is_within(keys)), 0)

    def _definition_of(self, keys: Keys) -> _Statement | None:
        return next((s for s in self._statements if s.defines(keys)), None)

    def _edit(self, statement: _Statement, keys: Keys, change: Callable[[Any], object]) -> None:
        parsed = tomlkit.parse(self.text[statement.start : statement.end])
        change(lookup(parsed, keys[len(statement.table) :]))
        self._splice((statement.start, statement.end, parsed.as_string()))

    def _add_beside(self, statement: _Statement, keys: Keys, value: Any) -> None:
        """Add a value as one more dotted key, or inside the parent if that is an inline table."""
        line = _assignment(keys[len(statement.table) :], value)
        if _is_valid(f"{self.text[statement.start : statement.end]}\n{line}"):
            self._add_line(statement, keys[len(statement.table) :], value)
        else:
            self._edit(statement, keys[:-1], lambda table: table.append(keys[-1], _inline(value)))

    def _add_line(self, after: _Statement, keys: Keys, value: Any) -> None:
        at = after.start + len(self.text[after.start : after.end].rstrip("\r\n"))
        self._splice((at, at, self.newline + _assignment(keys, value)))

    def _as_table(self, keys: Keys, values: dict[str, Any]) -> str:
        """Format a table to append after a blank line. The file's last line ends as before."""
        lines = [f"[{_dotted(keys)}]", *(_assignment((k,), v) for k, v in values.items())]
        if self.text and not self.text.endswith("\n"):
            return self.newline.join(["", "", *lines])
        return self.newline.join(["", *lines, ""] if self.text else [*lines, ""])

    def _span_to_cut(self, statement: _Statement) -> tuple[int, int]:
        has_gap = not statement.data and self.text.endswith("\n" + self.newline, 0, statement.start)
        return statement.start - (len(self.newline) if has_gap else 0), statement.end


def _statements_in(text: str) -> Iterator[_Statement]:
    """Split valid TOML into statements. Each ends at the first line with no bracket open."""
    table: Keys = ()
    start = depth = 0
    for token in _TOKEN.finditer(text):
        depth += {"[": 1, "{": 1, "]": -1, "}": -1}.get(token[0], 0)
        if depth or token[0] not in ("\n", ""):
            continue
        source = text[start : token.end()]
        data = tomllib.loads(source) if source.strip() else {}
        if source.lstrip().startswith("["):
            table = _sole_keys(data)
            yield _Statement(start, token.end(), table, {})
        elif data:
            yield _Statement(start, token.end(), table, data)
        start = token.end()


def _sole_keys(data: Any) -> Keys:
    if not isinstance(data, dict) or len(data) != 1:
        return ()
    [(key, value)] = data.items()
    return (key, *_sole_keys(value))


def _is_valid(text: str) -> bool:
    try:
        tomllib.loads(text)
    except tomllib.TOMLDecodeError:
        return False
    return True


def _inline(value: Any) -> Any:
    if not isinstance(value, dict):
        return tomlkit.item(value)
    table = tomlkit.inline_table()
    table.update(value)
    return table


def _dotted(keys: Keys) -> str:
    return ".".join(map(str, keys))


def _assignment(keys: Keys, value: Any) -> str:
    return f"{_dotted(keys)} = {_inline(value).as_string()}"


def load_toml(text: str) -> dict[str, Any]:
    """Parse TOML, or raise ValueError. Long dotted keys, quadratic in tomllib, are refused."""
    if found := _LONG_KEY.search(text):
        line = text.count("\n", 0, found.start()) + 1
        raise ValueError(f"a name has over {_MAX_PARTS} parts (at line {line})")
    return tomllib.loads(text)
