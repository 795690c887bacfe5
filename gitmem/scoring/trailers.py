"""Derives usage events from commit trailers and reverts, the same way in every clone."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from gitmem.git.history import Message, messages_with
from gitmem.git.reader import Reader, open_reader
from gitmem.model.dates import iso
from gitmem.model.event import Event, hashed
from gitmem.model.ids import id_prefix
from gitmem.store.store import Store

GREP = "Learning-(Applied|Promoted|Demoted):|reverts (commit|merge request)|^Revert "

# After a squash git's own parser finds no trailer: they are indented, and not at the end.
_TRAILER = re.compile(r"^[ \t>*-]*Learning-(Applied|Promoted|Demoted):(.*)", re.I | re.M)
_REFERENCE = re.compile(r"[\s,;`]*(?:(L-[0-9a-z]{1,10})|((?=[a-z]*\d)[0-9a-z]{4,10}))\b", re.I)
_REVERTS = re.compile(r"^[ \t>*-]*This reverts commit ([0-9a-f]{7,64})\b", re.M)
_REVERTS_A_REQUEST = re.compile(r"^[ \t>*-]*This reverts merge request !(\d{1,12})\b", re.M)
_REVERTS_A_MERGE = ", reversing\nchanges made to "
_QUOTED = re.compile(r'Revert "(.+)"(?: \(#\d+\))?$')
_SQUASHED = re.compile(r"^commit ([0-9a-f]{40,64})$", re.M)
_OPPOSITE = {"applied": "reverted", "promoted": "demoted"}
_OPPOSITE |= {undone: done for done, undone in _OPPOSITE.items()}
_LAST_SECOND = 253_402_300_799
# From this many lookups in history, importing pygit2 costs less than a git process for each.
_BULK_LOOKUPS = 20


class Claim(NamedTuple):
    """What one commit message says. `said` pairs a kind of event with an id or an id prefix."""

    commit: str
    seconds: int
    subject: str
    said: list[tuple[str, str]]
    reverts: list[str]


def trailer(kind: str, learning: str) -> str:
    return f"Learning-{kind.capitalize()}: {learning}"


def with_new_claims(store: Store, known: list[Claim], messages: list[Message]) -> list[Claim]:
    """Return the known claims, followed by those of the new messages.

    History settles what the text cannot: which commits a merge brought in, and whether a reverted
    commit has had a new id since a rebase.
    """
    claims = {claim.commit: claim for claim in known}
    subjects = {claim.subject for claim in known}
    lookups = sum(len(m.parents) > 1 or "reverts commit" in m.text for m in messages)
    bulk = lookups >= _BULK_LOOKUPS and not store.time_limit.is_set
    with open_reader(store.repo, bulk=bulk) as reader:
        for message in messages:
            claim, commit = claim_of(message), message.commit
            if claim.said and len(message.parents) > 1:
                inside = [claims[c] for c in _merged_by(reader, commit) if c in claims]
                repeated = {tuple(item) for other in inside for item in other.said}
                claim = claim._replace(said=[item for item in claim.said if item not in repeated])
            quoted = _QUOTED.match(claim.subject)
            if claim.reverts and _REVERTS_A_MERGE in message.text:
                claim = claim._replace(reverts=_merged_by(reader, claim.reverts[0]))
            elif not claim.reverts and (request := _REVERTS_A_REQUEST.search(message.text)):
                # GitLab ends a merge's message with the request's number.
                pattern = f"^See merge request [^ ]*!{request[1]}$"
                if merges := messages_with(store.repo, pattern, [commit], []):
                    claim = claim._replace(reverts=_merged_by(reader, merges[-1].commit))
            elif claim.reverts and quoted and quoted[1] in subjects:
                landed = [c for c in claim.reverts if reader.commits_between(commit, c) == set()]
                claim = claim._replace(reverts=landed)
            claims[commit] = claim
            subjects.add(claim.subject)
    return list(claims.values())


def _merged_by(reader: Reader, merge: str) -> list[str]:
    return sorted(reader.commits_between(f"{merge}^", merge) or [merge])


def claim_of(message: Message) -> Claim:
    text = message.text
    reverts = _REVERTS.findall(text)
    # A squash may hold both a commit and its revert.
    head, *parts = _SQUASHED.split(text)
    squashed = zip(parts[::2], parts[1::2], strict=True)
    gone = set(reverts)
    kept = [head, *(p for id, p in squashed if gone.isdisjoint(id[:n] for n in range(7, 65)))]
    # A host's squash lists the subjects instead, each after a star.
    head, *listed = re.split(r"(?m)^\* ", "\n".join(kept))
    undone = {quoted[1] for part in listed if (quoted := _QUOTED.match(part.partition("\n")[0]))}
    kept = [head, *(part for part in listed if part.partition("\n")[0] not in undone)]
    said = [
        (kind.lower(), reference)
        for kind, value in _TRAILER.findall("\n".join(kept))
        for reference in _references(value)
    ]
    subject = text.partition("\n")[0].strip()
    return Claim(message.commit, message.seconds, subject, list(dict.fromkeys(said)), reverts)


def events_from(claims: Sequence[Claim]) -> Iterator[Event]:
    """Yield the events of claims, which come parents first. Ids stay as they were written.

    A revert yields the opposite of each event of the commit that it undoes: "applied" becomes
    "reverted", and "promoted" becomes "demoted". Reverting the revert turns them back.
    """
    effects: dict[str, list[tuple[str, str, str]]] = {}
    by_subject: dict[str, str] = {}
    in_one_second: Counter[tuple[str, int]] = Counter()
    for claim in claims:
        own = [(kind, reference, claim.commit) for kind, reference in claim.said]
        undone = [
            (_OPPOSITE[kind], reference, origin)
            for commit in _reverted(claim, effects, by_subject)
            for kind, reference, origin in effects[commit]
        ]
        # A revert may quote the message that it reverts.
        named = {reference for _, reference, _ in undone}
        effects[claim.commit] = undone + [effect for effect in own if effect[1] not in named]
        by_subject[claim.subject] = claim.commit
        time = iso(datetime.fromtimestamp(min(max(claim.seconds, 0), _LAST_SECOND), UTC))
        for kind, reference, origin in effects[claim.commit]:
            in_one_second[reference, claim.seconds] += 1
            nonce = f"{in_one_second[reference, claim.seconds]:04x}{claim.commit[:16]}"
            yield Event(time, nonce, kind, reference, hashed("commit", origin), commit=claim.commit)


def _references(value: str) -> Iterator[str]:
    """Yield the ids at the start of a trailer's value. Any words after them are a comment."""
    position = 0
    while found := _REFERENCE.match(value, position):
        yield id_prefix(found[1] or found[2])
        position = found.end()


def _reverted(
    claim: Claim, known: dict[str, list[tuple[str, str, str]]], by_subject: dict[str, str]
) -> list[str]:
    if claim.reverts:
        return [commit for commit in known if commit.startswith(tuple(claim.reverts))]
    # After a rebase or a squashed revert, only the quoted subject identifies the commit.
    quoted = _QUOTED.match(claim.subject)
    return [by_subject[quoted[1]]] if quoted and quoted[1] in by_subject else []
