"""Formatting a review as text, Markdown, CI annotations or SARIF, with learnings' text escaped."""

import hashlib
import json
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict
from typing import Any
from urllib.parse import quote

from gitmem import __version__
from gitmem.model.findings import Finding
from gitmem.model.secrets import redact, redact_all, shortened
from gitmem.model.text import count, one_line
from gitmem.review.changes import LearningChange, count_actions
from gitmem.review.review import LEVELS, Review

# GitHub refuses a comment of over 65,536 characters.
_MAX_MARKDOWN = 60_000
_VALUE_WIDTH = 400
# More added learnings, or findings of one kind, than this are summed up.
_MOST_LISTED = 10
_EXAMPLES, _EXAMPLE_WIDTH = 3, 100
_ALWAYS_LISTED = ("attack", "allowed_secret", "trust", "applies")
_SEE_ALL = "`gitmem review --format json` lists all"
_GITLAB_SEVERITIES = {"error": "critical", "warning": "minor", "note": "info"}
_UNLISTED = ("summary", "created", "imported", "status", "source_type")

Escape = Callable[[str], str]


def as_data(review: Review) -> dict[str, Any]:
    changes = [
        {"action": c.action, "id": c.entry.id, "path": c.entry.path, "summary": c.entry.summary}
        | {"fields": list(map(asdict, c.fields))}
        for c in review.changes
    ]
    blocks, findings = list(map(asdict, review.blocks)), list(map(asdict, review.findings))
    data = {"base": review.base, "changes": changes, "blocks": blocks, "findings": findings}
    return dict(redact_all(data))


def as_text(review: Review) -> str:
    lines = [_headline(review)]
    for head, details in _items(review, _plain):
        lines += [head, *(f"    {detail}" for detail in details)]
    return "".join(f"{line}\n" for line in lines)


def as_markdown(review: Review) -> str:
    text = f"### gitmem review\n\n{_headline(review)}\n\n"
    items = list(_items(review, _markdown))
    for number, (head, details) in enumerate(items):
        item = "".join([f"- {head}\n", *(f"  - {detail}\n" for detail in details)])
        if len(text) + len(item) > _MAX_MARKDOWN:
            return f"{text}- and {len(items) - number:,} more; {_SEE_ALL}\n"
        text += item
    return text


def as_github_annotations(review: Review) -> str:
    def escaped(text: str, more: str = "") -> str:
        return re.sub(f"[%{more}]", lambda found: f"%{ord(found[0]):02X}", _plain(text))

    lines = []
    for finding in review.findings:
        level = "notice" if finding.severity == "note" else finding.severity
        place = f"file={escaped(finding.path or '', ':,')},line={finding.line or 1}"
        message = escaped(_sentence(finding))
        lines.append(f"::{level} {place},title=gitmem {finding.kind}::{message}")
    return "".join(f"{line}\n" for line in (*lines, _headline(review)))


def as_gitlab_code_quality(review: Review) -> str:
    items = [
        {
            "description": _plain(_sentence(finding)).replace("<", "‹"),
            "check_name": f"gitmem/{finding.kind}",
            "fingerprint": _fingerprint(finding),
            "severity": _GITLAB_SEVERITIES[finding.severity],
            "location": {"path": finding.path or ".", "lines": {"begin": finding.line or 1}},
        }
        for finding in review.findings
    ]
    return json.dumps(items, indent=2) + "\n"


def as_sarif(review: Review) -> str:
    def result(finding: Finding) -> dict[str, Any]:
        # In SARIF, brackets make a link and braces a placeholder.
        text = re.sub(r"[\[\]\\]", r"\\\g<0>", _plain(_sentence(finding)))
        text = text.replace("{", "{{").replace("}", "}}")
        place = {
            "artifactLocation": {"uri": quote(finding.path or ".", errors="replace")},
            "region": {"startLine": finding.line or 1},
        }
        return {
            "ruleId": finding.kind,
            "level": finding.severity,
            "message": {"text": text},
            "locations": [{"physicalLocation": place}],
            "partialFingerprints": {"gitmem/v1": _fingerprint(finding)},
        }

    rules = [{"id": kind} for kind in sorted({finding.kind for finding in review.findings})]
    tool = {"driver": {"name": "gitmem", "version": __version__, "rules": rules}}
    run = {"tool": tool, "results": list(map(result, review.findings))}
    schema = "https://json.schemastore.org/sarif-2.1.0.json"
    return json.dumps({"$schema": schema, "version": "2.1.0", "runs": [run]}, indent=2) + "\n"


FORMATS: dict[str, Callable[[Review], str]] = {
    "text": as_text,
    "markdown": as_markdown,
    "github": as_github_annotations,
    "gitlab": as_gitlab_code_quality,
    "sarif": as_sarif,
}


def _headline(review: Review) -> str:
    severities: list[str] = [finding.severity for finding in review.findings]
    changed = count_actions(review.changes)
    found = ", ".join(count(severities.count(level), level) for level in LEVELS)
    return f"Learnings since {review.base[:7]}: {changed or 'no change'}. Found {found}."


