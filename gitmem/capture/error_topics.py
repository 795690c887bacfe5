"""Grouping errors over sessions, with what cleared them.

An error that edits clear is ordinary work, such as a red test or a compiler's complaint. One that
a command clears, or that stays in session after session, is about the environment.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator

from gitmem.capture.episodes import Failure
from gitmem.capture.fix_topics import Cases, usual_change
from gitmem.capture.topics import Topic, as_code, commonest, count_sessions, mark_of, quoted_error
from gitmem.model.event import hashed
from gitmem.search.word_weights import weigh
from gitmem.search.words import terms_in
from gitmem.shell.forms import calls_in
from gitmem.shell.output import sounds_like_error

# With no remedy to show, so many sessions must have it.
_SESSIONS_WITHOUT_REMEDY = 3


def error_topics(cases: Cases, harmless: Counter[str]) -> Iterator[Topic]:
    """Yield a topic for each error that several sessions had, unless it is ordinary work.

    `harmless` counts, by a line's hash, the sessions in which a passing command printed it.
    """
    by_error: dict[str, Cases] = defaultdict(list)
    for case in cases:
        for error in case.episode.errors if case.episode.jobs and not case.episode.rule else ():
            by_error[error].append(case)
    recurring = [
        error
        for error, own in by_error.items()
        if count_sessions(own) > max(1, 3 * harmless[hashed("error", error)])
    ]
    # "Task failed" and "2 errors" come with every kind of error.
    weights = {
        sentence.text: sum(term.rarity for term in sentence.terms.values())
        for sentence in weigh(recurring)
        if len(sentence.terms) > 2 and not all(term.is_everyday for term in sentence.terms.values())
    }
    taken: set[str] = set()
    for error in sorted(weights, key=lambda error: -count_sessions(by_error[error])):
        own = by_error[error]
        # One failure prints several lines, and needs one draft.
        if 2 * sum(case.episode.id not in taken for case in own) > len(own):
            lines = Counter(line for case in own for line in case.episode.errors if line in weights)
            usual = [line for line, times in lines.items() if 2 * times > len(own)]
            usual.sort(
                key=lambda line: (not sounds_like_error(_printed(line, own)), -weights[line])
            )
            if topic := _error_topic(usual, own):
                taken.update(case.episode.id for case in own)
                yield topic


def _printed(error: str, cases: Cases) -> str:
    return next(c.episode.errors[error] for c in reversed(cases) if error in c.episode.errors)


def _error_topic(errors: list[str], cases: Cases) -> Topic | None:
    """Return the topic of failures that mostly print these lines, of which the first says most."""
    failures = [case.episode for case in cases]
    remedy = _remedy(cases)
    was_edited = sum(bool(failure.edited) and failure.is_cleared for failure in failures)
    days = {failure.time[:10] for failure in failures}
    stays = min(count_sessions(cases), len(days)) >= _SESSIONS_WITHOUT_REMEDY
    if not (remedy or (stays and 3 * was_edited <= len(failures))):
        return None
    printed = _printed(errors[0], cases)
    job = commonest(failure.jobs[-1] for failure in failures)
    program = job.split()[0]
    change = usual_change(cases) if remedy else None
    example = change.failed if change else commonest(failure.command for failure in failures)
    remark = max((failure.remark for failure in failures), key=lambda text: _shared(text, printed))
    detail = [f"{as_code(example)} failed."] if example != job else []
    if change and change.advice in remedy:
        detail.append(f"{as_code(change.worked)} worked.")
        job = " ".join([*_shared_variables(failures), job])
    if remark and not remedy:
        detail.append(f"An agent said: {remark}")
    return Topic(
        kind="error",
        marks=[mark_of("error", error, program) for error in errors],
        cases=cases,
        summary=f"{as_code(job)} can fail with {quoted_error(printed)}. {remedy}".strip(),
        detail="\n".join(detail),
        strength="strong",
        error=printed,
    )


def _shared_variables(failures: list[Failure]) -> list[str]:
    """Return the variables that every failing line set, which may be why it failed."""
    each = [{v for call in calls_in(one.command) for v in call.variables} for one in failures]
    return sorted(set.intersection(*each))


def _shared(text: str, other: str) -> int:
    return len(set(terms_in(text)).intersection(terms_in(other)))


def _remedy(cases: Cases) -> str:
    """Describe what cleared an error in at least two sessions, or return nothing."""
    cleared = [case for case in cases if case.episode.is_cleared]

    def best(remedies: Callable[[Failure], Iterable[str]]) -> tuple[int, str]:
        sessions = defaultdict(set)
        for reading, failure in cleared:
            for remedy in remedies(failure):
                sessions[remedy].add(reading.session)
        return max(((len(own), name) for name, own in sessions.items()), default=(0, ""))

    def commands_run(failure: Failure) -> Iterator[str]:
        return (_program_of(line) for line in failure.ran if not failure.edited)

    change = usual_change(cleared)
    times_run, program = best(commands_run)
    lines = (line for _, failure in cleared for line in failure.ran if _program_of(line) == program)
    options = [
        (
            count_sessions(c for c in cleared if c.episode.change),
            f"It works {change and change.advice}.",
        ),
        (times_run, f"Running {as_code(commonest(lines))} clears it."),
        (best(lambda failure: ["left"] * failure.left_sandbox)[0], "It works outside the sandbox."),
    ]
    sessions, text = max(options, key=lambda option: option[0])
    # Most errors are cleared by chance once or twice.
    return text if sessions > 1 and 3 * sessions >= count_sessions(cleared) else ""


def _program_of(line: str) -> str:
    return " ".join(word for call in calls_in(line)[:1] for word in call.head)
