"""Grouping the lint rules that several sessions broke, each with an edit that mended it."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from posixpath import commonpath, splitext

from gitmem.capture.episodes import Failure
from gitmem.capture.fix_topics import Cases
from gitmem.capture.topics import (
    Topic,
    as_code,
    commonest,
    count_sessions,
    distinct_cases,
    mark_of,
    quoted_error,
)

# A strict linter would fill the inbox, so its rarer rules share one draft.
_MAX_RULES_APART, _MAX_RULES_TOGETHER = 5, 15


def lint_topics(cases: Cases) -> Iterator[Topic]:
    by_rule: dict[str, Cases] = defaultdict(list)
    for case in cases:
        if case.episode.rule:
            by_rule[case.episode.rule].append(case)
    groups = [own for own in by_rule.values() if count_sessions(own) > 1]
    groups.sort(key=count_sessions, reverse=True)
    apart = _MAX_RULES_APART if len(groups) > _MAX_RULES_APART + 1 else len(groups)
    yield from map(_topic_of_rule, groups[:apart])
    if groups[apart:]:
        yield _topic_of_rules(groups[apart:][:_MAX_RULES_TOGETHER])


def _topic_of_rule(cases: Cases) -> Topic:
    example = _example(cases)
    rule, message = example.rule, example.errors[example.rule]
    # An edit that names the rule switches it off for a line, and is shown after a real mend.
    edits = {rule in case.episode.diff: case.episode for case in cases if case.episode.diff}
    mended = [
        f"This edit to {edit.path} cleared it:\n```diff\n{edit.diff}\n```"
        for _, edit in sorted(edits.items())
    ]
    job = _job_of(cases)
    return Topic(
        kind="lint",
        marks=[mark_of("lint", rule)],
        cases=cases,
        summary=f"{job} rejects code that breaks {as_code(rule)}: {quoted_error(message)}",
        detail="\n".join(mended),
        strength="strong" if count_sessions(cases) > 2 or mended else "fair",
        error=f"{message} ({rule})",
        terms=frozenset([rule]),
        files=_globs_of(cases),
    )


def _topic_of_rules(groups: list[Cases]) -> Topic:
    examples = list(map(_example, groups))
    cases = distinct_cases(case for group in groups for case in group)
    rules = ", ".join(as_code(example.rule) for example in examples)
    return Topic(
        kind="lint",
        marks=[mark_of("lint rules"), *(mark_of("lint", example.rule) for example in examples)],
        cases=cases,
        summary=f"{_job_of(cases)} has further rules that several sessions broke: {rules}"[:480],
        detail="\n".join(f"- {e.rule}: {quoted_error(e.errors[e.rule])}" for e in examples),
        strength="strong",
        files=_globs_of(cases),
    )


def _example(cases: Cases) -> Failure:
    """Return a finding with the rule's usual message, or else with its shortest."""
    failures = [case.episode for case in cases]
    times = Counter(one.errors[one.rule] for one in failures)
    return min(failures, key=lambda one: (-times[one.errors[one.rule]], len(one.errors[one.rule])))


def _job_of(cases: Cases) -> str:
    return as_code(commonest(case.episode.jobs[-1] for case in cases))


def _globs_of(cases: Cases) -> list[str]:
    """Return globs for the kinds of file that had findings, under their shared folder."""
    by_suffix = defaultdict(list)
    for path in (case.episode.path for case in cases):
        if not path.startswith(("/", "~", "..")) and ":" not in path:
            by_suffix[splitext(path)[1]].append(path.replace("\\", "/").rpartition("/")[0])
    globs = (f"{commonpath(folders)}/**/*{suffix}" for suffix, folders in by_suffix.items())
    return [glob.removeprefix("/") for glob in globs]
