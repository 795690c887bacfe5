"""Running `recall`, `lessons` or `recent`, and printing the results that fit the budget."""

from collections.abc import Mapping
from itertools import chain
from typing import Any

from gitmem import Hit, Memory
from gitmem.api import serialize
from gitmem.api.operation import batch_reads
from gitmem.api.related import related_notes_and_pages
from gitmem.cli.terminal import Terminal
from gitmem.cli.views import hit_lines, note_lines, page_lines
from gitmem.model.text import count, how_many_fit


def list_hits(terminal: Terminal, memory: Memory, method: str, given: Mapping[str, Any]) -> None:
    """Call this `Memory` method with the user's options, and print the hits that fit."""
    options = dict(given)
    style = {name: options.pop(name, False) for name in ("full", "explain")}
    budget = options.pop("budget", None)
    record = not options.pop("no_record", False) and not options.get("at")
    query = " ".join(options.pop("query", ()))
    words = () if method == "recent" else (query,)
    # With a budget, record later: hits that do not fit are not shown.
    with batch_reads(memory, method) as reader:
        hits: list[Hit] = getattr(reader, method)(*words, **options, record=record and not budget)
        is_plain = method == "recall" and not budget
        notes, pages = (
            related_notes_and_pages(reader, query, options, hits) if is_plain else ([], [])
        )

    def render(shown: int) -> str:
        if not terminal.as_json:
            lines = (line for hit in hits[:shown] for line in hit_lines(hit, **style))
            more = (*map(page_lines, pages), *map(note_lines, notes))
            return terminal.render({}, chain(lines, *more))
        results = [serialize.hit_json(hit, **style) for hit in hits[:shown]]
        data = {"results": results, "omitted": len(hits) - shown}
        if notes:
            data["notes"] = list(map(serialize.note_json, notes))
        if pages:
            data["pages"] = list(map(serialize.page_json, pages))
        return terminal.render(data, ())

    shown = how_many_fit(len(hits), budget, render) if budget else len(hits)
    terminal.write(render(shown))
    if record and budget:
        memory.mark_shown(hits[:shown])
    if shown < len(hits):
        terminal.remark(f"{count(len(hits) - shown, 'more result')} did not fit the budget.")
    elif not (hits or notes or pages):
        terminal.remark("No learning matches.")
