"""The lines of a named definition. Python is parsed; other languages go by their common shapes."""

import re

from gitmem.lifecycle.anchors.code import Code

_DECLARING = (
    "def|defp|class|function|func|fn|fun|sub|struct|enum|union|interface|trait|type|module"
    "|namespace|const|let|var|val|static|record|object|define|table|view"
)
_SHAPES = (
    r"^[^\"'#/]*?\b(?i:" + _DECLARING + r")\*?\s+(?:\([^()]*\)\s*|self\.|mut\s+)?{name}\b",
    r"^\s*(?!(?:return|if|else|while|for|await|new|throw)\b)(?:[\w<>\[\]*&:,?@]+[ \t*&:]+){{0,8}}"
    r"{name}\s*(?:<[^()]*>)?\((?!.*;\s*$)",
    r"^\s*(?:export\s+)?[\"']?{name}[\"']?\s*[:?+]?[:=]",
)
_NOT_CODE = re.compile(r"\"(?:\\.|[^\"\\])*\"|'(?:\\.|[^'\\])*'|`[^`]*`|//.*|/\*.*?\*/|(?<!\S)#.*")
_LONGEST_LINE = 500

Span = tuple[int, int]


def find_symbol(code: Code, path: str, symbol: str) -> Span | None:
    """`Outer.inner` looks for one inside the other."""
    names = re.split(r"\.|::|#", symbol.removesuffix("()"))
    if path.endswith((".py", ".pyi")):
        try:
            return _in_python(code.text, names)
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            pass
    span: Span | None = (1, len(code.lines))
    for name in names:
        span = span and _by_shape(code.lines, name, span)
    # Go and Rust define a type's methods outside it.
    return span or _by_shape(code.lines, names[-1], (1, len(code.lines)))


def _in_python(text: str, names: list[str]) -> Span | None:
    import ast
    import warnings

    def defines(node: ast.AST, name: str) -> bool:
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            return node.name == name
        targets = node.targets if isinstance(node, ast.Assign) else []
        targets = [node.target] if isinstance(node, ast.AnnAssign) else targets
        return any(isinstance(target, ast.Name) and target.id == name for target in targets)

    with warnings.catch_warnings(action="ignore"):
        scope: ast.AST = ast.parse(text)
    for name in names:
        inner = (n for n in ast.walk(scope) if isinstance(n, ast.stmt) and n is not scope)
        if (found := next((node for node in inner if defines(node, name)), None)) is None:
            return None
        scope = found
    assert found
    first = min(node.lineno for node in (found, *getattr(found, "decorator_list", ())))
    return first, found.end_lineno or first


def _by_shape(lines: list[str], name: str, within: Span) -> Span | None:
    numbers = [n for n in range(within[0], within[1] + 1) if name in lines[n - 1][:_LONGEST_LINE]]
    for shape in _SHAPES:
        pattern = re.compile(shape.format(name=re.escape(name)))
        for number in numbers:
            if pattern.search(lines[number - 1][:_LONGEST_LINE]):
                return number, _end_of(lines, number)
    return None


def _end_of(lines: list[str], first: int) -> int:
    """It lasts while a bracket is open or the lines are indented further."""
    indent = len(lines[first - 1]) - len(lines[first - 1].lstrip())
    depth, last = 0, first
    for number, line in enumerate(lines[first - 1 :], first):
        if not (text := line.strip()):
            continue
        if number > first and depth <= 0 and len(line) - len(line.lstrip()) <= indent:
            if text == "end":
                return number
            if not text.startswith(("{", "where")):
                break
        bare = _NOT_CODE.sub("", line[:_LONGEST_LINE])
        depth += sum(map(bare.count, "([{")) - sum(map(bare.count, ")]}"))
        last = number
    return last
