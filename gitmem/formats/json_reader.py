"""A parser for JSON with comments and trailing commas, which keeps each value's position."""

import json
import re
from dataclasses import dataclass, field
from typing import Any

# Not possessive: Python before 3.11.5 matches such groups wrongly.
_GAP = re.compile(r"(?:\s+|//[^\r\n]*|/\*.*?\*/)*", re.DOTALL)
_DECODER = json.JSONDecoder()
_MAX_DEPTH = 100


@dataclass
class Node:
    """A value with its offsets. `key_start` is `start` if it has no key; `comma` follows it."""

    value: Any
    start: int
    end: int
    key_start: int
    key: str | int = 0
    comma: int | None = None
    children: list["Node"] = field(default_factory=list)


def parse(text: str) -> Node | None:
    """Return the root, or None if there is no value. Raises `json.JSONDecodeError`."""
    start = _skip(text, 0)
    if start == len(text):
        return None
    root = _value(text, start, 0)
    rest = _skip(text, root.end)
    if rest < len(text):
        raise json.JSONDecodeError("there is more text after the end", text, rest)
    return root


def _skip(text: str, at: int) -> int:
    gap = _GAP.match(text, at)
    assert gap
    if text.startswith("/*", gap.end()):
        raise json.JSONDecodeError("this comment is never closed", text, gap.end())
    return gap.end()


def _value(text: str, start: int, depth: int) -> Node:
    if depth > _MAX_DEPTH:
        raise json.JSONDecodeError("it is nested too deeply", text, start)
    if text.startswith(("{", "["), start):
        return _container(text, start, depth)
    try:
        value, end = _DECODER.raw_decode(text, start)
    except ValueError:
        if text.startswith('"', start):
            message = "this string is not closed, or has a tab or a stray backslash in it"
            raise json.JSONDecodeError(message, text, start) from None
        raise _expected("a value", text, start) from None
    return Node(value, start, end, start)


def _container(text: str, start: int, depth: int) -> Node:
    is_object = text[start] == "{"
    closer = "}" if is_object else "]"
    children: list[Node] = []
    at = _skip(text, start + 1)
    while not text.startswith(closer, at):
        if children and children[-1].comma is None:
            raise _expected(f"a comma or {closer}", text, at)
        if is_object:
            child = _member(text, at, depth + 1)
        else:
            child = _value(text, at, depth + 1)
            child.key = len(children)
        children.append(child)
        at = _skip(text, child.end)
        if text.startswith(",", at):
            child.comma, at = at, _skip(text, at + 1)
    value = {c.key: c.value for c in children} if is_object else [c.value for c in children]
    return Node(value, start, at + 1, start, children=children)


def _member(text: str, start: int, depth: int) -> Node:
    if not text.startswith('"', start):
        raise _expected("a key in double quotes", text, start)
    key = _value(text, start, depth)
    colon = _skip(text, key.end)
    if not text.startswith(":", colon):
        raise _expected("a colon", text, colon)
    member = _value(text, _skip(text, colon + 1), depth)
    member.key, member.key_start = key.value, start
    return member


def _expected(what: str, text: str, at: int) -> json.JSONDecodeError:
    found = repr(text[at]) if at < len(text) else "the end of the file"
    return json.JSONDecodeError(f"expected {what}, but found {found}", text, at)
