"""A model's verdicts. They wait in this clone, and change nothing until a user applies them."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gitmem.consolidation.merge import check_wording
from gitmem.filesystem.atomic import read_state, write_state
from gitmem.index.catalog import read_entries
from gitmem.judging.cases import Case, case_of, is_cut
from gitmem.model.entry import MemoryEntry
from gitmem.model.errors import GitmemError
from gitmem.model.findings import invalid
from gitmem.model.secrets import shortened
from gitmem.store.store import Store
from gitmem.store.write_lock import write_lock

ANSWERS = {"pair": ("same", "contradicting", "both"), "stale": ("holds", "reword", "obsolete")}
_REASON_WIDTH = 300


@dataclass(frozen=True, kw_only=True)
class Verdict:
    """A model's answer to the case `key`, with its `reason`.

    For a pair, `verdict` is same, contradicting or both, and `keep` is the id that stays, if one
    must go. For a stale learning it is holds, reword or obsolete. `summary` and `detail` are new
    words, for same and reword.
    """

    key: str
    verdict: str
    entries: tuple[MemoryEntry, ...]
    reason: str = ""
    keep: str | None = None
    summary: str | None = None
    detail: str | None = None


def record_verdict(store: Store, key: str, verdict: str, /, **answer: str) -> Verdict:
    """Check and keep a verdict. `answer` may have its reason, keep, summary and detail."""
    case = _current_case(store, key)
    if case is None:
        message = "no open case has this key; its learnings may have changed"
        raise GitmemError("conflict", message, "Ask for the cases again.", field="key")
    if verdict not in ANSWERS[case.kind]:
        hint = f"Use one of: {', '.join(ANSWERS[case.kind])}."
        raise invalid("schema", "does not fit this case", hint, field="verdict")
    record = {"verdict": verdict, "reason": shortened(answer.get("reason", ""), _REASON_WIDTH)}
    if verdict in ("same", "contradicting") and (answer.get("keep") or verdict == "same"):
        record["keep"] = answer.get("keep") or case.entries[0].id
        if record["keep"] not in key.split("+")[:-1]:
            raise invalid("schema", "is not one of the pair", "Give one of its ids.", field="keep")
    if verdict == "reword" and not answer.get("summary"):
        raise invalid("schema", "is missing", "Give the learning's new words.", field="summary")
    if verdict in ("same", "reword") and answer.get("summary"):
        wording = {name: answer.get(name, "") for name in ("summary", "detail")}
        # A new detail would drop the part that the model has not seen.
        if any(map(is_cut, case.entries)):
            del wording["detail"]
        record |= check_wording(case.entries[0], wording)
    with write_lock(store):
        write_state(_file(store), read_state(_file(store)) | {key: record})
    return Verdict(key=key, entries=case.entries, **record)


def judged_keys(store: Store) -> set[str]:
    return set(read_state(_file(store)))


def waiting_verdicts(store: Store) -> list[Verdict]:
    """Return the verdicts that are not closed, and whose learnings are as the model saw them."""
    records = {key: record for key, record in read_state(_file(store)).items() if record}
    cases = filter(None, (_current_case(store, key) for key in records))
    return [Verdict(key=case.key, entries=case.entries, **records[case.key]) for case in cases]


def close_verdicts(store: Store, keys: Collection[str]) -> None:
    """Drop the verdicts but keep their keys, so that the same question is not asked again."""
    with write_lock(store):
        write_state(_file(store), read_state(_file(store)) | dict.fromkeys(keys))


def forget_verdicts(store: Store, ids: Collection[str]) -> None:
    """Remove the verdicts on these learnings, as they may quote them."""
    records: dict[str, Any] = read_state(_file(store))
    kept = {key: record for key, record in records.items() if set(key.split("+")).isdisjoint(ids)}
    if kept != records:
        write_state(_file(store), kept)


def _current_case(store: Store, key: str) -> Case | None:
    ids = key.split("+")[:-1]
    entries = [entry for entry in read_entries(store, "id", *ids) if entry.status == "active"]
    case = case_of(store, entries) if len(entries) == len(ids) and len(ids) in (1, 2) else None
    return case if case and case.key == key else None


def _file(store: Store) -> Path:
    return store.state.folder / "verdicts.json"
