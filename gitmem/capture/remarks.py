"""Following a conversation's turns, to find what a person corrected or asked for."""

from typing import Any

from gitmem.capture.episodes import Episodes, Remark
from gitmem.capture.failures import Scrub
from gitmem.clients.prompts import typed_text
from gitmem.clients.transcripts import Step
from gitmem.model.event import hashed
from gitmem.model.text import one_line

# A longer prompt is a task, a plan or a pasted log.
_LONGEST_REMARK, _CALL_WIDTH = 400, 160
_MAX_REMARKS = 200


class RemarkFinder:
    """Adds to `episodes`. What it is waiting for is in `state`, as JSON."""

    def __init__(self, episodes: Episodes, state: dict[str, Any], scrub: Scrub) -> None:
        self._remarks, self._state, self._scrub = episodes.remarks, state, scrub

    def add(self, step: Step) -> None:
        state = self._state
        if step.kind == "rejection":
            state["stopped"] = ["rejection", _subject_of(step), not step.command]
            if step.text:
                self._add_remark(step, step.text)
        elif step.kind == "interrupt":
            state.setdefault("stopped", ["interrupt", *state.get("last call", ["", False])])
        elif step.kind == "prompt" and (typed := typed_text(step.text)):
            self._add_remark(step, typed)
            state.pop("last call", None)
        elif step.kind in ("command", "edit"):
            subject = _subject_of(step)
            state["last call"] = [subject, not step.command]
            if state.pop("awaits call", False):
                self._remarks[-1].instead = subject

    def _add_remark(self, step: Step, text: str) -> None:
        kind, stopped, is_about_file = self._state.pop("stopped", ["request", "", False])
        # A script's prompt is the same every day, and nobody is asking again.
        is_scripted = kind == "request" and self._state.get("is_headless")
        is_kept = len(text) <= _LONGEST_REMARK and len(self._remarks) < _MAX_REMARKS
        self._state["awaits call"] = is_kept and kind != "request"
        if is_kept and not is_scripted:
            remark = Remark(
                id=hashed("remark", f"{step.time} {text}"),
                time=step.time,
                kind=kind,
                text=self._scrub(text, _LONGEST_REMARK),
                stopped=stopped,
                is_about_file=is_about_file,
            )
            self._remarks.append(remark)


def _subject_of(step: Step) -> str:
    return one_line(step.command or step.path, _CALL_WIDTH)
