"""Routes for looking after a store."""

from dataclasses import asdict, replace

from pydantic import Field

from gitmem import GitmemError, Memory, MemoryEntry, PromotionResult
from gitmem.api import serialize
from gitmem.model.dates import iso
from gitmem.web.background import install_model, model_state
from gitmem.web.rest.common import Asking, Body, Data, Paged, api_router, noted

router = api_router("curation")


class Promotion(Body):
    pin: list[str] = Field(default=[], description="These go in whatever their impact.")
    unpin: list[str] = Field(default=[], description="These have to earn their place again.")
    demote: list[str] = Field(default=[], description="These are kept out.")


class Selection(Body):
    ids: list[str] = Field(min_length=1)


@router.get("/promotion")
def plan_promotion(visitor: Asking) -> Data:
    """What a promotion would change now."""
    return _promotion(visitor.memory().promote(dry_run=True))


@router.post("/promotion")
def promote(visitor: Asking, body: Promotion | None = None) -> Data:
    """Bring the instruction files up to date."""
    body, memory = body or Promotion(), visitor.memory()
    if body.unpin or (body.demote and body.pin):
        _rehearse(visitor.memory(lambda _: None), body)
    result = memory.demote(*body.demote) if body.demote else memory.promote(*body.pin)
    if body.demote and body.pin:
        result = _together(result, memory.promote(*body.pin))
    # Last, because only a real promotion refuses an edited block or a merge in progress.
    for id in body.unpin:
        memory.update(id, promotion=None)
    if body.unpin:
        result = _together(result, memory.promote())
    return noted(visitor, _promotion(result))


@router.post("/consolidation")
def consolidate(visitor: Asking, body: Selection) -> Data:
    """Merge these learnings with their duplicates, or prune them if they have faded."""
    result = visitor.memory().consolidate(*body.ids, apply=True)
    retired = {"merged": result.merged, "pruned": result.pruned}
    return noted(visitor, retired | serialize.outcome_json(result))


@router.post("/verification")
def confirm(visitor: Asking, body: Selection) -> Data:
    """Say that these stale learnings still hold, and anchor them to the code as it is."""
    result = visitor.memory().verify(*body.ids, confirm=True)
    return noted(visitor, {"ok": result.ok} | asdict(result) | serialize.outcome_json(result))


@router.get("/health")
def health(visitor: Asking, window: Paged) -> Data:
    """What needs attention. The window applies to each list, and `totals` has their lengths."""
    report = visitor.memory().health()
    of_hits = ("promoted", "ready", "waiting", "leaving", "rising")
    lists: Data = {
        name: list(map(serialize.hit_json, getattr(report, name))) for name in of_hits
    } | {
        "stale": [serialize.hit_json(hit) | {"reason": why.message} for hit, why in report.stale],
        "fading": [_named(one.entry) | {"impact": one.impact} for one in report.fading],
        "duplicates": [{"learnings": list(map(_named, g.entries))} for g in report.duplicates],
        "contradictions": [
            {"learnings": list(map(_named, pair.entries)), "reason": pair.reason}
            for pair in report.contradictions
        ],
    }
    data: Data = {name: getattr(report, name) for name in ("budget", "budget_used", "block_fault")}
    data |= {name: items[window.offset : window.end] for name, items in lists.items()}
    return data | {"totals": {name: len(items) for name, items in lists.items()}}


@router.get("/status")
def status(visitor: Asking) -> Data:
    """Counts, the streak, and the state of the index, the model and the wiki."""
    overview = visitor.memory().overview()
    model = model_state(visitor.site, overview.index.embedder, overview.index.model)
    time = overview.synthesized and iso(overview.synthesized)
    return asdict(overview) | {"synthesized": time, "model_state": model}


@router.post("/model", status_code=202)
def fetch_model(visitor: Asking) -> Data:
    """Start fetching the embedding model. /api/status shows how that goes."""
    install_model(visitor.site, visitor.memory())
    return {"model_state": "installing"}


@router.get("/projects")
def projects(visitor: Asking) -> Data:
    """The names that `project` takes. The first is the default."""
    return {"projects": visitor.projects}


def _rehearse(memory: Memory, body: Promotion) -> None:
    """The request takes several writes, so every id is checked before the first."""
    memory.demote(*body.unpin, *body.demote, dry_run=True)
    try:
        memory.promote(*body.pin, dry_run=True)
    except GitmemError as error:
        if error.code != "over_budget":
            raise
        hint = "Make room first, with `demote` or `unpin` in a request of its own."
        raise GitmemError(error.code, error.message, hint) from None


def _together(first: PromotionResult, second: PromotionResult) -> PromotionResult:
    """The moves of both, without those that the second undid."""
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


def _promotion(result: PromotionResult) -> Data:
    return asdict(result) | serialize.outcome_json(result)


def _named(entry: MemoryEntry) -> Data:
    return {"id": entry.id, "summary": entry.summary}
