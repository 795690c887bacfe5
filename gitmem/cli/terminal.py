"""Output: data to stdout, notices and progress to stderr."""

import io
import json
import os
import sys
import time
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from gitmem.model.errors import GitmemError
from gitmem.model.text import escaped

if TYPE_CHECKING:
    from gitmem.api.memory import Memory

_QUIET_SECONDS = 0.5
_LOGGED_FROM = 1000


class Terminal:
    def __init__(self, *, as_json: bool) -> None:
        self.as_json = as_json
        self._bar: Any = None
        self._stage: tuple[str, float] | None = None

    def open_memory(self, folder: str | os.PathLike[str] = ".") -> "Memory":
        from gitmem.api.memory import Memory

        return Memory.open(folder, **self._reporting())

    def open_user_tier(self) -> "Memory":
        from gitmem.api.memory import Memory

        return Memory.open_user(**self._reporting())

    def render(self, data: Mapping[str, Any], lines: Iterable[str]) -> str:
        if self.as_json:
            return escaped(json.dumps(data, ensure_ascii=False)) + "\n"
        return "".join(f"{escaped(line)}\n" for line in lines)

    def show(self, data: Mapping[str, Any], lines: Iterable[str]) -> None:
        self.write(self.render(data, lines))

    def write(self, text: str) -> None:
        self._end_progress()
        sys.stdout.write(text)
        sys.stdout.flush()

    def write_exactly(self, text: str) -> None:
        """Data for a pipe is left as it is. Only a screen is guarded from it."""
        if sys.stdout.isatty():
            self.write(escaped(text.replace("\r\n", "\n")))
            return
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8", newline="")
        self.write(text)

    def warn(self, message: str) -> None:
        self._end_progress()
        sys.stderr.write(escaped(message) + "\n")

    def fail(self, error: GitmemError) -> None:
        from gitmem.api.serialize import error_json

        data = error_json(error)
        message = data["error"]["message"]
        if self.as_json:
            self.show(data, ())
        else:
            self.warn(
                "".join(f"error: {line}\n" for line in message.split("\n")) + f"hint: {error.hint}"
            )

    def _reporting(self) -> dict[str, Any]:
        return {"on_notice": self.warn, "on_progress": self._progress, "interface": "cli"}

    def _progress(self, label: str, done: int, total: int) -> None:
        """A bar on a terminal once the work has taken a while; elsewhere a line for large work."""
        if done >= total:
            self._end_progress()
        elif self._stage is None or self._stage[0] != label:
            self._end_progress()
            self._stage = (label, time.monotonic())
            if not sys.stderr.isatty() and (total >= _LOGGED_FROM or label.startswith("Download")):
                sys.stderr.write(f"{label}: {total:,}\n")
        elif self._bar is not None:
            self._bar.update(done - self._bar.n)
        elif time.monotonic() - self._stage[1] > _QUIET_SECONDS and sys.stderr.isatty():
            from tqdm import tqdm

            self._bar = tqdm(desc=label, total=total, initial=done, leave=False, unit="")

    def _end_progress(self) -> None:
        if self._bar is not None:
            self._bar.close()
        self._bar = self._stage = None
