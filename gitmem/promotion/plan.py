"""Planning a promotion: score the candidates, choose among them, and list the changes."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from gitmem.anchors.staleness import Staleness
from gitmem.formats.learning_file import parse_learning
from gitmem.git.worktree import ignored
from gitmem.index.transaction import transaction
from gitmem.learnings.learn import change_of
from gitmem.learnings.reviewed import unchanged_in_commit
from gitmem.model.config import MemoryConfig
from gitmem.model.entry import MemoryEntry, entry_from
from gitmem.model.findings import raise_errors
from gitmem.promotion.block import Block, Content, find_block, room_for_lines, size_of
from gitmem.promotion.files import CommitFiles, Files, WorkFiles
from gitmem.promotion.lines import line_of
from gitmem.promotion.targets import contents_for, find_targets, managed_files
from gitmem.scoring.event_list import describe_evidence
from gitmem.scoring.impact import Score, max_impact_if_unused
from gitmem.scoring.trailers import trailer
from gitmem.scoring.usage import open_usage, with_evidence
from gitmem.store import layout
from gitmem.store.changes import Change
from gitmem.store.store import Store

# A newcomer must be this much better to take a place, or the block would change every day.
_MARGIN = 0.05


class Candidate(NamedTuple):
    entry: MemoryEntry
    score: Score
    in_block: bool
    stale: bool = False
    redundant: bool = False

    @property
    def is_pinned(self) -> bool:
        return self.entry.promotion == "pinned"


class Selection(NamedTuple):
    """The learnings `chosen`, oldest first, and those `omitted` for lack of room, best first."""

    chosen: list[Candidate]
    omitted: list[Candidate]


class Instructions:
    """The instruction files and their blocks, in the work tree or in a proposal's `base`."""

    def __init__(self, store: Store, base: str | None = None) -> None:
        self.store, self.base = store, base
        self.commit = base or store.repo.head()
        self.committed = CommitFiles(store.repo, self.commit)
        self.files: Files = self.committed if base else WorkFiles(store.repo, self.committed)
        self.targets = find_targets(store, self.files)
        self.managed = managed_files(self.files, self.targets)
        if not base:
            scoped = managed_files(self.committed, ()).items()
            self.managed |= {path: content for path, content in scoped if content.scoped}

    def never_committed(self, paths: Sequence[str]) -> set[str]:
        """Return the paths that promotion changes only in the work tree, such as ignored files."""
        if self.store.config.commit == "never" and not self.base:
            return set(paths)
        relinked = (path for path in paths if self.committed.link_at(path))
        blocks = [path for path in paths if not layout.is_learning_path(path)]
        learnings = list(filter(layout.is_learning_path, paths))
        return {*self.files.private(blocks), *ignored(self.store.repo, learnings), *relinked}

    def has_original_of(self, entry: MemoryEntry) -> bool:
        """Return whether every target still has the rule that a learning was imported from."""
        found = [target.has_original_of(self.files, entry) for target in self.targets]
        return bool(found) and all(found)

    def _blocks(self, files: Files) -> dict[str, Block]:
        found = {path: find_block(files.read(path), path) for path in self.managed}
        return {path: block for path, block in found.items() if block}

    @cached_property
    def members(self) -> dict[str, str]:
        """The block's line for each learning that is promoted now, by id."""
        local = self.never_committed(list(self.managed))
        blocks = [block for path, block in self._blocks(self.files).items() if path in local]
        blocks += [block for p, block in self._blocks(self.committed).items() if p not in local]
        return {id: line for block in blocks for id, line in block.items.items()}

    def has_earned_place(self, id: str) -> bool:
        line = self.members.get(id)
        return line is not None and not line.partition(":")[0].endswith("(pinned)")


class Plan(NamedTuple):
    """The chosen learnings, the commit's changes and trailers, and each file's new block."""

    selection: Selection
    changes: list[Change]
    trailers: list[str]
    contents: dict[str, Content]

    def ids(self, action: str) -> tuple[str, ...]:
        return tuple(change.id for change in self.changes if change.action == action)


def plan(instructions: Instructions, named: Mapping[str, MemoryEntry]) -> Plan:
    """Choose the learnings for the block, and work out the new contents. Nothing is written.

    `named` are those that this command pins or keeps out, with `promotion` already changed.
    """
    candidates = _eligible(instructions, named)
    selection = select(candidates.values(), instructions.store.config)
    chosen = {candidate.entry.id: candidate for candidate in selection.chosen}
    changes = list(_changes(instructions, candidates, chosen, named))
    unpinned = (id for id in chosen if not chosen[id].is_pinned)
    trailers = [trailer("promoted", id) for id in unpinned if not instructions.has_earned_place(id)]
    trailers += [trailer("demoted", id) for id in instructions.members if id not in chosen]
    entries = [candidate.entry for candidate in selection.chosen]
    contents = contents_for(instructions.files, instructions.targets, entries)
    return Plan(selection, changes, trailers, instructions.managed | contents)


def why_excluded(candidate: Candidate, config: MemoryConfig) -> str | None:
    """Return why a learning cannot be in the block, or None if it can."""
    entry, impact = candidate.entry, candidate.score.impact
    if entry.status != "active":
        return f"it is {entry.status}"
    if entry.promotion == "never":
        return "its promotion is set to never"
    if candidate.stale:
        return "the code that it is about has changed"
    if candidate.redundant:
        return f"it is in {entry.source_ref} already"
    threshold = config.demote_below if candidate.in_block else config.promote_at
    if impact < threshold and not candidate.is_pinned:
        return f"its impact, {impact:.2f}, is under {threshold}"
    return None


