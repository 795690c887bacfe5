"""Pass notices and progress to the front end. The core never prints."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from gitmem.model.text import escape_controls

T = TypeVar("T")
NoticeHandler = Callable[[str], None]
ProgressHandler = Callable[[str, int, int], None]


class Reporter:
    def __init__(
        self, on_notice: NoticeHandler | None = None, on_progress: ProgressHandler | None = None
    ) -> None:
        self._on_notice = on_notice or _log
        self._on_progress = on_progress
        self._sent: set[str] = set()

    def notice(self, message: str) -> None:
        """Send a message once per operation, escaped so that it is safe to print."""
        if message not in self._sent:
            self._sent.add(message)
            self._on_notice(escape_controls(message))

    def progress(self, label: str, done: int, total: int) -> None:
        if self._on_progress:
            self._on_progress(label, done, total)

    def track(self, label: str, items: Sequence[T]) -> Iterator[T]:
        for done, item in enumerate(items):
            self.progress(label, done, len(items))
            yield item
        self.progress(label, len(items), len(items))


def _log(message: str) -> None:
    import logging  # Slow to load.

    logging.getLogger("gitmem").warning("%s", message)
