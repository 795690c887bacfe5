"""Finding the learnings that were recorded for an error: those that quote it, or name its test.

Sharing words is not enough. Most failures have a learning about something else with their words.
"""

import re
from collections.abc import Sequence
from itertools import islice

from gitmem.agents.task_search import search_for_context
from gitmem.model.entry import body_of
from gitmem.model.results import Hit
from gitmem.model.text import one_line
from gitmem.search.word_weights import Sentence, weigh
from gitmem.search.words import terms_in, tokens
from gitmem.shell.lint import lint_findings
from gitmem.shell.output import error_lines, failed_tests, without_particulars
from gitmem.store.store import Store

_MAX_HITS, _CANDIDATES = 2, 40
_LONGEST_PHRASE, _PLACES_READ = 200, 20
# The share of a message, by the rarity of its words, that a learning must have.
_SHARE = 0.7
# A quotation that is worth this many rare words identifies the error without the rest of its line.
_ENOUGH_WORDS = 1.5
_ERROR_CLASS = re.compile(r"^(?:E )?[\w.]*(?:Error|Exception): ")
# What a message is about: its first name in quotes, and first identifier that is no error's class.
_NAMES = (
    re.compile(r"""(?<!\w)['"`]([\w@/.-]{2,})(?: v[\d.]+)?['"`]"""),
    re.compile(r"\b(?!\w*(?:Error|Exception)\b)(\w*(?:[a-z]_[a-z]|[a-z][A-Z])\w*)"),
)


def search_error(project: Store, output: str) -> list[Hit]:
    """Return the learnings that quote one of the output's errors, or name its test or lint rule."""
    lines, tests = error_lines(output), failed_tests(output)
    # A rule has many messages. A learning that quotes any of them ends that line with its name.
    rules = [f"({finding.rule})" for finding in lint_findings(output)]
    if not (lines or tests or rules):
        return []
    # Programs wrap a cause in what each caller was doing, and a learning may quote just the cause.
    # It may also leave out the error's class.
    wordings = dict.fromkeys([*lines, *(_ERROR_CLASS.sub("", line) for line in lines)])
    texts = [[line, *_causes_in(line)] for line in wordings]
    weighed = {one.text: one for one in weigh([text for own in texts for text in own])}
    messages = [[weighed[text] for text in own] for own in texts]
    found = []
    for hit in search_for_context(project, "\n".join([*tests, *rules, *lines]), _CANDIDATES, 0):
        text = "\n".join((hit.entry.summary, body_of(hit.entry), *hit.entry.keywords))
        names_test = not set(tests).isdisjoint(re.findall(r"\w+", text))
        names_rule = any(f" {rule}\n" in f"{text}\n" for rule in rules)
        if (
            names_test
            or names_rule
            or any(_quotes(text, line, causes) for line, *causes in messages)
        ):
            found.append(hit)
        if len(found) == _MAX_HITS:
            break
    return found


def _causes_in(line: str) -> list[str]:
    """Return what follows each colon of a line."""
    return [line[colon.end() :] for colon in re.finditer(": ", line)]


def _quotes(text: str, line: Sentence, causes: Sequence[Sentence]) -> bool:
    """Tell whether a text quotes enough of a line, or of a cause in it, to be about that error."""
    lower = one_line(text.lower())
    for message in (line, *causes):
        quoted = [phrase for phrase in _phrases_in(message.text) if _has_phrase(lower, phrase)]
        is_verbatim = len(message.terms) > 1 and message.text.lower().rstrip(".") in lower
        terms = message.terms.keys() & terms_in(message.text if is_verbatim else " ".join(quoted))
        weight = _weight(message, terms)
        if all(message.terms[name].is_everyday for name in terms):
            continue
        # Many modules cannot be found, all in the same words.
        names = filter(None, (pattern.search(message.text) for pattern in _NAMES))
        if not all(name[1].lower() in lower for name in names):
            continue
        share = weight / _weight(message)
        is_rare = weight >= _ENOUGH_WORDS and share >= _SHARE / 2
        if is_rare or (share >= _SHARE and _has_most_of(text, line)):
            return True
    return False


def _has_phrase(lower: str, phrase: str) -> bool:
    """Tell whether a lower-case text has these words in a row, but for an error's particulars."""
    words = phrase.lower().split()
    if not all(word in lower for word in words):
        return False
    places = re.finditer(re.escape(words[0]), lower)
    stretches = (lower[place.start() :][:_LONGEST_PHRASE] for place in islice(places, _PLACES_READ))
    return any(" ".join(words) in _phrases_in(without_particulars(text)) for text in stretches)


def _has_most_of(text: str, line: Sentence) -> bool:
    return _weight(line, set(terms_in(text))) >= _SHARE * _weight(line)


def _phrases_in(text: str) -> list[str]:
    """Return each run of three words, passing over numbers."""
    words = [token for token in tokens(text) if not token[0].isdigit()]
    return [" ".join(words[start : start + 3]) for start in range(len(words) - 2)]


def _weight(sentence: Sentence, among: set[str] | None = None) -> float:
    terms = sentence.terms.items()
    return sum(one.rarity for name, one in terms if among is None or name in among)
