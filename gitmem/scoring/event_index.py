"""Keeping the cache in step with the committed evidence. Only what is new is read."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

from gitmem.git.refs import Refs
from gitmem.git.repository import Repository
from gitmem.index.database import Database
from gitmem.model.event import FROM_MESSAGES, Event, hashed, read_events
from gitmem.store import layout

BATCHES, MESSAGES = "batched events", "message events"

_FOLDED_AT_ONCE = 100_000


def fold(db: Database, repo: Repository, refs: Refs) -> dict[str, str]:
    """Returns each active day's first moment."""
    days: dict[str, str] = {}
    sources = (
        (BATCHES, list(filter(None, (refs.own_events, refs.shared_events))), _fold_batches),
        (MESSAGES, refs.default.tips if refs.default else [], _fold_messages),
    )
    for kind, tips, update in sources:
        old_tips, own_days = json.loads(db.get("folded", kind) or b"[[], {}]")
        if old_tips != tips:
            db.require_write()
            update(db, repo, old_tips, tips, own_days)
            db.put("folded", kind, json.dumps([tips, own_days]).encode())
        days |= {day: min(time, days.get(day, time)) for day, time in own_days.items()}
    return days


def in_blocks(db: Database, repo: Repository, refs: Refs, targets: Sequence[str]) -> set[str]:
    """The learnings that have earned a line in the default branch's instruction files."""
    tips = refs.default.tips if refs.default else []
    # Reading a tip that was only fetched could make a partial clone download.
    tips = tips[-1:] if repo.is_partial else tips
    key, *ids = (db.get("folded", "blocks") or b"-").decode().split()
    if key != (wanted := hashed("blocks", repr((tips, targets)))):
        db.require_write()
        from gitmem.git.messages import lines_in

        paths = [*layout.INSTRUCTIONS, *(p for p in targets if ".." not in p and p[0] != "/")]
        lines = (lines_in(repo, tip, "^[-*] L-[0-9a-z]{10}: ", paths) for tip in tips)
        ids = re.findall(r"(?m)^. (L-\w{10})", "\n".join(lines))
        db.put("folded", "blocks", " ".join([wanted, *ids]).encode())
    return set(ids)


def unpack(packed: bytes | None) -> dict[Event, str]:
    """Each event, with the start of the blob id of its batch."""
    rows = (line.split(" ") for line in (packed or b"").decode().splitlines())
    return {Event._make(row[:-1]): row[-1] for row in rows}


def days_and_kinds(packed: bytes, kinds: Sequence[str]) -> list[tuple[str, str]]:
    return re.findall(rf"\n(\S{{10}})\S+ \S+ ({'|'.join(kinds)}) ", f"\n{packed.decode()}")


def note_days(days: dict[str, str], events: Iterable[Event]) -> None:
    for event in events:
        days[event.day] = min(event.time, days.get(event.day, event.time))


def _fold_batches(
    db: Database, repo: Repository, _: list[str], tips: list[str], days: dict[str, str]
) -> None:
    from gitmem.git.event_batches import batches_in
    from gitmem.git.objects import program_reader

    present = batches_in(repo, tips)
    known = set((db.get("folded", "batch ids") or b"").decode().split())
    if not known <= present:
        db.clear(BATCHES)
        known.clear()
        days.clear()
    waiting: list[tuple[Event, str]] = []
    with program_reader(repo) as read:
        for oid in sorted(present - known):
            waiting += ((event, oid[:12]) for event in read_events(read(oid)))
            if len(waiting) >= _FOLDED_AT_ONCE:
                _store(db, BATCHES, waiting, days)
                waiting.clear()
    _store(db, BATCHES, waiting, days)
    db.put("folded", "batch ids", " ".join(present).encode())


def _fold_messages(
    db: Database, repo: Repository, old_tips: list[str], tips: list[str], days: dict[str, str]
) -> None:
    """They are derived afresh after a rewrite, so an amended or rebased commit counts once."""
    from gitmem.git.messages import are_ancestors, last_commit_without, messages_with
    from gitmem.scoring.trailers import GREP, Claim, events_from, with_new_claims

    claims, began = [], False
    if old_tips and tips and are_ancestors(repo, old_tips, tips):
        saved, began = json.loads(db.need("folded", "claims"))
        claims = [Claim(*claim) for claim in saved]
    excluded = old_tips
    if not began:
        before = {tip: last_commit_without(repo, tip, layout.LEARNINGS) for tip in tips}
        excluded = list(filter(None, before.values()))
        began = any(tip != commit for tip, commit in before.items())
        claims = []
        db.clear(MESSAGES)
        db.clear("folded", "short references")
        days.clear()
    new = messages_with(repo, GREP, tips, excluded) if began else []
    claims = with_new_claims(repo, claims, new)
    db.put("folded", "claims", json.dumps([claims, began]).encode())
    if new:
        events = list(events_from(claims))
        db.clear(MESSAGES)
        _store(db, MESSAGES, [(event, "") for event in events], days)
        short = {event.learning for event in events if len(event.learning) < 12}
        db.put("folded", "short references", " ".join(short).encode())


def _store(db: Database, kind: str, events: list[tuple[Event, str]], days: dict[str, str]) -> None:
    lines = defaultdict(list)
    for event, batch in events:
        lines[event.learning].append(f"{' '.join(event)} {batch}\n")
    db.extend_many(kind, ((learning, "".join(own).encode()) for learning, own in lines.items()))
    # A batch's copy of what a message says may be of a commit that was rewritten since.
    note_days(days, (e for e, batch in events if not batch or e.kind not in FROM_MESSAGES))
