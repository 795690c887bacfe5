"""Text formatting that commands share: hits, learnings, findings, logs and commit outcomes."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import gitmem
from gitmem.model.dates import iso
from gitmem.model.entry import HIDDEN_DEFAULTS
from gitmem.model.results import CommitOutcome
from gitmem.model.secrets import redact, redact_all, shortened
from gitmem.model.text import count, detail_start, one_line

_EXCERPT = 120
_DEFAULTS = (*HIDDEN_DEFAULTS, ("tier", "project"))


def hit_lines(hit: gitmem.Hit, *, full: bool = False, explain: bool = False) -> Iterator[str]:
    """Format a search result: a heading line, then an excerpt or the `full` text."""
    entry = hit.entry
    if hit.explanation["matched"] == "newest":
        score = iso(entry.created)[:10] if entry.created else "no date   "
    else:
        score = f"{hit.relevance:.2f}"
    kind = f"{entry.lesson.severity} {entry.type}" if entry.lesson else entry.type
    marks = []
    if hit.tier != "project":
        marks.append(f"from {hit.source}" if hit.source else hit.tier)
    if hit.stale:
        marks.append("stale")
    if hit.tier == "project" and not hit.reviewed:
        marks.append("unreviewed")
    if hit.branch:
        marks.append(f"on {hit.branch}")
    kind += f" ({', '.join(marks)})" if marks else ""
    yield f"{entry.id}  {score}  {kind}{retired_mark(entry)}: {one_line(entry.summary)}"
    if entry.lesson:
        parts = {"When": entry.lesson.trigger, "Prevention": entry.lesson.prevention}
        parts |= {"Impact": entry.lesson.impact} if full else {}
        width = None if full else 2 * _EXCERPT
        yield from (f"    {name}: {shortened(text, width)}" for name, text in parts.items() if text)
    if full:
        yield from _indented(entry.detail)
    elif not entry.lesson and (more := detail_start(redact(entry.summary), redact(entry.detail))):
        yield f"    {one_line(more, _EXCERPT)}"
    if explain:
        nudge = hit.explanation["impact_nudge"]
        moved = f", which counts {nudge:+.3f} in the order" if nudge else ""
        yield f"    why: {_score_parts(hit)}; impact {hit.impact:.2f}{moved}"


def retired_mark(entry: gitmem.MemoryEntry) -> str:
    successor = f", superseded by {entry.superseded_by}" if entry.superseded_by else ""
    return "" if entry.status == "active" else f" ({entry.status}{successor})"


def page_lines(page: gitmem.WikiPage) -> Iterator[str]:
    mark = "" if page.on_default_branch else " (unreviewed)"
    yield f"wiki {page.slug}  {page.relevance:.2f}{mark}: {one_line(page.title)}"
    yield f"    {shortened(page.tldr or page.body, 2 * _EXCERPT)}"


def note_lines(note: gitmem.Note) -> Iterator[str]:
    yield f"note {note.title}  {note.relevance:.2f}{'' if note.reviewed else ' (unreviewed)'}"
    yield f"    {shortened(note.text, 4 * _EXCERPT)}"


def entry_lines(hit: gitmem.Hit) -> Iterator[str]:
    """Format a learning for `show`, without its empty and default fields."""
    fields = hit.entry.to_dict()
    yield f"{fields.pop('id')}  {one_line(fields.pop('summary'))}"
    detail, lesson = fields.pop("detail"), fields.pop("lesson") or {}
    shown = {f"lesson {name}": value for name, value in lesson.items()} | fields
    shown |= {"impact": f"{hit.impact:.2f}", "reviewed": "yes" if hit.reviewed else "no"}
    shown["tier"] = f"source {hit.source}" if hit.source else hit.tier
    shown["on"] = hit.branch
    shown["anchors"] = list(map(str, hit.entry.anchors))
    shown["stale"] = "yes: its code has changed" if hit.stale else ""
    shown["path"] = shown.pop("path")
    rows = {name: v for name, v in shown.items() if v and (name, v) not in _DEFAULTS}
    width = max(map(len, rows)) + 1
    yield from (f"  {name + ':':<{width}} {_value(value, None)}" for name, value in rows.items())
    if detail.strip():
        yield ""
        yield from _indented(detail, "  ")


def outcome_line(outcome: CommitOutcome) -> str:
    if outcome.commit:
        return f"Committed as {outcome.commit[:7]} on {outcome.branch}."
    if not outcome.pending:
        return f"Not committed: {outcome.reason}."
    if "set to propose" in str(outcome.reason):
        return "It waits for `gitmem propose`, and is in use here meanwhile."
    later = "`gitmem deliver`" if "set to deliver" in str(outcome.reason) else "a later write"
    return f"Not committed yet: {outcome.reason}. It waits for {later} or `gitmem commit`."


def finding_lines(finding: gitmem.Finding) -> Iterator[str]:
    yield f"{finding.severity}: {finding}"
    if finding.hint:
        yield f"  hint: {finding.hint}"


def validation_lines(result: gitmem.Validation) -> Iterator[str]:
    errors = sum(finding.severity == "error" for finding in result.findings)
    yield from (f"Completed {path}" for path in result.fixed)
    yield from (line for finding in result.findings for line in finding_lines(finding))
    yield (
        f"Checked {count(result.checked, 'file')}: {count(errors, 'error')}, "
        f"{count(len(result.findings) - errors, 'warning')}."
    )


def hook_lines(states: Sequence[gitmem.HookState]) -> Iterator[str]:
    reached = [state.name for state in states if state.reached]
    missed = [state for state in states if not state.reached]
    if reached:
        yield f"Git hooks: {', '.join(reached)}."
    if missed:
        yield "gitmem cannot safely add itself to these hooks. It works without them; or add:"
    for state in missed:
        where = "" if state.path.endswith((".yml", ".yaml")) else ", near the top"
        yield f"# to {state.path}{where}"
        yield from (state.lines or "").split("\n")


def source_line(source: gitmem.Source) -> str:
    state = f"at {source.commit[:7]}" if source.commit else "not fetched; run `gitmem sync`"
    if not source.accepted:
        state = f"not accepted; if you trust it, run `gitmem source accept {source.name}`"
    return f"Source {source.name} ({one_line(source.url)}): {state}"


def event_line(event: gitmem.UsageEvent) -> str:
    evidence = f" by {event.commit[:7]}" if event.commit else ""
    place = (event.recorded_in or "journal")[:7]
    return f"{place}  {iso(event.time)}  {event.id}  {event.kind}{evidence}"


def audit_line(record: gitmem.AuditRecord) -> str:
    what = shortened(", ".join((*record.ids, *record.paths)) or record.note or "", _EXCERPT)
    who = f"{f'token {record.token}' if record.token else record.who} via {record.interface}"
    commit = f"  ({record.commit[:7]})" if record.commit else ""
    return f"{iso(record.time)}  {who}  {record.action} {what}".rstrip() + commit


def revision_lines(revision: gitmem.Revision) -> Iterator[str]:
    if revision.commit and revision.time:
        yield f"{revision.commit[:7]}  {iso(revision.time)}  {revision.author}  {revision.action}"
    else:
        yield f"not committed  {revision.action}"
    if revision.action == "moved":
        yield f"  to {revision.path}"
    for change in revision.changes:
        is_obvious = change.field in ("id", "created") or (change.field, change.new) in _DEFAULTS
        if revision.action != "created" or not is_obvious:
            yield from _change_lines(change)


def first_few(lines: Sequence[str], limit: int) -> list[str]:
    """Return the first lines, and then a count of the rest."""
    rest = len(lines) - limit
    return [*lines[:limit], f"and {rest:,} more"] if rest > 0 else list(lines)


def _change_lines(change: gitmem.FieldChange) -> Iterator[str]:
    # Before the comparison, which would part a private key's lines from its heading.
    old, new = redact_all(change.old), redact_all(change.new)
    are_lists = isinstance(old, list) and isinstance(new, list)
    if old is None:
        yield f"  {change.field}: {_value(new)}"
    elif old == new:
        yield f"  {change.field}: a secret changed"
    elif are_lists and sorted(map(str, old)) != sorted(map(str, new)):
        steps = [f"+{item}" for item in new if item not in old]
        steps += [f"-{item}" for item in old if item not in new]
        yield f"  {change.field}: {_value(steps, None)}"
    elif isinstance(new, str) and (max(len(old), len(new)) > 40 or "\n" in old + new):
        from difflib import unified_diff  # Kept off the path of recall.

        yield f"  {change.field}:"
        diff = list(unified_diff(old.splitlines(), new.splitlines(), n=0, lineterm=""))[2:]
        yield from (f"    {line[0]} {line[1:]}" for line in diff if not line.startswith("@@"))
    else:
        yield f"  {change.field}: {_value(old)} -> {_value(new) if new else '(none)'}"


def _score_parts(hit: gitmem.Hit) -> str:
    parts = hit.explanation
    if parts["matched"] == "file":
        return "its globs or its text name the path"
    if parts["matched"] != "text":
        return "among the newest"
    if "sentence" in parts:
        scores = f"best sentence {parts['sentence']:.2f}, whole query {parts['whole']:.2f}"
        return f"{scores}, against {parts['luck']:.2f} by luck"
    meaning = "not used"
    if parts["meaning"] is not None:
        meaning = f"{parts['meaning']:.2f} x {parts['meaning_weight']:.2f}"
    more = {"close words": parts["close_words"], "company": parts["company"]}
    for name, value in more.items():
        if round(value, 2):
            meaning += f" {'-' if value < 0 else '+'} {name} {abs(value):.2f}"
    return (
        f"keywords {parts['keywords']:.2f} + meaning {meaning}, against {parts['luck']:.2f} "
        f"by luck; has {parts['coverage']:.0%} of the query's words"
    ) + ("; close enough in meaning alone" if parts["paraphrase"] == 1 else "")


def _indented(text: str, indent: str = "    ") -> Iterator[str]:
    return (line and indent + line for line in text.rstrip().splitlines())


def _value(value: Any, width: int | None = _EXCERPT) -> str:
    return shortened(", ".join(map(str, value)) if isinstance(value, list) else str(value), width)
