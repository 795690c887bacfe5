"""Grouping the lint findings that several sessions had, each with an edit that mended it."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from posixpath import commonpath, splitext

from gitmem.capture.episodes import Failure
from gitmem.capture.fix_topics import Cases
from gitmem.capture.topics import Topic, as_code, commonest, count_sessions, mark_of, quoted_error

# A strict linter would fill the inbox, so its rarer rules are only fair.
_MAX_STRONG = 5
_SESSIONS_IF_STRONG, _OPENING_WORDS = 3, 3


def lint_topics(cases: Cases) -> Iterator[Topic]:
    by_rule: dict[str, Cases] = defaultdict(list)
    for case in cases:
        if case.episode.rule:
            by_rule[case.episode.rule].append(case)
    groups = [own for own in map(_usual_findings, by_rule.values()) if count_sessions(own) > 1]
    groups.sort(key=count_sessions, reverse=True)
    for rank, own in enumerate(groups):
        is_strong = rank < _MAX_STRONG and count_sessions(own) >= _SESSIONS_IF_STRONG
        yield _topic_of_rule(own, is_strong=is_strong)


def _usual_findings(cases: Cases) -> Cases:
    """Return the findings with a rule's usual message. One name may stand for many checks."""
    by_opening: dict[str, Cases] = defaultdict(list)
    for case in cases:
        # Quotes hold the particulars, and a label such as `G304:` is a check's name.
        message = re.sub(r"`[^`]*`|\"[^\"]*\"", "", case.episode.errors[case.episode.rule])
        label = re.match(r"[\w-]+:", message)
        by_opening[label[0] if label else str(message.split()[:_OPENING_WORDS])].append(case)
    usual = max(by_opening.values(), key=count_sessions)
    # Messages that open with a name are all different.
    return usual if count_sessions(usual) > 1 else cases


def _topic_of_rule(cases: Cases, *, is_strong: bool) -> Topic:
    example = _example(cases)
    rule, message = example.rule, example.errors[example.rule]
    # An edit that names the rule switches it off for a line, and is shown after a real mend.
    longest_first = sorted((case.episode for case in cases), key=lambda one: -len(one.diff))
    edits = {rule in failure.diff: failure for failure in longest_first if failure.diff}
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
        strength="strong" if is_strong else "fair",
        error=f"{message} ({rule})",
        terms=frozenset([rule]),
        files=_globs_of(cases),
    )


def _example(cases: Cases) -> Failure:
    """Return a finding with the commonest message, or else with the shortest."""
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
