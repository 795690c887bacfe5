"""A learning's reference to the exact code that it is about."""

import re
from dataclasses import asdict, dataclass

_SYNTAX = r"(?s)(.+?)(?:::(.+)|(?::|#L)(\d+)(?:-L?(\d+))?)?"


@dataclass(frozen=True, kw_only=True)
class Anchor:
    """A line range, a symbol or (with neither) a whole file that a learning is about.

    `fingerprint` detects a change in that code, and `word` finds it if it moves to another file.
    """

    path: str
    symbol: str | None = None
    lines: str | None = None
    word: str | None = None
    fingerprint: str | None = None

    def __str__(self) -> str:
        if self.symbol:
            return f"{self.path}::{self.symbol}"
        return f"{self.path}:{self.lines}" if self.lines else self.path


def parse_anchor(text: str) -> Anchor:
    """Parse PATH, PATH:A, PATH:A-B or PATH::symbol."""
    found = re.fullmatch(_SYNTAX, text)
    path, symbol, first, last = found.groups() if found else [""] * 4
    return Anchor(path=path, symbol=symbol, lines=first and f"{first}-{last or first}")


def anchor_fields(anchor: Anchor) -> dict[str, str]:
    return {name: value for name, value in asdict(anchor).items() if value}


def span_of(anchor: Anchor) -> tuple[int, int] | None:
    first, _, last = (anchor.lines or "").partition("-")
    return (int(first), int(last or first)) if first else None


def leaves_repository(path: str) -> bool:
    steps = path.replace("\\", "/").lower().split("/")
    return steps[0] == "" or bool({"..", ".git"} & set(steps)) or bool(re.search(r"^.:|\0", path))
