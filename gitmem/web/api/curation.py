"""Routes for looking after a store."""

from dataclasses import asdict

from pydantic import Field

from gitmem import MemoryEntry, PromotionResult, shapes
from gitmem.model.dates import iso
from gitmem.web.api.common import Asking, Body, Data, Paged, api_router, noted
from gitmem.web.background import install_model, model_state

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
    if body.unpin:
        # Refuses a token that may not promote, before anything is changed.
        memory.check_promoted()
    for id in body.unpin:
        memory.update(id, promotion=None)
    demoted = memory.demote(*body.demote) if body.demote else None
    result = memory.promote(*body.pin) if body.pin or not demoted else demoted
    return noted(visitor, _promotion(result))


@router.post("/consolidation")
def consolidate(visitor: Asking, body: Selection) -> Data:
    """Merge these learnings with their duplicates, or prune them if they have faded."""
    result = visitor.memory().consolidate(*body.ids, apply=True)
    retired = {"merged": result.merged, "pruned": result.pruned}
    return noted(visitor, retired | shapes.outcome_json(result))


@router.post("/verification")
def confirm(visitor: Asking, body: Selection) -> Data:
    """Say that these stale learnings still hold, and anchor them to the code as it is."""
    result = visitor.memory().verify(*body.ids, confirm=True)
    return noted(visitor, {"ok": result.ok} | asdict(result) | shapes.outcome_json(result))


@router.get("/health")
def health(visitor: Asking, window: Paged) -> Data:
    """What needs attention. The window applies to each list, and `totals` has their lengths."""
    report = visitor.memory().health()
    of_hits = ("promoted", "ready", "waiting", "leaving", "rising")
    lists: Data = {name: list(map(shapes.hit_json, getattr(report, name))) for name in of_hits} | {
        "stale": [shapes.hit_json(hit) | {"reason": why.message} for hit, why in report.stale],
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


def _promotion(result: PromotionResult) -> Data:
    return asdict(result) | shapes.outcome_json(result)


def _named(entry: MemoryEntry) -> Data:
    return {"id": entry.id, "summary": entry.summary}
