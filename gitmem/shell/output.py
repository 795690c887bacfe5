"""Reading a command's output: its error messages, and the names of its failed tests."""

import re

_WINDOW, _LONGEST_LINE, _MAX_LINES = 32 * 1024, 400, 8
_ANSI_ESCAPES = re.compile(r"\x1b\[[0-9;?]*[ -/]*[@-~]")
_STATUS = re.compile(
    r"^\W*(?:(?:process |command )?(?:exit(?:ed|s)?|failed)(?: with)?(?: exit)? (?:code|status)"
    r"|npm (?:ERR!|error) (?:code|errno|path|command|a complete log)|make(?:\[\d+\])?: \*{3}"
    r"|\d+ (?:failed|errors?|passed)|during handling of|the above exception|traceback \(most"
    r"|note: run with|wall time|process group|short test summary|for more information"
    r"|ImportError while importing test|chunk id:|command: /|original token count|output:$"
    r"|error: script \S+ exited|--- (?:pass|skip):|=== run|\(pass\))",
    re.I,
)
# A line of a stack trace, of the source code that is shown with one, or an echoed command.
_FRAME = re.compile(
    r'^\s*(?:at \S|File "|raise |throw |goroutine \d|#\d+ |\d+: +(?:0x|\w+::))'
    r"|^[>\d\s]*[|│]|^(?:\[\S+\] )?\$ "
)
_NAMED_ERROR = re.compile(
    r"\w(?:Error|Exception)\b|\bE(?!RRORS?\b)[A-Z]{4,}\b|^\W*(?i:error|fatal|panic)\b"
)
_FAILURE_WORDS = re.compile(
    r"(?<![\w-])(?:errors?|fail(?:ed|ure|s)?|fatal|panic\w*|cannot|can't|could ?n[o']t|unable"
    r"|denied|refused|not found|no such|invalid|unexpected|undefined|missing|timed? ?out"
    r"|segmentation|abort\w*)\b",
    re.I,
)
# Of a path in quotes, the file's name is kept: it may be what the error is about.
_QUOTED_FOLDER = re.compile(
    r"""(?<=['"])(?:[A-Za-z]:)?[~.]*[/\\](?:[^\s'"]*[/\\])?(?=[\w.-]+['"])"""
)
# What differs from one run to the next: addresses, paths, times, ids and numbers.
_VOLATILE = re.compile(
    r"""\w+://\S+|(?<![^\s'"(=\[])(?:[A-Za-z]:)?[\w.~-]*[/\\][^\s'":,)]+(?:::\S+)?"""
    r"|(?<![\w.-])[\w.-]+\.\w+(?::\d+|\(\d+,|::)\S*|\bline \d+|\b0x[0-9a-fA-F]+"
    r"|\b[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4,12}){4}|\b\d{4}-\d\d-\d\d[T ][\d:.,]+Z?"
    r"|\b(?=(?:[A-Za-z_-]*+\d){3})(?![A-Z]{1,5}-?\d+\b)[\w-]{7,}|(?<![\w-])\d[\d.:]*(?:ms|s)?\b"
)
# A message after its place, as in `pool_test.go:41: got nil`, or after a linter's cross.
_LOCATED = re.compile(r"\.\w+:\d+(?::\d+)?: \S|^\s*[×✖●] \S")
_FAILED_TEST = re.compile(r"\b(?:FAIL(?:ED)?|ERROR)\b:? +(?:\S+::)?((?:test_|Test)\w+)")


def error_lines(output: str) -> list[str]:
    """Return the lines most likely to name the error, best first, without paths or numbers."""
    lines = map(without_particulars, error_rows(message_rows(output)))
    return list(dict.fromkeys(line for line in lines if re.search(r"[^\W\d_]", line)))[:_MAX_LINES]


def error_rows(rows: list[str]) -> list[str]:
    """Return the `message_rows` most likely to name the error, best first."""
    named = [row for row in rows if _NAMED_ERROR.search(row)]
    others = [row for row in rows if _LOCATED.search(row) or _FAILURE_WORDS.search(row)]
    # Python ends with the cause. Compilers start with it. Other output ends with its message.
    return [*named[-1:], *named, *others] or rows[-2:]


def sounds_like_error(row: str) -> bool:
    return any(pattern.search(row) for pattern in (_NAMED_ERROR, _LOCATED, _FAILURE_WORDS))


def message_rows(output: str) -> list[str]:
    """Return an output's lines, less exit statuses, stack frames and echoed commands."""
    return [row for row in rows_of(output) if not (_STATUS.match(row) or _FRAME.match(row))]


def without_particulars(line: str) -> str:
    """Remove what differs each time that an error occurs: folders, addresses, ids and numbers."""
    return " ".join(_VOLATILE.sub(" ", _QUOTED_FOLDER.sub("", line)).split())


def failed_tests(output: str) -> list[str]:
    """Return the names of the failed test functions, as pytest, unittest and Go print them."""
    names = (name for row in rows_of(output) for name in _FAILED_TEST.findall(row))
    return list(dict.fromkeys(names))[:_MAX_LINES]


def rows_of(output: str) -> list[str]:
    """Return the lines at both ends of an output, without colours or empty lines."""
    if len(output) > 2 * _WINDOW:
        output = f"{output[:_WINDOW]}\n{output[-_WINDOW:]}"
    rows = _ANSI_ESCAPES.sub("", output).splitlines()
    return [row[:_LONGEST_LINE] for row in rows if row.strip()]
