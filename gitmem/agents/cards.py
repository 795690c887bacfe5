"""A card is a learning as an agent gets it: one labelled, escaped line."""

import zlib
from typing import TYPE_CHECKING, NamedTuple

from gitmem.model.text import detail_start, one_line

if TYPE_CHECKING:
    from gitmem.model.results import Hit

_DETAIL_WIDTH, _LESSON_WIDTH = 320, 200


class Card(NamedTuple):
    id: str
    tier: str
    source: str | None
    severity: str | None
    label: str
    summary: str
    detail: str = ""

    @property
    def line(self) -> str:
        start = f"- {self.id} [{self.label}] {self.summary}"
        return f"{start} | {self.detail}" if self.detail else start

    @property
    def key(self) -> str:
        """Its key in the sent log. It changes with the text, so an edit is sent again."""
        text = f"{self.summary}\n{self.detail}".encode("utf-8", "replace")
        return f"{self.id} {zlib.crc32(text):x}"

    def without_detail(self) -> "Card":
        return self._replace(detail="")


def card_of(hit: "Hit") -> Card:
    # Imported here, since a hook that reads its cards from the trigger index needs neither.
    from gitmem.model.entry import severity_of
    from gitmem.model.secrets import sanitize_for_model

    entry, severity = hit.entry, severity_of(hit.entry)
    labels = [f"{severity} lesson" if severity else entry.type]
    if hit.tier != "project":
        labels.append(f"from {hit.source}" if hit.source else f"{hit.tier} tier")
    elif not hit.reviewed:
        labels.append("unreviewed")
    if hit.stale:
        labels.append("stale: its code has changed")
    start = detail_start(entry.summary, sanitize_for_model(entry.detail[:4000]))
    detail, lesson = one_line(start, _DETAIL_WIDTH), entry.lesson
    if lesson:
        parts = {"When": lesson.trigger, "Impact": lesson.impact, "Prevention": lesson.prevention}
        texts = {label: sanitize_for_model(text) for label, text in parts.items() if text}
        lines = (f"{label}: {one_line(text, _LESSON_WIDTH)}" for label, text in texts.items())
        detail = " | ".join(lines) or detail
    summary = one_line(sanitize_for_model(entry.summary))
    return Card(entry.id, hit.tier, hit.source, severity, ", ".join(labels), summary, detail)
