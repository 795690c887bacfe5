"""Finding the learnings that match a task well enough to be sent without being asked for."""

import re
from functools import cache, partial

from gitmem.learnings.best_hits import Search
from gitmem.learnings.recall import search_tiers
from gitmem.model.results import Hit
from gitmem.notes.mentions import mentioned
from gitmem.search.filters import Filters
from gitmem.search.word_weights import has_subject
from gitmem.store.paths import existing_path
from gitmem.store.store import Store

# Of a longer task, so much is read at each end: a question comes before or after what is pasted.
_CHARACTERS_AT_EACH_END = 16_000
# A learning that is about a file in use needs only this share of the usual relevance to the task.
_FILE_SHARE = 0.9
_MOST_SCORED, _MAX_PATHS = 25, 10


def topic_of(task: str) -> str:
    """Return the part of a task to search for, or nothing if it is like "yes, go ahead"."""
    if len(task) > 2 * _CHARACTERS_AT_EACH_END:
        task = f"{task[:_CHARACTERS_AT_EACH_END]}\n{task[-_CHARACTERS_AT_EACH_END:]}"
    return task if has_subject(task) else ""


def search_topic(project: Store, topic: str) -> list[Hit]:
    """Return the learnings that fit a topic, down to those that are only told for their file."""
    floor = project.config.context_min_score * _FILE_SHARE
    return search_for_context(project, topic, _MOST_SCORED, floor)


def paths_named(project: Store, task: str) -> list[str]:
    """List the files that a task names. Folders are left out: they match too many learnings."""
    # Replace the root's path, which may have spaces, with a leading slash.
    root = re.escape(project.repo.root.as_posix())
    text = re.sub(rf"(?a)(?<![\w.\])-]){root}/", "/", task[:_CHARACTERS_AT_EACH_END])
    paths = dict.fromkeys(mentioned(text, cache(partial(existing_path, project.repo))))
    return [path for path in paths if not path.endswith("/")][:_MAX_PATHS]


def search_for_context(project: Store, text: str, limit: int, floor: float) -> list[Hit]:
    """Search all tiers, keeping to `recall_reviewed_only`."""
    filters = Filters(reviewed=project.config.recall_reviewed_only)
    return search_tiers(project, Search(text, filters, limit, floor, kind="prompt"))
