"""The learnings that fit a task well enough to be told unasked."""

import re
from functools import cache, partial

from gitmem.learnings.best_hits import Search
from gitmem.learnings.recall import search_tiers
from gitmem.learnings.results import Hit
from gitmem.notes.mentions import mentioned
from gitmem.search.filters import Filters
from gitmem.search.words import term, words
from gitmem.store.paths import existing_path
from gitmem.store.store import Store

_LONGEST_TASK = 8000
_LEANING_SLOPE, _MOST_LEANING = 0.4, 0.04
_FOR_A_TASK = 4
# Beside a much better one, a hit is noise.
_SHARE_OF_THE_BEST = 0.65
# They make a request of a topic, and would count as rare words that no learning has.
_COURTESIES = re.compile(
    r"(?<![\w/.-])(?:please|thanks?|thx|hi|hey|hello|ok(?:ay)?|yes|yeah|yep|sure|great|good|now"
    r"|let'?s|help me|(?:i|we)(?:'d| would)? (?:need|want|like)|(?:take|have) a look|look into"
    r"|figure out|make sure|go (?:ahead|on)|continue|proceed|looks|lgtm|try again)(?![\w/-])",
    re.I | re.ASCII,
)
_EXTENSION = re.compile(r"(/[\w-]+)\.\w{1,4}\b")
# They are in requests on any subject.
_COMMONPLACE = """run test fix bug error issue problem commit push update doc docs change code file
    function method class undo redo revert explain refactor review check clean up add remove delete
    write make show work time need use try stop start finish do done next step task one thing"""
_FEW = 2
_MOST_PATHS = 10


def topic_of(task: str) -> str:
    """Empty if the task names none, as with "yes, go ahead"."""
    text = _EXTENSION.sub(r"\1", _COURTESIES.sub(" ", task[:_LONGEST_TASK]))
    text = re.sub(r"\A\s*/[\w:-]+(?!\S)", "", text)
    own = words(text)
    return text.strip() if len(own) > 1 or (own and not _is_commonplace(text)) else ""


def for_topic(project: Store, topic: str) -> list[Hit]:
    floor = project.config.context_min_score
    hits = search_unasked(project, topic, _FOR_A_TASK, max(floor - _MOST_LEANING, 0))
    hits = [hit for hit in hits if hit.relevance + _leaning(hit) >= floor]
    if _is_commonplace(topic):
        # "Run the tests" calls for the one learning on running tests, and not for four of forty.
        whole = [hit for hit in hits if hit.explanation["coverage"] == 1]
        hits = whole if len(hits) <= _FEW and "test" in topic.lower() else []
    best = max((hit.relevance for hit in hits), default=0)
    return [hit for hit in hits if hit.relevance >= _SHARE_OF_THE_BEST * best]


def _is_commonplace(topic: str) -> bool:
    return {term(word.whole) for word in words(topic)} <= set(map(term, _COMMONPLACE.split()))


def _leaning(hit: Hit) -> float:
    """Near the floor, shared words are as often luck as not, and the meaning tells which."""
    meaning = hit.explanation["meaning"]
    lean = 0.0 if meaning is None else _LEANING_SLOPE * (meaning - 0.5)
    return max(-_MOST_LEANING, min(lean, _MOST_LEANING))


def paths_named(project: Store, task: str) -> list[str]:
    """The files among them: a folder's learnings are too many to tell on a mere mention."""
    # The root's own path may have spaces. A leading slash stands for it.
    root = re.escape(project.repo.root.as_posix())
    text = re.sub(rf"(?a)(?<![\w.\])-]){root}/", "/", task[:_LONGEST_TASK])
    paths = dict.fromkeys(mentioned(text, cache(partial(existing_path, project.repo))))
    return [path for path in paths if not path.endswith("/")][:_MOST_PATHS]


def search_unasked(project: Store, text: str, limit: int, floor: float) -> list[Hit]:
    filters = Filters(reviewed=project.config.recall_reviewed_only)
    # A hook sees every prompt, and nobody asked for those to go to an embedding service.
    search = Search(text, filters, limit, floor, is_offline=project.interface == "hook")
    return search_tiers(project, search)
