"""The output of `recall`, `lessons` and `recent`."""

from collections.abc import Mapping
from itertools import chain
from typing import TYPE_CHECKING, Any

from gitmem.api import serialize
from gitmem.api.operation import one_read
from gitmem.api.related import companions
from gitmem.cli import views
from gitmem.cli.terminal import Terminal
from gitmem.model.text import count

if TYPE_CHECKING:
    from gitmem import Hit, Memory


def list_hits(terminal: Terminal, memory: "Memory", method: str, given: Mapping[str, Any]) -> None:
    """`given` has the options that the user gave."""
    options = dict(given)
    style = {name: options.pop(name, False) for name in ("full", "explain")}
    budget = options.pop("budget", None)
    record = not options.pop("no_record", False) and not options.get("at")
    query = " ".join(options.pop("query", ()))
    words = () if method == "recent" else (query,)
    # What the budget leaves out was never shown.
    with one_read(memory, method) as reader:
        hits: list[Hit] = getattr(reader, method)(*words, **options, record=record and not budget)

        is_plain = method == "recall" and not budget
        notes, pages = companions(reader, query, options, hits) if is_plain else ([], [])

    def render(shown: int) -> str:
        if not terminal.as_json:
            lines = (line for hit in hits[:shown] for line in views.hit_lines(hit, **style))
            more = (*map(views.page_lines, pages), *map(views.note_lines, notes))
            return terminal.render({}, chain(lines, *more))
        results = [serialize.hit_json(hit, **style) for hit in hits[:shown]]
        data = {"results": results, "omitted": len(hits) - shown}
        data |= {"notes": list(map(serialize.note_json, notes))} if notes else {}
        data |= {"pages": list(map(serialize.page_json, pages))} if pages else {}
        return terminal.render(data, ())

    shown = len(hits)
    if budget:
        from gitmem.model.budget import how_many_fit

        shown = how_many_fit(len(hits), budget, render)
    terminal.write(render(shown))
    if record and budget:
        memory.mark_shown(hits[:shown])
    if terminal.as_json:
        return
    if shown < len(hits):
        terminal.warn(f"{count(len(hits) - shown, 'more result')} did not fit the budget.")
    elif not (hits or notes or pages):
        terminal.warn("No learning matches.")
