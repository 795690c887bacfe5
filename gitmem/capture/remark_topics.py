"""Grouping what people said: corrections, and requests that come again on another day.

Only a model can tell a standing wish from a one-off. So a topic is strong by its structure: people
keep adding it to other requests or stopping the agent for it, or it stopped a command and names a
program in it or in the one that took its place.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from gitmem.capture.episodes import Remark
from gitmem.capture.topics import Case, Strength, Topic, as_code, count_sessions, mark_of
from gitmem.model.text import one_line
from gitmem.search.word_weights import Sentence, weigh
from gitmem.search.words import split_sentences
from gitmem.shell.forms import calls_in

Cases = list[Case[Remark]]
_CLAUSE_END = re.compile(r"[,;:] | - | and |[，；、]")
_NOT_WORDS = re.compile(r"(?s)```.*?(?:```|\Z)|(?<!\S)\S*/\S*")
# A request may add a word or two to its core. A longer remark is about the task at hand.
_MAX_TERMS, _ADDED_TERMS, _LONGEST_REQUEST = 8, 3, 200
# On the Zipf scale: a word that is used less than once in 10,000.
_RARE = 5.0
# Two sessions are enough for a request of so many terms. A shorter one needs three.
_LONG_REQUEST, _SESSIONS_IF_SHORT = 4, 3
_QUOTED_WIDTH, _MAX_VARIANTS = 220, 3


class _Clause(NamedTuple):
    terms: frozenset[str]
    rare_terms: frozenset[str]
    case: Case[Remark]
    # Whether it comes after something else that the person said.
    is_added: bool


def remark_topics(cases: Cases) -> Iterator[Topic]:
    """Yield the recurring requests, and then each correction that is part of none."""
    taken: set[str] = set()
    for group in sorted(_repeated_clauses(cases), key=len, reverse=True):
        clauses = [clause for clause in group if clause.case.episode.id not in taken]
        if 2 * len(clauses) > len(group) and _recurs(clauses):
            taken.update(clause.case.episode.id for clause in clauses)
            yield _request_topic(clauses)
    for case in cases:
        if case.episode.kind != "request" and case.episode.id not in taken:
            yield _correction_topic(case)


def _repeated_clauses(cases: Cases) -> Iterator[list[_Clause]]:
    """Yield each clause together with those that have all its terms and few others.

    The project's own nouns also come again and again, but in many settings. So a clause counts
    only if one of its rare words is mostly used in this way.
    """
    texts = [(t, case, n) for case in cases for n, t in enumerate(_clauses_in(case.episode.text))]
    clauses = [
        _clause_of(sentence, case, is_added=number > 0)
        for sentence, (_, case, number) in zip(weigh([t[0] for t in texts]), texts, strict=True)
    ]
    by_term: dict[str, list[_Clause]] = defaultdict(list)
    for clause in clauses:
        for name in clause.rare_terms:
            by_term[name].append(clause)
    for core in {clause.terms: clause for clause in clauses}.values():
        if core.rare_terms and 1 < len(core.terms) <= _MAX_TERMS:
            uses = min((by_term[name] for name in sorted(core.rare_terms)), key=len)
            group = [clause for clause in uses if _repeats(clause, core)]
            if len(group) > 1 and 2 * len(group) >= len(uses):
                yield group


def _repeats(clause: _Clause, core: _Clause) -> bool:
    remark = clause.case.episode
    is_short = len(remark.text) <= _LONGEST_REQUEST or remark.kind != "request"
    return (
        is_short and core.terms <= clause.terms and len(clause.terms - core.terms) <= _ADDED_TERMS
    )


def _clauses_in(text: str) -> Iterator[str]:
    for sentence in split_sentences(_NOT_WORDS.sub(" ", text)):
        yield from filter(None, map(str.strip, _CLAUSE_END.split(sentence)))


def _clause_of(sentence: Sentence, case: Case[Remark], *, is_added: bool) -> _Clause:
    # `changelog.md` has terms for its parts too, and only those are shared with `changelog`.
    terms = {name: term for name, term in sentence.terms.items() if name.isalpha()}
    rare = frozenset(name for name, term in terms.items() if term.frequency < _RARE)
    return _Clause(frozenset(terms), rare, case, is_added)


def _recurs(clauses: list[_Clause]) -> bool:
    cases = [clause.case for clause in clauses]
    days = {case.episode.time[:10] for case in cases}
    shared = frozenset.intersection(*(clause.terms for clause in clauses))
    corrected_in = count_sessions(case for case in cases if case.episode.kind != "request")
    needed = 2 if len(shared) >= _LONG_REQUEST else _SESSIONS_IF_SHORT
    return corrected_in > 1 or (count_sessions(cases) >= needed and len(days) > 1)


def _request_topic(clauses: list[_Clause]) -> Topic:
    usual = Counter(term for clause in clauses for term in clause.terms)
    typical = max(clauses, key=lambda c: sum(2 * usual[term] - len(clauses) for term in c.terms))
    cases = list({clause.case.episode.id: clause.case for clause in clauses}.values())
    # A clause alone may have lost a "not" or an "unless", so the whole remark is quoted.
    texts = (one_line(c.case.episode.text) for c in clauses if c.terms >= typical.terms)
    said = min(texts, key=len)
    variants = dict.fromkeys(one_line(case.episode.text, _QUOTED_WIDTH) for case in cases)
    others = [f'Also: "{text}"' for text in variants if text != said][:_MAX_VARIANTS]
    is_correction = 2 * sum(case.episode.kind != "request" for case in cases) >= len(cases)
    # What is asked for by itself is a task, such as a rebase, and is not wanted unasked.
    is_added = 2 * sum(clause.is_added for clause in clauses) > len(clauses)
    return Topic(
        kind="correction" if is_correction else "request",
        marks=list(dict.fromkeys(_mark_of(case.episode) for case in cases)),
        cases=cases,
        summary=f'People keep asking: "{one_line(said, _QUOTED_WIDTH)}"',
        detail="\n".join(others),
        strength="strong" if is_correction or is_added else "fair",
        commands=_commands_of(cases[0].episode),
        terms=frozenset.intersection(*(clause.terms for clause in clauses)),
    )


def _correction_topic(case: Case[Remark]) -> Topic:
    remark = case.episode
    said = one_line(remark.text, _QUOTED_WIDTH)
    what = f"an edit to {remark.stopped}" if remark.is_about_file else as_code(remark.stopped)
    instead = f"\nThe agent went on with {as_code(remark.instead)}." if remark.instead else ""
    commands = _commands_of(remark)
    is_inside = remark.is_about_file and not remark.stopped.startswith(("/", "~", ".."))
    return Topic(
        kind="correction",
        marks=[_mark_of(remark)],
        cases=[case],
        summary=f'The agent was stopped and told: "{said}"',
        detail=f"It was stopped at {what}.{instead}" if remark.stopped else instead.strip(),
        strength=_strength_of(remark),
        commands=commands,
        files=[remark.stopped] if is_inside else [],
    )


def _strength_of(remark: Remark) -> Strength:
    if "?" in remark.text or len(remark.text.split()) < 3:
        return "weak"
    if _commands_of(remark) or _names_file(remark):
        return "strong"
    return "fair" if remark.stopped else "weak"


def _commands_of(remark: Remark) -> list[str]:
    """Return a pattern for the stopped command, if the remark names it or its successor."""
    if remark.is_about_file:
        return []
    said = set(re.findall(r"[\w./-]*\w", remark.text))
    stopped = [call for call in calls_in(remark.stopped) if call.is_acting]
    instead = [call for call in calls_in(remark.instead) if call.is_acting][:1]
    for call in stopped:
        flags = [flag for flag in call.options if flag in said]
        if flags or any(one.words[0] in said for one in (call, *instead)):
            return [" ".join([*call.head[:2], *flags])]
    return []


def _names_file(remark: Remark) -> bool:
    """Tell whether a remark about an edit names that file, its folder, or the next file."""
    paths = (remark.stopped, remark.instead) if remark.is_about_file else ()
    names = {path.rpartition("/")[2] for path in paths if "." in path}
    return any(name in remark.text for name in names)


def _mark_of(remark: Remark) -> str:
    return mark_of("remark", one_line(remark.text.lower()))