def _items(review: Review, escape: Escape) -> Iterator[tuple[str, list[str]]]:
    """Yield each item's heading and details. No line starts with text from a learning."""
    yield from _finding_items(review.findings, escape)
    added = [change for change in review.changes if change.action == "added"]
    is_bulk = len(added) > _MOST_LISTED
    if is_bulk:
        yield f"added {len(added):,} learnings; {_SEE_ALL}", list(_sum_up(added, escape))
    for change in review.changes:
        if not (is_bulk and change.action == "added"):
            head = f"{change.action} {change.entry.id}: {escape(change.entry.summary)}"
            yield head, list(_field_lines(change, escape))
    for block in review.blocks:
        moves = {"added": block.added, "removed": block.removed, "changed": block.changed}
        details = [f"{name}: {escape(', '.join(ids))}" for name, ids in moves.items() if ids]
        yield f"promoted block in {escape(block.path)}", details


def _finding_items(findings: Sequence[Finding], escape: Escape) -> Iterator[tuple[str, list[str]]]:
    """Yield the findings. Of a kind that floods the report, give a few and count the rest."""
    kinds = defaultdict(list)
    for finding in findings:
        kinds[finding.severity, finding.kind].append(finding)
    for (severity, kind), own in kinds.items():
        # Harmless findings of these kinds must not be able to crowd out a harmful one.
        is_flood = len(own) > _MOST_LISTED and kind not in _ALWAYS_LISTED
        for finding in own[:_EXAMPLES] if is_flood else own:
            hints = [f"hint: {escape(finding.hint)}"] if finding.hint else []
            yield f"{severity}: {escape(str(finding))}", hints
        if is_flood:
            more = f"{len(own) - _EXAMPLES:,} more of the kind {escape(kind)}"
            yield f"{severity}: and {more}; {_SEE_ALL}", []


def _sum_up(added: Sequence[LearningChange], escape: Escape) -> Iterator[str]:
    """Say what many new learnings are, where they are from, and which reach agents unasked."""
    entries = [change.entry for change in added]
    tallies = {
        "types": Counter(entry.type for entry in entries),
        "from": Counter(
            entry.source_ref.partition("#")[0] for entry in entries if entry.source_ref
        ),
        "tags": Counter(tag for entry in entries for tag in entry.tags),
    }
    for name, tally in tallies.items():
        common = [f"{shortened(one, 40)} ({number:,})" for one, number in tally.most_common(5)]
        rest = f" and {len(tally) - len(common):,} more" if len(tally) > len(common) else ""
        if tally:
            yield f"{name}: {escape(', '.join(common))}{rest}"
    groups = {
        "pinned": [entry for entry in entries if entry.promotion == "pinned"],
        "set off by a command": [entry for entry in entries if entry.commands],
        "such as": entries,
    }
    for name, group in groups.items():
        for entry in group[:_EXAMPLES]:
            yield f"{name} {entry.id}: {escape(shortened(entry.summary, _EXAMPLE_WIDTH))}"
        if len(group) > _EXAMPLES and group is not entries:
            yield f"{name}: {len(group) - _EXAMPLES:,} more"


def _field_lines(change: LearningChange, escape: Escape) -> Iterator[str]:
    for field in change.fields:
        old, new = (
            redact(", ".join(value) if isinstance(value, list) else str(value or "(none)"))
            for value in (field.old, field.new)
        )
        # In a long text, start shortly before the first difference.
        differing = (at for at, (a, b) in enumerate(zip(old, new, strict=False)) if a != b)
        first = next(differing, min(len(old), len(new))) if len(old + new) > _VALUE_WIDTH else 0
        start = max(first - 40, 0)
        prefix = "…" if start else ""
        old, new = (escape(prefix + one_line(text[start:], _VALUE_WIDTH)) for text in (old, new))
        if change.action != "added":
            yield f"{field.field}: {old} → {new}"
        elif field.field not in _UNLISTED:
            yield f"{field.field}: {new}"


def _sentence(finding: Finding) -> str:
    text = ": ".join(filter(None, (finding.field, finding.message)))
    return f"{text.rstrip('.')}. {finding.hint}".strip()


def _fingerprint(finding: Finding) -> str:
    """Hash a finding without its line number, which moves."""
    parts = (finding.kind, finding.id, finding.path, finding.field, redact(finding.message))
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:32]


def _plain(text: str) -> str:
    """Make text one line, without secrets, hidden characters or CI runner commands."""
    letters = (c if c.isprintable() else f"\\u{ord(c):04x}" for c in one_line(redact(text)))
    return "".join(letters).replace("##[", "## [")


def _markdown(text: str) -> str:
    def word(found: re.Match[str]) -> str:
        # Hosts turn these into links and notifications whatever is escaped, except in code.
        if re.search(r"[@#!%~&$]\w|://|www\.|GH-\d", found[0], re.IGNORECASE):
            return "`" + found[0].translate(str.maketrans("`<>", "'‹›")) + "`"
        escaped = re.sub(r"[\\`*_\[\]|~$&]", r"\\\g<0>", found[0])
        return escaped.replace("<", "&lt;").replace(">", "&gt;")

    return re.sub(r"\S+", word, _plain(text))
