"""The learnings that fit a task or an error well enough to be told unasked."""

import re

from gitmem.agents.context.error_text import telling_lines
from gitmem.lifecycle.hit import Hit
from gitmem.lifecycle.matching import Search
from gitmem.lifecycle.recalling import search_tiers
from gitmem.search.query import Filters
from gitmem.search.words import words
from gitmem.store.paths import existing_path
from gitmem.store.store import Store

_LONGEST_TASK = 8000
_FOR_A_TASK, _FOR_AN_ERROR = 4, 2
# Beside a much better one, a hit is noise.
_SHARE_OF_THE_BEST = 0.75
# They make a request of a topic, and would count as rare words that no learning has.
_COURTESIES = re.compile(
    r"(?<![\w/.-])(?:please|thanks?|thx|hi|hey|hello|ok(?:ay)?|yes|yeah|yep|sure|great|good|now"
    r"|let'?s|help me|(?:i|we)(?:'d| would)? (?:need|want|like)|(?:take|have) a look|look into"
    r"|figure out|make sure|go (?:ahead|on)|continue|proceed|looks|lgtm|try again)(?![\w/-])",
    re.I,
)
_PATH = re.compile(r"(?<![\w./-])[\w.-]+(?:/[\w.\[\]-]+)*\.\w+|(?<![\w./-])(?:[\w.-]+/)+[\w.-]*")
_MOST_PATHS = 10
_ERROR_WORDS, _ERROR_COVERAGE, _ERROR_RELEVANCE = 2, 0.8, 0.5
_ANY_ERROR = frozenset(("error", "errors", "err", "failed", "failure", "fail", "exception", "e"))


def topic_of(task: str) -> str:
    """Empty if the task names none, as with "yes, go ahead"."""
    text = _COURTESIES.sub(" ", task[:_LONGEST_TASK])
    return text.strip() if words(text) else ""


def for_topic(project: Store, topic: str) -> list[Hit]:
    hits = _search(project, topic, _FOR_A_TASK, project.config.context_min_score)
    best = max((hit.relevance for hit in hits), default=0)
    return [hit for hit in hits if hit.relevance >= _SHARE_OF_THE_BEST * best]


def paths_named(project: Store, task: str) -> list[str]:
    """The files among them: a folder's learnings are too many to tell on a mere mention."""
    names = list(dict.fromkeys(_PATH.findall(task[:_LONGEST_TASK])))[:_MOST_PATHS]
    paths = (existing_path(project.repo, name.rstrip(".")) for name in names)
    return [path for path in paths if path and not path.endswith("/")]


def for_error(project: Store, output: str) -> list[Hit]:
    """Those that quote nearly all of the message, or are very close to it."""
    found: dict[str, Hit] = {}
    for line in telling_lines(output):
        if len({word.whole for word in words(line)} - _ANY_ERROR) >= _ERROR_WORDS:
            for hit in _search(project, line, 2 * _FOR_AN_ERROR, 0.25):
                quotes = hit.explanation["coverage"] >= _ERROR_COVERAGE
                if quotes or hit.relevance >= _ERROR_RELEVANCE:
                    found.setdefault(hit.entry.id, hit)
    return sorted(found.values(), key=lambda hit: -hit.relevance)[:_FOR_AN_ERROR]


def _search(project: Store, text: str, limit: int, floor: float) -> list[Hit]:
    filters = Filters(reviewed=project.config.recall_reviewed_only)
    # A hook sees every prompt, and nobody asked for those to go to an embedding service.
    search = Search(text, filters, limit, floor, is_offline=project.interface == "hook")
    return search_tiers(project, search)
