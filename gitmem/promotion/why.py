"""`gitmem why`: explain a learning's impact, and what it lacks for promotion."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from gitmem.anchors.staleness import Staleness
from gitmem.git.events import commits_of_batches
from gitmem.index.transaction import transaction
from gitmem.learnings.reviewed import unchanged_in_commit
from gitmem.model.entry import MemoryEntry
from gitmem.model.errors import GitmemError
from gitmem.model.event import NEGATIVE, POSITIVE, REPEATED, SHOWN, WEAK, Event
from gitmem.model.text import count
from gitmem.promotion.plan import Instructions, plan
from gitmem.scoring import event_list
from gitmem.scoring.impact import Score, compute_score, impact_tier, specificity_parts, weights_of
from gitmem.scoring.usage import Usage, open_usage
from gitmem.scoring.wiki_score import wiki_score
from gitmem.store.store import Store

_MAX_CONFIRMATIONS = 20


@dataclass(frozen=True, kw_only=True)
class Factor:
    """One term of the impact, which adds `value` times `weight`."""

    name: str
    value: float
    weight: float
    note: str


@dataclass(frozen=True, kw_only=True)
class Step:
    """An event that counts as evidence, and the impact just after it."""

    event: event_list.UsageEvent
    impact: float


@dataclass(frozen=True, kw_only=True)
class Explanation:
    """How an impact went from `start` through `course`, and what is `missing` for promotion."""

    entry: MemoryEntry
    tier: str
    impact: float
    impact_tier: str
    start: float
    factors: tuple[Factor, ...]
    evidence: str
    course: tuple[Step, ...]
    promoted: bool
    missing: tuple[str, ...]
    relied_on_by: tuple[event_list.Reliance, ...] = ()
    wiki_score: int = 0


def explain(store: Store, reference: str) -> Explanation:
    instructions, members, error = None, {}, None
    if store.tier == "project":
        try:
            instructions = Instructions(store)
            members = instructions.members
        except GitmemError as fault:
            error = fault
    entry, blob, score, places, needed, for_wiki = _gather(store, reference, members)
    promoted = entry.id in members
    commits = commits_of_batches(store.repo, store.refs().event_tips)
    missing = [] if promoted else list(_missing(store, entry, blob, score.impact, needed))
    if error:
        missing.append(f"A repair: {error}. {error.hint}")
    elif instructions and not promoted and not missing:
        fits = any(one.entry.id == entry.id for one in plan(instructions, {}).selection.chosen)
        last_step = "A run of `gitmem promote`." if fits else "Room: better ones fill the budget."
        missing.append(last_step)
    return Explanation(
        entry=entry,
        tier=store.tier,
        impact=score.impact,
        impact_tier=impact_tier(score.impact, store.config),
        start=score.start,
        factors=_factors(store, entry, score),
        evidence=event_list.describe_evidence(score),
        course=tuple(
            Step(event=event_list.to_usage_event(event, places[event], commits), impact=impact)
            for event, impact in score.steps
            if event in places
        ),
        promoted=promoted,
        missing=tuple(missing),
        wiki_score=for_wiki,
        relied_on_by=event_list.commits_relying_on(store, entry, list(places)),
    )


class _Facts(NamedTuple):
    entry: MemoryEntry
    blob: str
    score: Score
    # Each event, with where it is stored.
    places: dict[Event, str]
    confirmations_needed: int | None
    wiki_score: int


@transaction
def _gather(store: Store, reference: str, promoted: Collection[str]) -> _Facts:
    usage = open_usage(store)
    document = usage.catalog.find(reference)
    entry = usage.catalog.entry(document)
    has_earned_place = entry.id in promoted and entry.promotion != "pinned"
    places: dict[Event, str] = {}
    for id in (entry.id, *entry.merged_from):
        places |= usage.events(id)
    blob, score = usage.catalog.blob(document), usage.score(entry, in_block=has_earned_place)
    needed = _confirmations_needed(usage, entry)
    return _Facts(entry, blob, score, places, needed, wiki_score(usage, entry))


def _confirmations_needed(usage: Usage, entry: MemoryEntry) -> int | None:
    """Count the further helpful votes that would reach `promote_at`. None means too many."""
    events = usage.evidence(entry)
    for number in range(_MAX_CONFIRMATIONS):
        if compute_score(entry, events, usage.days, usage.config).impact >= usage.config.promote_at:
            return number
        events.append(Event(usage.now, "z", "helpful", entry.id, f"imagined {number}"))
    return None


def _missing(
    store: Store, entry: MemoryEntry, blob: str, impact: float, needed: int | None
) -> Iterator[str]:
    """Yield a sentence for each condition of promotion that the learning does not meet."""
    if store.source:
        yield f"The project tier: it is from the source {store.source}."
        return
    if store.tier != "project":
        yield f"The project tier: `gitmem update {entry.id} --scope project` moves it."
    if entry.status != "active":
        successor = f", superseded by {entry.superseded_by}" if entry.superseded_by else ""
        yield f"An active status: it is {entry.status}{successor}."
        return
    if entry.promotion == "never":
        yield f"Permission: it is kept out. `gitmem update {entry.id} --promotion auto` allows it."
    if Staleness(store).is_stale(entry):
        yield f"Matching code: its anchor is stale. `gitmem verify {entry.id}` says how."
    if needed != 0 and entry.promotion != "pinned":
        gap = f"Impact: {max(store.config.promote_at - impact, 0.01):.2f} more"
        how = f". Confirmed use in {count(needed, 'more session')} would do it" if needed else ""
        yield f"{gap}, to reach {store.config.promote_at}{how}."
    if store.tier == "project":
        default = store.refs().default
        tips = [store.repo.head()] if entry.promotion == "pinned" else default and default.tips
        blobs = {entry.path: blob}
        if not any(unchanged_in_commit(store, tip, blobs, on_disk=True) for tip in tips or ()):
            place = default.name if default else "a default branch; default_branch names one"
            yield f"Review: this text is not on {place}."


def _factors(store: Store, entry: MemoryEntry, score: Score) -> tuple[Factor, ...]:
    def outcomes(kinds: tuple[str, ...]) -> int:
        return sum(event.kind in kinds for event, _ in score.steps)

    since = "its last use" if outcomes((*POSITIVE, *WEAK)) else "it was recorded"
    lacking = ", ".join(name for name, value in specificity_parts(entry).items() if value < 1)
    notes = {
        "utility": f"{outcomes(POSITIVE)} for, {outcomes((*NEGATIVE, REPEATED))} against, "
        f"{count(outcomes(WEAK), 'weak sign')}",
        "recency": f"{count(score.idle_days, 'active day')} since {since}; "
        f"halves in {score.half_life:,.0f} days",
        "frequency": f"used in {count(score.sessions(*POSITIVE, *WEAK), 'session')}, "
        f"shown in {score.sessions(*SHOWN)}",
        "specificity": f"short of {lacking}" if lacking else "has tags, files and detail",
    }
    return tuple(
        Factor(name=name, value=round(score.factors[name], 4), weight=round(w, 4), note=notes[name])
        for name, w in weights_of(store.config).items()
    )
