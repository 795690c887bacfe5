"""The build gate: the user's build or test command, which `deliver` runs first."""

import subprocess
import tempfile
import time
from dataclasses import dataclass

from gitmem.model.secrets import redact
from gitmem.store.store import Store

GATE_HINT = "Set one with: git config gitmem.check 'YOUR TEST COMMAND'"
_TAIL_BYTES, _TAIL_LINES = 4000, 20


@dataclass(frozen=True, kw_only=True)
class Gate:
    """The gate's result: `status` is passed, failed or skipped. `output` is a failure's tail."""

    status: str
    command: str | None = None
    exit_code: int | None = None
    output: str = ""
    seconds: float = 0


def run_gate(store: Store, command: str | None) -> Gate:
    """Run the build check: `command`, or else git's setting gitmem.check.

    It never comes from a committed file, or a cloned repository could run code here.
    """
    command = (command or store.repo.config.get("gitmem.check", "")).strip()
    if not command:
        return Gate(status="skipped")
    started = time.monotonic()
    # Use a file: a pipe would stay open as long as any server that the command starts.
    with tempfile.TemporaryFile() as output:
        code = subprocess.call(
            command,
            shell=True,
            cwd=store.repo.root,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
        )
        output.seek(max(output.seek(0, 2) - _TAIL_BYTES, 0))
        tail = redact(output.read().decode("utf-8", "replace")).splitlines()[-_TAIL_LINES:]
    return Gate(
        status="failed" if code else "passed",
        command=redact(command),
        exit_code=code,
        output="\n".join(tail) if code else "",
        seconds=round(time.monotonic() - started, 2),
    )
