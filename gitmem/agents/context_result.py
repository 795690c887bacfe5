"""The result of `Memory.context`: what context_builder.py built, plus the full learnings."""

from collections.abc import Sequence
from dataclasses import dataclass

from gitmem.agents.cards import Card
from gitmem.agents.context_builder import build_context, ids_by_store
from gitmem.agents.context_search import Request
from gitmem.agents.sent_log import clear_log
from gitmem.learnings.find import hits_with_ids
from gitmem.model.findings import invalid
from gitmem.model.results import Hit
from gitmem.notes.read import Note
from gitmem.store.store import Store

_MIN_BUDGET = 100


@dataclass(frozen=True, kw_only=True)
class Context:
    """The `text` to send an agent, which is empty if nothing matches, and its parts.

    `more_notes` did not fit, `omitted` counts such learnings, and `repeated` were sent before.
    `excerpts` has what the text says of each learning besides its summary. `observed` has the
    command fixes that were seen in this clone, and are no learnings yet.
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
    observed: tuple[str, ...] = ()


def context(project: Store, request: Request, *, compacted: bool) -> Context:
    if request.budget is not None and request.budget < _MIN_BUDGET:
        message, hint = f"must be {_MIN_BUDGET} or more", "It is a number of tokens."
        raise invalid("bad_filter", message, hint, field="budget")
    if compacted:
        clear_log(project)
    built = build_context(project, request)
    hits = dict(built.hits)
    missing = [card for card in built.cards if card.id not in hits]
    for store, ids in ids_by_store(project, missing):
        hits |= {hit.entry.id: hit for hit in hits_with_ids(store, set(ids))}

    def hits_of(cards: Sequence[Card]) -> tuple[Hit, ...]:
        return tuple(hits[card.id] for card in cards if card.id in hits)

    return Context(
        text=built.text,
        results=hits_of(built.results),
        warnings=hits_of(built.warnings),
        excerpts={card.id: card.detail for card in built.cards},
        notes=tuple(built.notes),
        more_notes=tuple(built.more_notes),
        index=built.overview,
        omitted=built.omitted,
        repeated=tuple(dict.fromkeys(built.repeated)),
        observed=tuple(fix.text for fix in built.fixes),
    )
