"""`Finding`, a problem in some input, and the error that carries findings."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Literal

from gitmem.model.errors import GitmemError

Severity = Literal["error", "warning", "note"]


@dataclass(frozen=True, kw_only=True)
class Finding:
    """A problem in a file or argument. `id` is its learning; `commit` is what caused it."""

    kind: str
    message: str
    hint: str = ""
    severity: Severity = "error"
    path: str | None = None
    line: int | None = None
    field: str | None = None
    id: str | None = None
    commit: str | None = None

    def __str__(self) -> str:
        place = ":".join(str(part) for part in (self.path, self.line) if part)
        return ": ".join(part for part in (place, self.field, self.message) if part)


warning = partial(Finding, severity="warning")


class InvalidInput(GitmemError):
    """An error with every finding about the input."""

    def __init__(self, findings: Sequence[Finding]) -> None:
        first, message = findings[0], "\n".join(map(str, findings[:5]))
        super().__init__(first.kind, message, first.hint, field=first.field)
        self.findings = tuple(findings)


def invalid(
    kind: str, message: str, hint: str, *, line: int | None = None, field: str | None = None
) -> InvalidInput:
    return InvalidInput([Finding(kind=kind, message=message, hint=hint, line=line, field=field)])


def has_errors(findings: Iterable[Finding]) -> bool:
    return any(finding.severity == "error" for finding in findings)


def raise_errors(findings: Iterable[Finding]) -> None:
    if errors := [finding for finding in findings if finding.severity == "error"]:
        raise InvalidInput(errors)
