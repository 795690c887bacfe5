"""Deduplicates events, so that one use counts once however many events it left."""

from collections.abc import Hashable, Iterable

from gitmem.model.event import COMMITTED, FEEDBACK, PLACED, SHOWN, WEAK, Event


def counted(events: Iterable[Event]) -> list[Event]:
    """Return the events that count, oldest first, whatever the input's order or repeats."""
    ordered = sorted(set(events), key=_order)
    kept: dict[Hashable, Event] = {}
    for event in ordered:
        if event.kind in FEEDBACK:
            kept["feedback", event.task or event.session] = event
        elif event.kind in COMMITTED:
            # In these events, `session` is a hash of the commit that was applied.
            kept["commit", event.session] = event
        elif event.kind in PLACED:
            kept[event] = event
        else:
            group = "shown" if event.kind in SHOWN else "weak" if event.kind in WEAK else "gate"
            kept.setdefault((group, event.session), event)
    # Stronger evidence replaces weaker evidence of the same session.
    claimed = {event.commit for event in ordered if event.kind in COMMITTED} - {""}
    for event in ordered:
        if event.kind == "followed" and event.commit in claimed:
            kept.pop(("weak", event.session), None)
        if event.kind in FEEDBACK:
            kept.pop(("gate", event.session), None)
        if event.kind in (*FEEDBACK, "delivered"):
            kept.pop(("weak", event.session), None)
    return sorted(kept.values(), key=_order)


def _order(event: Event) -> tuple[str, bool, Event]:
    # Within a second, a promotion comes after the evidence that it rests on.
    return event.time, event.kind in PLACED, event
