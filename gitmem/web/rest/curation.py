"""Routes for promotion, consolidation, verification, health and status."""

from dataclasses import asdict, replace

from pydantic import Field

from gitmem import GitmemError, Memory, MemoryEntry, PromotionResult, Verification
from gitmem.api import serialize
from gitmem.model.dates import iso
from gitmem.web.rest.common import Body, Client, Data, Paged, api_router, with_notices
from gitmem.web.site import install_model, model_state

router = api_router("curation")


class Promotion(Body):
    pin: list[str] = Field(default=[], description="Ids to promote whatever their impact.")
    unpin: list[str] = Field(default=[], description="Ids to promote by impact again.")
    demote: list[str] = Field(default=[], description="Ids never to promote.")


class Selection(Body):
    ids: list[str] = Field(min_length=1)


@router.get("/promotion")
def plan_promotion(visitor: Client) -> Data:
    """Show what a promotion would change now."""
    return _with_outcome(visitor.memory().promote(dry_run=True))


@router.post("/promotion")
def promote(visitor: Client, body: Promotion | None = None) -> Data:
    """Update the instruction files."""
    body, memory = body or Promotion(), visitor.memory()
    if body.unpin or (body.demote and body.pin):
        _dry_run(visitor.memory(lambda _: None), body)
    result = memory.demote(*body.demote) if body.demote else memory.promote(*body.pin)
    if body.demote and body.pin:
        result = _combine(result, memory.promote(*body.pin))
    # Last, because only a real promotion refuses an edited block or a merge in progress.
    for id in body.unpin:
        memory.update(id, promotion=None)
    if body.unpin:
        result = _combine(result, memory.promote())
    return with_notices(visitor, _with_outcome(result))


@router.post("/consolidation")
def consolidate(visitor: Client, body: Selection) -> Data:
    """Merge these learnings with their duplicates, or prune them if they have faded."""
    result = visitor.memory().consolidate(*body.ids, apply=True)
    retired = {"merged": result.merged, "pruned": result.pruned}
    return with_notices(visitor, retired | serialize.outcome_json(result))


@router.post("/verification")
def confirm(visitor: Client, body: Selection) -> Data:
    """Confirm that these stale learnings still hold, and re-anchor them."""
    result = visitor.memory().verify(*body.ids, confirm=True)
    return with_notices(visitor, {"ok": result.ok} | _with_outcome(result))


@router.get("/health")
def health(visitor: Client, window: Paged) -> Data:
    """List what needs attention. Each list is paged, and `totals` has their lengths."""
    report = visitor.memory().health()
    of_hits = ("promoted", "ready", "waiting", "leaving", "rising")
    lists: Data = {name: list(map(serialize.hit_json, getattr(report, name))) for name in of_hits}
    lists |= {
        "stale": [serialize.hit_json(hit) | {"reason": why.message} for hit, why in report.stale],
        "fading": [_brief(one.entry) | {"impact": one.impact} for one in report.fading],
        "duplicates": [{"learnings": list(map(_brief, g.entries))} for g in report.duplicates],
        "contradictions": [
            {"learnings": list(map(_brief, pair.entries)), "reason": pair.reason}
            for pair in report.contradictions
        ],
    }
    data = serialize.pick(report, "budget", "budget_used", "block_fault")
    data |= {name: items[window.offset : window.end] for name, items in lists.items()}
    return data | {"totals": {name: len(items) for name, items in lists.items()}}


@router.get("/status")
def status(visitor: Client) -> Data:
    """Return counts, the streak, and the index, model and wiki state."""
    overview = visitor.memory().overview()
    model = model_state(visitor.site, overview.index.embedder, overview.index.model)
    time = overview.synthesized and iso(overview.synthesized)
    return asdict(overview) | {"synthesized": time, "model_state": model}


@router.post("/model", status_code=202)
def fetch_model(visitor: Client) -> Data:
    """Start fetching the embedding model. /api/status shows how that goes."""
    install_model(visitor.site, visitor.memory())
    return {"model_state": "installing"}


@router.get("/projects")
def projects(visitor: Client) -> Data:
    """List the values of `project`. The first is the default."""
    return {"projects": visitor.projects}


def _dry_run(memory: Memory, body: Promotion) -> None:
    """Check every id up front, since the request takes several writes."""
    memory.demote(*body.unpin, *body.demote, dry_run=True)
    try:
        memory.promote(*body.pin, dry_run=True)
    except GitmemError as error:
        if error.code != "over_budget":
            raise
        hint = "Make room first, with `demote` or `unpin` in a request of its own."
        raise GitmemError(error.code, error.message, hint) from None


def _combine(first: PromotionResult, second: PromotionResult) -> PromotionResult:
    """Combine two promotions, leaving out the moves that the second undid."""
    return replace(
        second if second.paths else first,
        current=second.current,
        omitted=second.omitted,
        promoted=tuple(id for id in first.promoted if id not in second.demoted)
        + tuple(id for id in second.promoted if id not in first.demoted),
        demoted=tuple(id for id in first.demoted if id not in second.promoted)
        + tuple(id for id in second.demoted if id not in first.promoted),
        summaries={**first.summaries, **second.summaries},
        reasons={**first.reasons, **second.reasons},
        paths=tuple(dict.fromkeys(first.paths + second.paths)),
        diff=first.diff + second.diff,
    )


def _with_outcome(result: PromotionResult | Verification) -> Data:
    return asdict(result) | serialize.outcome_json(result)


def _brief(entry: MemoryEntry) -> Data:
    return {"id": entry.id, "summary": entry.summary}
