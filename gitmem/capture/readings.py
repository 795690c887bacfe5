"""Reading transcripts a piece at a time, and keeping how far each was read and what it held."""

import json
import math
import os
import posixpath
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from datetime import timedelta
from functools import lru_cache
from pathlib import Path
from typing import Any, BinaryIO

from gitmem.capture.episodes import Episodes, episodes_from
from gitmem.capture.failures import FailureFinder
from gitmem.capture.privacy import scrub
from gitmem.capture.remarks import RemarkFinder
from gitmem.clients import all_clients, get_client
from gitmem.clients.transcripts import Step, TranscriptReader
from gitmem.filesystem.atomic import read_state, write_atomically
from gitmem.model.dates import iso, now, parse_date
from gitmem.model.event import hashed
from gitmem.shell.forms import with_root_marked
from gitmem.store.store import Store

_VERSION = 1
# A longer line holds an image or a whole file, and parsing it would take many times its size.
_LONGEST_LINE, _START_BYTES = 4 * 1024 * 1024, 256
_KEPT_FOR = timedelta(days=180)
_LINES_TO_FIND_FOLDER, _COMMAND_WIDTH = 50, 1000
# What a line of an unknown shape can raise in a reader.
_ODD_LINE = (ValueError, LookupError, TypeError, AttributeError, RecursionError, OverflowError)


@dataclass(kw_only=True)
class Reading:
    """What has been read of one transcript. `state` lets the readers go on from `offset`."""

    name: str
    client: str = ""
    offset: int = 0
    # A hash of the file's first bytes, which shows if it has been replaced.
    start: str = ""
    steps: int = 0
    # The times of its first and last steps, and the time at which the last was read.
    began: str = ""
    ended: str = ""
    read_at: str = ""
    state: dict[str, Any] = field(default_factory=dict)
    episodes: Episodes = field(default_factory=Episodes)

    @property
    def session(self) -> str:
        """The session's id, as its hooks' events have it."""
        return hashed("session", self.state.get("session") or self.name)


def transcript_name(file: Path) -> str:
    return hashed("transcript", os.path.realpath(file))


def reading_of(store: Store, file: Path) -> Reading:
    """Return what has been read of a transcript, which may be nothing."""
    name = transcript_name(file)
    return _load(_folder(store) / f"{name}.json") or Reading(name=name)


def all_readings(store: Store) -> list[Reading]:
    readings = (_load(file) for file in sorted(_folder(store).glob("*.json")))
    return [reading for reading in readings if reading]


def save_reading(store: Store, reading: Reading) -> None:
    saved = {"version": _VERSION, **asdict(reading)}
    # Calls that wait for their results are in the state as the transcript has them.
    for call in saved["state"].get("waiting", {}).values():
        for name in ("text", "command", "folder", "output", "path", "old", "new"):
            call[name] = scrub(call[name], reading.state.get("root", ""))
    # These name the home folder, and are found again in the transcript.
    for name in ("folder", "root"):
        saved["state"].pop(name, None)
    store.state.capture_folder.mkdir(mode=0o700, exist_ok=True)
    write_atomically(_folder(store) / f"{reading.name}.json", json.dumps(saved).encode())


def forget_old(store: Store, readings: list[Reading]) -> None:
    """Empty the readings that are old. Their place stays, or they would be read again."""
    for reading in readings:
        if reading.read_at < iso(now() - _KEPT_FOR) and reading.episodes != Episodes():
            reading.episodes = Episodes()
            reading.state = {"session": reading.state.get("session")}
            save_reading(store, reading)


def read_on(reading: Reading, file: Path, roots: Sequence[str], deadline: float = math.inf) -> bool:
    """Read what is new in a transcript, and tell whether there was any.

    `roots` are the repository's work trees, this one first. `deadline` is by `time.monotonic`.
    """
    with file.open("rb") as opened:
        size = os.fstat(opened.fileno()).st_size
        if size < reading.offset or reading.start != _start_of(opened, reading.offset):
            vars(reading).update(vars(Reading(name=reading.name)))
        before = reading.offset
        if before:
            reading.state["folder"] = folder_made_in(file)
        opened.seek(reading.offset)
        follower = _Follower(reading, roots)
        for line, end in _lines_of(opened):
            reading.offset = end
            with suppress(*_ODD_LINE):
                follower.add(line)
            if time.monotonic() > deadline:
                break
        reading.start = _start_of(opened, reading.offset)
    return reading.offset != before


