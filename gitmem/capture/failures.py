"""Following a conversation's commands and edits, to find its failures and what cleared them."""

import difflib
import re
from collections.abc import Callable, Iterator
from itertools import takewhile
from typing import Any

from gitmem.capture.changes import find_change, shown_as
from gitmem.capture.episodes import Episodes, Failure
from gitmem.clients.transcripts import Step
from gitmem.model.event import hashed
from gitmem.model.text import one_line
from gitmem.shell.commands import hides_failure, is_refused, reads_as_failure, unwrap
from gitmem.shell.forms import Call, calls_in, head_of
from gitmem.shell.lint import lint_findings
from gitmem.shell.output import error_rows, message_rows, without_particulars

# Within so many commands a changed one counts as a fix, and within so many a failure may clear.
_FIX_WINDOW, _CLEAR_WINDOW = 5, 25
_MAX_FAILURES, _MAX_PASSES, _MAX_ERRORS, _MAX_LISTED = 300, 1000, 14, 6
_ERROR_WIDTH, _REMARK_WIDTH, _DIFF_LINES = 240, 280, 6
# In an output this short, the first lines are the error whatever their words.
_SHORT_OUTPUT = 25
_MERGE_CONFLICT = re.compile(
    r"(?m)^CONFLICT \(|^error: could not apply |git (?:rebase|merge) --abort"
)
_FAILED_TEST = re.compile(r"^\W*(?:FAIL(?:ED)?\b|\(fail\))")

# Takes a text and a width.
Scrub = Callable[[str, int], str]


