"""Rank candidates into proposals, put them in the inbox, and store the accepted ones."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from typing import Any

from gitmem.anchors.create import make_anchor
from gitmem.anchors.locate import Locator
from gitmem.capture.decisions import Record
from gitmem.capture.proposed import Proposed
from gitmem.git.history import HistoryRange, commits_in
from gitmem.git.reader import Commit, Reader, open_reader
from gitmem.git.repository import Repository
from gitmem.git.snapshot import Snapshot
from gitmem.importing.import_files import ImportResult
from gitmem.index.catalog import read_entries
from gitmem.learnings.duplicates import DuplicateFinder
from gitmem.learnings.learn import Destination, draft, index_written, store_drafts
from gitmem.learnings.removed import Removed
from gitmem.llm.writer import configured_writer
from gitmem.mining import commit_messages
from gitmem.mining.anchors import CodeFinder
from gitmem.mining.candidates import Candidate, shortlist
from gitmem.mining.judging import judge
from gitmem.mining.vocabulary import Vocabulary
from gitmem.model.dates import iso, now, parse_window_edge
from gitmem.model.entry import Anchor, MemoryEntry, anchor_fields
from gitmem.model.errors import GitmemError
from gitmem.model.field_checks import accept_fields
from gitmem.model.findings import InvalidInput
from gitmem.model.results import CommitOutcome
from gitmem.model.secrets import redact
from gitmem.model.text import one_line
from gitmem.store.store import Store
from gitmem.store.write_lock import write_lock

_TYPES = {"learning": "insight", "revert": "warning", "fix": "bug"}
# So few commits give few candidates, and the doubtful ones are then listed too.
_SHORT_HISTORY = 100
_JUDGED = 40


@dataclass(frozen=True, kw_only=True)
class Proposal:
    """A learning that is not stored yet. `kind` is learning, revert or fix.

    `key` is the same on every run. `files` is set only if there are no `anchors`.
    """

    key: str
    kind: str
    summary: str
    detail: str
    type: str
    commit: str
    created: datetime
    anchors: tuple[Anchor, ...]
    files: tuple[str, ...]
    score: float


class _Known:
    """The store's learnings, for skipping duplicates. Retired and removed ones stay out too."""

    def __init__(self, store: Store) -> None:
        self.removed = Removed(store)
        entries = [*read_entries(store), *self.removed.entries]
        self._finder = DuplicateFinder(entries)
        self._summaries = {entry.summary for entry in entries}
        mined = [entry for entry in entries if entry.source_type == "commit"]
        self._details = {(e.source_ref, e.detail.strip()) for e in mined if e.detail}

    def has_exactly(self, candidate: Candidate) -> bool:
        """Return whether a candidate is stored word for word. Quick enough to ask of each."""
        # The detail identifies one that was reworded, but a commit's `Learning:` lines share it.
        same_source = (candidate.commit, candidate.detail) in self._details
        is_reworded = same_source and candidate.kind != "learning"
        return is_reworded or candidate.summary in self._summaries

    def has_similar(self, summary: str) -> bool:
        return self._finder.find(MemoryEntry(id="", summary=summary)) is not None

    def add(self, summary: str) -> None:
        self._finder.add(MemoryEntry(id="", summary=summary))


def _fields_of(proposal: Proposal) -> dict[str, Any]:
    return {
        "summary": proposal.summary,
        "detail": proposal.detail,
        "type": proposal.type,
        "created": iso(proposal.created),
        "imported": iso(now()),
        "source_type": "commit",
        "source_ref": proposal.commit,
        "files": list(proposal.files),
    } | ({"anchors": list(map(anchor_fields, proposal.anchors))} if proposal.anchors else {})


def propose_learnings(
    store: Store, *, since: str | None, limit: int, all: bool, use_writer: bool, dry_run: bool
) -> list[Proposal]:
    if limit < 1:
        raise GitmemError("bad_limit", "the limit must be at least 1", "Give a larger one.")
    history = _history_since(store.repo, since)
    if history is None:
        return []
    _report_gaps(store)
    writer = configured_writer(store.repo.config) if use_writer and not dry_run else None
    known, inbox, ids = _Known(store), Proposed(store), commits_in(store.repo, history)
    verdicts = inbox.verdicts if use_writer else {}

    def is_open(candidate: Candidate) -> bool:
        return not (inbox.is_closed(candidate.key) or known.has_exactly(candidate))

    def is_worth_listing(candidate: Candidate) -> bool:
        if candidate.key in verdicts:
            return all or verdicts[candidate.key]["keep"]
        return all or candidate.is_likely or len(ids) <= _SHORT_HISTORY

    with open_reader(store.repo, bulk=True) as reader:
        vocabulary = Vocabulary(_commits(store, reader, ids), Snapshot(store.repo).paths)
        found = commit_messages.candidates_in(_commits(store, reader, ids), vocabulary)
        candidates = shortlist(filter(is_open, found), 400 + 5 * limit)
        finder = CodeFinder(store.repo, reader, history)
        if writer:
            best = _locate_best(store, finder, candidates, _Known(store), _JUDGED)
            new = [one for one in best if one.kind != "learning" and one.key not in verdicts]
            commits = reader.commits([one.commit for one in new])
            verdicts |= judge(store, writer, zip(new, commits, strict=True))
        listed = list(filter(is_worth_listing, candidates))
        tracked = store.reporter.track(
            "Anchoring", _locate_best(store, finder, listed, known, limit)
        )
        proposals = [_proposal(store.repo, reader, one, verdicts.get(one.key)) for one in tracked]
    proposals = [
        one
        for one in filter(_can_be_stored, proposals)
        if not known.removed.has(MemoryEntry(id="", summary=one.summary, detail=one.detail))
    ]
    if not dry_run:
        _offer(store, inbox, proposals, keep_others=since is not None)
    return proposals


