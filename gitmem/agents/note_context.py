"""Workspace notes in a handout: whole if they fit, else by name."""

from collections.abc import Sequence
from dataclasses import replace

from gitmem.agents.handout import Handout
from gitmem.model.budget import estimate_tokens, how_many_fit
from gitmem.model.event import hashed
from gitmem.model.quoting import as_data
from gitmem.model.text import one_line
from gitmem.notes.read import FIRST, Note, without_comments

_LIST_TOKENS = 110
_NAMED = 12
_LEAST_START_TOKENS = 100
_MOST_SECTIONS, _SECTION_CHARACTERS = 2, 900


def add_notes(handout: Handout, notes: Sequence[Note], *, again: bool) -> None:
    """Those that are new to the agent or have changed; with `again`, all."""
    before: dict[str, list[str]] = handout.told.get("notes", {})
    state = {note.title: before.get(note.title, [""]) for note in notes}
    due = [note for note in notes if again or state[note.title][0] != _version(note)]
    for note in sorted(due, key=lambda note: note.name != FIRST):
        remark = ["changed"] * (state[note.title][0] not in ("", _version(note)))
        place = 1 + notes.index(note) / len(notes)
        is_whole = _add(handout, note, remark, place)
        if not is_whole:
            handout.more_notes.append(note.title)
            if note.name == FIRST:
                _add_start(handout, note, remark, place)
        state[note.title] = [_version(note), "whole" if is_whole else "named"]
    titles = [note.title for note in notes]
    handout.notes.sort(key=lambda note: titles.index(note.title))
    if names := handout.more_notes:
        listed = one_line(as_data(", ".join(names[:_NAMED])), 220)
        listed += f" and {len(names) - _NAMED:,} more" * (len(names) > _NAMED)
        hint = "trw_note (or `gitmem notes NAME`) gives one, and recall searches them"
        if not handout.add(f"Notes that did not fit: {listed}. {hint}.", place=3):
            state |= {title: before.get(title, [""]) for title in names}
    if gone := [title for title in before if title not in state]:
        handout.add(f"Notes that were removed: {one_line(as_data(', '.join(gone)), 200)}.", place=3)
    if state or before:
        handout.told["notes"] = state


def add_sections(handout: Handout, sections: Sequence[Note]) -> None:
    """The parts that fit a task, of notes that the agent does not have whole."""
    whole = {title for title, state in handout.told.get("notes", {}).items() if "whole" in state}
    for section in [section for section in sections if section.title not in whole][:_MOST_SECTIONS]:
        key = f"section {_version(section)}"
        cut = replace(section, text=section.text[:_SECTION_CHARACTERS])
        if key not in handout.told and _add(handout, cut, ["a part"], 10, 0):
            handout.note_told([key])


def _add(
    handout: Handout, note: Note, remarks: list[str], place: float, keep_free: int = _LIST_TOKENS
) -> bool:
    shown = replace(note, text=as_data(without_comments(note.text)).strip())
    if not shown.text:
        return True
    fits = handout.add(_quoted(shown, remarks), place=place, keep_free=keep_free)
    handout.notes += [shown] * fits
    return fits


def _add_start(handout: Handout, note: Note, remarks: list[str], place: float) -> None:
    lines, remarks = without_comments(note.text).splitlines(), [*remarks, "its start only"]

    def start(number: int) -> Note:
        return replace(note, text="\n".join(lines[:number]))

    room = (handout.room - _LIST_TOKENS) * 3 // 4
    part = start(how_many_fit(len(lines), room, lambda number: _quoted(start(number), remarks)))
    if estimate_tokens(part.text) >= _LEAST_START_TOKENS:
        _add(handout, part, remarks, place)


def _quoted(note: Note, remarks: list[str]) -> str:
    labels = ["the user's own"] * (note.tier == "user") + ["unreviewed"] * (not note.reviewed)
    label = f" [{', '.join(labels + remarks)}]" if labels or remarks else ""
    lines = (f"> {line}" for line in note.text.splitlines() if line.strip())
    return "\n".join([f"Note {one_line(as_data(note.name))}.md{label}:", *lines])


def _version(note: Note) -> str:
    return hashed("note", note.text)
