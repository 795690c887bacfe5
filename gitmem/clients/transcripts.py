"""The steps of a conversation, and the base class that reads them from a client's transcript."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

# A call that never gets its result must not be kept for ever.
_MAX_WAITING = 50


class Step(NamedTuple):
    """One thing that happened: a prompt, reply, command, edit, rejection or interrupt.

    `text` is what was typed or said, or a rejection's reason. A rejection has the `command` or the
    `path` of its call. `id` is the same in a copy of the line, as in a resumed conversation.
    """

    kind: str
    time: str = ""
    id: str = ""
    text: str = ""
    command: str = ""
    folder: str = ""
    output: str = ""
    # By the exit code alone: a pipe may hide a failure.
    has_failed: bool = False
    is_outside_sandbox: bool = False
    # An edit's file, and its text before and after.
    path: str = ""
    old: str = ""
    new: str = ""


class TranscriptReader:
    """Turns one transcript's lines into steps. A subclass knows one client's format.

    All that it remembers between lines is in `state`, which is JSON, so a later read can go on.
    Formats change without notice, so the caller passes over any line that raises an error.
    """

    def __init__(self, state: dict[str, Any]) -> None:
        self.state = state

    @staticmethod
    def recognises(line: Mapping[str, Any]) -> bool:
        """Tell whether a line can only be from this client."""
        raise NotImplementedError

    def read(self, line: Mapping[str, Any]) -> Iterator[Step]:
        """Yield a line's steps.

        As it learns them, it sets these in `state`: the "session" that hooks are given, the
        "folder" that it started in, whether it "is_headless", and whether it "has_parent", as the
        transcript of a subagent does.
        """
        raise NotImplementedError

    def wait_for(self, id: str, call: Step) -> None:
        """Keep a call until its result comes."""
        waiting = self.state.setdefault("waiting", {})
        waiting[id] = call._asdict()
        if len(waiting) > _MAX_WAITING:
            del waiting[next(iter(waiting))]

    def take_call(self, id: str) -> Step | None:
        fields = self.state.get("waiting", {}).pop(id, None)
        return Step(**fields) if fields else None

    def is_first_time(self, id: str) -> bool:
        """Tell whether an id is new, for a client that writes the same event more than once."""
        recent = self.state.setdefault("recent", [])
        if id in recent:
            return False
        recent[:] = [*recent[-_MAX_WAITING:], id]
        return True


def text_in(content: object) -> str:
    """Return the text of a message's content, which is a string or a list of parts."""
    parts = content if isinstance(content, list) else [content]
    texts = (part.get("text") if isinstance(part, dict) else part for part in parts)
    return "\n".join(text for text in texts if isinstance(text, str))


def edit_in_diff(path: str, diff: str) -> Step:
    """Return the edit that the lines of a diff make."""
    lines = diff.split("\n")
    old, new = ("\n".join(line[1:] for line in lines if line[:1] == sign) for sign in "-+")
    return Step("edit", path=path, old=old, new=new)
