"""The learnings that were recorded for an error like this one."""

import re

from gitmem.agents.error_text import telling_lines
from gitmem.agents.task_search import search_unasked
from gitmem.learnings.results import Hit
from gitmem.model.entry import body_of
from gitmem.search.words import words
from gitmem.store.store import Store

_FOR_AN_ERROR, _FLOOR = 2, 0.25
_COVERAGE, _RELEVANCE = 0.8, 0.5
_WORDS_IN_A_ROW = 3
_NAME = re.compile(r"""(?<!\w)['"`]([a-z_.-]{2,})(?: v[\d.]+)?['"`]|\b([a-z]+_[a-z_]+)\b""")


def for_error(project: Store, output: str) -> list[Hit]:
    """Those that quote nearly all of the message, or are very close to it."""
    found: dict[str, Hit] = {}
    for line in telling_lines(output):
        for hit in search_unasked(project, line, 2 * _FOR_AN_ERROR, _FLOOR):
            text = "\n".join((hit.entry.summary, body_of(hit.entry), *hit.entry.keywords))
            quotes = hit.explanation["coverage"] >= _COVERAGE and _shares_a_run(line, text)
            if (quotes or hit.relevance >= _RELEVANCE) and _has_a_name(line, text):
                found.setdefault(hit.entry.id, hit)
    return sorted(found.values(), key=lambda hit: -hit.relevance)[:_FOR_AN_ERROR]


def _shares_a_run(line: str, text: str) -> bool:
    """A long text has most words somewhere."""
    own, theirs = (
        [w.whole for w in words(one) if not w.whole[0].isdigit()] for one in (line, text)
    )
    size, whole = min(_WORDS_IN_A_ROW, len(own)), f" {' '.join(theirs)} "
    return any(f" {' '.join(own[n : n + size])} " in whole for n in range(len(own) - size + 1))


def _has_a_name(line: str, text: str) -> bool:
    """The same message about another module or setting has another cause."""
    names = [quoted or bare for quoted, bare in _NAME.findall(line.lower())]
    return not names or any(name in text.lower() for name in names)