def _offer(store: Store, inbox: Proposed, proposals: list[Proposal], *, keep_others: bool) -> None:
    try:
        inbox.offer({one.key: _fields_of(one) for one in proposals}, keep_others=keep_others)
    except OSError as error:
        store.reporter.notice(f"The proposals cannot be put in the inbox: {error.strerror}.")


def _history_since(repo: Repository, since: str | None) -> HistoryRange | None:
    seconds = None
    after = None if since is None else repo.resolve(since)
    if since is not None and after is None:
        try:
            seconds = max(int(parse_window_edge(since, end=False).timestamp()), 0)
        except ValueError as cause:
            message = f"{one_line(redact(since), 40)!r} is no revision here, and {cause}"
            hint = "Give a date such as 2026-03-14, an age such as 6mo, or a tag or commit."
            raise GitmemError("bad_since", message, hint) from None
    tip = repo.head()
    return HistoryRange(tip, after, seconds) if tip else None


def _report_gaps(store: Store) -> None:
    if store.repo.is_shallow:
        store.reporter.notice(
            "This clone is shallow, so older commits are not read. `git fetch --unshallow` brings "
            "the rest."
        )
    if store.repo.is_partial:
        store.reporter.notice(
            "This clone is partial, and old versions of files are not downloaded: a proposal may "
            "name a file instead of lines."
        )


def _commits(store: Store, reader: Reader, ids: list[str]) -> Iterator[Commit]:
    for done, commit in enumerate(reader.commits(ids)):
        if done % 500 == 0:
            store.reporter.progress("Reading commits", done, len(ids))
        yield commit
    store.reporter.progress("Reading commits", len(ids), len(ids))


def _locate_best(
    store: Store, finder: CodeFinder, candidates: list[Candidate], known: _Known, limit: int
) -> list[Candidate]:
    """Find the code for the best candidates, until `limit` of them are left standing."""
    located: list[Candidate] = []
    for candidate in candidates:
        if len(located) == limit:
            break
        store.reporter.progress("Finding the code", len(located), limit)
        if known.has_similar(candidate.summary) or known.has_similar(candidate.statement):
            continue
        if found := finder.locate(candidate):
            known.add(candidate.statement)
            located.append(found)
    store.reporter.progress("Finding the code", limit, limit)
    return located


def _proposal(
    repo: Repository, reader: Reader, candidate: Candidate, verdict: Record | None
) -> Proposal:
    [commit] = reader.commits([candidate.commit])
    locator, anchors = Locator(Snapshot(repo)), []
    for anchor in candidate.anchors:
        # Lines that hold only a comment cannot be anchored.
        with suppress(InvalidInput):
            anchors.append(make_anchor(locator, anchor))
    return Proposal(
        key=candidate.key,
        kind=candidate.kind,
        summary=(verdict or {}).get("summary", candidate.summary),
        detail=candidate.detail,
        type=_TYPES[candidate.kind],
        commit=commit.id,
        created=datetime.fromtimestamp(min(commit.authored, now().timestamp()), UTC),
        anchors=tuple(anchors),
        files=() if anchors else candidate.files,
        score=round(candidate.score, 3),
    )


def _can_be_stored(proposal: Proposal) -> bool:
    """Validate a proposal's fields: even a path can hold a secret or be invalid Unicode."""
    try:
        accept_fields(_fields_of(proposal), allow_secret=False)
    except InvalidInput:
        return False
    return True


def accept(store: Store, proposals: Sequence[Proposal], destination: Destination) -> ImportResult:
    """Store proposals in one commit, skipping those that the store already has."""
    destination.check(store)
    drafts = [draft(store, _fields_of(proposal), allow_secret=False) for proposal in proposals]
    new, saved = [], CommitOutcome(reason="nothing was written")
    with write_lock(store):
        destination.prepare(store)
        known = _Known(store)
        for item in drafts:
            if not known.has_similar(item.entry.summary):
                known.add(item.entry.summary)
                new.append(item)
        if new:
            saved = store_drafts(store, new, "import", destination)
    if new:
        index_written(store, new, destination)
    proposed = Proposed(store)
    for proposal in proposals:
        proposed.close(proposal.key, "accepted")
    return ImportResult(
        imported=len(new),
        duplicates=len(drafts) - len(new),
        failed=0,
        findings=(),
        entries=tuple(item.entry for item in new),
        **asdict(saved),
    )
