"""Recognising a run of tokens with nothing but its hashes. Part of the stored format."""

import hashlib
import re
from collections.abc import Sequence
from typing import NamedTuple

from gitmem.lifecycle.anchors.code import Code

_HEAD, _CONTEXT = 3, 12
_FORM = re.compile(r"v1-(\d{1,9})-(\w{4})-(\w{12})-(\d{1,9})-(\w{4})-(\d{1,9})")


class Fingerprint(NamedTuple):
    """The same tokens may have stood elsewhere from the start, and must not pass for these:
    there were `copies` in the file, told apart by `context`, and `twins` in other files."""

    length: int
    head: str
    digest: str
    copies: int = 1
    context: str = "0000"
    twins: int = 0

    def __str__(self) -> str:
        return "-".join(map(str, ("v1", *self)))

    def is_of(self, code: Code, tokens: range) -> bool:
        return len(tokens) == self.length and self.digest == _hash(code, tokens, 12)

    def occurrences(self, code: Code) -> list[range]:
        head = min(self.length, _HEAD)
        starts = range(len(code.tokens) - self.length + 1)
        likely = (at for at in starts if _hash(code, range(at, at + head), 4) == self.head)
        return [run for at in likely if self.is_of(code, run := range(at, at + self.length))]

    def own_among(self, code: Code, runs: Sequence[range]) -> Sequence[range]:
        in_context = [run for run in runs if _context(code, run) == self.context]
        return in_context or (runs if len(runs) >= self.copies else ())


def fingerprint_of(code: Code, tokens: range) -> Fingerprint:
    bare = Fingerprint(len(tokens), _hash(code, tokens[:_HEAD], 4), _hash(code, tokens, 12))
    return bare._replace(copies=len(bare.occurrences(code)), context=_context(code, tokens))


def read_fingerprint(text: str | None) -> Fingerprint | None:
    if not (found := _FORM.fullmatch(text or "")):
        return None
    return Fingerprint(int(found[1]), found[2], found[3], int(found[4]), found[5], int(found[6]))


def _context(code: Code, tokens: range) -> str:
    return _hash(code, range(max(tokens.start - _CONTEXT, 0), tokens.start), 4)


def _hash(code: Code, tokens: range, digits: int) -> str:
    text = " ".join(code.tokens[tokens.start : tokens.stop])
    return hashlib.sha256(text.encode("utf-8", "replace")).hexdigest()[:digits]
