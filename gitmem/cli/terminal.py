"""Terminal output: results to stdout; notices, progress and errors to stderr."""

import io
import json
import os
import sys
import time
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from typing import Any

from gitmem.api.memory import Memory
from gitmem.model.errors import GitmemError, io_errors
from gitmem.model.secrets import redact, redact_all
from gitmem.model.text import escape_controls

_BAR_DELAY_SECONDS = 0.5
_MIN_LOGGED_TOTAL = 1000
_WRITES = ("learn", "lesson", "update")
# An export is the user's own data, and the others are run to get a token or a key.
_SHOW_SECRETS = (" export", " token create", " serve")
# The core's hints name no flags. By error code: the commands that add advice, and the advice.
_ADVICE = {
    "secret": ((*_WRITES, "import"), "For a false alarm, add --allow-secret."),
    "bad_anchor": (_WRITES, "Files go in -f. --scope user takes no anchors."),
    "bad_branch": (_WRITES, "--branch works only with --scope project."),
    "edited_block": (("demote",), "`gitmem demote` takes --force too."),
    "wrong_tier": (("wiki promote",), "Run `gitmem update ID --scope project`."),
}


class Terminal:
    """The output of one command, as text or JSON, with secrets hidden and controls escaped."""

    def __init__(self, *, as_json: bool) -> None:
        self.as_json = as_json
        self.command = ""
        self._bar: Any = None
        self._stage: tuple[str, float] | None = None

    @cached_property
    def memory(self) -> Memory:
        """The memory of the current folder's repository."""
        return self.open_memory()

    def open_memory(self, folder: str | os.PathLike[str] = ".", *, user: bool = False) -> Memory:
        """Open a repository's memory, or the `user` tier, with its notices printed here."""
        options: Any = {"on_notice": self.warn, "on_progress": self._progress, "interface": "cli"}
        return Memory.open_user(**options) if user else Memory.open(folder, **options)

    def run(self, work: Callable[[], int | None]) -> int:
        """Call `work`, print any error that it raises, and return the exit code."""
        try:
            with io_errors():
                return work() or 0
        except GitmemError as error:
            try:
                self.fail(error)
            except OSError:
                # stdout cannot be written, so use stderr.
                self.as_json = False
                self.fail(error)
        except KeyboardInterrupt:
            return 130
        except BrokenPipeError:
            pass
        except Exception as error:
            if os.environ.get("GITMEM_DEBUG"):
                raise
            hint = "This is a fault in gitmem. Set GITMEM_DEBUG=1 to see where it happens."
            self.fail(GitmemError("internal", f"{type(error).__name__}: {error}", hint))
        return 1

    def render(self, data: Mapping[str, Any], lines: Iterable[str]) -> str:
        """Return `data` with --json, else `lines`, without secrets or control characters."""
        hides = not f" {self.command}".endswith(_SHOW_SECRETS)
        if self.as_json:
            shown = redact_all(dict(data)) if hides else data
            return escape_controls(json.dumps(shown, ensure_ascii=False)) + "\n"
        text = "".join(f"{line}\n" for line in lines)
        return escape_controls(redact(text) if hides else text)

    def show(self, data: Mapping[str, Any], lines: Iterable[str]) -> None:
        """Print `data` with --json, else `lines`. Findings' hints gain this command's `_ADVICE`."""
        advised = [one for one in data.get("findings", ()) if self._advice(one["kind"])]
        for finding in advised:
            finding["hint"] += self._advice(finding["kind"])
        if advised:
            self.remark(f"hint:{self._advice(advised[0]['kind'])}")
        self.write(self.render(data, lines))

    def show_verdict(self, ok: bool, data: Mapping[str, Any], lines: Iterable[str]) -> int:
        """Print a result that passes or fails, and return the exit code."""
        self.show({"ok": ok, **data}, lines)
        return 0 if ok else 1

    def write(self, text: str) -> None:
        self._end_progress()
        sys.stdout.write(text)
        sys.stdout.flush()

    def write_exactly(self, text: str) -> None:
        """Write text unchanged to a pipe or file. Only a screen gets it escaped."""
        if sys.stdout.isatty():
            text = escape_controls(text.replace("\r\n", "\n"))
        elif isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8", newline="")
        self.write(text)

    def warn(self, message: str) -> None:
        self._end_progress()
        sys.stderr.write(escape_controls(redact(message)) + "\n")

    def remark(self, message: str) -> None:
        """Print to stderr, unless --json is given."""
        if not self.as_json:
            self.warn(message)

    def fail(self, error: GitmemError) -> None:
        """Print an error with its hint and the command line's own advice."""
        from gitmem.api.serialize import error_json  # Git's hooks start faster without it.

        fields = error_json(error)["error"] | {"hint": error.hint + self._advice(error.code)}
        if self.as_json:
            self.show({"error": fields}, ())
        else:
            lines = [f"error: {line}" for line in fields["message"].split("\n")]
            self.warn("\n".join([*lines, f"hint: {fields['hint']}"]))

    def _advice(self, code: str) -> str:
        commands, advice = _ADVICE.get(code, ((), ""))
        return f" {advice}" if self.command in commands else ""

    def _progress(self, label: str, done: int, total: int) -> None:
        """Show a bar on a terminal after a short delay. Elsewhere, log one line for large work."""
        if done >= total:
            self._end_progress()
        elif self._stage is None or self._stage[0] != label:
            self._end_progress()
            self._stage = (label, time.monotonic())
            is_large = total >= _MIN_LOGGED_TOTAL or label.startswith("Download")
            if is_large and not sys.stderr.isatty():
                sys.stderr.write(f"{label}: {total:,}\n")
        elif self._bar is not None:
            self._bar.update(done - self._bar.n)
        elif time.monotonic() - self._stage[1] > _BAR_DELAY_SECONDS and sys.stderr.isatty():
            from tqdm import tqdm  # Slow to import, and seldom needed.

            self._bar = tqdm(desc=label, total=total, initial=done, leave=False, unit="")

    def _end_progress(self) -> None:
        if self._bar is not None:
            self._bar.close()
        self._bar = self._stage = None
