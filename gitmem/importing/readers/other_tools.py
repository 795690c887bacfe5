"""The records of TRW, mulch and tx, in the terms of a learning."""

import re
from typing import Any

from gitmem.importing.readers.record import Fields
from gitmem.importing.summaries import opening_of
from gitmem.model.entry import STATUSES
from gitmem.model.normalize import canonical_name


def is_trw(names: set[str]) -> bool:
    return not names.isdisjoint(("q_value", "promoted_to_claude_md", "recurrence", "nudge_line"))


def is_mulch(names: set[str]) -> bool:
    return {"classification", "recorded_at", "type"} <= names


def is_tx(names: set[str]) -> bool:
    return not names.isdisjoint(("usage_count", "outcome_score"))


def from_trw(record: Fields) -> Fields:
    """Its scores and counters are left behind: gitmem computes its own."""
    given = _filled(record)
    fields = _taken(given, "id", "summary", "detail", "tags", "type", "created")
    status = str(given.get("status", "active")).lower()
    fields["status"] = status if status in STATUSES else "obsolete"
    evidence = _listed(given.get("evidence"))
    more = [f"Evidence: {'; '.join(evidence)}"] * bool(evidence)
    more += [f"Status: {status}"] * (status not in STATUSES)
    fields["detail"] = _paragraphs(fields.get("detail"), *more)
    fields["keywords"] = _listed(given.get("domain"))
    anchors = given.get("anchors")
    if isinstance(anchors, list):
        fields["files"] = [one.get("file") for one in anchors if isinstance(one, dict)]
    if re.fullmatch(r"[01](?:\.\d+)?", impact := str(given.get("impact"))):
        levels = ("low", "medium", "high")
        fields["importance"] = levels[(float(impact) >= 0.4) + (float(impact) >= 0.7)]
    return fields


def from_mulch(record: Fields) -> Fields:
    given = _filled(record)
    fields = _taken(given, "id", "type", "tags") | {"created": given.get("recorded_at")}
    name = str(given.get("title") or given.get("name") or "").strip()
    text = str(given.get("content") or given.get("description") or given.get("rationale") or "")
    more = [f"Resolution: {given['resolution']}"] if "resolution" in given else []
    if isinstance(evidence := given.get("evidence"), dict):
        more.append("Evidence: " + ", ".join(f"{kind} {what}" for kind, what in evidence.items()))
    # A name is often a slug, which says little alone.
    is_sentence = ("title" in given and len(name.split()) >= 5) or not text
    lead = " ".join(text.split())
    fields["summary"] = (
        name if is_sentence else opening_of(f"{name}: {lead}" if name else lead, after=len(name))
    )
    fields["detail"] = _paragraphs("" if str(fields["summary"]).endswith(text) else text, *more)
    folders = [f"{folder.rstrip('/')}/" for folder in _listed(given.get("dir_anchors"))]
    fields["files"] = [*_listed(given.get("files")), *folders]
    if given.get("classification") == "foundational":
        fields["importance"] = "high"
    if given.get("status") in ("archived", "deprecated"):
        fields["status"] = "obsolete"
    return fields


def from_tx(record: Fields) -> Fields:
    scores = ("usage_count", "last_used_at", "outcome_score", "relevance_score")
    return {name: value for name, value in _filled(record).items() if name not in scores}


def _filled(record: Fields) -> Fields:
    return {canonical_name(name): value for name, value in record.items() if value}


def _taken(given: Fields, *names: str) -> Fields:
    return {name: given[name] for name in names if name in given}


def _listed(value: Any) -> list[str]:
    return [str(one) for one in (value if isinstance(value, list) else [value]) if one]


def _paragraphs(*parts: Any) -> str:
    return "\n\n".join(str(part) for part in parts if part)
