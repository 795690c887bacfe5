"""A learning's reference to the exact code that it is about."""

import re
from dataclasses import asdict, dataclass

_WRITTEN = r"(?s)(.+?)(?:::(.+)|(?::|#L)(\d+)(?:-L?(\d+))?)?"


@dataclass(frozen=True, kw_only=True)
class Anchor:
    """Some `lines` of a file, a `symbol` in it, or with neither the whole of it.

    The `fingerprint` recognises the content, and the `word` finds it in another file.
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
    """PATH, PATH:A, PATH:A-B or PATH::symbol."""
    path, symbol, first, last = (
        found.groups() if (found := re.fullmatch(_WRITTEN, text)) else [""] * 4
    )
    return Anchor(path=path, symbol=symbol, lines=first and f"{first}-{last or first}")


def anchor_fields(anchor: Anchor) -> dict[str, str]:
    return {name: value for name, value in asdict(anchor).items() if value}


def span_of(anchor: Anchor) -> tuple[int, int] | None:
    first, _, last = (anchor.lines or "").partition("-")
    return (int(first), int(last or first)) if first else None


def leaves_repository(path: str) -> bool:
    steps = path.replace("\\", "/").lower().split("/")
    return steps[0] == "" or bool({"..", ".git"} & set(steps)) or bool(re.search(r"^.:|\0", path))
