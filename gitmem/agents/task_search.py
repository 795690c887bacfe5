"""Finding the learnings that match a task well enough to be sent without being asked for."""

import re
from functools import cache, partial

from gitmem.learnings.best_hits import Search
from gitmem.learnings.recall import search_tiers
from gitmem.model.results import Hit
from gitmem.notes.mentions import mentioned
from gitmem.search.filters import Filters
from gitmem.search.words import term, words
from gitmem.store.paths import existing_path
from gitmem.store.store import Store

_MAX_CHARACTERS = 8000
_BONUS_SLOPE, _MAX_BONUS = 0.4, 0.04
_MAX_HITS = 4
# A hit is dropped if it has less than this share of the best relevance.
_MIN_SHARE = 0.65
# Filler in a request, which would otherwise count as rare words that no learning has.
_FILLER = re.compile(
    r"(?<![\w/.-])(?:please|thanks?|thx|hi|hey|hello|ok(?:ay)?|yes|yeah|yep|sure|great|good|now"
    r"|let'?s|help me|(?:i|we)(?:'d| would)? (?:need|want|like)|(?:take|have) a look|look into"
    r"|figure out|make sure|go (?:ahead|on)|continue|proceed|looks|lgtm|try again)(?![\w/-])",
    re.I | re.ASCII,
)
_EXTENSION = re.compile(r"(/[\w-]+)\.\w{1,4}\b")
# Words that occur in requests on any subject.
_GENERIC = """run test fix bug error issue problem commit push update doc docs change code file
    function method class undo redo revert explain refactor review check clean up add remove delete
    write make show work time need use try stop start finish do done next step task one thing"""
_MAX_GENERIC_HITS = 2
_MAX_PATHS = 10


def topic_of(task: str) -> str:
    """Return a task without its filler, or nothing if it has no topic, as in "yes, go ahead"."""
    text = _EXTENSION.sub(r"\1", _FILLER.sub(" ", task[:_MAX_CHARACTERS]))
    text = re.sub(r"\A\s*/[\w:-]+(?!\S)", "", text)
    found = words(text)
    return text.strip() if len(found) > 1 or (found and not _is_generic(text)) else ""


def search_topic(project: Store, topic: str) -> list[Hit]:
    floor = project.config.context_min_score
    hits = search_for_context(project, topic, _MAX_HITS, max(floor - _MAX_BONUS, 0))
    hits = [hit for hit in hits if hit.relevance + _semantic_bonus(hit) >= floor]
    if _is_generic(topic):
        # "Run the tests" calls for the one learning on running tests, and not for four of forty.
        whole = [hit for hit in hits if hit.explanation["coverage"] == 1]
        hits = whole if len(hits) <= _MAX_GENERIC_HITS and "test" in topic.lower() else []
    best = max((hit.relevance for hit in hits), default=0)
    return [hit for hit in hits if hit.relevance >= _MIN_SHARE * best]


def _is_generic(topic: str) -> bool:
    return {term(word.whole) for word in words(topic)} <= set(map(term, _GENERIC.split()))


def _semantic_bonus(hit: Hit) -> float:
    """Adjust a relevance by closeness in meaning. Near the floor, shared words may be chance."""
    meaning = hit.explanation["meaning"]
    bonus = 0.0 if meaning is None else _BONUS_SLOPE * (meaning - 0.5)
    return max(-_MAX_BONUS, min(bonus, _MAX_BONUS))


def paths_named(project: Store, task: str) -> list[str]:
    """List the files that a task names. Folders are left out: they match too many learnings."""
    # Replace the root's path, which may have spaces, with a leading slash.
    root = re.escape(project.repo.root.as_posix())
    text = re.sub(rf"(?a)(?<![\w.\])-]){root}/", "/", task[:_MAX_CHARACTERS])
    paths = dict.fromkeys(mentioned(text, cache(partial(existing_path, project.repo))))
    return [path for path in paths if not path.endswith("/")][:_MAX_PATHS]


def search_for_context(project: Store, text: str, limit: int, floor: float) -> list[Hit]:
    """Search all tiers, keeping to `recall_reviewed_only`."""
    filters = Filters(reviewed=project.config.recall_reviewed_only)
    # A hook sees every prompt, and nobody asked for those to go to an embedding service.
    search = Search(text, filters, limit, floor, is_offline=project.interface == "hook")
    return search_tiers(project, search)