class FailureFinder:
    """Adds to `episodes`. The failures that are still open are listed in `state`, as JSON.

    A step's command, folder and path come scrubbed. Of its other texts, only what is kept is.
    """

    def __init__(self, episodes: Episodes, state: dict[str, Any], scrub: Scrub) -> None:
        self._episodes, self._scrub = episodes, scrub
        # Each has its place in `episodes.failures`, its folder, and the commands since then.
        self._open: list[dict[str, Any]] = state.setdefault("open", [])

    def add(self, step: Step) -> None:
        if step.kind == "command":
            self._add_command(step)
        elif step.kind == "edit":
            for _, failure in self._open_failures():
                self._add_edit(failure, step)
        elif step.kind == "reply":
            for watch, failure in self._open_failures():
                if watch["age"] <= 1 and not failure.remark:
                    failure.remark = one_line(self._scrub(step.text, _REMARK_WIDTH))

    def _open_failures(self) -> list[tuple[dict[str, Any], Failure]]:
        return [(watch, self._episodes.failures[watch["place"]]) for watch in self._open]

    def _add_command(self, step: Step) -> None:
        line, folder = step.command, step.folder
        calls = calls_in(line, folder)
        is_hidden = not all(call.is_checked for call in calls)
        seems_failed = step.has_failed or reads_as_failure(step.output)
        has_failed = step.has_failed or (is_hidden and seems_failed)
        jobs = _jobs_of(calls)
        new = []
        if has_failed or (jobs and is_hidden):
            new = self._failures_in(step, line, calls, has_failed=has_failed)
        for watch, failure in self._open_failures():
            watch["age"] += 1
            again = next((one for one in new if _is_same(one, failure)), None)
            if again:
                # Only what is done after the last attempt can have cleared it.
                new.remove(again)
                watch |= {"age": 0, "command": line, "folder": folder}
                failure.ran, failure.edited = [], failure.edited if failure.rule else []
            elif self._clears(failure, watch, step, calls) or watch["age"] > _CLEAR_WINDOW:
                self._open.remove(watch)
        for failure in new[: _MAX_FAILURES - len(self._episodes.failures)]:
            place = len(self._episodes.failures)
            self._open.append({"place": place, "age": 0, "command": line, "folder": folder})
            self._episodes.failures.append(failure)
        if not step.has_failed:
            self._note_pass(step, calls, seems_failed=seems_failed)

    def _failures_in(
        self, step: Step, line: str, calls: list[Call], *, has_failed: bool
    ) -> list[Failure]:
        """Return one failure for each lint rule, or else one for the errors if it `has_failed`."""
        if _MERGE_CONFLICT.search(step.output):
            return []
        jobs = _jobs_of(calls)
        shown = " && ".join(shown_as(call) for call in calls if call.is_acting) or line
        common: dict[str, Any] = {"time": step.time, "command": one_line(shown, 200), "jobs": jobs}
        failures = []
        for rule, *texts in lint_findings(step.output) if jobs else ():
            path, message, code = (self._scrub(text, _ERROR_WIDTH) for text in texts)
            found: dict[str, Any] = {"rule": rule, "path": path.removeprefix("./"), "code": code}
            failures.append(
                Failure(id=f"{step.id} {rule}", errors={rule: message}, **found, **common)
            )
        errors = {} if failures or not has_failed else dict(self._errors_in(step.output))
        if errors:
            failures.append(Failure(id=step.id, errors=errors, **common))
        return failures

    def _errors_in(self, output: str) -> Iterator[tuple[str, str]]:
        rows = message_rows(output)
        first = [row for row in rows if not row[0].isspace()] if len(rows) < _SHORT_OUTPUT else []
        # A usage text follows the error, and has words such as "missing" of its own.
        errors = [row for row in error_rows(rows) if not row.lstrip().startswith("-")]
        for row in list(dict.fromkeys([*errors[:1], *first[:2], *errors]))[:_MAX_ERRORS]:
            printed = one_line(self._scrub(row, _ERROR_WIDTH))
            key = error_key(printed)
            if " " in key and not _FAILED_TEST.match(printed):
                yield key, printed

    def _clears(
        self, failure: Failure, watch: dict[str, Any], step: Step, calls: list[Call]
    ) -> bool:
        """Tell whether a command that lacks a failure's error has done its job. If not, note it."""
        jobs = _jobs_of(calls)
        if not (step.has_failed or failure.rule) and watch["age"] <= _FIX_WINDOW:
            failed = calls_in(watch["command"], watch["folder"])
            change = find_change(failed, calls, "\n".join(list(failure.errors.values())[:3]))
            # After an edit or another command, only the error can say that the change did it.
            is_cause = change and (change.is_named or not (failure.edited or failure.ran))
            if change and is_cause and not is_refused(step.output):
                failure.change, failure.is_cleared = change, True
                return True
        own_jobs = failure.jobs if failure.rule else failure.jobs[-1:]
        if set(own_jobs) & set(jobs):
            failure.is_cleared = not step.has_failed or bool(failure.rule)
            failure.left_sandbox = step.is_outside_sandbox and not failure.edited
            # The remedy may be on the same line, as in `make clean && make`.
            before = zip((call for call in calls if call.is_acting), jobs, strict=True)
            others = takewhile(lambda pair: pair[1] not in failure.jobs, before)
            failure.ran += [shown_as(call) for call, _ in others]
            return failure.is_cleared
        if not step.has_failed:
            ran = [*failure.ran, *(shown_as(call) for call in calls if call.is_acting)]
            failure.ran = list(dict.fromkeys(ran))[:_MAX_LISTED]
        return False

    def _add_edit(self, failure: Failure, edit: Step) -> None:
        path = edit.path
        if path not in failure.edited and len(failure.edited) < _MAX_LISTED:
            failure.edited.append(path)
        if failure.rule and not failure.diff and path.endswith(failure.path):
            # A linter that runs in a subfolder prints only the path's end.
            failure.path = path
            diff = _changed_lines(edit)
            is_that_line = failure.code and any(failure.code in line for line in diff)
            if len(diff) <= _DIFF_LINES and (is_that_line or failure.rule in "".join(diff)):
                failure.diff = "\n".join(self._scrub(line, _ERROR_WIDTH) for line in diff)

    def _note_pass(self, step: Step, calls: list[Call], *, seems_failed: bool) -> None:
        episodes, may_have_failed = self._episodes, seems_failed or hides_failure(step.output)
        for call in calls:
            is_sure = (call.is_checked or not may_have_failed) and not call.is_prepared
            key = pass_key(call)
            if is_sure and (key in episodes.passes or len(episodes.passes) < _MAX_PASSES):
                episodes.passes[key] = step.time
        if seems_failed and all(call.is_checked for call in calls) and _jobs_of(calls):
            lines = (hashed("error", line) for line, _ in self._errors_in(step.output))
            episodes.harmless = list(dict.fromkeys([*episodes.harmless, *lines]))[:_MAX_PASSES]


def error_key(line: str) -> str:
    """Return what is left of an error line wherever and whenever it is printed."""
    return " ".join(re.findall(r"-*[^\W\d][\w'-]*", without_particulars(line)))


def pass_key(call: Call) -> str:
    return "\t".join([call.folder, *call.head, *sorted(set(call.options))])


def call_of_pass(key: str) -> Call:
    folder, *words = key.split("\t")
    return Call(words, [], folder)


def _jobs_of(calls: list[Call]) -> list[str]:
    return [" ".join(head_of(unwrap(call.words))) for call in calls if call.is_acting]


def _is_same(one: Failure, other: Failure) -> bool:
    return bool(one.errors.keys() & other.errors.keys())


def _changed_lines(edit: Step) -> list[str]:
    old, new = ([line.strip() for line in text[:5000].split("\n")] for text in (edit.old, edit.new))
    diff = list(difflib.unified_diff(old, new, n=0, lineterm=""))[2:]
    return [f"{line[0]} {line[1:]}" for line in diff if line[0] != "@" and line[1:]]
