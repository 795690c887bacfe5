"""A file as the tokens that a formatter would leave alone."""

import hashlib
import re
from bisect import bisect_left, bisect_right

from gitmem.model.decoding import decode
from gitmem.model.errors import InvalidInput

_TOKEN = re.compile(r"\n|\w+|[^\w\s;\\]|\\(?!\n)")
_KEYWORDS = frozenset(
    """and assert async await case elif else if import in is not of or return while with
    yield""".split()  # noqa: SIM905
)
_BINDING = frozenset((*"*/%+-&|^!.[<>", "and", "or", "not"))


class Code:
    def __init__(self, data: bytes) -> None:
        try:
            self.text = re.sub(r"\r\n?", "\n", decode(data)[0])
        except InvalidInput:
            self.text = hashlib.sha256(data).hexdigest()
        self.lines = self.text.removesuffix("\n").split("\n")
        tokens, numbers, number = [], [], 1
        for token in _TOKEN.findall(self.text.replace("'", '"')):
            if token == "\n":
                number += 1
            else:
                tokens.append(token)
                numbers.append(number)
        idle = _idle(tokens, numbers)
        self.tokens = [token for at, token in enumerate(tokens) if at not in idle]
        self._numbers = [number for at, number in enumerate(numbers) if at not in idle]

    def tokens_on(self, first: int, last: int) -> range:
        return range(bisect_left(self._numbers, first), bisect_right(self._numbers, last))

    def lines_of(self, tokens: range) -> tuple[int, int]:
        return self._numbers[tokens[0]], self._numbers[tokens[-1]]


def _idle(tokens: list[str], numbers: list[int]) -> set[int]:
    """Trailing commas, and parentheses that only let a line wrap."""
    idle, opened = set(), []
    for at, token in enumerate(tokens):
        if token == "(":
            opened.append(at)
        elif token in ")]}":
            if at and tokens[at - 1] == ",":
                idle.add(at - 1)
            if token == ")" and opened and _only_wraps(tokens, numbers, start := opened.pop(), at):
                idle.update((start, at))
    return idle


def _only_wraps(tokens: list[str], numbers: list[int], start: int, end: int) -> bool:
    before = tokens[start - 1] if start else ""
    after = tokens[end + 1] if end + 1 < len(tokens) else ""
    follows_a_name = before in (")", "]") or (before.isidentifier() and before not in _KEYWORDS)
    is_call = follows_a_name and numbers[start - 1] == numbers[start]
    is_arrow = before == ">" and tokens[start - 2] == "="
    binds = (before in _BINDING and not is_arrow) or after in _BINDING
    return not (is_call or binds or end == start + 1)
