"""Telling what a person typed from what their client added to the prompt."""

import re

from gitmem.clients import all_clients

# How gitmem's question at a stop starts. Some clients pass it on as if the user had typed it.
OWN_QUESTION = "gitmem has a draft learning"


def typed_text(prompt: str) -> str:
    """Return the part of a prompt that a person typed. It is empty if the client sent the turn.

    The marks of all clients count, as a prompt may reach gitmem without the name of its client.
    """
    clients, text = all_clients(), prompt
    for client in clients:
        for tag in client.added_tags:
            text = _without(text, f"<{tag}>", f"</{tag}>", needs_end=True)
        for start, end in client.added_spans:
            text = _without(text, start, end, needs_end=False)
        for tag in client.typed_tags:
            text = text.replace(f"<{tag}>", "").replace(f"</{tag}>", "")
    text = text.strip()
    if text.startswith(OWN_QUESTION) or any(
        text.startswith(client.own_turns) for client in clients
    ):
        return ""
    # A slash command's name is the client's, and its arguments are the user's.
    return re.sub(r"\A/[\w:-]+(?!\S)\s*", "", text)


def _without(text: str, start: str, end: str, *, needs_end: bool) -> str:
    kept = []
    while start in text:
        before, _, rest = text.partition(start)
        if needs_end and end not in rest:
            break
        kept.append(before)
        text = rest.partition(end)[2]
    return "\n".join([*kept, text])
