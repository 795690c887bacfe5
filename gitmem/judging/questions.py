"""Putting cases to the writer."""

from collections.abc import Sequence
from typing import Any

from gitmem.judging.cases import LONGEST_BODY, Case, is_cut, open_cases
from gitmem.judging.verdicts import ANSWERS, judged_keys, record_verdict
from gitmem.llm.writer import Question, Writer, object_of
from gitmem.model.dates import iso
from gitmem.model.entry import MemoryEntry, body_of
from gitmem.model.errors import GitmemError
from gitmem.store.store import Store

_BATCH, _MOST_CASES = 5, 100
INSTRUCTIONS = """\
You are tidying a team's memory for coding agents. Give each case a `verdict` and a short `reason`.

A pair is `same` if both make one main point, `contradicting` if nobody can follow or believe \
both, and `both` otherwise, as for two facts on one topic. In doubt, say `both`. For `same`, name \
the id to `keep`, and write one `summary` that stands alone and a `detail`, which together lose no \
fact of either. For `contradicting`, name the id to `keep` only if you can tell which holds today.

A stale learning comes with the diff of its code. It `holds` if it is still true, is `obsolete` if \
it no longer applies, and gets `reword`, with a new `summary` and `detail`, if it would be true in \
other words.

Keep commands and names exactly as they are, add no fact of your own, and leave empty what does \
not apply."""


def case_json(case: Case) -> dict[str, Any]:
    """Return a case as a model is shown it."""
    shown = {"key": case.key, "kind": case.kind, "learnings": list(map(_shown, case.entries))}
    return shown | ({"diff": case.diff} if case.diff else {})


def ask_writer(store: Store, writer: Writer) -> None:
    """Record the writer's verdicts on as many open cases as its budget allows."""
    cases = open_cases(store, judged_keys(store), _MOST_CASES)
    batches = (cases[start : start + _BATCH] for start in range(0, len(cases), _BATCH))
    questions = [question for question in map(_question, batches) if writer.spend_on(question)]
    for question in store.reporter.track("Judging", questions):
        try:
            answers = writer.ask(question)["cases"]
        except GitmemError as error:
            store.reporter.notice(f"The other cases stay open, as {error}. {error.hint}")
            return
        for answer in answers:
            try:
                record_verdict(store, answer["key"], answer["verdict"], **answer)
            except GitmemError as error:
                store.reporter.notice(f"Left out the answer on {answer['key']}: {error}.")
    if len(questions) * _BATCH < len(cases):
        store.reporter.notice("The writer's budget is spent. Run this again for more cases.")


def _shown(entry: MemoryEntry) -> dict[str, Any]:
    fields = {
        "id": entry.id,
        "created": entry.created and iso(entry.created)[:10],
        "summary": entry.summary,
        "detail": body_of(entry)[:LONGEST_BODY],
        "cut": is_cut(entry),
    }
    return {name: value for name, value in fields.items() if value}


def _question(cases: Sequence[Case]) -> Question:
    fields = {
        "key": {"type": "string", "enum": [case.key for case in cases]},
        "verdict": {"type": "string", "enum": [*ANSWERS["pair"], *ANSWERS["stale"]]},
        **{name: {"type": "string"} for name in ("reason", "keep", "summary", "detail")},
    }
    answers = {"type": "array", "items": object_of(fields), "maxItems": len(cases)}
    return Question(INSTRUCTIONS, list(map(case_json, cases)), object_of({"cases": answers}))
