"""The entry point of git's hooks. An agent's hooks enter through agent_hook.py.

It avoids click, whose import would double their time.
"""

import gc
import os
import sys
from collections.abc import Sequence

from gitmem.api.memory import Memory
from gitmem.cli.terminal import Terminal
from gitmem.model.errors import GitmemError
from gitmem.model.findings import has_errors

# Exit codes that differ from a crash's, since a crash must never stop the user's git.
REFUSED, FAILED = 3, 4


def run(terminal: Terminal, name: str, arguments: Sequence[str]) -> int:
    """Run one git hook, print its findings, and return the exit code."""

    def say(message: str) -> None:
        terminal.warn(f"gitmem: {message}")

    try:
        findings = Memory.open(on_notice=say, interface="hook").run_hook(name, *arguments)
    except GitmemError as error:
        say(f"{name} was skipped: {error}. {error.hint}")
        return FAILED if name.startswith("merge-") else 0
    for finding in findings:
        hint = f"\n  hint: {finding.hint}" if finding.hint else ""
        say(f"{finding.severity}: {finding}{hint}")
    return REFUSED if has_errors(findings) else 0


if __name__ == "__main__":
    gc.set_threshold(100_000)
    code = run(Terminal(as_json=False), sys.argv[1], sys.argv[2:])
    # Skip Python's slow shutdown. Every file is closed by now.
    sys.stderr.flush()
    os._exit(code)
