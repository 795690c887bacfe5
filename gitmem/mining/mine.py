"""Rank candidates into proposals, and store the accepted ones."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from itertools import chain, filterfalse
from typing import Any

from gitmem.anchors.create import make_anchor
from gitmem.anchors.locate import Locator
from gitmem.git.history import HistoryRange, commits_in, paths_changed_in
from gitmem.git.reader import Commit, Reader, open_reader
from gitmem.git.repository import Repository
from gitmem.git.snapshot import Snapshot
from gitmem.git.worktree import matching_lines
from gitmem.importing.import_files import ImportResult
from gitmem.index.catalog import read_entries
from gitmem.learnings.duplicates import DuplicateFinder
from gitmem.learnings.learn import Destination, draft, index_written, store_drafts
from gitmem.learnings.removed import Removed
from gitmem.mining import comments, commit_messages
from gitmem.mining.anchors import CodeFinder
from gitmem.mining.candidates import Candidate, is_code, is_written_by_people, shortlist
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

_TYPES = {"learning": "insight", "revert": "warning", "fix": "bug", "comment": "warning"}


@dataclass(frozen=True, kw_only=True)
class Proposal:
    """A learning that is not stored yet. `kind` is learning, revert, fix or comment.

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
        # A comment is the same in a file that has moved.
        self._statements = {entry.summary.partition(": ")[2] for entry in mined}

    def has_exactly(self, candidate: Candidate) -> bool:
        """Return whether a candidate is stored word for word. Quick enough to ask of each."""
        if candidate.comment:
            return candidate.statement in self._statements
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


def propose_learnings(store: Store, *, since: str | None = None, limit: int = 20) -> list[Proposal]:
    if limit < 1:
        raise GitmemError("bad_limit", "the limit must be at least 1", "Give a larger one.")
    history = _history_since(store.repo, since)
    if history is None:
        return []
    _report_gaps(store)
    known = _Known(store)
    with open_reader(store.repo, bulk=True) as reader:
        from_commits = commit_messages.candidates_in(_commits(store, reader, history))
        found = chain(from_commits, _warnings(store, history))
        candidates = shortlist(filterfalse(known.has_exactly, found), 400 + 5 * limit)
        finder = CodeFinder(store.repo, reader, history)
        best = _locate_best(store, finder, candidates, known, limit)
        tracked = store.reporter.track("Anchoring", best)
        proposals = [_proposal(store.repo, reader, one) for one in tracked]
    return [
        one
        for one in filter(_can_be_stored, proposals)
        if not known.removed.has(MemoryEntry(id="", summary=one.summary, detail=one.detail))
    ]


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
            "This clone is shallow: older commits are not read, and older comments cite the first "
            "commit that it has. `git fetch --unshallow` brings the rest."
        )
    if store.repo.is_partial:
        store.reporter.notice(
            "This clone is partial, and old versions of files are not downloaded: a proposal may "
            "name files instead of lines, and a comment may cite a later commit than its own."
        )


def _commits(store: Store, reader: Reader, history: HistoryRange) -> Iterator[Commit]:
    ids = commits_in(store.repo, history)
    for done, commit in enumerate(reader.commits(ids)):
        if done % 500 == 0:
            store.reporter.progress("Reading commits", done, len(ids))
        yield commit
    store.reporter.progress("Reading commits", len(ids), len(ids))


def _warnings(store: Store, history: HistoryRange) -> Iterator[Candidate]:
    changed = None if history.is_whole else paths_changed_in(store.repo, history)
    for path, numbers in matching_lines(store.repo, comments.WARNING_WORDS):
        if is_code(path) and (changed is None or path in changed):
            # A snapshot keeps what it has read, so each file gets its own.
            data = Snapshot(store.repo).read(path)
            if data and is_written_by_people(data):
                yield from comments.candidates_in(path, data.decode("utf-8", "replace"), numbers)


def _locate_best(
    store: Store, finder: CodeFinder, candidates: list[Candidate], known: _Known, limit: int
) -> list[Candidate]:
    """Find the code for the best candidates, until no later one could make the top `limit`."""
    located: list[Candidate] = []
    enough = 3 * limit + 20
    for done, candidate in enumerate(candidates):
        cannot_rank = len(located) >= limit and located[limit - 1].score >= candidate.score
        if cannot_rank or len(located) >= enough:
            break
        store.reporter.progress("Finding the code", done, len(candidates))
        if known.has_similar(candidate.summary) or known.has_similar(candidate.statement):
            continue
        if found := finder.locate(candidate):
            known.add(candidate.statement)
            located.append(found)
            located.sort(key=lambda one: -one.score)
    store.reporter.progress("Finding the code", len(candidates), len(candidates))
    return located[:limit]


def _proposal(repo: Repository, reader: Reader, candidate: Candidate) -> Proposal:
    [commit] = reader.commits([candidate.commit])
    locator, anchors = Locator(Snapshot(repo)), []
    for anchor in candidate.anchors:
        # Lines that hold only a comment cannot be anchored.
        with suppress(InvalidInput):
            anchors.append(make_anchor(locator, anchor))
    return Proposal(
        key=candidate.key,
        kind=candidate.kind,
        summary=candidate.summary,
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
    return ImportResult(
        imported=len(new),
        duplicates=len(drafts) - len(new),
        failed=0,
        findings=(),
        entries=tuple(item.entry for item in new),
        **asdict(saved),
    )
