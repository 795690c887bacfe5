"""Splits a file into tokens, leaving out whatever a code formatter may change."""

import hashlib
import re
from bisect import bisect_left, bisect_right

from gitmem.formats.encoding import decode
from gitmem.model.findings import InvalidInput

_TOKEN = re.compile(
    r"""\n|"{3}|'{3}|(?:"(?:\\.|[^"\\\n]){0,500}"|(?<!\w{3})'(?:\\.|[^'\\\n]){0,500}'(?!\w))"""
    r"|\w+|[=!]=|[^\w\s;\\]|\\(?!\n)"
)
_KEYWORDS = frozenset(
    """and assert async await case elif else if import in is not of or return while with
    yield""".split()  # noqa: SIM905
)
_OPERATORS = frozenset((*"*/%+-&|^!.[<>", "==", "!=", "and", "or", "not"))


class Code:
    """A file's text, lines and tokens. A binary file's text is its hash."""

    def __init__(self, data: bytes) -> None:
        try:
            self.text = re.sub(r"\r\n?", "\n", decode(data)[0])
        except InvalidInput:
            self.text = hashlib.sha256(data).hexdigest()
        self.lines = self.text.removesuffix("\n").split("\n")
        tokens, numbers, number = [], [], 1
        for token in _TOKEN.findall(self.text):
            if token == "\n":
                number += 1
            else:
                tokens.append(re.sub(r"\\?['\"]", '"', token) if token[0] in "'\"" else token)
                numbers.append(number)
        skipped = _formatting_tokens(tokens, numbers)
        self.tokens = [token for at, token in enumerate(tokens) if at not in skipped]
        self._numbers = [number for at, number in enumerate(numbers) if at not in skipped]

    def tokens_on(self, first: int, last: int) -> range:
        """Return the tokens on these lines, less a final comma, which a next list item adds."""
        run = range(bisect_left(self._numbers, first), bisect_right(self._numbers, last))
        return run[:-1] if len(run) > 1 and self.tokens[run[-1]] == "," else run

    def lines_of(self, tokens: range) -> tuple[int, int]:
        return self._numbers[tokens[0]], self._numbers[tokens[-1]]


def _formatting_tokens(tokens: list[str], numbers: list[int]) -> set[int]:
    """Return the positions of what formatters add: last commas, first bars and parentheses."""
    skipped, opened = set(), []
    for at, token in enumerate(tokens):
        if token == "(":
            opened.append(at)
        elif token == "|" and at and tokens[at - 1] in ("=", ":"):
            skipped.add(at)
        elif token in (")", "]", "}"):
            start = opened.pop() if token == ")" and opened else None
            wraps = start is not None and _only_wraps(tokens, numbers, start, at)
            # On one line, as in ("a",), the comma makes a tuple.
            if at and tokens[at - 1] == ",":
                # Backwards, so that nested brackets are not each read whole.
                earlier = (tokens[n] for n in range(at - 2, start or 0, -1))
                if wraps and "," not in earlier and numbers[at - 1] == numbers[at]:
                    continue
                skipped.add(at - 1)
            if wraps and start is not None:
                skipped.update((start, at))
    return skipped


def _only_wraps(tokens: list[str], numbers: list[int], start: int, end: int) -> bool:
    """Whether these parentheses are neither a call nor needed for precedence."""
    before = tokens[start - 1] if start else ""
    after = tokens[end + 1] if end + 1 < len(tokens) else ""
    follows_a_name = before in (")", "]") or (before.isidentifier() and before not in _KEYWORDS)
    is_call = follows_a_name and numbers[start - 1] == numbers[start]
    is_arrow = before == ">" and tokens[start - 2] == "="
    binds = (before in _OPERATORS and not is_arrow) or after in _OPERATORS
    return not (is_call or binds or end == start + 1)
