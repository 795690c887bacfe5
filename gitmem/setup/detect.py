"""Which clients are meant: those named, or those in use."""

import os
import shutil
from collections.abc import Sequence
from pathlib import Path

from gitmem.clients.definitions import CLIENTS, NAMES, Client
from gitmem.model.errors import GitmemError
from gitmem.model.text import did_you_mean


def named(names: Sequence[str]) -> list[Client]:
    """In the table's order, so that the order of the arguments makes no difference."""
    wanted = [name.lower() for name in names]
    for name in wanted:
        if name not in NAMES:
            hint = f"{did_you_mean(name, NAMES)}The clients are: {', '.join(NAMES)}."
            raise GitmemError("unknown_client", f"there is no client named {name!r}", hint)
    return [client for client in CLIENTS if client.name in wanted]


def detected(root: Path) -> list[Client]:
    """What the repository uses counts before what happens to be installed."""
    used = [c for c in CLIENTS if any(os.path.lexists(root / sign) for sign in c.signs)]
    if found := used or list(filter(_is_installed, CLIENTS)):
        return found
    raise GitmemError(
        "no_client",
        "no agent client was found in this repository, on PATH or in your home folder",
        f"Name one: gitmem setup {'|'.join(NAMES)}",
    )


def _is_installed(client: Client) -> bool:
    has_folder = os.path.isdir(os.path.expanduser(f"~/.{client.name}"))
    return has_folder or any(map(shutil.which, client.programs))
