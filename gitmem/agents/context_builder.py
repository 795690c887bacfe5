"""Deciding what to tell. Each kind of cue loads its own code, as most hooks have only one."""

from collections.abc import Sequence
from contextlib import nullcontext
from typing import TYPE_CHECKING, Any, NamedTuple

from gitmem.agents.cards import Card, card_of
from gitmem.agents.delivery_log import read_told, telling
from gitmem.agents.handout import Handout
from gitmem.agents.trigger_index import (
    MOST_FOR_A_COMMAND,
    MOST_FOR_FILES,
    Triggered,
    find_triggered,
)
from gitmem.store.store import Store

if TYPE_CHECKING:
    from gitmem.agents.briefing import Briefing
    from gitmem.learnings.results import Hit
    from gitmem.notes.read import Note

_STOP_TOKENS = 2000
# The best may be of notes that the agent has whole.
_SECTIONS_SOUGHT = 20
# A warning is given at its command even if the agent has read it before.
_AT_A_COMMAND = "command "


class Request(NamedTuple):
    """`is_turn` brings the notes that have changed. `ceiling` is the client's limit in tokens."""

    task: str = ""
    paths: Sequence[str] = ()
    command: str = ""
    error: str = ""
    briefing: bool = False
    is_turn: bool = False
    budget: int | None = None
    ceiling: int | None = None
    record: bool = True
    repeat: bool = False


class _Found:
    """`notes` is None where they are not due."""

    def __init__(self) -> None:
        self.cued = Triggered([], [])
        self.briefing: Briefing | None = None
        self.notes: Sequence[Note] | None = None
        self.for_error: Sequence[Hit] = ()
        self.for_task: Sequence[Hit] = ()
        self.sections: Sequence[Note] = ()


def compose(project: Store, request: Request) -> Handout:
    known = {} if request.repeat else read_told(project)
    found = _find(project, request, known)
    if vars(found) == vars(_Found()):
        return Handout(0, {})
    config = project.config
    budget = request.budget or config.context_budget
    wide = config.briefing_budget if found.briefing or found.notes is not None else 0
    total = request.budget or (wide if found.briefing else wide + budget)
    is_noted = request.record and not request.repeat
    with telling(project) if is_noted else nullcontext(known) as told:
        handout = Handout(min(total, request.ceiling or total), told)
        # What is set aside for the notes must not be spent on more learnings.
        _add_cued(handout, found, keep_free=max(handout.room - budget, 0) if wide else 0)
        asked = handout.cards
        if found.briefing:
            _add_briefing(handout, found.briefing, has_notes=bool(found.notes))
            if project.time_limit.was_reached:
                # The next prompt brings the critical lessons that were not indexed yet.
                told["briefing is due"] = True
        if found.notes is not None or found.sections:
            from gitmem.agents.note_context import add_notes, add_sections

            again = request.is_turn and config.workspace_notes == "every_turn"
            if found.notes is not None:
                add_notes(handout, found.notes, again=again)
            add_sections(handout, found.sections)
    if request.record and handout.cards:
        _record(project, handout, asked)
    return handout


def warn_of(project: Store, cards: Sequence[Card]) -> str:
    """The whole of these lessons, even if they were told before."""
    handout = Handout(_STOP_TOKENS, {})
    handout.add_cards("Critical lessons about this command:", cards, [], moment=_AT_A_COMMAND)
    with telling(project) as told:
        told.update(handout.told)
    _record(project, handout, cards)
    return handout.text


def _find(project: Store, request: Request, told: dict[str, Any]) -> _Found:
    found, paths = _Found(), list(request.paths)
    if request.briefing or (request.is_turn and told.get("briefing is due")):
        from gitmem.agents.briefing import brief

        found.briefing = brief(project)
    if request.task or request.is_turn or found.briefing:
        from gitmem.agents.task_search import for_topic, paths_named, topic_of
        from gitmem.notes.read import read_notes

        notes = read_notes(project)
        is_due = found.briefing or request.is_turn or (request.task and told.get("briefed"))
        if is_due and (notes or told.get("notes")):
            found.notes = notes
        if topic := topic_of(request.task):
            found.for_task = for_topic(project, topic)
            paths += paths_named(project, request.task)
        if topic and notes:
            from gitmem.notes.search import search_notes

            floor = project.config.context_min_score
            found.sections = search_notes(project, notes, topic, floor, _SECTIONS_SOUGHT)
    if request.error:
        from gitmem.agents.error_search import for_error

        found.for_error = for_error(project, request.error)
    if paths or request.command:

        def is_new(card: Card) -> bool:
            is_warning = request.command and card.severity
            return card.key not in told or bool(is_warning and _AT_A_COMMAND + card.key not in told)

        found.cued = find_triggered(project, paths, request.command, is_new)
    return found


def _add_cued(handout: Handout, found: _Found, keep_free: int) -> None:
    def add(heading: str, cards: Sequence[Card], most: int | None = None) -> None:
        handout.add_cards(heading, cards, handout.results, most=most, keep_free=keep_free)

    by_file, by_command = found.cued
    warnings = [card for card in by_command if card.severity]
    handout.add_cards(
        "Warnings for this command:", warnings, handout.warnings, moment=_AT_A_COMMAND
    )
    add("Recorded for an error like this:", _cards(handout, found.for_error))
    add(
        "About this command:",
        [card for card in by_command if not card.severity],
        MOST_FOR_A_COMMAND,
    )
    add("Related to this task:", _cards(handout, found.for_task))
    add("About the files concerned:", by_file, MOST_FOR_FILES)


def _add_briefing(handout: Handout, briefing: "Briefing", *, has_notes: bool) -> None:
    handout.told.pop("briefing is due", None)
    if not handout.told.get("briefed") and handout.add(briefing.overview, place=5):
        handout.index = briefing.overview
        handout.note_told(["briefed"])
    free = handout.room // 2 if has_notes else 0
    before = len(handout.cards)
    critical = _cards(handout, briefing.critical)
    handout.add_cards("Critical lessons:", critical, handout.warnings, keep_free=free)
    # Their details come when a task or a file calls for them.
    useful = [card.brief() for card in _cards(handout, briefing.useful)]
    handout.add_cards("Most useful so far:", useful, handout.results, keep_free=free)
    handout.omitted += briefing.untold if handout.index or len(handout.cards) > before else 0


def _cards(handout: Handout, hits: "Sequence[Hit]") -> list[Card]:
    handout.hits = {hit.entry.id: hit for hit in hits} | handout.hits
    return list(map(card_of, hits))


def _record(project: Store, handout: Handout, asked: Sequence[Card]) -> None:
    """A briefing leaves no event: what it shows for being useful would stay on top for ever."""
    from gitmem.scoring.record_events import record_shown
    from gitmem.store.tiers import stores_of

    if briefed := [card.id for card in handout.cards if card not in asked]:
        project.session.note("seen", briefed)
    for store in stores_of(project, list({card.tier for card in asked})):
        own = (card for card in asked if (card.tier, card.source) == (store.tier, store.source))
        record_shown(store, [card.id for card in own], "surfaced")
