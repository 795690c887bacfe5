"""The lines of a named definition. Python is parsed; other languages go by their common shapes."""

import re
from collections.abc import Iterator
from itertools import takewhile

from gitmem.anchors.tokens import Code

_DECLARING = (
    "def|defp|class|function|func|fn|fun|sub|struct|enum|union|interface|trait|type|module"
    "|namespace|const|let|var|val|static|record|object|define|table|view"
)
_SHAPES = (
    r"^[^\"'#/]*?\b(?i:" + _DECLARING + r")\*?\s+(?:\([^()]*\)\s*|self\.|mut\s+)?{name}\b",
    r"^\s*(?!(?:return|if|else|while|for|await|new|throw)\b)"
    # No character may belong both to a word and to a gap, or every way to split them is tried.
    r"(?:[*&:][ \t*&:]*)?(?:[\w<>\[\],?@]+[ \t*&:]+){{0,12}}"
    r"{name}\s*(?:<[^()]*>)?\((?!.*;\s*$)",
    r"^\s*impl\b.*\b{name}\b",
    r"^\s*(?:(?:export|public|private|protected|readonly|static)\s+){{0,3}}[\"']?{name}[\"']?\s*[:?+]?[:=]",
)
_NOT_CODE = re.compile(r"\"(?:\\.|[^\"\\])*\"|'(?:\\.|[^'\\])*'|`[^`]*`|//.*|/\*.*?\*/|(?<!\S)#.*")
_LONGEST_LINE = 500
_MOST_DEFINITIONS = 200
_DEEPEST = 6

Span = tuple[int, int]


def find_symbol(code: Code, path: str, symbol: str) -> Span | None:
    """`Outer.inner` looks for one inside the other."""
    names = re.split(r"\.|::|#", symbol.removesuffix("()"))
    if path.endswith((".py", ".pyi")):
        try:
            return _in_python(code.text, names)
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            pass
    return next(_by_shapes(code.lines, names[-_DEEPEST:], (1, len(code.lines))), None)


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
        tree = ast.parse(text)
    scope: ast.AST = tree
    group: list[ast.stmt] = []
    for name in names:
        inner = (n for n in ast.walk(scope) if isinstance(n, ast.stmt) and n is not scope)
        if not (found := [node for node in inner if defines(node, name)]):
            return None
        scope = found[0]
        # Overloads, and a property with its setter, are one definition.
        siblings = getattr(
            next(p for p in ast.walk(tree) if scope in ast.iter_child_nodes(p)), "body", []
        )
        run = siblings[siblings.index(scope) :] if scope in siblings else found[:1]
        group = list(takewhile(set(found).__contains__, run))
    first = min(node.lineno for node in (group[0], *getattr(group[0], "decorator_list", ())))
    return first, group[-1].end_lineno or first


def _by_shapes(lines: list[str], names: list[str], within: Span) -> Iterator[Span]:
    *outer, name = names
    if not outer:
        yield from _definitions(lines, name, within)
        return
    # A type may have several blocks, as in Rust.
    for first, last in _by_shapes(lines, outer, within):
        yield from _definitions(lines, name, (first + 1, last))
    # Go and C++ name the type on the method's own line.
    owner = re.compile(rf"\b{re.escape(outer[-1])}\b.*\b{re.escape(name)}\s*[(<\[]")
    for first, last in _definitions(lines, name, within):
        if any(owner.search(line[:_LONGEST_LINE]) for line in lines[first - 1 : last][:5]):
            yield first, last


def _definitions(lines: list[str], name: str, within: Span) -> Iterator[Span]:
    """The least indented first, and mere declarations last."""
    patterns = [re.compile(shape.format(name=re.escape(name))) for shape in _SHAPES]
    found = []
    for number, line in enumerate(lines[within[0] - 1 : within[1]], within[0]):
        shapes = (
            rank for rank, pattern in enumerate(patterns) if pattern.search(line[:_LONGEST_LINE])
        )
        if name in line and (rank := next(shapes, None)) is not None:
            found.append((len(line) - len(line.lstrip()), rank, number))
    seen: list[range] = []
    declarations = []
    for *_, number in sorted(found)[:_MOST_DEFINITIONS]:
        # Where brackets stay open, each would be followed to the end of the file.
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
    """It lasts while a bracket is open or the lines are indented further."""
    indent = len(lines[first - 1]) - len(lines[first - 1].lstrip())
    depth, last = 0, first
    for number in range(first, len(lines) + 1):
        line = lines[number - 1]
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
