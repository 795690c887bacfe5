"""Topics: the episodes of all sessions that are about one thing, put into plain words."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Generic, Literal, NamedTuple, TypeVar

from gitmem.capture.episodes import Change, Failure, Remark
from gitmem.capture.readings import Reading
from gitmem.model.event import hashed
from gitmem.model.text import one_line
from gitmem.shell.forms import Form

Episode = TypeVar("Episode", Failure, Remark)
Strength = Literal["strong", "fair", "weak"]
_EXPIRES_AFTER = timedelta(days=45)
_ERROR_WIDTH = 130


class Case(NamedTuple, Generic[Episode]):
    """An episode, with the reading that has it."""

    reading: Reading
    episode: Episode


class Fix(NamedTuple):
    """A failing form and its usual change.

    It `holds` if two sessions have shown it since the form last worked. `warned` counts the
    sessions that failed while it held.
    """

    form: Form
    change: Change
    holds: bool
    warned: int


@dataclass(kw_only=True)
class Topic:
    """What a draft is made from. `kind` is fix, error, lint, correction or request.

    A decision about a topic holds for any later one that shares one of its `marks`, since the
    grouping can change as sessions come. The first mark gives the key.
    """

    kind: str
    marks: list[str]
    cases: Sequence[Case[Failure]] | Sequence[Case[Remark]]
    summary: str
    detail: str
    # How likely it is to deserve a person's time, by its structure alone.
    strength: Strength
    error: str = ""
    commands: list[str] = field(default_factory=list)
    files: list[str] = field(default_factory=list)
    fix: Fix | None = None
    # A lint rule's name, or the terms that a request always has.
    terms: frozenset[str] = frozenset()

    @property
    def key(self) -> str:
        return self.marks[0][:8]

    @property
    def sessions(self) -> list[str]:
        """The sessions that have it, oldest first."""
        return list(dict.fromkeys(case.reading.session for case in self.cases))

    @property
    def expiry(self) -> datetime:
        """Counted from when it was last read of, so that an old transcript's drafts get a turn."""
        read_at = max(case.reading.read_at for case in self.cases)
        return datetime.fromisoformat(read_at) + _EXPIRES_AFTER


def failures_in(readings: Iterable[Reading]) -> list[Case[Failure]]:
    return distinct_cases(
        Case(one, failure) for one in readings for failure in one.episodes.failures
    )


def mark_of(*parts: str) -> str:
    return hashed("topic", "\0".join(parts))


def distinct_cases(cases: Iterable[Case[Episode]]) -> list[Case[Episode]]:
    """Put cases in time order, less the copies that a resumed conversation has."""
    first: dict[str, Case[Episode]] = {}
    for case in sorted(cases, key=lambda case: (case.episode.time, case.reading.ended)):
        first.setdefault(case.episode.id, case)
    return list(first.values())


def count_sessions(cases: Iterable[Case[Episode]]) -> int:
    return len({case.reading.session for case in cases})


def commonest(texts: Iterable[str]) -> str:
    return next(iter(Counter(texts).most_common(1)), ("", 0))[0]


def quoted_error(line: str) -> str:
    """Quote an error line for a summary, without its place and the folders of long paths."""
    line = re.sub(r"^\S+\.\w+:\d+(?::\d+)?: ", "", line)
    line = re.sub(r"[\w.~@/-]{30,}/(?=[\w.-])", "…/", line)
    return f'"{one_line(line, _ERROR_WIDTH)}"'


def as_code(text: str) -> str:
    """Put text in a code span, whatever backticks it has."""
    fence = "`"
    while fence in text:
        fence += "`"
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"
