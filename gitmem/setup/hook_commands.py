"""The command lines that clients run, and how to know them again."""

import os
import re
import shlex
from collections.abc import Collection
from pathlib import Path, PureWindowsPath

from gitmem.model.errors import GitmemError

_ON_WINDOWS = os.name == "nt"
_PLAIN_WORD = re.compile(r"[\w./:-]+", re.ASCII)
_HOOK_LINE = re.compile(
    r"""(?:& )?(?P<program>(?:'[^']*'|"[^"]*"|[^\s'";&|])+) hook (?P<client>\w+)"""
    r"(?: --guard)?(?: 2>/dev/null)?(?: \|\| exit 0|; exit 0)?"
)


def program_to_run(given: str) -> str:
    """A path is made absolute, since a hook runs in whichever folder the agent is in."""
    if not given.strip() or not given.isprintable():
        hint = "Give --program the path of the gitmem program."
        raise GitmemError("invalid_program", f"{given!r} is not the name of a program", hint)
    if not os.path.dirname(given):
        return given
    return Path(os.path.abspath(os.path.expanduser(given))).as_posix()


def hook_lines(program: str, client: str, *, guard: bool) -> dict[str, str]:
    """By the key that holds them. They end in success, as clients take a failure for a veto."""
    arguments = f"hook {client}{' --guard' * guard}"
    posix = f"{shlex.quote(program)} {arguments}"
    powershell = f"{_for_powershell(program)} {arguments}; exit 0"
    if client == "copilot":
        return {"bash": f"{posix} || exit 0", "powershell": powershell}
    if client == "gemini":
        # It takes standard error for the reply when there is no other.
        return {"command": powershell if _ON_WINDOWS else f"{posix} 2>/dev/null || exit 0"}
    return {"command": f"{posix} || exit 0"}


def is_own_line(line: str, client: str, programs: Collection[str]) -> bool:
    """Whether setup could have written it. `programs` are gitmem under other names."""
    found = _HOOK_LINE.fullmatch(line.strip())
    if not found or found["client"] != client:
        return False
    spellings = {quote(name) for name in programs for quote in (shlex.quote, _for_powershell)}
    word = line.strip()[: found.end("program")]
    return word in spellings or is_gitmem(found["program"].strip("'\""))


def calls_hook(line: str, client: str) -> bool:
    """Also through a launcher, or as one part of a longer command."""
    return re.search(rf"\bgitmem(?:\.exe)?['\"]? (?:-C \S+ )?hook {client}\b", line) is not None


def is_gitmem(program: str) -> bool:
    return PureWindowsPath(program).stem.lower() == "gitmem"


def _for_powershell(program: str) -> str:
    if _PLAIN_WORD.fullmatch(program):
        return program
    # PowerShell takes the curly quotes for quotes too.
    return "& '" + re.sub("['‘’‚‛]", r"\g<0>\g<0>", program) + "'"
