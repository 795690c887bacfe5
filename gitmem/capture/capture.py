"""`gitmem capture`: reading past transcripts into the inbox."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from gitmem.capture.accept import credit
from gitmem.capture.drafts import Draft
from gitmem.capture.inbox import Inbox
from gitmem.capture.observed import publish_fixes
from gitmem.capture.readings import (
    Reading,
    all_readings,
    folder_made_in,
    forget_old,
    read_on,
    root_above,
    save_reading,
    transcript_name,
)
from gitmem.capture.wording import questions_for, word_drafts
from gitmem.clients import all_clients
from gitmem.git.branches import work_trees
from gitmem.llm.writer import configured_writer
from gitmem.model.dates import iso, window_start
from gitmem.model.errors import GitmemError
from gitmem.store.store import Store

_FILES_NAMED = 3


@dataclass(frozen=True, kw_only=True)
class CaptureResult:
    """What a capture found. `drafts` is the whole inbox, as it is or in a dry run would be.

    `sessions` counts the conversations that were covered, and `new_sessions` those with something
    new. `empty` lists the files that gave nothing, and `known` the learnings that already say a
    draft. `repeats` counts the sessions in which a failure came again, and `warned` those of them
    that an observed fix would have reached first. `judged` counts the writer's verdicts; a dry run
    has the `prompts` that it would be sent.
    """

    sessions: int
    new_sessions: int
    drafts: tuple[Draft, ...]
    empty: tuple[str, ...]
    known: tuple[str, ...]
    repeats: int
    warned: int
    judged: int
    prompts: tuple[str, ...]
    dry_run: bool


def capture(
    store: Store, paths: Sequence[Path], *, since: str | None, dry_run: bool, use_writer: bool
) -> CaptureResult:
    writer = configured_writer(store.repo.config) if use_writer else None
    start = iso(window_start(since)) if since else ""
    roots = [tree.root for tree in work_trees(store.repo)]
    found = _named_files(paths) if paths else usual_transcripts(roots)
    files = [file for file in dict.fromkeys(found) if _last_changed(file) >= start]
    readings = {reading.name: reading for reading in all_readings(store)}
    covered, changed, empty = [], [], []
    for file in store.reporter.track("Reading transcripts", files):
        name = transcript_name(file)
        reading = readings.get(name) or Reading(name=name)
        try:
            has_news = read_on(reading, file, roots)
        except OSError as error:
            store.reporter.notice(f"{file} cannot be read: {error.strerror}.")
            continue
        if not reading.steps:
            empty.append(str(file))
        elif reading.ended >= start:
            readings[name] = reading
            covered.append(reading)
            changed += [reading] if has_news else []
            if has_news and not dry_run:
                save_reading(store, reading)
    _report_empty(store, empty)
    if not dry_run:
        forget_old(store, list(readings.values()))
    inbox = Inbox(store, list(readings.values()))
    known = [
        (t, e) for t in inbox.open_topics() if t.strength != "weak" and (e := inbox.learning_of(t))
    ]
    if not dry_run:
        publish_fixes(store, inbox.readings)
        for topic, entry in known:
            credit(store, topic.sessions, entry)
    judged = word_drafts(store, inbox, writer) if writer and not dry_run else 0
    questions = questions_for(inbox, writer) if writer and dry_run else ()
    failures = [topic for topic in inbox.topics if topic.kind in ("fix", "error", "lint")]
    return CaptureResult(
        sessions=_count_conversations(covered),
        new_sessions=_count_conversations(changed),
        drafts=tuple(map(inbox.draft, inbox.listed())),
        empty=tuple(empty),
        known=tuple(dict.fromkeys(entry.id for _, entry in known)),
        repeats=sum(len(topic.sessions) - 1 for topic in failures),
        warned=sum(topic.fix.warned for topic in failures if topic.fix),
        judged=judged,
        prompts=tuple(question.prompt for _, question in questions),
        dry_run=dry_run,
    )


def _named_files(paths: Sequence[Path]) -> Iterator[Path]:
    for path in paths:
        if path.is_dir():
            yield from sorted(file for file in path.rglob("*.jsonl") if file.is_file())
        elif path.is_file():
            yield path
        else:
            hint = "Name a transcript or a folder of them, or nothing for this repository's."
            raise GitmemError("not_found", f"{path} is not a file or a folder", hint)


def usual_transcripts(roots: Sequence[str]) -> Iterator[Path]:
    """Yield the clients' transcripts that were made in one of the clone's work trees."""
    for client in all_clients():
        listed = {file for root in roots for file in client.transcript_files(Path(root))}
        for file in sorted(filter(os.path.isfile, listed)):
            if not client.transcripts_name_folder or (
                (folder := folder_made_in(file)) and root_above(folder, roots)
            ):
                yield file


def _last_changed(file: Path) -> str:
    return iso(datetime.fromtimestamp(file.stat().st_mtime, UTC))


def _count_conversations(readings: Sequence[Reading]) -> int:
    """Count each conversation once, together with its subagents."""
    own = [reading for reading in readings if not reading.state.get("has_parent")]
    return len(own) or len({reading.session for reading in readings})


def _report_empty(store: Store, files: Sequence[str]) -> None:
    if files:
        more = f" and {len(files) - _FILES_NAMED:,} more" if len(files) > _FILES_NAMED else ""
        readable = ", ".join(client.title for client in all_clients() if client.transcript_reader)
        store.reporter.notice(
            f"Found nothing in {', '.join(files[:_FILES_NAMED])}{more}: no prompt, command or edit "
            f"in a format that this version knows ({readable})."
        )
