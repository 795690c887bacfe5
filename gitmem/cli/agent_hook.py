"""`gitmem hook CLIENT`. Whatever goes wrong, it prints no reply and the agent goes on."""

import json
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from gitmem.clients.base import CLIENTS, read_hook_event
from gitmem.git.background import open_in_background


def answer(arguments: Sequence[str]) -> None:
    """Options that this version does not know are a newer one's, and are passed over."""
    try:
        client = next((argument for argument in arguments if argument in CLIENTS), None)
        if client is None:
            raise ValueError(f"name one of the clients: {', '.join(CLIENTS)}")
        payload = json.loads(sys.stdin.buffer.read().decode("utf-8-sig", "replace"))
        if not (moment := read_hook_event(client, payload)):
            return
        repository = open_in_background(Path(moment.folder).absolute())

        from gitmem.agents.hook_handler import respond
        from gitmem.api.access import Caller, admitted

        token = os.environ.get("GITMEM_TOKEN") or None
        caller = Caller("hook", token, moment.session or None, moment.agent, _debug)
        with admitted(repository(), caller, "read", "hook") as store:
            store.time_limit.start()
            reply = respond(store, client, moment, guard="--guard" in arguments)
        if reply:
            sys.stdout.write(json.dumps(reply) + "\n")
            sys.stdout.flush()
    except Exception as error:
        _debug(f"{type(error).__name__}: {error}")


def _debug(message: str) -> None:
    """Silent by default: with nothing on stdout, Gemini CLI takes stderr for the reply."""
    with suppress(OSError):
        if os.environ.get("GITMEM_DEBUG") or sys.stderr.isatty():
            from gitmem.model.text import escaped

            sys.stderr.write(f"gitmem: {escaped(message)}\n")
            sys.stderr.flush()