def folder_made_in(file: Path) -> str:
    """Return the folder that a transcript's first lines say it was made in, if they do."""
    state: dict[str, Any] = {}
    with suppress(OSError), file.open("rb") as opened:
        for _, (line, _) in zip(range(_LINES_TO_FIND_FOLDER), _lines_of(opened), strict=False):
            with suppress(*_ODD_LINE):
                list(_reader_of(_client_of(line), state).read(line))
            if state.get("folder"):
                break
    return str(state.get("folder", ""))


def root_above(folder: str, roots: Sequence[str]) -> str:
    """Return the innermost of the roots that holds a folder, or nothing."""
    real = Path(os.path.realpath(folder))
    holding = (root for root in roots if real.is_relative_to(root))
    root = max(holding, key=len, default="")
    # The transcript may spell it by way of a link.
    return root and os.path.normpath(os.path.join(folder, os.path.relpath(root, real)))


class _Follower:
    """Passes one transcript's lines to its client's reader, and the steps to the finders."""

    def __init__(self, reading: Reading, roots: Sequence[str]) -> None:
        self._reading, self._roots = reading, roots
        self._relative = lru_cache(self._scrubbed_path)
        self._reader = _reader_of(reading.client, reading.state) if reading.client else None
        arguments = (reading.episodes, reading.state, self._scrub)
        self._finders = (FailureFinder(*arguments), RemarkFinder(*arguments))
        self._now = iso(now())

    def add(self, line: dict[str, Any]) -> None:
        reading = self._reading
        if self._reader is None:
            reading.client = _client_of(line)
            self._reader = _reader_of(reading.client, reading.state)
        for raw in self._reader.read(line):
            step = self._completed(raw, line)
            reading.steps += 1
            reading.began = reading.began or step.time
            reading.ended, reading.read_at = step.time, self._now
            for finder in self._finders:
                finder.add(step)

    def _completed(self, step: Step, line: dict[str, Any]) -> Step:
        """Give a step its time, and scrub its command, folder and path."""
        try:
            moment = iso(parse_date(str(step.time or line["timestamp"])))
        except (KeyError, ValueError):
            moment = self._reading.ended or self._now
        state = self._reading.state
        if "root" not in state:
            folder = state.get("folder") or self._roots[0]
            state["root"] = root_above(folder, self._roots) or folder
        step = step._replace(time=moment, id=f"{step.id or self._reading.name} {moment}")
        if step.command:
            command = self._scrub(with_root_marked(step.command, state["root"]), _COMMAND_WIDTH)
            folder = self._relative(step.folder or state.get("folder") or ".")
            return step._replace(command=command, folder=folder)
        return step._replace(path=self._relative(step.path)) if step.path else step

    def _scrub(self, text: str, width: int) -> str:
        return scrub(text, self._reading.state["root"], width)

    def _scrubbed_path(self, path: str) -> str:
        return posixpath.normpath(self._scrub(path, _COMMAND_WIDTH).replace("\\", "/"))


def _client_of(line: dict[str, Any]) -> str:
    for client in all_clients():
        if client.transcript_reader and client.transcript_reader.recognises(line):
            return client.name
    raise LookupError


def _reader_of(client: str, state: dict[str, Any]) -> TranscriptReader:
    return (get_client(client).transcript_reader or TranscriptReader)(state)


def _lines_of(file: BinaryIO) -> Iterator[tuple[dict[str, Any], int]]:
    """Yield each line's object, or {} if it has none, and where it ends. Stop at a torn line."""
    while data := file.readline(_LONGEST_LINE):
        line = None
        if len(data) < _LONGEST_LINE:
            with suppress(ValueError, RecursionError):
                line = json.loads(data.decode("utf-8-sig", "replace"))
        while len(data) == _LONGEST_LINE and not data.endswith(b"\n"):
            data = file.readline(_LONGEST_LINE)
        if line is None and not data.endswith(b"\n"):
            return
        yield line if isinstance(line, dict) else {}, file.tell()


def _start_of(file: BinaryIO, length: int) -> str:
    file.seek(0)
    return hashed("start", file.read(min(length, _START_BYTES)).hex()) if length else ""


def _folder(store: Store) -> Path:
    return store.state.capture_folder / "readings"


def _load(file: Path) -> Reading | None:
    """Load a reading. A damaged one is as none, so its transcript is read again."""
    saved = read_state(file)
    with suppress(*_ODD_LINE):
        if saved.pop("version") == _VERSION:
            return Reading(episodes=episodes_from(saved.pop("episodes")), **saved)
    return None
