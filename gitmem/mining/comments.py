"""Find candidate learnings in code comments that warn about something."""

import re
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

from gitmem.mining import prose
from gitmem.mining.candidates import Candidate, Comment, is_test
from gitmem.model.secrets import redact
from gitmem.model.text import one_line

# For git grep. It finds every line that the rules below could take.
WARNING_WORDS = (
    "warning|important|caution|danger|careful|beware|gotcha|hack|work.?around|do not|don't|never"
    "|must|ha(s|ve) to|otherwise|in sync|would|order matters|on purpose|deliberate|intentional"
)

_LABEL = re.compile(
    r"^\W*(?:(?:WARNING|IMPORTANT|CAUTION|DANGER|GOTCHA|HACK|WORKAROUND)\b"
    r"|(?i:warning|important|caution|danger|gotcha|hack|workaround)[:!])\W*?(?:\s+|$)"
)
_ASIDE = re.compile(r"^(?:note|nb|n\.b\.|xxx):\s*", re.IGNORECASE)
_INSTRUCTION = re.compile(
    r"(?:^|[,;:] |\bso |\bplease )(?:do not|don't|never(?! mind)|be careful|careful|beware)\b"
    r"|\bin sync with\b|\border matters\b"
    r"|\bmust (?:not |never |always )?(?:stay|remain|come|run|match|precede|happen|hold"
    r"|be (?:called|kept|set|held|done|run|first|last|imported|loaded|closed|updated))\b",
    re.IGNORECASE,
)
_CONSTRAINT = re.compile(
    r"\b(?:must|ha(?:s|ve) to|work.?around|on purpose|deliberately|intentionally)\b",
    re.IGNORECASE,
)
# Alone, "otherwise" mostly describes an else branch.
_CONSEQUENCE = re.compile(r"\botherwise\b.*\b(?:would|will|could|might|won't)\b", re.IGNORECASE)
_WOULD = re.compile(r"\b(?:would|otherwise)\b", re.IGNORECASE)
_NO_LEARNING = re.compile(
    r"\b(?:TODO|FIXME)\b|(?im:\btodo[:(]|^usage:|copyright|\blicen[cs]ed?\b|SPDX|warrant(?:y|ies)"
    r"|\bgenerated (?:by|from|file|code)\b|(?:eslint|pylint)[-:] ?disable)"
)
_DISABLED_CODE = re.compile(r"[;{}]$|^[\w.]+\(.*\)$|^[\w.\[\]]+ [-+]?= ")
_DEFINITION = re.compile(
    r"\s*(?:(?:export|default|pub|async|static|public|private)\s+)*"
    r"(?:def|class|function|func|fn|struct|impl|module|sub)\s+(?:\([^)]*\)\s*)?(\w+)"
    r"|(?:(?:export|const|let|var)\s+)*(\w+)\s*(?::[^=]+)?=[^=]|(?:\w[\w *]*[ *])?(\w+)\(.*[){]\s*$"
)
_LONG_QUOTE = re.compile("\"\"\"|'''")
_MARKERS = {
    "//": "c h cc cpp cxx hpp m mm cs java kt kts scala go rs swift js jsx mjs cjs ts tsx dart php "
    "css scss less proto gradle groovy zig sol vue svelte jsonc",
    "--": "sql lua hs elm",
    ";": "el clj cljs lisp scm asm",
    "%": "erl",
}
_MARKER_OF = {f".{end}": marker for marker, ends in _MARKERS.items() for end in ends.split()}
_MAX_COMMENT, _MAX_CODE, _MAX_LINE = 40, 12, 600


class _Block(NamedTuple):
    """A comment, with lines counted from 0. `code` is the first line that it is about."""

    first: int
    last: int
    text: str
    code: int


def candidates_in(path: str, source: str, numbers: Sequence[int]) -> Iterator[Candidate]:
    """Yield the candidates in the comments on these lines of a file."""
    lines = source.removeprefix("\ufeff").split("\n")
    marker = _MARKER_OF.get(PurePosixPath(path).suffix.lower(), "#")
    done, quoted = -1, set(_in_long_strings(lines) if path.endswith(".py") else ())
    for at in (number - 1 for number in numbers):
        block = _block_at(lines, at, marker) if done < at < len(lines) else None
        if not block:
            continue
        done = block.last
        warning = _warning_in(block.text)
        if not warning or at in quoted:
            continue
        raw = "\n".join(lines[block.first : block.last + 1])
        code = _code_from(lines, block.code, marker)
        if not code or redact(raw) != raw:
            continue
        statement, score = warning
        name = _enclosing_name(lines, code[0] - 1)
        where = f"{path} ({name})" if name else path
        summary = prose.as_summary(f"In {where}: {statement}")
        detail = "" if one_line(block.text).endswith(statement) else prose.as_detail(block.text)
        if is_test(path):
            score *= 0.7
        place = Comment(path, at + 1, code)
        yield Candidate("comment", statement, summary, detail, score, comment=place)


