"""`gitmem hook CLIENT`. On any error it prints nothing, and the agent goes on."""

import json
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from gitmem.clients import CLIENTS, get_client
from gitmem.git.repository import open_in_background


def answer(arguments: Sequence[str]) -> None:
    """Read an event from stdin and print the reply. A newer version's options are ignored."""
    # In cmd.exe, the `; exit 0` of a hook's line is part of the arguments.
    arguments = [argument.rstrip(";") for argument in arguments]
    try:
        name = next((argument for argument in arguments if argument in CLIENTS), None)
        if name is None:
            raise ValueError(f"name one of the clients: {', '.join(CLIENTS)}")
        payload = json.loads(sys.stdin.buffer.read().decode("utf-8-sig", "replace"))
        client = get_client(name)
        event = client.read_event(payload)
        if event is None:
            return
        repository = open_in_background(Path(event.folder).absolute())

        # Imported while git opens the repository.
        from gitmem.api.access import Caller, open_store
        from gitmem.api.agent_hooks import answer_event
        from gitmem.store.submodules import repository_with_store

        token = os.environ.get("GITMEM_TOKEN") or None
        caller = Caller("hook", token, event.session or None, event.agent, _debug)
        with open_store(repository_with_store(repository()), caller, "read", "hook") as store:
            store.time_limit.start()
            reply = answer_event(store, client, event, guard="--guard" in arguments)
        if reply:
            sys.stdout.write(json.dumps(reply) + "\n")
            sys.stdout.flush()
    except Exception as error:
        _debug(f"{type(error).__name__}: {error}")


def _debug(message: str) -> None:
    """Print to stderr, but only for a person: a client may take stderr for the reply."""
    with suppress(OSError):
        if os.environ.get("GITMEM_DEBUG") or sys.stderr.isatty():
            from gitmem.model.text import escape_controls

            sys.stderr.write(f"gitmem: {escape_controls(message)}\n")
            sys.stderr.flush()
