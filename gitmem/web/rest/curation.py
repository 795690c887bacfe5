"""Routes for promotion, consolidation, verification, health and status."""

from dataclasses import asdict, replace
from typing import Any

from pydantic import Field

from gitmem import GitmemError, Memory, MemoryEntry, PromotionResult
from gitmem.api import serialize
from gitmem.api.serialize import Json
from gitmem.model.dates import iso
from gitmem.web.rest.common import Authenticated, Body, Paged, api_router

router = api_router("curation")


class Promotion(Body):
    pin: list[str] = Field(default=[], description="Ids to promote whatever their impact.")
    unpin: list[str] = Field(default=[], description="Ids to promote by impact again.")
    demote: list[str] = Field(default=[], description="Ids never to promote.")


class Selection(Body):
    ids: list[str] = Field(min_length=1)


class Consolidating(Selection):
    junk: bool = Field(default=False, description="Also retire the junk that these belong to.")


class Group(Selection):
    version: str | None = Field(None, description="If one has changed since, the reply is 409.")


class Settlement(Group):
    undo: bool = False


@router.get("/promotion")
def plan_promotion(visitor: Authenticated) -> Json:
    """Show what a promotion would change now."""
    return serialize.result_json(visitor.memory().promote(dry_run=True))


@router.post("/promotion")
def promote(visitor: Authenticated, body: Promotion | None = None) -> Json:
    """Update the instruction files."""
    body, memory = body or Promotion(), visitor.memory()
    if body.unpin or (body.demote and body.pin):
        _dry_run(visitor.memory(lambda _: None), body)
    result = memory.demote(*body.demote) if body.demote else memory.promote(*body.pin)
    if body.demote and body.pin:
        result = _combine(result, memory.promote(*body.pin))
    # Last, because only a real promotion refuses an edited block or a merge in progress.
    for id in body.unpin:
        # Its notice would ask for the promotion that follows here.
        visitor.memory(lambda _: None).update(id, promotion=None)
    if body.unpin:
        result = _combine(result, memory.promote())
    return visitor.with_notices(serialize.result_json(result))


@router.post("/consolidation")
def consolidate(visitor: Authenticated, body: Consolidating) -> Json:
    """Merge these learnings with their copies, or prune them if they have faded."""
    result = visitor.memory().consolidate(*body.ids, apply=True, junk=body.junk)
    retired = {"merged": result.merged, "pruned": result.pruned}
    return visitor.with_notices(retired | serialize.outcome_json(result))


@router.post("/merge")
def merge(visitor: Authenticated, body: Group) -> Json:
    """Merge these learnings into the first."""
    result = visitor.memory().merge(*body.ids, expect=body.version)
    return visitor.with_notices(serialize.result_json(result))


@router.post("/both-hold")
def both_hold(visitor: Authenticated, body: Settlement) -> Json:
    """Say that these neither repeat nor contradict each other."""
    result = visitor.memory().both_hold(*body.ids, undo=body.undo, expect=body.version)
    return visitor.with_notices(serialize.outcome_json(result))


@router.post("/verification")
def confirm(visitor: Authenticated, body: Selection) -> Json:
    """Confirm that these stale learnings still hold, and re-anchor them."""
    result = visitor.memory().verify(*body.ids, confirm=True)
    return visitor.with_notices({"ok": result.ok} | serialize.result_json(result))


@router.get("/health")
def health(visitor: Authenticated, paging: Paged) -> Json:
    """List what needs attention. Each list is paged, and `totals` has their lengths."""
    report = visitor.memory().health()
    of_hits = ("promoted", "ready", "waiting", "leaving", "rising", "kept_out")
    lists: Json = {name: list(map(serialize.hit_json, getattr(report, name))) for name in of_hits}
    lists |= {
        "stale": [serialize.hit_json(hit) | {"reason": why.message} for hit, why in report.stale],
        "fading": [_brief(one.entry) | {"impact": one.impact} for one in report.fading],
        "duplicates": [_listed(group, "version") for group in report.duplicates],
        "contradictions": [_listed(pair, "reason", "version") for pair in report.contradictions],
        "junk": [_listed(lot, "kind", "reason") for lot in report.junk],
    }
    data = serialize.pick(report, "budget", "budget_used", "budget_planned", "block_fault")
    data |= {name: items[paging.offset : paging.end] for name, items in lists.items()}
    return data | {"totals": {name: len(items) for name, items in lists.items()}}


@router.get("/status")
def status(visitor: Authenticated) -> Json:
    """Return counts, the streak, and the index, model and wiki state."""
    overview = visitor.memory().overview()
    model = visitor.site.model_state(overview.index)
    time = overview.synthesized and iso(overview.synthesized)
    return asdict(overview) | {"synthesized": time, "model_state": model}


@router.post("/model", status_code=202)
def fetch_model(visitor: Authenticated) -> Json:
    """Start fetching the embedding model. /api/status shows how that goes."""
    visitor.site.install_model(visitor.memory())
    return {"model_state": "installing"}


@router.get("/projects")
def projects(visitor: Authenticated) -> Json:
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


def _listed(item: Any, *names: str) -> Json:
    return {"learnings": list(map(_brief, item.entries))} | serialize.pick(item, *names)


def _brief(entry: MemoryEntry) -> Json:
    return {"id": entry.id, "summary": entry.summary}
