"""Finding the learnings that were recorded for an error like this one."""

import re

from gitmem.agents.task_search import search_for_context
from gitmem.model.entry import body_of
from gitmem.model.results import Hit
from gitmem.search.words import words
from gitmem.store.store import Store

_MAX_HITS, _FLOOR = 2, 0.25
_COVERAGE, _RELEVANCE = 0.8, 0.5
_PHRASE_WORDS = 3
_NAME = re.compile(r"""(?<!\w)['"`]([a-z_.-]{2,})(?: v[\d.]+)?['"`]|\b([a-z]+_[a-z_]+)\b""")
_WINDOW = 32 * 1024
_MAX_LINES = 3
# A line is used only if it has two words besides these.
_GENERIC = r"(?i)\b(?:e|err|errors?|fail\w*|exception|assert\w*|expected|received|collecting)\b"
_ANSI_ESCAPES = re.compile(r"\x1b\[[0-9;?]*[ -/]*[@-~]")
_STATUS = re.compile(
    r"^\W*(?:(?:process |command )?(?:exit(?:ed|s)?|failed)(?: with)?(?: exit)? (?:code|status)"
    r"|npm (?:ERR!|error) (?:code|errno|path|command|a complete log)|make(?:\[\d+\])?: \*{3}"
    r"|\d+ (?:failed|errors?|passed)|during handling of|the above exception|traceback \(most"
    r"|note: run with|wall time|process group|short test summary|for more information"
    r"|ImportError while importing test)",
    re.I,
)
_FRAME = re.compile(r'^\s*(?:at \S|File "|raise |throw |goroutine \d|#\d+ |\d+: +(?:0x|\w+::))')
_NAMED_ERROR = re.compile(
    r"\w(?:Error|Exception)\b|\bE(?!RRORS?\b)[A-Z]{4,}\b|^\W*(?i:error|fatal|panic)\b"
)
_FAILURE_WORDS = re.compile(
    r"\b(?:errors?|fail(?:ed|ure|s)?|fatal|panic\w*|cannot|can't|could ?n[o']t|unable|denied"
    r"|refused|not found|no such|invalid|unexpected|undefined|missing|timed? ?out|segmentation"
    r"|abort\w*)\b",
    re.I,
)
# What differs from one run to the next: addresses, paths, times, ids and numbers.
_VOLATILE = re.compile(
    r"""\w+://\S+|(?<![^\s'"(=\[])(?:[A-Za-z]:)?[\w.~-]*[/\\][^\s'":,)]+(?:::\S+)?"""
    r"|(?<![\w.-])[\w.-]+\.\w+(?::\d+|\(\d+,|::)\S*|\bline \d+|\b0x[0-9a-fA-F]+"
    r"|\b[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4,12}){4}|\b\d{4}-\d\d-\d\d[T ][\d:.,]+Z?"
    r"|\b(?=(?:[A-Za-z_-]*+\d){3})(?![A-Z]{1,5}-?\d+\b)[\w-]{7,}|(?<![\w-])\d[\d.:]*(?:ms|s)?\b"
)


def search_error(project: Store, output: str) -> list[Hit]:
    """Return the learnings that quote nearly all of an error message, or are very close to it."""
    found: dict[str, Hit] = {}
    for line in error_lines(output):
        for hit in search_for_context(project, line, 2 * _MAX_HITS, _FLOOR):
            text = "\n".join((hit.entry.summary, body_of(hit.entry), *hit.entry.keywords))
            quotes = hit.explanation["coverage"] >= _COVERAGE and _shares_phrase(line, text)
            if (quotes or hit.relevance >= _RELEVANCE) and _shares_name(line, text):
                found.setdefault(hit.entry.id, hit)
    return sorted(found.values(), key=lambda hit: -hit.relevance)[:_MAX_HITS]


def _shares_phrase(line: str, text: str) -> bool:
    """Return whether a text has a few of the line's words in a row, and not just somewhere."""
    ours = [word.whole for word in words(line) if not word.whole[0].isdigit()]
    theirs = [word.whole for word in words(text) if not word.whole[0].isdigit()]
    size, whole = min(_PHRASE_WORDS, len(ours)), f" {' '.join(theirs)} "
    return any(f" {' '.join(ours[n : n + size])} " in whole for n in range(len(ours) - size + 1))


def _shares_name(line: str, text: str) -> bool:
    names = [quoted or bare for quoted, bare in _NAME.findall(line.lower())]
    return not names or any(name in text.lower() for name in names)


def error_lines(output: str) -> list[str]:
    """Return the lines most likely to name the error, best first, without paths or numbers."""
    if len(output) > 2 * _WINDOW:
        output = f"{output[:_WINDOW]}\n{output[-_WINDOW:]}"
    rows = [row[:400] for row in _ANSI_ESCAPES.sub("", output).splitlines()]
    rows = [row for row in rows if row.strip() and not (_STATUS.match(row) or _FRAME.match(row))]
    for test in (_NAMED_ERROR.search, _FAILURE_WORDS.search, str.strip):
        lines = (" ".join(_VOLATILE.sub(" ", row).split()) for row in rows if test(row))
        distinct = list(dict.fromkeys(filter(_is_specific, lines)))
        if distinct:
            # Python ends with the cause. Compilers start with it.
            best = list(dict.fromkeys([distinct[-1], *distinct]))[:_MAX_LINES]
            # Go and its tools wrap a cause in what each caller was doing.
            causes = (": ".join(line.split(": ")[-2:]) for line in best if line.count(": ") > 2)
            return list(dict.fromkeys([*best, *filter(_is_specific, causes)]))
    return []


def _is_specific(line: str) -> bool:
    return len(re.findall(r"[^\W\d_]\w+|[^\x00-\u2e7f]", re.sub(_GENERIC, "", line))) >= 2