def _warning_in(text: str) -> tuple[str, float] | None:
    """Return a comment's warning and its score, or None if it has no useful warning."""
    if _NO_LEARNING.search(text):
        return None
    written = [line for line in text.split("\n") if not _is_disabled_code(line)]
    labelled = any(map(_LABEL.match, written))
    sentences = prose.sentences_of("\n".join(_LABEL.sub("", _ASIDE.sub("", x)) for x in written))
    if not sentences:
        return None
    weights = [_weight(sentence) for sentence in sentences]
    passage = " ".join(sentences)
    if len(passage) > 300:
        passage = prose.passage_at(sentences, weights.index(max(weights)), 400)
    has_cause, has_harm = prose.CAUSE.search(passage), prose.HARM.search(passage)
    weight = 0.45 if labelled else max(weights)
    if has_cause or has_harm:
        enough = 3 if weight >= 0.35 else 5
    elif weight >= 0.35:
        # A warning with no reason needs more content.
        enough = 4 if labelled else 6
    else:
        return None
    if not weight or prose.substance(passage) < enough:
        return None
    return prose.as_summary(passage), weight + 0.4 * prose.strength(passage)


def _weight(sentence: str) -> float:
    if _INSTRUCTION.search(sentence):
        return 0.35
    if _CONSTRAINT.search(sentence) or _CONSEQUENCE.search(sentence):
        return 0.25
    return 0.2 if _WOULD.search(sentence) and prose.HARM.search(sentence) else 0


def _is_disabled_code(line: str) -> bool:
    return bool(_DISABLED_CODE.search(line)) and not re.search(r"^(?:[\w',:]+ ){4}", line)


def _block_at(lines: list[str], at: int, marker: str) -> _Block | None:
    if len(lines[at]) > _MAX_LINE:
        return None
    if _is_comment(lines[at], marker):
        first = last = at
        while first and _is_comment(lines[first - 1], marker):
            first -= 1
        while last + 1 < len(lines) and _is_comment(lines[last + 1], marker):
            last += 1
    elif marker in ("//", "--") and (span := _block_comment(lines, at)):
        first, last = span
    else:
        code, _, text = lines[at].partition(f" {marker} ")
        in_string = any(code.count(quote) % 2 for quote in "\"'`")
        return _Block(at, at, text.strip(), at) if text and not in_string else None
    if last - first >= _MAX_COMMENT:
        return _Block(first, last, "", last + 1)
    edges = rf"^\s*(?:{marker}+!?|/\*+|\*+(?!/))|\*+/\s*$|[-=*#]{{4,}}|^#!.*"
    texts = (re.sub(edges, "", line[:_MAX_LINE]).strip() for line in lines[first : last + 1])
    return _Block(first, last, "\n".join(texts), last + 1)


def _is_comment(line: str, marker: str) -> bool:
    return line.lstrip().startswith(marker) and not line.startswith("#!")


def _block_comment(lines: list[str], at: int) -> tuple[int, int] | None:
    """Return the first and last line of a /* comment */ that has its lines to itself."""
    for first in range(at, max(at - _MAX_COMMENT, -1), -1):
        if first < at and "*/" in lines[first]:
            break
        if lines[first].lstrip().startswith("/*"):
            below = range(at, min(at + _MAX_COMMENT, len(lines)))
            last = next((n for n in below if "*/" in lines[n]), None)
            return (first, last) if last is not None and lines[last].rstrip()[-2:] == "*/" else None
    return None


def _in_long_strings(lines: list[str]) -> Iterator[int]:
    opened = None
    for at, line in enumerate(lines):
        if opened:
            yield at
        for quote in _LONG_QUOTE.findall(line):
            opened = None if quote == opened else opened or quote


def _code_from(lines: list[str], start: int, marker: str) -> tuple[int, int] | None:
    """Return the range (from 1) of the code up to a blank line, a comment or its block's end."""

    def is_code(line: str) -> bool:
        return bool(line.strip()) and not line.lstrip().startswith((marker, "/*"))

    near = range(start, min(start + 3, len(lines)))
    first = next((n for n in near if is_code(lines[n])), None)
    if first is None:
        return None
    last = first
    for line in lines[first + 1 : first + _MAX_CODE]:
        if not is_code(line) or _indent(line) < _indent(lines[first]):
            break
        last += 1
    return first + 1, last + 1


def _enclosing_name(lines: list[str], at: int) -> str | None:
    depth = _indent(lines[at]) + 1
    for line in reversed(lines[max(at - 300, 0) : at + 1]):
        if line.strip()[:1] not in ("", "#", "/", "*", ")", "{") and _indent(line) < depth:
            if found := _DEFINITION.match(line[:200]):
                return found[1] or found[2] or found[3]
            depth = _indent(line)
    return None


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())
