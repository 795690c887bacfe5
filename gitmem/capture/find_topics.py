"""Finding the topics of all that has been read, best first."""

from collections import Counter
from collections.abc import Mapping, Sequence

from gitmem.capture.error_topics import error_topics
from gitmem.capture.fix_topics import Passes, fix_topics
from gitmem.capture.lint_topics import lint_topics
from gitmem.capture.readings import Reading
from gitmem.capture.remark_topics import remark_topics
from gitmem.capture.topics import Case, Topic, distinct_cases, failures_in

_KINDS_IN_ORDER = ("fix", "error", "request", "lint", "correction")


def find_topics(readings: Sequence[Reading], lapses: Mapping[str, str]) -> list[Topic]:
    """Rank by the number of sessions. Among equals, what says most exactly what to do is first.

    `lapses` has the times at which hooks saw a failing form work.
    """
    failures = failures_in(readings)
    remarks = distinct_cases(Case(r, one) for r in readings for one in r.episodes.remarks)
    harmless = Counter(error for reading in readings for error in reading.episodes.harmless)
    topics = list(fix_topics(failures, Passes(readings, lapses)))
    topics += [*lint_topics(failures), *error_topics(failures, harmless), *remark_topics(remarks)]
    topics.sort(key=lambda topic: topic.cases[-1].episode.time, reverse=True)
    topics.sort(key=lambda topic: (-len(topic.sessions), _KINDS_IN_ORDER.index(topic.kind)))
    return topics
