"""Recognising a run of tokens with nothing but its hashes. Part of the stored format."""

import hashlib
import re
from collections.abc import Sequence
from typing import NamedTuple

from gitmem.anchors.tokens import Code

_HEAD, _BEFORE, _AFTER = 3, 12, 3
_FORM = re.compile(r"v1-(\d{1,9})-(\w{4})-(\w{12})-(\w{4})-(\w{4})-(\d{1,9})-(\d{1,9})")


class Fingerprint(NamedTuple):
    """`before` and `after` are of the tokens around it. The same tokens may have stood elsewhere
    from the start, and must not pass for these: `copies` in the file, `twins` in other files."""

    length: int
    head: str
    digest: str
    before: str
    after: str
    copies: int = 1
    twins: int = 0

    def __str__(self) -> str:
        return "-".join(map(str, ("v1", *self)))

    def is_of(self, code: Code, tokens: range) -> bool:
        return len(tokens) == self.length and self.digest == _hash(code, tokens, 12)

    def occurrences(self, code: Code) -> list[range]:
        head = min(self.length, _HEAD)
        starts = range(len(code.tokens) - self.length + 1) if self.length else ()
        likely = (at for at in starts if _hash(code, range(at, at + head), 4) == self.head)
        runs = (range(at, at + self.length) for at in likely)
        return [run for run in runs if self.is_of(code, run) and self._is_whole(code, run)]

    def own_among(self, code: Code, runs: Sequence[range]) -> Sequence[range]:
        in_place = [run for run in runs if _surroundings(code, run)[0] == self.before]
        return in_place or (runs if len(runs) >= self.copies else ())

    def _is_whole(self, code: Code, run: range) -> bool:
        """More on its lines is a change, unless a formatter has joined on what stood beside it."""
        lines, (before, after) = code.tokens_on(*code.lines_of(run)), _surroundings(code, run)
        return (lines.start == run.start or before == self.before) and (
            lines.stop <= run.stop or after == self.after
        )


def fingerprint_of(code: Code, tokens: range) -> Fingerprint:
    hashes = (_hash(code, tokens[:_HEAD], 4), _hash(code, tokens, 12), *_surroundings(code, tokens))
    bare = Fingerprint(len(tokens), *hashes)
    return bare._replace(copies=len(bare.occurrences(code)))


def read_fingerprint(text: str | None) -> Fingerprint | None:
    if not (found := _FORM.fullmatch(text or "")):
        return None
    length, head, digest, before, after, copies, twins = found.groups()
    return Fingerprint(int(length), head, digest, before, after, int(copies), int(twins))


def _surroundings(code: Code, run: range) -> tuple[str, str]:
    before = range(max(run.start - _BEFORE, 0), run.start)
    return _hash(code, before, 4), _hash(code, range(run.stop, run.stop + _AFTER), 4)


def _hash(code: Code, tokens: range, digits: int) -> str:
    text = " ".join(code.tokens[tokens.start : tokens.stop])
    return hashlib.sha256(text.encode("utf-8", "replace")).hexdigest()[:digits]
