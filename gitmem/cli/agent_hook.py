"""`gitmem hook CLIENT`. Whatever goes wrong, it prints no reply and the agent goes on."""

import json
import os
import sys
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from gitmem.agents.hooks.protocols import CLIENTS, read_moment
from gitmem.git.repository import Repository


def answer(arguments: Sequence[str]) -> None:
    """Options that this version does not know are a newer one's, and are passed over."""
    try:
        client = next((argument for argument in arguments if argument in CLIENTS), None)
        if client is None:
            raise ValueError(f"name one of the clients: {', '.join(CLIENTS)}")
        payload = json.loads(sys.stdin.buffer.read().decode("utf-8-sig", "replace"))
        if not (moment := read_moment(client, payload)):
            return
        repository = _opened_meanwhile(Path(moment.folder).absolute())

        from gitmem.access import Caller, admitted
        from gitmem.agents.hooks.responding import respond

        token = os.environ.get("GITMEM_TOKEN") or None
        caller = Caller("hook", token, moment.session or None, moment.agent, _debug)
        with admitted(repository(), caller, "read", "hook") as store:
            reply = respond(store, client, moment, guard="--guard" in arguments)
        if reply:
            sys.stdout.write(json.dumps(reply) + "\n")
            sys.stdout.flush()
    except Exception as error:
        _debug(f"{type(error).__name__}: {error}")


def _opened_meanwhile(folder: Path) -> Callable[[], Repository]:
    """Git answers while Python loads the rest of the program."""
    opened: list[Repository] = []

    def open_it() -> None:
        with suppress(Exception):
            opened.append(Repository(folder))
            _ = opened[0].config

    def wait() -> Repository:
        thread.join()
        return opened[0] if opened else Repository(folder)

    thread = threading.Thread(target=open_it)
    thread.start()
    return wait


def _debug(message: str) -> None:
    """Silent by default: with nothing on stdout, Gemini CLI takes stderr for the reply."""
    with suppress(OSError):
        if os.environ.get("GITMEM_DEBUG") or sys.stderr.isatty():
            sys.stderr.write(f"gitmem: {message}\n")
            sys.stderr.flush()
