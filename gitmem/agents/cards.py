"""A learning as an agent gets it: one labelled line, from which its text cannot escape."""

import zlib
from typing import TYPE_CHECKING, NamedTuple

from gitmem.model.text import beyond_summary, one_line

if TYPE_CHECKING:
    from gitmem.learnings.results import Hit

_DETAIL, _LESSON_PART = 320, 200


class Card(NamedTuple):
    id: str
    tier: str
    source: str | None
    severity: str | None
    label: str
    summary: str
    rest: str = ""

    @property
    def line(self) -> str:
        return f"- {self.id} [{self.label}] {self.summary}" + f" | {self.rest}" * bool(self.rest)

    @property
    def key(self) -> str:
        """It changes with the text, so that an edited learning is told again."""
        text = f"{self.summary}\n{self.rest}".encode("utf-8", "replace")
        return f"{self.id} {zlib.crc32(text):x}"

    def brief(self) -> "Card":
        return self._replace(rest="")


def card_of(hit: "Hit") -> Card:
    from gitmem.model.entry import severity_of
    from gitmem.model.quoting import as_data

    entry, severity = hit.entry, severity_of(hit.entry)
    labels = [f"{severity} lesson" if severity else entry.type]
    labels += [f"from {hit.source}" if hit.source else f"{hit.tier} tier"] * (hit.tier != "project")
    labels += ["unreviewed"] * (hit.tier == "project" and not hit.reviewed)
    labels += ["stale: its code has changed"] * hit.stale
    rest = one_line(beyond_summary(entry.summary, as_data(entry.detail[:4000])), _DETAIL)
    if entry.lesson:
        lesson = entry.lesson
        parts = {"When": lesson.trigger, "Impact": lesson.impact, "Prevention": lesson.prevention}
        told = (f"{k}: {one_line(as_data(v), _LESSON_PART)}" for k, v in parts.items() if v)
        rest = " | ".join(told) or rest
    summary = one_line(as_data(entry.summary))
    return Card(entry.id, hit.tier, hit.source, severity, ", ".join(labels), summary, rest)
