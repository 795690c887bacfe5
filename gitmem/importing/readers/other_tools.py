"""Recognise the records of other memory tools, and convert them to a learning's fields."""

import re
from typing import Any

from gitmem.importing.field_mapping import type_named
from gitmem.importing.readers.record import Fields, NothingToImport
from gitmem.importing.summaries import first_sentences
from gitmem.model.entry import STATUSES
from gitmem.model.normalize import canonical_name
from gitmem.model.text import one_line


def is_trw(names: set[str]) -> bool:
    return not names.isdisjoint(("q_value", "promoted_to_claude_md", "recurrence", "nudge_line"))


def is_mulch(names: set[str]) -> bool:
    return {"classification", "recorded_at", "type"} <= names


def is_tx(names: set[str]) -> bool:
    return not names.isdisjoint(("usage_count", "outcome_score"))


def is_beads(names: set[str]) -> bool:
    return {"_type", "key", "value"} <= names or {"issue_type", "id", "title"} <= names


def is_memory_server(names: set[str]) -> bool:
    return {"name", "observations"} <= names or {"from", "to", "relation_type"} <= names


def from_beads(record: Fields) -> Fields:
    """Convert what `bd remember` stored. The same file lists the team's issues."""
    given = _non_empty(record)
    if "value" not in given:
        raise NothingToImport("issues are tasks, not learnings")
    return {"id": given.get("key"), "content": given["value"]}


def from_memory_server(record: Fields) -> Fields:
    """Convert an entity of the MCP memory server, with all of its observations."""
    given = _non_empty(record)
    facts = _as_list(given.get("observations"))
    if not facts:
        raise NothingToImport("relations and bare names say nothing alone")
    summary = first_sentences(one_line(facts[0]), one_line(str(given.get("name", ""))))
    is_complete = len(facts) == 1 and summary.endswith(facts[0])
    detail = "" if is_complete else "\n".join(f"- {fact}" for fact in facts)
    return {"summary": summary, "detail": detail, "type": type_named(str(given.get("entity_type")))}


def from_trw(record: Fields) -> Fields:
    """Convert a TRW entry, dropping its scores and counters: gitmem computes its own."""
    given = _non_empty(record)
    fields = _pick(given, "id", "summary", "detail", "tags", "type", "created")
    status = str(given.get("status", "active")).lower()
    evidence = _as_list(given.get("evidence"))
    more = [f"Evidence: {'; '.join(evidence)}"] if evidence else []
    if status not in STATUSES:
        more.append(f"Status: {status}")
        status = "obsolete"
    fields["status"] = status
    fields["detail"] = _paragraphs(fields.get("detail"), *more)
    fields["keywords"] = _as_list(given.get("domain"))
    anchors = given.get("anchors")
    if isinstance(anchors, list):
        fields["files"] = [one.get("file") for one in anchors if isinstance(one, dict)]
    if number := re.fullmatch(r"[01](?:\.\d+)?", str(given.get("impact"))):
        impact = float(number[0])
        fields["importance"] = "high" if impact >= 0.7 else "medium" if impact >= 0.4 else "low"
    return fields


def from_mulch(record: Fields) -> Fields:
    given = _non_empty(record)
    fields = _pick(given, "id", "type", "tags") | {"created": given.get("recorded_at")}
    name = str(given.get("title") or given.get("name") or "").strip()
    text = str(given.get("content") or given.get("description") or given.get("rationale") or "")
    more = [f"Resolution: {given['resolution']}"] if "resolution" in given else []
    if isinstance(evidence := given.get("evidence"), dict):
        more.append("Evidence: " + ", ".join(f"{kind} {what}" for kind, what in evidence.items()))
    # A name is often a slug, which says little alone.
    is_sentence = ("title" in given and len(name.split()) >= 5) or not text
    fields["summary"] = name if is_sentence else first_sentences(one_line(text), name)
    fields["detail"] = _paragraphs("" if str(fields["summary"]).endswith(text) else text, *more)
    folders = [f"{folder.rstrip('/')}/" for folder in _as_list(given.get("dir_anchors"))]
    fields["files"] = [*_as_list(given.get("files")), *folders]
    if str(given.get("classification")).lower() == "foundational":
        fields["importance"] = "high"
    if str(given.get("status")).lower() in ("archived", "deprecated"):
        fields["status"] = "obsolete"
    return fields


def from_tx(record: Fields) -> Fields:
    scores = ("usage_count", "last_used_at", "outcome_score", "relevance_score")
    return {name: value for name, value in _non_empty(record).items() if name not in scores}


def _non_empty(record: Fields) -> Fields:
    return {canonical_name(name): value for name, value in record.items() if value}


def _pick(given: Fields, *names: str) -> Fields:
    return {name: given[name] for name in names if name in given}


def _as_list(value: Any) -> list[str]:
    return [str(one) for one in (value if isinstance(value, list) else [value]) if one]


def _paragraphs(*parts: Any) -> str:
    return "\n\n".join(str(part) for part in parts if part)
