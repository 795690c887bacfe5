"""Finding the learnings that were recorded for an error like this one."""

import re

from gitmem.agents.error_text import error_lines
from gitmem.agents.task_search import search_for_context
from gitmem.learnings.results import Hit
from gitmem.model.entry import body_of
from gitmem.search.words import words
from gitmem.store.store import Store

_MAX_HITS, _FLOOR = 2, 0.25
_COVERAGE, _RELEVANCE = 0.8, 0.5
_PHRASE_WORDS = 3
_NAME = re.compile(r"""(?<!\w)['"`]([a-z_.-]{2,})(?: v[\d.]+)?['"`]|\b([a-z]+_[a-z_]+)\b""")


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
    ours, theirs = (
        [w.whole for w in words(one) if not w.whole[0].isdigit()] for one in (line, text)
    )
    size, whole = min(_PHRASE_WORDS, len(ours)), f" {' '.join(theirs)} "
    return any(f" {' '.join(ours[n : n + size])} " in whole for n in range(len(ours) - size + 1))


def _shares_name(line: str, text: str) -> bool:
    """Return whether a text has a name from the line, such as a module's, if there is one."""
    names = [quoted or bare for quoted, bare in _NAME.findall(line.lower())]
    return not names or any(name in text.lower() for name in names)