def select(candidates: Iterable[Candidate], config: MemoryConfig) -> Selection:
    """Fill the budget with the pinned learnings, and then with those of the highest impact."""

    def rank(candidate: Candidate) -> tuple[bool, bool, float, str]:
        merit = candidate.score.impact + (_MARGIN if candidate.in_block else 0)
        settled = candidate.is_pinned and candidate.in_block
        return not candidate.is_pinned, not settled, -merit, candidate.entry.id

    room = room_for_lines(config.promote_budget)
    chosen, omitted = [], []
    for candidate in sorted((c for c in candidates if not why_excluded(c, config)), key=rank):
        # Scoped rules count too: some clients have none, and get every line at the start.
        size = size_of(line_of(candidate.entry))
        if size <= room:
            chosen.append(candidate)
            room -= size
        else:
            omitted.append(candidate)
    chosen.sort(key=lambda candidate: (str(candidate.entry.created), candidate.entry.id))
    return Selection(chosen, omitted)


@transaction
def _score_contenders(
    store: Store, instructions: Instructions, named: Mapping[str, MemoryEntry]
) -> tuple[dict[str, Candidate], dict[str, str]]:
    """Return the learnings that could be in the block by id, and their files' blob ids by path."""
    usage, staleness = open_usage(store, instructions.base), Staleness(store, instructions.base)
    catalog, members = usage.catalog, instructions.members

    def score_entry(entry: MemoryEntry) -> Candidate:
        is_earned = instructions.has_earned_place(entry.id)
        score = usage.score(entry, in_block=is_earned)
        # One that is no longer pinned has to earn its place like a newcomer.
        holds_place = is_earned or (entry.promotion == "pinned" and entry.id in members)
        candidate = Candidate(entry, score, in_block=holds_place)
        if why_excluded(candidate, store.config):
            return candidate
        is_stale = staleness.is_stale(entry)
        return candidate._replace(stale=is_stale, redundant=instructions.has_original_of(entry))

    raise_errors([fault for fault in map(catalog.fault, catalog.broken) if fault.id in members])
    found, blobs = {}, {}
    contenders = catalog.documents
    if max_impact_if_unused(store.config) < store.config.promote_at:
        placed = catalog.having("promotion", "pinned") | catalog.having("id", *members)
        contenders = with_evidence(usage) | placed
    for document in sorted(contenders, key=catalog.path):
        candidate = score_entry(catalog.entry(document))
        if candidate.entry.id in members or not why_excluded(candidate, store.config):
            found[candidate.entry.id] = candidate
            blobs[candidate.entry.path] = catalog.blob(document)
    return found | {id: score_entry(entry) for id, entry in named.items()}, blobs


def _eligible(instructions: Instructions, named: Mapping[str, MemoryEntry]) -> dict[str, Candidate]:
    """Return the candidates by id. A newcomer must be on the default branch, or a committed pin."""
    store, members = instructions.store, instructions.members
    found, blobs = _score_contenders(store, instructions, named)
    default = store.refs().default
    tips = default.tips if default else []
    on_disk = instructions.base is None
    reviewed = {
        path for tip in tips for path in unchanged_in_commit(store, tip, blobs, on_disk=on_disk)
    }
    committed = unchanged_in_commit(store, instructions.commit, blobs, on_disk=on_disk)
    allowed = {}
    for id, candidate in found.items():
        path, required = candidate.entry.path, committed if candidate.is_pinned else reviewed
        if id in members and id not in named and path not in committed:
            entry = _with_committed_text(instructions, candidate.entry)
            allowed[id] = candidate._replace(entry=entry)
        elif id in named or id in members or path in required:
            allowed[id] = candidate
    return allowed


def _with_committed_text(instructions: Instructions, entry: MemoryEntry) -> MemoryEntry:
    """Return a learning with its committed text, so that the block leaks no uncommitted edit."""
    commits = instructions.store.config.commit != "never"
    data = instructions.committed.read(entry.path) if commits else None
    values = data and parse_learning(data, entry.path).values
    if not values:
        return entry
    return entry_from(values | {"status": entry.status, "promotion": entry.promotion}, entry.path)


def _changes(
    instructions: Instructions,
    candidates: Mapping[str, Candidate],
    chosen: Mapping[str, Candidate],
    named: Mapping[str, MemoryEntry],
) -> Iterator[Change]:
    """Yield each learning that enters or leaves the block or is named, with the reason."""
    for id in dict.fromkeys([*chosen, *instructions.members, *named]):
        candidate = candidates.get(id)
        if candidate is None:
            yield Change(path="", action="demote", summary="", id=id, note="It was deleted.")
            continue
        if id not in chosen:
            action = "demote" if id in instructions.members else "keep out"
            reason = why_excluded(candidate, instructions.store.config)
            note = f"{reason.capitalize()}." if reason else "Better ones fill the budget."
        elif id not in instructions.members or id in named:
            action = "pin" if id in instructions.members else "promote"
            evidence = f"Impact {candidate.score.impact:.2f}: {describe_evidence(candidate.score)}."
            note = f"Pinned. {evidence}" if candidate.is_pinned else evidence
        else:
            continue
        yield replace(change_of(candidate.entry, action), note=note)
