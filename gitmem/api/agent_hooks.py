"""Answering a client's hook. It is kept apart from `Memory`, which a hook has no time to import."""

from gitmem.agents.hook_handler import respond
from gitmem.clients.base import Client, HookEvent, Json
from gitmem.store.clone_state import CAPTURE_SETTING
from gitmem.store.store import Store

_CAPTURING_EVENTS = ("start", "stop", "compaction", "end")


def answer_event(store: Store, client: Client, event: HookEvent, *, guard: bool) -> Json | None:
    """Capture what is new, if that is on, and then return the reply to print, if any."""
    question = None
    is_on = store.repo.enabled(CAPTURE_SETTING) and not store.rights.token
    if is_on and event.kind in _CAPTURING_EVENTS:
        from gitmem.capture.sessions import follow_session

        try:
            question = follow_session(store, client, event)
        except Exception as error:
            # The briefing must not be lost to a transcript.
            store.reporter.notice(f"Capture failed. {type(error).__name__}: {error}")
    return respond(store, client, event, guard=guard) or question
