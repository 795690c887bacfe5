"""Picking linters' findings out of a command's output, by the layouts that common linters use."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from gitmem.shell.output import rows_of

_PLACE = r"(?P<path>[^\s:]+\.\w+):\d+(?::\d+)?"
_CODE = r"[A-Z]{1,4}\d{3,4}"
_LAYOUTS = [
    re.compile(pattern)
    for pattern in (
        # Ruff, Flake8, Pylint and RuboCop.
        rf"{_PLACE}: (?:[CWE]: (?:\[\w+\] )?)?(?P<rule>{_CODE}|[A-Z]\w+/\w+):? "
        r"(?!.*\(\w+\)$)(?P<message>.+)",
        # golangci-lint, ShellCheck and mypy.
        rf"{_PLACE}: (?P<message>.+?) +[(\[](?P<rule>[a-z][a-z-]{{2,}}|{_CODE})[)\]]$",
        # Biome, whose message is on the next line.
        rf"{_PLACE} (?P<rule>lint/\w+/\w+)",
        # ESLint and Stylelint, whose file is on an earlier line.
        r"^ +\d+:\d+ +(?:error|warning|✖) +(?P<message>.+?)  +(?P<rule>[@\w/-]+)$",
        # Ruff's long form, whose file is on the next line.
        rf"^(?P<rule>{_CODE}) (?:\[\*\] )?(?P<message>.+)",
    )
]
_FILE_LINE = re.compile(r"^(?: *--> )?(\S+\.\w+)(?::\d+:\d+)?$")
_SHOWN_CODE = re.compile(r"^\W*> *\d+ *[|│](.+)|^(\t.*\w.*)")
# Under these names a linter passes on the compiler's errors, which are ordinary work.
_COMPILER_RULES = ("typecheck", "E999", "F821", "name-defined", "syntax", "attr-defined")
_MAX_RULES, _LINES_OF_A_FINDING = 10, 6


class LintFinding(NamedTuple):
    rule: str
    path: str
    message: str
    # The offending line, if the linter shows it.
    code: str


def lint_findings(output: str) -> list[LintFinding]:
    """Return the first finding of each rule."""
    findings: dict[str, LintFinding] = {}
    # Every layout has a line's number, and most outputs need no closer look.
    for finding in _findings_in(rows_of(output)) if re.search(r"[\w ]:\d+[: \n]", output) else ():
        if finding.path and finding.rule not in _COMPILER_RULES:
            findings.setdefault(finding.rule, finding)
    return list(findings.values())[:_MAX_RULES]


def _findings_in(rows: list[str]) -> Iterator[LintFinding]:
    heading = ""
    for number, row in enumerate(rows):
        if named := _FILE_LINE.match(row):
            heading = named[1]
        layouts = _LAYOUTS if re.search(r"\d[: ]", row) else ()
        found = next(filter(None, (layout.search(row) for layout in layouts)), None)
        if found:
            parts, after = (
                found.groupdict(),
                rows[number + 1 : number + _LINES_OF_A_FINDING] or [""],
            )
            below = _FILE_LINE.match(after[0])
            path = parts.get("path") or (heading if row[0] == " " else below and below[1])
            shown = next(filter(None, map(_SHOWN_CODE.match, after)), None)
            code = (shown[1] or shown[2]).strip() if shown else ""
            message = parts.get("message") or after[0].strip(" ×!i")
            yield LintFinding(parts["rule"], path or "", message, code)
