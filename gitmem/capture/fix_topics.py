"""Grouping command fixes over sessions, and telling when one holds and when it has lapsed."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from gitmem.capture.episodes import Change, Failure
from gitmem.capture.failures import call_of_pass
from gitmem.capture.readings import Reading
from gitmem.capture.topics import Case, Fix, Topic, as_code, count_sessions, mark_of, quoted_error
from gitmem.shell.forms import Form, calls_in, common_start

SESSIONS_TO_HOLD = 2
Cases = list[Case[Failure]]


class Course(NamedTuple):
    """A fix replayed in time order. `warned` counts the sessions that failed while it held."""

    holds: bool
    warned: int
    # Whether the failing form worked after its last failure, and also between two failures.
    has_lapsed: bool
    is_intermittent: bool


class Passes:
    """The calls that passed in some sessions, by their program."""

    def __init__(self, readings: Sequence[Reading], lapses: Mapping[str, str]) -> None:
        self._lapses = lapses
        self._by_program: dict[str, list[tuple[str, str]]] = defaultdict(list)
        for reading in readings:
            for key, time in reading.episodes.passes.items():
                self._by_program[key.split("\t")[1]].append((key, time))

    def times_of(self, form: Form) -> list[str]:
        passes = self._by_program.get(form.start[0], ())
        times = [time for key, time in passes if form.matches(call_of_pass(key))]
        return [*times, self._lapses[str(form)]] if str(form) in self._lapses else times


def fix_topics(cases: Cases, passes: Passes) -> Iterator[Topic]:
    """Yield a topic for each failing form and its error. Each takes its cases out of `cases`."""
    groups: dict[tuple[str, object], Cases] = defaultdict(list)
    for case in cases:
        if change := case.episode.change:
            form = change.form
            kind = (form.start[0], tuple(form.has), bool(form.lacks), form.folder)
            for error in case.episode.errors:
                groups[error, kind].append(case)
    taken: set[str] = set()
    for (error, _), group in sorted(groups.items(), key=lambda item: -count_sessions(item[1])):
        fixed = [case for case in group if case.episode.id not in taken]
        if fixed:
            form = _shared_form([case.episode.change for case in fixed if case.episode.change])
            own = [c for c in cases if c in fixed or _is_repeat(c.episode, error, form)]
            own = [case for case in own if case.episode.id not in taken]
            course = replay(own, passes.times_of(form))
            # A form that fails only now and then is left to be an error like any other.
            if not course.is_intermittent or course.holds:
                taken.update(case.episode.id for case in own)
                if not course.has_lapsed:
                    yield _topic(own, error, form, course)
    cases[:] = [case for case in cases if case.episode.id not in taken]


def replay(cases: Sequence[Case[Failure]], pass_times: Sequence[str]) -> Course:
    """Walk through a form's failures and passes, knowing only the past at each."""
    moments = [(case.episode.time, case) for case in cases]
    fixed_in: set[str] = set()
    warned: set[str] = set()
    passes_since_failure, is_intermittent = 0, False
    for _, case in sorted([*((time, None) for time in pass_times), *moments], key=lambda m: m[0]):
        if case is None:
            passes_since_failure += 1
            fixed_in.clear()
            continue
        session = case.reading.session
        is_intermittent = is_intermittent or (passes_since_failure > 0 and case is not cases[0])
        passes_since_failure = 0
        if len(fixed_in - {session}) >= SESSIONS_TO_HOLD:
            warned.add(session)
        if case.episode.change:
            fixed_in.add(session)
    # A form that works at other times was never the whole cause, so its work is no news.
    worked_before = any(time < cases[0].episode.time for time in pass_times)
    has_lapsed = passes_since_failure > 0
    is_intermittent = is_intermittent or (has_lapsed and worked_before)
    return Course(len(fixed_in) >= SESSIONS_TO_HOLD, len(warned), has_lapsed, is_intermittent)


def usual_change(cases: Sequence[Case[Failure]]) -> Change | None:
    """Return the shortest example of the change that was made most often."""
    changes = [case.episode.change for case in cases if case.episode.change]
    times = Counter(change.advice for change in changes)
    return min(changes, key=lambda one: (-times[one.advice], len(one.worked)), default=None)


def _shared_form(changes: Sequence[Change]) -> Form:
    forms = [change.form for change in changes]
    lacks = sorted({option for form in forms for option in form.lacks})
    return forms[0]._replace(start=common_start([form.start for form in forms]), lacks=lacks)


def _is_repeat(failure: Failure, error: str, form: Form) -> bool:
    anywhere = form._replace(folder=None)
    return error in failure.errors and any(map(anywhere.matches, calls_in(failure.command)))


def _topic(cases: Cases, error: str, form: Form, course: Course) -> Topic:
    change = usual_change(cases)
    assert change
    printed = cases[-1].episode.errors[error]
    place = f" in {as_code(form.folder)}" if form.folder else ""
    summary = (
        f"{as_code(str(form))}{place} fails with {quoted_error(printed)}. It works {change.advice}."
    )
    is_recurring = count_sessions(case for case in cases if case.episode.change) > 1
    # A program outside the project and the PATH was made for the moment.
    is_credible = change.is_named and not form.start[0].startswith(("/", "~", "$"))
    return Topic(
        kind="fix",
        marks=[mark_of("error", error, form.start[0], *form.has)],
        cases=cases,
        summary=summary,
        detail=f"{as_code(change.failed)} failed. {as_code(change.worked)} worked.",
        strength="strong" if is_recurring else "fair" if is_credible else "weak",
        error=printed,
        commands=[str(form)],
        fix=Fix(form, change, course.holds, course.warned),
    )
