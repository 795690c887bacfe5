"""How long an operation may wait for locks and spend on indexing."""

import math
import time

from gitmem.filesystem.locks import LOCK_TIMEOUT_SECONDS

_HOOK_SECONDS = 1.0


class TimeLimit:
    """An operation's deadline. Only hooks `start` one, as git or an agent is waiting for them."""

    def __init__(self) -> None:
        self.lock_timeout: float = LOCK_TIMEOUT_SECONDS
        # Set when indexing was cut short, so that an answer may lack some learnings.
        self.was_reached = False
        self._deadline = math.inf

    def start(self) -> None:
        """Allow about a second for indexing from now on, and as much for any one lock."""
        self.lock_timeout = _HOOK_SECONDS
        self._deadline = time.monotonic() + _HOOK_SECONDS

    @property
    def is_set(self) -> bool:
        return self._deadline != math.inf

    def seconds_for_stage(self) -> float:
        """Return the time that the next stage of indexing may take: half of what is left."""
        return max(self._deadline - time.monotonic(), 0) / 2
