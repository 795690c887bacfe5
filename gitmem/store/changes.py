"""A change to a file, and the commit message that describes a list of changes."""

import re
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass

from gitmem.model.secrets import redact
from gitmem.model.text import count, one_line

_SUBJECT_WIDTH = 72
_MAX_LISTED = 50
# Hosts close issues, notify people and skip pipelines on what a message says.
_UNSAFE_PATTERNS = (
    (r"\w+://\S+", "a link"),
    (r"(?<!\S)[#@]+(?=\S)", ""),
    (r"[#@!](?=\w)", " "),
    (r"(?i)\b(gh)-(?=\d)", r"\1 "),
    (r"[\[{]", "("),
    (r"[\]}]", ")"),
    (r"\*{3}", ""),
    # gitmem itself reads evidence from these.
    (r"(?i)\b(learning)-(?=\w+:)", r"\1 "),
    (r"(?i)\b(reverts) (?=commit)", r"\1 the "),
)


@dataclass(frozen=True, kw_only=True)
class Change:
    """One changed file. `action` is a verb such as learn; `note` goes in the commit's body."""

    path: str
    action: str
    summary: str
    id: str = ""
    type: str = ""
    note: str = ""


def commit_message(template: str, changes: Sequence[Change], trailers: Sequence[str] = ()) -> str:
    """Return a subject from the `commit_subject` template, a list of changes and the trailers."""
    learnings = [change for change in changes if change.id]
    first = (learnings or changes)[0]
    parts = {"action": first.action, "summary": first.summary, "id": first.id, "type": first.type}
    if len(learnings) > 1:
        actions = " and ".join(dict.fromkeys(change.action for change in learnings))
        action = "record" if "learn" in actions or actions.count(" and ") > 1 else actions
        parts = {"action": action, "summary": count(len(learnings), "learning")}
    if "{summary}" not in template and not parts.get("id"):
        parts["id"] = parts["summary"]
    room = max(20, _SUBJECT_WIDTH - len(_fill_template(template, parts | {"summary": ""})) - 1)
    parts["summary"] = _sanitize(parts["summary"], room) or first.id
    body = [line for change in learnings[:_MAX_LISTED] for line in _body_lines(change)]
    if len(learnings) > _MAX_LISTED:
        body.append(f"and {len(learnings) - _MAX_LISTED:,} more")
    sections = (_fill_template(template, parts), "\n".join(body), "\n".join(trailers))
    return "\n\n".join(filter(None, sections)) + "\n"


def _body_lines(change: Change) -> list[str]:
    head = f"{change.action} {change.id}"
    if not change.note:
        return [head]
    note = textwrap.wrap(change.note, _SUBJECT_WIDTH, initial_indent="  ", subsequent_indent="  ")
    return [f"{head} {_sanitize(change.summary, _SUBJECT_WIDTH - len(head))}".rstrip(), *note]


def _fill_template(template: str, parts: dict[str, str]) -> str:
    return one_line(re.sub(r"\{(\w+)\}", lambda name: parts.get(name[1], ""), template))


def _sanitize(summary: str, width: int) -> str:
    """Remove secrets and whatever a git host would act on, and cut the text to `width`."""
    text = "".join(char for char in one_line(redact(summary)) if char.isprintable())
    for pattern, replacement in _UNSAFE_PATTERNS:
        text = re.sub(pattern, replacement, text)
    text = one_line(text)
    # Commit linters written in JavaScript count an emoji as two characters.
    width -= min(sum(ord(char) > 0xFFFF for char in text[:width]), width // 2)
    if len(text) > width:
        text = text[: width + 1].rpartition(" ")[0] or text[:width]
    return text.rstrip(" .,:;!?")
