"""The learnings that were recorded for an error like this one."""

import re

from gitmem.agents.context.error_text import telling_lines
from gitmem.agents.context.searching import search_unasked
from gitmem.lifecycle.hit import Hit
from gitmem.model.entry import body_of
from gitmem.search.words import words
from gitmem.store.store import Store

_FOR_AN_ERROR, _FLOOR = 2, 0.25
_ERROR_WORDS, _ERROR_COVERAGE, _ERROR_RELEVANCE = 2, 0.8, 0.5
_NAME = re.compile(r"""['"`]([a-z_.-]{2,})['"`]|\b([a-z]+_[a-z_]+)\b""")
_ANY_ERROR = frozenset(("error", "errors", "err", "failed", "failure", "fail", "exception", "e"))


def for_error(project: Store, output: str) -> list[Hit]:
    """Those that quote nearly all of the message, or are very close to it."""
    found: dict[str, Hit] = {}
    for line in telling_lines(output):
        if len({word.whole for word in words(line)} - _ANY_ERROR) >= _ERROR_WORDS:
            for hit in search_unasked(project, line, 2 * _FOR_AN_ERROR, _FLOOR):
                quotes = hit.explanation["coverage"] >= _ERROR_COVERAGE
                if (quotes or hit.relevance >= _ERROR_RELEVANCE) and _has_a_name(hit, line):
                    found.setdefault(hit.entry.id, hit)
    return sorted(found.values(), key=lambda hit: -hit.relevance)[:_FOR_AN_ERROR]


def _has_a_name(hit: Hit, line: str) -> bool:
    """The same message about another module or setting has another cause."""
    names = [quoted or bare for quoted, bare in _NAME.findall(line.lower())]
    text = "\n".join((hit.entry.summary, body_of(hit.entry), *hit.entry.keywords)).lower()
    return not names or any(name in text for name in names)
