"""Finds the lines of a named definition. Python is parsed; other languages use patterns."""

import ast
import re
import warnings
from collections.abc import Iterator
from contextlib import suppress
from itertools import takewhile

from gitmem.anchors.fingerprint import Code

_KEYWORDS = (
    "def|defp|class|function|func|fn|fun|sub|struct|enum|union|interface|trait|type|module"
    "|namespace|const|let|var|val|static|record|object|define|table|view"
)
_DEFINITIONS = (
    r"^[^\"'#/]*?\b(?i:" + _KEYWORDS + r")\*?\s+(?:\([^()]*\)\s*|self\.|mut\s+)?{name}\b",
    r"^\s*(?!(?:return|if|else|while|for|await|new|throw)\b)"
    # Words and gaps share no character, which avoids exponential backtracking.
    r"(?:[*&:][ \t*&:]*)?(?:[\w<>\[\],?@]+[ \t*&:]+){{0,12}}"
    r"{name}\s*(?:<[^()]*>)?\((?!.*;\s*$)",
    r"^\s*impl\b.*\b{name}\b",
    r"^\s*(?:(?:export|public|private|protected|readonly|static)\s+){{0,3}}[\"']?{name}[\"']?\s*[:?+]?[:=]",
)
_NOT_CODE = re.compile(r"\"(?:\\.|[^\"\\])*\"|'(?:\\.|[^'\\])*'|`[^`]*`|//.*|/\*.*?\*/|(?<!\S)#.*")
_MAX_LINE = 500
_MAX_DEFINITIONS = 200
_MAX_DEPTH = 6

Span = tuple[int, int]


def find_symbol(code: Code, path: str, symbol: str) -> Span | None:
    """Return a symbol's first and last line, or None. `Outer.inner` names a nested one."""
    names = re.split(r"\.|::|#", symbol.removesuffix("()"))
    if path.endswith((".py", ".pyi")):
        with suppress(SyntaxError, ValueError, RecursionError, MemoryError):
            return _in_python(code.text, names)
    return next(_by_patterns(code.lines, names[-_MAX_DEPTH:], (1, len(code.lines))), None)


def _in_python(text: str, names: list[str]) -> Span | None:
    def defines(node: ast.AST, name: str) -> bool:
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            return node.name == name
        targets = node.targets if isinstance(node, ast.Assign) else []
        targets = [node.target] if isinstance(node, ast.AnnAssign) else targets
        return any(isinstance(target, ast.Name) and target.id == name for target in targets)

    with warnings.catch_warnings(action="ignore"):
        tree = ast.parse(text)
    scope: ast.AST = tree
    group: list[ast.stmt] = []
    for name in names:
        inner = (n for n in ast.walk(scope) if isinstance(n, ast.stmt) and n is not scope)
        found = [node for node in inner if defines(node, name)]
        if not found:
            return None
        scope = found[0]
        # Overloads, and a property with its setter, are one definition.
        parent = next(p for p in ast.walk(tree) if scope in ast.iter_child_nodes(p))
        siblings = getattr(parent, "body", [])
        run = siblings[siblings.index(scope) :] if scope in siblings else found[:1]
        group = list(takewhile(set(found).__contains__, run))
    first = min(node.lineno for node in (group[0], *getattr(group[0], "decorator_list", ())))
    return first, group[-1].end_lineno or first


def _by_patterns(lines: list[str], names: list[str], within: Span) -> Iterator[Span]:
    *outer, name = names
    if not outer:
        yield from _definitions(lines, name, within)
        return
    # A type may have several blocks, as in Rust.
    for first, last in _by_patterns(lines, outer, within):
        yield from _definitions(lines, name, (first + 1, last))
    # Go and C++ name the type on the method's own line.
    owner = re.compile(rf"\b{re.escape(outer[-1])}\b.*\b{re.escape(name)}\s*[(<\[]")
    for first, last in _definitions(lines, name, within):
        if any(owner.search(line[:_MAX_LINE]) for line in lines[first - 1 : last][:5]):
            yield first, last


def _definitions(lines: list[str], name: str, within: Span) -> Iterator[Span]:
    """Yield the spans that define `name`: least indented first, bodiless declarations last."""
    patterns = [re.compile(pattern.format(name=re.escape(name))) for pattern in _DEFINITIONS]
    found = []
    for number, line in enumerate(lines[within[0] - 1 : within[1]], within[0]):
        if name in line:
            ranks = [n for n, pattern in enumerate(patterns) if pattern.search(line[:_MAX_LINE])]
            if ranks:
                found.append((len(line) - len(line.lstrip()), ranks[0], number))
    seen: list[range] = []
    declarations = []
    for *_, number in sorted(found)[:_MAX_DEFINITIONS]:
        # Skip nested matches: with an unclosed bracket, each would be read to the end of the file.
        if any(number in span for span in seen):
            continue
        first, last = number, _end_of(lines, number)
        seen.append(range(first, last + 1))
        text = "".join(lines[first - 1 : last])
        while first > 1 and lines[first - 2].lstrip().startswith(("@", "#[")):
            first -= 1
        if text.rstrip().endswith(");") and not re.search("[{=]", text):
            declarations.append((first, last))
        else:
            yield first, last
    yield from declarations


def _end_of(lines: list[str], first: int) -> int:
    """Return a definition's last line: it goes on while indented or a bracket is open."""
    indent = len(lines[first - 1]) - len(lines[first - 1].lstrip())
    depth, last = 0, first
    for number in range(first, len(lines) + 1):
        line = lines[number - 1]
        text = line.strip()
        if not text:
            continue
        if number > first and depth <= 0 and len(line) - len(line.lstrip()) <= indent:
            if text == "end":
                return number
            if not text.startswith(("{", "where")):
                break
        bare = _NOT_CODE.sub("", line[:_MAX_LINE])
        depth += sum(map(bare.count, "([{")) - sum(map(bare.count, ")]}"))
        last = number
    return last
