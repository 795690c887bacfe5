"""Fingerprints: hashes that recognise anchored code. They are part of the stored format."""

import hashlib
import re
from collections.abc import Sequence
from typing import NamedTuple

from gitmem.anchors.tokens import Code

_HEAD, _BEFORE, _AFTER = 3, 12, 3
_FORMAT = re.compile(r"v1-(\d{1,9})-(\w{4})-(\w{12})-(\w{4})-(\w{4})-(\d{1,9})-(\d{1,9})")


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
