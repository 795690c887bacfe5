"""Fingerprints: hashes of a file's tokens that recognise anchored code.

The tokens leave out whatever a code formatter may change. Both are part of the stored format.
"""

import hashlib
import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from typing import NamedTuple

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

_HEAD, _BEFORE, _AFTER = 3, 12, 3
_FORMAT = re.compile(r"v1-(\d{1,9})-(\w{4})-(\w{12})-(\w{4})-(\w{4})-(\d{1,9})-(\d{1,9})")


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


class Fingerprint(NamedTuple):
    """Hashes of a run of tokens: its `head`, all of it, and the tokens `before` and `after`.

    `copies` counts identical runs in the file at anchoring, and `twins` the other files that had
    one, so that those are not mistaken for the anchored code.
    """

    length: int
    head: str
    digest: str
    before: str
    after: str
    copies: int = 1
    twins: int = 0

    def __str__(self) -> str:
        return "-".join(map(str, ("v1", *self)))

    def matches(self, code: Code, tokens: range) -> bool:
        return len(tokens) == self.length and self.digest == _hash(code, tokens, 12)

    def occurrences(self, code: Code) -> list[range]:
        head = min(self.length, _HEAD)
        starts = range(len(code.tokens) - self.length + 1) if self.length else ()
        likely = (at for at in starts if _hash(code, range(at, at + head), 4) == self.head)
        runs = (range(at, at + self.length) for at in likely)
        return [run for run in runs if self.matches(code, run) and self._fills_its_lines(code, run)]

    def originals(self, code: Code) -> Sequence[range]:
        """Return the occurrences that follow the same tokens; else all, unless a copy is gone."""
        runs = self.occurrences(code)
        in_place = [run for run in runs if _surroundings(code, run)[0] == self.before]
        return in_place or (runs if len(runs) >= self.copies else ())

    def _fills_its_lines(self, code: Code, run: range) -> bool:
        """Whether the run's lines hold nothing else, or only neighbours that a formatter joined."""
        lines, (before, after) = code.tokens_on(*code.lines_of(run)), _surroundings(code, run)
        fills_start = lines.start == run.start or before == self.before
        return fills_start and (lines.stop <= run.stop or after == self.after)


def fingerprint_of(code: Code, tokens: range) -> Fingerprint:
    hashes = (_hash(code, tokens[:_HEAD], 4), _hash(code, tokens, 12), *_surroundings(code, tokens))
    bare = Fingerprint(len(tokens), *hashes)
    return bare._replace(copies=len(bare.occurrences(code)))


def read_fingerprint(text: str | None) -> Fingerprint | None:
    found = _FORMAT.fullmatch(text or "")
    if not found:
        return None
    length, head, digest, before, after, copies, twins = found.groups()
    return Fingerprint(int(length), head, digest, before, after, int(copies), int(twins))


def _surroundings(code: Code, run: range) -> tuple[str, str]:
    before = range(max(run.start - _BEFORE, 0), run.start)
    return _hash(code, before, 4), _hash(code, range(run.stop, run.stop + _AFTER), 4)


def _hash(code: Code, tokens: range, digits: int) -> str:
    text = " ".join(code.tokens[tokens.start : tokens.stop])
    return hashlib.sha256(text.encode("utf-8", "replace")).hexdigest()[:digits]
