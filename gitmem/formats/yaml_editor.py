"""Edit fields of a YAML file in place, keeping every other byte."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from gitmem.formats.yaml_reader import Node, read_mapping
from gitmem.formats.yaml_writer import LINE_WIDTH, field_lines, inline
from gitmem.model.findings import InvalidInput, invalid
from gitmem.model.normalize import canonical_name


def edit_fields(text: str, changes: Mapping[str, Any], order: Sequence[str]) -> str:
    """Set each field, or remove it for None. Mappings are merged; new fields follow `order`."""
    root = read_mapping(text, exact_spans=True)
    expected = _merged(root.value, changes)
    # A neighbouring comment can blend into a `|` block, so quotes are the second choice.
    for blocks in (True, False):
        try:
            edited = _Editor(text, root, order, blocks).apply(changes)
            if _as_text(read_mapping(edited).value) == _as_text(expected):
                return edited
        except InvalidInput:
            continue
    message = "the file's layout cannot be edited without changing its meaning"
    raise invalid("syntax", message, "Make this change by hand.")


class _Editor:
    def __init__(self, text: str, root: Node, order: Sequence[str], blocks: bool) -> None:
        ending = re.search(r"\r\n|\n|\r", text)
        self.newline = ending[0] if ending else "\n"
        self.text = text
        self.order = order
        self.blocks = blocks
        self._parsed = text, root

    def apply(self, changes: Mapping[str, Any]) -> str:
        root = self._parsed[1]
        if root.style == "flow":
            merged = _merged(root.value, changes)
            fields = (self._join(self._lines(name, value, "")) for name, value in merged.items())
            rest = self.text[root.end :].lstrip()
            return self.text[: root.start] + self.newline.join(fields) + rest
        if self.text and not self.text.endswith(("\n", "\r")):
            # The added line break would become part of a `|` block that ends the file.
            self.text += self.newline
            after = read_mapping(self.text).value
            moved = {canonical_name(k): v for k, v in root.value.items() if after[k] != v}
            merged = _merged(moved, changes)
            changes = {**moved, **changes} | {name: merged.get(name) for name in moved}
        for name, value in changes.items():
            self._set([name], value)
        return self.text

    def _set(self, path: list[str], value: Any) -> None:
        if self._parsed[0] != self.text:
            self._parsed = self.text, read_mapping(self.text, exact_spans=True)
        parent = self._parsed[1]
        for step in path[:-1]:
            parent = _child(parent, step) or parent
        node = _child(parent, path[-1])
        if node is None:
            if value is not None:
                self._insert(parent, path, _merged(None, value))
        elif value is None:
            self._remove(node)
        elif isinstance(value, dict) and node.fields and node.style != "flow":
            for name, item in value.items():
                self._set([*path, name], item)
        elif _is_scalar_list(value) and _is_scalar_list(node.value) and node.style != "flow":
            self._replace_items(node, value)
        else:
            self._replace(node, _merged(node.value, value))

    def _insert(self, parent: Node, path: list[str], value: Any) -> None:
        name, siblings = path[-1], list((parent.fields or {}).values())
        indent = self._indent(siblings[0]) if siblings else ""
        new = self._join(self._lines(name, value, indent))
        gap = self.newline if len(path) == 1 and name not in ("id", "created") else ""
        earlier = self.order[: self.order.index(name)] if name in self.order else ()
        before = list(filter(None, (_child(parent, other) for other in earlier)))
        if not siblings:
            self.text += new
        elif before or name not in self.order:
            last = (before or siblings)[-1]
            end = self._span(last)[1]
            if re.match(r"[|>]\d?\+", self.text[last.start : last.start + 3]):
                # The blank lines after this kind of block are part of its text.
                end, gap = last.end, ""
            self._splice(end, end, gap + new)
        else:
            start = self._span(siblings[0])[0]
            self._splice(start, start, new + gap)

    def _remove(self, node: Node) -> None:
        start, end = self._span(node)
        if self.text[:start].endswith(self.newline * 2):
            start -= len(self.newline)
        self._splice(start, end, "")

    def _replace(self, node: Node, value: Any) -> None:
        key = node.key or node
        start, end = self._span(node)
        name, indent = key.text or "", self._indent(node)
        lines = [f"{indent}{name}: {inline(value)}"]
        if not (node.style == "flow" and node.value and len(lines[0]) <= LINE_WIDTH):
            lines = self._lines(name, value, indent)
        # A comment follows the value, or the key where the value goes on below it.
        head_end = self._line_end(key.end)
        after = node.end if node.end <= head_end else key.end
        if node.style in ("'", '"') or (node.style == "" and node.text):
            after, head_end = node.end, end
        if comment := re.search(r"[ \t]+#[^\r\n]*", self.text[after:head_end]):
            lines[-1 if lines[0].endswith("\\") else 0] += comment[0]
        self._splice(start, end, self._join(lines))

    def _replace_items(self, node: Node, values: list[Any]) -> None:
        """Replace a list. Items that stay keep their lines and comments."""
        items = node.items or []
        start = position = self._line_end((node.key or node).end)
        indent = self.text[self._line_start(items[0].start) : items[0].start].partition("-")[0]
        kept, orphaned_comments = {}, ""
        for item in items:
            end = self._line_end(item.end - 1)
            if item.text in values:
                kept[item.text] = self.text[position:end]
            else:
                orphaned_comments += self.text[position : self._line_start(item.start)]
            position = end
        lines = (kept.get(item) or f"{indent}- {inline(item)}{self.newline}" for item in values)
        self._splice(start, position, orphaned_comments + "".join(lines))

    def _span(self, node: Node) -> tuple[int, int]:
        last = len(self.text[: node.end].rstrip(" \r\n"))
        return self._line_start((node.key or node).start), self._line_end(last)

    def _indent(self, node: Node) -> str:
        start = (node.key or node).start
        return " " * (start - self._line_start(start))

    def _line_start(self, position: int) -> int:
        return max(self.text.rfind(end, 0, position) for end in "\r\n") + 1

    def _line_end(self, position: int) -> int:
        ending = re.compile(r"\r\n|\n|\r").search(self.text, position)
        return ending.end() if ending else len(self.text)

    def _lines(self, name: str, value: Any, indent: str) -> list[str]:
        return field_lines(name, value, indent, blocks=self.blocks)

    def _join(self, lines: list[str]) -> str:
        return "".join(line + self.newline for line in lines)

    def _splice(self, start: int, end: int, new: str) -> None:
        self.text = self.text[:start] + new + self.text[end:]


def _is_scalar_list(value: Any) -> bool:
    return bool(value) and isinstance(value, list) and not any(isinstance(v, dict) for v in value)


def _child(parent: Node, name: str) -> Node | None:
    fields = parent.fields or {}
    return next((node for key, node in fields.items() if canonical_name(key) == name), None)


def _merged(old: Any, change: Any) -> Any:
    if not isinstance(change, Mapping):
        return change
    merged = dict(old) if isinstance(old, Mapping) else {}
    for name, value in change.items():
        key = next((key for key in merged if canonical_name(key) == name), name)
        if value is None:
            merged.pop(key, None)
        else:
            merged[key] = _merged(merged.get(key), value)
    return merged


def _as_text(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _as_text(item) for key, item in value.items()} or None
    if isinstance(value, list):
        return [_as_text(item) for item in value]
    return None if value is None else str(value)
