"""A handout as the Python API gives it."""

from collections.abc import Sequence
from dataclasses import dataclass

from gitmem.agents.cards import Card
from gitmem.agents.context_builder import Request, compose
from gitmem.agents.delivery_log import forget_told
from gitmem.learnings.find import hits_with_ids
from gitmem.learnings.results import Hit
from gitmem.model.findings import invalid
from gitmem.notes.read import Note
from gitmem.store.store import Store
from gitmem.store.tiers import stores_of

_LEAST_BUDGET = 100


@dataclass(frozen=True, kw_only=True)
class Context:
    """`text` is what to hand an agent, and empty if nothing fits. The rest is what it is made of.

    `more_notes` did not fit, `omitted` counts such learnings, and `repeated` were told before.
    `excerpts` has what the text says of each learning besides its summary.
    """

    text: str
    results: tuple[Hit, ...]
    warnings: tuple[Hit, ...]
    excerpts: dict[str, str]
    notes: tuple[Note, ...]
    more_notes: tuple[str, ...]
    index: str
    omitted: int
    repeated: tuple[str, ...]


def context(project: Store, request: Request, *, compacted: bool) -> Context:
    if request.budget is not None and request.budget < _LEAST_BUDGET:
        message, hint = f"must be {_LEAST_BUDGET} or more", "It is a number of tokens."
        raise invalid("bad_filter", message, hint, field="budget")
    if compacted:
        forget_told(project)
    handout = compose(project, request)
    hits = dict(handout.hits)
    missing = [card for card in handout.cards if card.id not in hits]
    for store in stores_of(project, list({card.tier for card in missing})):
        ids = {
            card.id for card in missing if (card.tier, card.source) == (store.tier, store.source)
        }
        hits |= {hit.entry.id: hit for hit in hits_with_ids(store, ids)}

    def of(cards: Sequence[Card]) -> tuple[Hit, ...]:
        return tuple(hits[card.id] for card in cards if card.id in hits)

    return Context(
        text=handout.text,
        results=of(handout.results),
        warnings=of(handout.warnings),
        excerpts={card.id: card.rest for card in handout.cards},
        notes=tuple(handout.notes),
        more_notes=tuple(handout.more_notes),
        index=handout.index,
        omitted=handout.omitted,
        repeated=tuple(dict.fromkeys(handout.repeated)),
    )
