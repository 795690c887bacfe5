"""Setting a clone to merge promoted blocks, so that a promotion never stops a pull.

The driver is named in the clone's config and info/attributes. It needs none of the hooks.
"""

import os
import re
import shlex
import sys
from collections.abc import Sequence
from pathlib import Path

from gitmem.filesystem.append_log import read_or_empty
from gitmem.filesystem.atomic import write_atomically
from gitmem.git.repository import Repository, nul_joined, nul_split

_NAME = "gitmem-block"
_RULE = re.compile(rb"(?m)^.* merge=%s\r?\n" % _NAME.encode())


def add_block_driver(repo: Repository, paths: Sequence[str]) -> None:
    """Have git use the driver for these files, but for those that the user merges another way."""
    words = nul_split(repo.run("check-attr", "-z", "--stdin", "merge", stdin=nul_joined([*paths])))
    drivers = dict(zip(words[::3], words[2::3], strict=False))
    if not {"unspecified", _NAME}.intersection(drivers.values()):
        return
    if repo.config.get(f"merge.{_NAME}.driver") != _command():
        repo.run("config", f"merge.{_NAME}.driver", _command())
    rules = b"".join(_rule(path) for path, driver in drivers.items() if driver == "unspecified")
    if rules:
        attributes = repo.common_dir / "info/attributes"
        write_atomically(attributes, rules + read_or_empty(attributes))


def remove_block_driver(repo: Repository) -> None:
    attributes = repo.common_dir / "info/attributes"
    rest, removed = _RULE.subn(b"", read_or_empty(attributes))
    if removed and rest:
        write_atomically(attributes, rest)
    elif removed:
        attributes.unlink()
    repo.ask("config", "--remove-section", f"merge.{_NAME}")


def _command() -> str:
    """Return the driver's shell command. Where gitmem is missing or fails, git merges the text."""
    python = shlex.quote(Path(sys.executable).as_posix()).replace("%", "%%")
    return (
        f'p={python}; if [ -x "$p" ]; then "$p" -P -X utf8 -m gitmem.cli.hook merge-block %O %A %B;'
        " else gitmem hooks run merge-block %O %A %B; fi 2>/dev/null; "
        "case $? in 0) ;; 3) exit 1 ;; "
        "*) git merge-file -L ours -L base -L theirs %A %O %B || exit 1 ;; esac"
    )


def _rule(path: str) -> bytes:
    pattern = "/" + re.sub(r"[\\*?\[]", r"\\\g<0>", path)
    quoted = pattern.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n")
    return os.fsencode(f'"{quoted}" merge={_NAME}\n')
