"""Reading JSON with comments and trailing commas, and editing it as text in its own layout."""

import json
import re
from dataclasses import dataclass, field
from typing import Any

from gitmem.formats.settings_document import NEWLINE, Document, Keys
from gitmem.formats.yaml_writer import LINE_WIDTH

# Not possessive: Python before 3.11.5 matches such groups wrongly.
_GAP = re.compile(r"(?:\s+|//[^\r\n]*|/\*.*?\*/)*", re.DOTALL)
_DECODER = json.JSONDecoder()
_MAX_DEPTH = 100
_BLANK_REST_OF_LINE = re.compile(r"[ \t]*(?=[\r\n])")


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


class JsonDocument(Document):
    def put(self, keys: Keys, value: Any) -> None:
        if self._root is None:
            gap = self.newline if self.text and self.text[-1] not in "\r\n" else ""
            self._splice((len(self.text), len(self.text), f"{gap}{{}}{self.newline}"))
        nodes = self._path_to(keys)
        node, missing = nodes[-1], keys[len(nodes) - 1 :]
        if missing:
            node = self._spread_out(keys)
            for key in reversed(missing[1:]):
                value = {key: value}
            self._add(node, f"{json.dumps(missing[0])}: ", value)
        elif node.value != value:
            self._splice((node.start, node.end, self._replacement(node, value)))

    def append(self, keys: Keys, value: Any) -> None:
        if self.get(keys) is None:
            self.put(keys, [value])
        else:
            self._add(self._spread_out(keys), "", value)

    def remove(self, keys: Keys) -> None:
        *_, parent, node = self._path_to(keys)
        around = self.text[parent.start + 1 : node.key_start] + self.text[node.end : parent.end - 1]
        if around.strip() in ("", ","):
            self._splice((parent.start + 1, parent.end - 1, ""))
            if len(keys) > 1:
                self.remove(keys[:-1])
            return
        cuts = [self._span_to_cut(node)]
        if node.comma is not None and node.comma >= cuts[0][1]:
            cuts.append((node.comma, node.comma + 1))
        elif node.comma is None and len(parent.children) > 1:
            comma = parent.children[-2].comma
            assert comma is not None
            cuts.insert(0, (comma, comma + 1))
        self._splice(*((start, end, "") for start, end in cuts))

    def is_blank(self) -> bool:
        return "".join(self.text.split()) in ("", "{}")

    def _parse(self) -> None:
        try:
            self._root = parse(self.text)
        except json.JSONDecodeError as error:
            offset = min(error.pos, len(self.text.rstrip()))
            raise self._error_at(offset, f"not valid JSON: {error.msg}") from None
        self.data = self._root.value if self._root else {}
        if not isinstance(self.data, dict):
            raise self.invalid((), "the settings should be a mapping, in { and }")

    def _offset_of(self, keys: Keys) -> int:
        return self._path_to(keys)[-1].key_start

    def _path_to(self, keys: Keys) -> list[Node]:
        """Return the nodes from the root towards a value, as far as they exist."""
        assert self._root
        nodes = [self._root]
        for key in keys:
            found = [child for child in nodes[-1].children if child.key == key]
            if len(found) > 1:
                raise self._error_at(found[1].key_start, "the key is given twice", str(key))
            if not found:
                break
            nodes += found
        return nodes

    def _spread_out(self, keys: Keys) -> Node:
        """Give each child its own line, in the containers towards a value. Return the innermost.

        This is only for Prettier's one-line form, `{ "a": 1 }`, which an addition outgrows.
        """
        is_spread = False
        for depth in range(len(self._path_to(keys))):
            node = self._path_to(keys)[depth]
            text = self.text[node.start : node.end]
            is_padded = is_spread or re.match(r'\[*\{ "', text)
            if is_padded and node.children and not re.search(r"[\r\n]", text):
                outer = self.newline + self._indent_at(node.start)
                inner = outer + self._indent_step()
                gaps = [(self._end_before(c.key_start), c.key_start, inner) for c in node.children]
                self._splice(*gaps, (self._end_before(node.end - 1), node.end - 1, outer))
                is_spread = True
        return self._path_to(keys)[-1]

    def _end_before(self, offset: int) -> int:
        return len(self.text[:offset].rstrip())

    def _replacement(self, node: Node, value: Any) -> str:
        """Serialise a value for a node's place: on one line, unless it is a long list."""
        indent, text = self._indent_at(node.start), json.dumps(value)
        width = len(indent) + node.start - node.key_start + len(text) + (node.comma is not None)
        if isinstance(value, list) and self._starts_line(node.key_start) and width > LINE_WIDTH:
            text = json.dumps(value, indent=self._indent_step())
        return text.replace("\n", self.newline + indent)

    def _add(self, parent: Node, label: str, value: Any) -> None:
        """Insert a last child into an object or array. `label` is its key and colon, if any."""
        last = parent.children[-1] if parent.children else None
        closer = parent.end - 1
        at = self._end_before(closer)
        indent = self._indent_for_child(parent)
        line_end = NEWLINE.search(self.text, at, closer)
        if indent is None:
            new = (" " if last else "") + label + json.dumps(value)
        else:
            new = self.newline + indent + label + self._format(value, indent)
            if line_end:
                at = line_end.start()
            elif not last:
                self._splice((at, closer, new + self.newline + self._indent_at(parent.start)))
                return
        # A line comment runs up to `at`, and would swallow anything put on its line.
        tail = self.text[last.end if last else parent.start : parent.end]
        if indent is None and line_end and "/" in tail:
            new = self.newline + self._indent_at(at) + new.lstrip()
        if last and last.comma is None:
            self._splice((last.end, last.end, ","), (at, at, new))
        else:
            self._splice((at, at, f"{new}," if last else new))

    def _indent_for_child(self, parent: Node) -> str | None:
        """Return the indent for a new child, or None if the children share a line."""
        if parent.children:
            starts = (child.key_start for child in reversed(parent.children))
            return next((self._indent_at(at) for at in starts if self._starts_line(at)), None)
        if parent is self._root or NEWLINE.search(self.text.strip()):
            return self._indent_at(parent.start) + self._indent_step()
        return None

    def _format(self, value: Any, indent: str) -> str:
        """Serialise a value over several lines, except for a list of plain values."""
        inner = indent + self._indent_step()
        if isinstance(value, dict):
            ends, items = "{}", [f'"{k}": {self._format(v, inner)}' for k, v in value.items()]
        elif isinstance(value, list) and any(isinstance(item, dict) for item in value):
            ends, items = "[]", [self._format(item, inner) for item in value]
        else:
            return json.dumps(value)
        body = ",".join(self.newline + inner + item for item in items)
        return ends[0] + body + self.newline + indent + ends[1]

    def _indent_step(self) -> str:
        assert self._root
        starts = filter(self._starts_line, (child.key_start for child in self._root.children))
        outer = self._indent_at(self._root.start)
        return next((self._indent_at(at).removeprefix(outer) for at in starts), "  ")

    def _span_to_cut(self, node: Node) -> tuple[int, int]:
        """Return a node's span, with its comma and the white space that belongs to it."""
        end = node.end
        if node.comma is not None and not self.text[end : node.comma].strip():
            end = node.comma + 1
        before = self.text[: node.key_start].rstrip(" \t")
        if not self._starts_line(node.key_start):
            return len(before), end
        if _BLANK_REST_OF_LINE.match(self.text, end):
            return len(before.removesuffix("\n").removesuffix("\r")), end
        return node.key_start, len(self.text) - len(self.text[end:].lstrip(" \t"))

    def _starts_line(self, offset: int) -> bool:
        while offset and self.text[offset - 1] in " \t":
            offset -= 1
        return not offset or self.text[offset - 1] in "\r\n"

    def _indent_at(self, offset: int) -> str:
        line = self.text[max(self.text.rfind(mark, 0, offset) for mark in "\r\n") + 1 : offset]
        return line[: len(line) - len(line.lstrip(" \t"))]
