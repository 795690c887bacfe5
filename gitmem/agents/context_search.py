"""Finding all that fits a request for context: a briefing, a task, an error, files or a command.

Most imports are inside functions, because a hook for a file or a command has no time for them.
"""

from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from gitmem.agents.cards import Card
from gitmem.agents.file_choice import Focus
from gitmem.agents.observed_fixes import ObservedFix, fixes_for, read_fixes
from gitmem.agents.sent_log import AT_COMMAND, BRIEFING_DUE, merged_task, read_task, save_task
from gitmem.agents.trigger_index import Triggered, find_triggered
from gitmem.store.store import Store

if TYPE_CHECKING:
    from gitmem.agents.briefing import Briefing
    from gitmem.clients.base import Client
    from gitmem.model.results import Hit
    from gitmem.notes.read import Note

MAX_FOR_TASK, _MAX_BRIEFED_FIXES = 3, 5
# More sections are searched for than are sent: the best may be of notes that were sent whole.
_SECTIONS_SEARCHED = 20


class Request(NamedTuple):
    """What to build context for. The options are those of `Memory.context`."""

    task: str = ""
    paths: Sequence[str] = ()
    command: str = ""
    error: str = ""
    briefing: bool = False
    # A new prompt from the user, which also gets the notes that have changed.
    is_turn: bool = False
    # A subagent's briefing has no notes, but has what fits its parent's task.
    is_subagent: bool = False
    budget: int | None = None
    # The client's own limit, in tokens.
    ceiling: int | None = None
    record: bool = True
    repeat: bool = False
    # As in `Focus`.
    lines: tuple[int, int] | None = None
    edits: Sequence[str] = ()
    # Where the command runs, if not at the root.
    folder: str = ""
    # The client whose instruction files a briefing need not repeat. Without one, those of all.
    client: "Client | None" = None


class Found:
    """The search results for a request. `notes` is None if no notes are due."""

    triggered = Triggered([], [])
    briefing: "Briefing | None" = None
    notes: "Sequence[Note] | None" = None
    for_error: "Sequence[Hit]" = ()
    for_task: "Sequence[Hit]" = ()
    # For the files that the task names.
    for_named_files: Sequence[Card] = ()
    sections: "Sequence[Note]" = ()
    fixes: Sequence[ObservedFix] = ()
    # The ids of the learnings that fit the session's task.
    fitting: Collection[str] = ()


def search(project: Store, request: Request, sent: dict[str, Any]) -> Found:
    """Run the searches that a request calls for. `sent` is the agent's log."""
    found = Found()
    if request.briefing or (request.is_turn and sent.get(BRIEFING_DUE)):
        from gitmem.agents.briefing import build_briefing

        found.briefing = build_briefing(project, request.client)
        found.fixes = read_fixes(project)[:_MAX_BRIEFED_FIXES]
    elif request.command:
        found.fixes = fixes_for(project, request.command, request.folder)

    def is_new(card: Card) -> bool:
        is_warning = request.command and card.severity
        return card.key not in sent or bool(is_warning and AT_COMMAND + card.key not in sent)

    task = read_task(project) if request.paths or request.task else None
    if request.is_subagent:
        found.for_task = _for_parents_task(project)
    elif request.task or request.is_turn or found.briefing:
        from gitmem.agents.task_search import paths_named, search_topic, topic_of
        from gitmem.notes.read import read_notes

        notes, topic = read_notes(project), topic_of(request.task)
        floor = project.config.context_min_score
        is_due = found.briefing or request.is_turn or (request.task and sent.get("briefed"))
        if is_due and (notes or sent.get("notes")):
            found.notes = notes
        if topic:
            hits = search_topic(project, topic)
            found.for_task = [hit for hit in hits if hit.relevance >= floor]
            task = merged_task(task or {}, {hit.entry.id: hit.relevance for hit in hits})
            if request.record:
                save_task(project, task)
        if topic and notes:
            from gitmem.notes.search import search_notes

            found.sections = search_notes(
                project, notes, topic, floor, _SECTIONS_SEARCHED, "prompt"
            )
        named = paths_named(project, request.task) if len(found.for_task) < MAX_FOR_TASK else ()
        if named:
            found.for_named_files = find_triggered(project, Focus(named, task), "", is_new).by_file
    if request.error:
        from gitmem.agents.error_search import search_error

        found.for_error = search_error(project, request.error)
    if request.paths or request.command:
        focus = Focus(request.paths, task, request.lines, request.edits)
        found.triggered = find_triggered(project, focus, request.command, is_new)
    found.fitting = task or ()
    return found


def _for_parents_task(project: Store) -> "list[Hit]":
    from gitmem.learnings.find import hits_with_ids

    scores = read_task(project) or {}
    fitting = [id for id, score in scores.items() if score >= project.config.context_min_score]
    return sorted(hits_with_ids(project, fitting), key=lambda hit: -scores[hit.id])
