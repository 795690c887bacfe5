"""A card is a learning as an agent gets it: one labelled, escaped line."""

import re
import zlib
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from gitmem.model.entry import MemoryEntry
    from gitmem.model.results import Hit

# In characters. Most learnings fit whole, and three cards fit the default budget.
_WIDTH, _BRANCH_WIDTH = 520, 60
# A card is a paraphrase if another has this share of its terms.
_PARAPHRASE_SHARE, _SHORT_CARD_TERMS = 0.6, 15


class Card(NamedTuple):
    """A learning's line in parts. `terms` are its stems, with spaces between them."""

    id: str
    severity: str | None
    label: str
    summary: str
    detail: str
    terms: str
    tier: str = "project"
    source: str | None = None

    @property
    def line(self) -> str:
        start = f"- {self.id} [{self.label}] {self.summary}"
        return f"{start} | {self.detail}" if self.detail else start

    @property
    def key(self) -> str:
        """Its key in the sent log. It changes with the text, so an edit is sent again."""
        text = f"{self.summary}\n{self.detail}".encode("utf-8", "replace")
        return f"{self.id} {zlib.crc32(text):x}"

    def repeats(self, terms: str, *, is_ranked: bool = False) -> bool:
        """Tell whether a card with these `terms` has said this in other words.

        In a short card, one word may be the whole point. So it must add nothing, unless it
        `is_ranked` below the other for a task, which would have named that word.
        """
        own = set(self.terms.split())
        new = own.difference(terms.split())
        is_close = len(new) <= (1 - _PARAPHRASE_SHARE) * len(own)
        if len(own) > _SHORT_CARD_TERMS:
            return is_close
        has_new_number = any(term[0].isdigit() for term in new)
        return bool(own) and (not new or (is_ranked and is_close and not has_new_number))

    def labelled(
        self, tier: str, source: str | None, *, reviewed: bool, stale: bool, branch: str | None
    ) -> "Card":
        """Add what does not follow from the learning's own file."""
        labels = [self.label]
        if tier != "project":
            labels.append(f"from {source}" if source else f"{tier} tier")
        elif not reviewed:
            labels.append("unreviewed")
        if branch:
            labels.append("on " + re.sub(r"[^\w ./-]", "?", branch)[:_BRANCH_WIDTH])
        if stale:
            labels.append("stale: its code has changed")
        return self._replace(tier=tier, source=source, label=", ".join(labels))


def card_of(hit: "Hit") -> Card:
    return plain_card(hit.entry).labelled(
        hit.tier, hit.source, reviewed=hit.reviewed, stale=hit.stale, branch=hit.branch
    )


def plain_card(entry: "MemoryEntry") -> Card:
    """Return the card of a learning, before it is `labelled`."""
    # Imported here, since a hook that reads its cards from the trigger index needs none of them.
    from gitmem.model.entry import severity_of
    from gitmem.model.excerpt import excerpt_of
    from gitmem.search.words import terms_in

    severity = severity_of(entry)
    summary, detail, is_whole = excerpt_of(entry, _WIDTH)
    label = (f"{severity} lesson" if severity else entry.type) + ("" if is_whole else ", excerpt")
    terms = " ".join(sorted(set(terms_in(f"{summary} {detail}"))))
    return Card(entry.id, severity, label, summary, detail, terms)
