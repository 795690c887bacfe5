"""A draft: a topic as people and models see it, with its evidence."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from gitmem.capture.episodes import Failure, Remark
from gitmem.capture.topics import Topic, as_code, quoted_error
from gitmem.model.text import one_line
from gitmem.promotion.block import END, START
from gitmem.shell.forms import Form

_MAX_EVIDENCE = 4
SHORTEST_KEY = 4


@dataclass(frozen=True, kw_only=True)
class Evidence:
    """What happened in one session. `session` is a hash, as in usage events."""

    time: datetime
    session: str
    client: str
    text: str


@dataclass(frozen=True, kw_only=True)
class Draft:
    """A learning that waits in the inbox.

    `kind` is fix, error, lint, correction or request; commit, if `mine` proposed it; or stranded,
    if it has lost its branch.
    `evidence` is from some of its `sessions`. `commands`, `error` and `files` will bring the
    learning up. `instruction` is the `path:line` of an instruction file that has the failing form.
    `worded` says that the writer wrote the summary.
    """

    key: str
    kind: str
    summary: str
    detail: str
    sessions: int
    evidence: tuple[Evidence, ...]
    commands: tuple[str, ...] = ()
    error: str = ""
    files: tuple[str, ...] = ()
    instruction: str | None = None
    worded: bool = False


def split_keys(
    given: Sequence[str], keys: Sequence[str], is_named: Callable[[str, str], bool]
) -> tuple[list[str], list[str]]:
    """Return those of `keys` that are named, and what is given that may name other drafts."""
    own: list[str] = []
    others = []
    for name in (name.strip().lower() for name in given):
        found = [key for key in keys if len(name) >= SHORTEST_KEY and is_named(key, name)]
        if len(found) == 1:
            own += found
        else:
            own += keys if name == "all" else []
            others.append(name)
    return list(dict.fromkeys(own)), others


def draft_of(
    topic: Topic, instructions: Mapping[str, str], wording: Mapping[str, Any] | None = None
) -> Draft:
    """Build a draft. `instructions` are files' texts by path, and `wording` is the writer's."""
    place, line = _line_with(topic.fix.form, instructions) if topic.fix else (None, "")
    detail = [(wording or {}).get("detail"), topic.detail]
    if place:
        detail.append(f"{place} may be why agents try it: {as_code(line)}")
    return Draft(
        key=topic.key,
        kind=topic.kind,
        summary=wording["summary"] if wording else topic.summary,
        detail="\n".join(filter(None, detail)),
        sessions=len(topic.sessions),
        evidence=_evidence_of(topic),
        commands=tuple(topic.commands),
        error=topic.error,
        files=tuple(topic.files),
        instruction=place,
        worded=bool(wording),
    )


def _evidence_of(topic: Topic) -> tuple[Evidence, ...]:
    """Describe the sessions that have most to say, each once, oldest first."""
    best: dict[str, Evidence] = {}
    for reading, episode in topic.cases:
        parts = _of_failure(episode, topic) if isinstance(episode, Failure) else _of_remark(episode)
        text, time = " ".join(parts), datetime.fromisoformat(episode.time)
        if reading.session not in best or len(text) > len(best[reading.session].text):
            session, client = reading.session, reading.client
            best[session] = Evidence(time=time, session=session, client=client, text=text)
    distinct = {evidence.text: evidence for evidence in best.values()}
    chosen = sorted(distinct.values(), key=lambda one: -len(one.text))[:_MAX_EVIDENCE]
    if len(chosen) == 1:
        # Where all sessions say the same, the first and the last show over how long.
        chosen = list(dict.fromkeys([next(iter(best.values())), *chosen]))
    return tuple(sorted(chosen, key=lambda one: one.time))


def _of_failure(failure: Failure, topic: Topic) -> Iterator[str]:
    lines = list(failure.errors.values())
    printed = max(lines, key=lambda line: len(set(line.split()) & set(topic.error.split())))
    where = f" {failure.rule} in {failure.path}" if failure.rule else ""
    yield f"{as_code(failure.command)} failed with{where} {quoted_error(printed)}."
    if failure.change:
        yield f"{as_code(failure.change.worked)} then worked."
    elif failure.diff:
        yield f"The edit: {as_code(one_line(failure.diff, 300))}"
    elif failure.left_sandbox:
        yield "It passed outside the sandbox."
    elif failure.is_cleared and failure.ran and not failure.edited:
        yield f"It passed after {', '.join(map(as_code, failure.ran[-2:]))}."
    if failure.remark:
        yield f'The agent said: "{failure.remark}"'


def _of_remark(remark: Remark) -> Iterator[str]:
    if remark.stopped:
        what = "an edit to " if remark.is_about_file else ""
        verb = "rejected" if remark.kind == "rejection" else "interrupted after"
        yield f"The person {verb} {what}{as_code(remark.stopped)}."
    yield f'{"They" if remark.stopped else "The person"} said: "{one_line(remark.text)}"'
    if remark.instead:
        yield f"The agent went on with {as_code(remark.instead)}."


def _line_with(form: Form, instructions: Mapping[str, str]) -> tuple[str | None, str]:
    """Find the first line that has a failing form, or else its wrapper alone in a code span."""
    if form.lacks or form.folder:
        rest = "".join(f"(?!.*{re.escape(option)})" for option in form.lacks) + r"(?!.*\bcd )"
    else:
        rest = ""
    flags = "".join(rf"(?=[^`|;&]* {re.escape(word)}(?![\w-]))" for word in form.has)
    start = " +".join(map(re.escape, form.start))
    patterns = [rf"^{rest}.*?(?<![\w/.-]){start}(?![\w:/-]){flags}"]
    if len(form.start) == 2 and not (form.has or rest):
        patterns.append(rf"`{re.escape(form.start[0])}`")
    for pattern in map(re.compile, patterns):
        for path, text in sorted(instructions.items()):
            is_promoted = False
            for number, line in enumerate(text.split("\n"), 1):
                is_promoted = START in line or (is_promoted and END not in line)
                if not is_promoted and pattern.search(line[:1000]):
                    return f"{path}:{number}", one_line(line, 200)
    return None, ""
