"""Usage events and their JSON lines. They hold no query text and no person's name."""

import hashlib
import json
import os
import re
import time
from collections.abc import Iterator, Mapping
from datetime import datetime
from functools import lru_cache
from typing import Any, NamedTuple

from gitmem.model.dates import iso, now

EVENT_VERSION = 1

SHOWN = ("recalled", "surfaced")
WEAK = ("followed", "rediscovered", "unblocked", "used")
# The one weak sign against a learning.
REPEATED = "repeated"
FEEDBACK = ("helpful", "unhelpful")
COMMITTED = ("applied", "reverted")
PROMOTION_KINDS = ("promoted", "demoted")
FROM_MESSAGES = (*COMMITTED, *PROMOTION_KINDS)
POSITIVE = ("helpful", "applied", "delivered")
NEGATIVE = ("unhelpful", "reverted")
KINDS = (*SHOWN, *WEAK, REPEATED, *FEEDBACK, *COMMITTED, "delivered", *PROMOTION_KINDS)

# Mirrors schema/event.schema.json: jsonschema is too slow to load on every recall.
_FORM = re.compile(
    r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ [0-9a-z]{8,64} [a-z]+ L-[0-9a-z]{10} "
    r"[0-9a-f]{16} (?:[0-9a-f]{16})? (?:[0-9a-f]{40}|[0-9a-f]{64})?",
    re.ASCII,
)
_LONGEST_LINE = 4096


class Event(NamedTuple):
    """One use of a learning. Sorts by time, then nonce. `session` and `task` are hashes."""

    time: str
    nonce: str
    kind: str
    learning: str
    session: str
    task: str = ""
    commit: str = ""

    @property
    def day(self) -> str:
        return self.time[:10]

    def record(self) -> dict[str, Any]:
        return {"v": EVENT_VERSION} | {name: v for name, v in self._asdict().items() if v}


def new_event(kind: str, learning: str, session: str, **more: str) -> Event:
    # The nonce starts with nanoseconds, which order the events within one second.
    nonce = f"{time.time_ns():016x}{os.urandom(3).hex()}"
    return Event(iso(now()), nonce, kind, learning, session)._replace(**more)


def hashed(purpose: str, text: str) -> str:
    return hashlib.sha256(f"{purpose}\0{text}".encode("utf-8", "replace")).hexdigest()[:16]


def read_events(data: bytes) -> Iterator[Event]:
    """Parse JSON lines, skipping damaged ones and unknown versions and kinds."""
    for line in data.split(b"\n"):
        if line and len(line) <= _LONGEST_LINE and (event := _parse(line)):
            yield event


def is_from_newer_version(record: Mapping[str, Any]) -> bool:
    version, kind = record.get("v"), record.get("kind")
    if version == EVENT_VERSION:
        return isinstance(kind, str) and kind.isalpha() and kind not in KINDS
    return isinstance(version, int) and version > EVENT_VERSION


# A server reads the same journal for every call.
@lru_cache(maxsize=1024)
def _parse(line: bytes) -> Event | None:
    try:
        record = json.loads(line)
        event = Event(*(record.get(name, "") for name in Event._fields))
        known = record.get("v") == EVENT_VERSION and event.kind in KINDS
        if known and _FORM.fullmatch(" ".join(event)) and datetime.fromisoformat(event.time):
            return event
    except (ValueError, TypeError, AttributeError, RecursionError):
        pass
    return None
