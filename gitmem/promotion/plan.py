"""What a promotion would change. Nothing is written here."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from gitmem.anchors.staleness import Staleness
from gitmem.formats.learning_file import parse_learning
from gitmem.git.worktree import ignored
from gitmem.index.transaction import transaction
from gitmem.learnings.learn import change_of
from gitmem.learnings.reviewed import unchanged_in_commit
from gitmem.model.entry import MemoryEntry, entry_from
from gitmem.model.findings import raise_errors
from gitmem.promotion.block import Block, Content, find_block
from gitmem.promotion.files import CommitFiles, Files, WorkFiles
from gitmem.promotion.origins import says_already
from gitmem.promotion.selection import Candidate, Selection, objection, select
from gitmem.promotion.targets import contents_for, find_targets, possible_holders
from gitmem.scoring.candidates import with_evidence
from gitmem.scoring.evidence_text import evidence_in_words
from gitmem.scoring.impact import most_without_evidence
from gitmem.scoring.trailers import trailer
from gitmem.scoring.usage import open_usage
from gitmem.store import layout
from gitmem.store.changes import Change
from gitmem.store.store import Store


class Site:
    """The instruction files as they stand: in the work tree, or in a proposal's `base`."""

    def __init__(self, store: Store, base: str | None = None) -> None:
        self.store, self.base = store, base
        self.commit = base or store.repo.head()
        self.committed = CommitFiles(store.repo, self.commit)
        self.files: Files = self.committed if base else WorkFiles(store.repo, self.committed)
        self.targets = find_targets(store, self.files)
        self.holders = possible_holders(self.files, self.targets)
        if not base:
            scoped = possible_holders(self.committed, ()).items()
            self.holders |= {path: content for path, content in scoped if content.scoped}

    def never_committed(self, paths: Sequence[str]) -> set[str]:
        """Files that change in the work tree alone."""
        if self.store.config.commit == "never" and not self.base:
            return set(paths)
        relinked = (path for path in paths if self.committed.link_at(path))
        blocks = [path for path in paths if not layout.is_learning_path(path)]
        learnings = list(filter(layout.is_learning_path, paths))
        return {*self.files.private(blocks), *ignored(self.store.repo, learnings), *relinked}

    def all_say(self, entry: MemoryEntry) -> bool:
        """Whether every target has it as a rule of its own."""
        said = [says_already(self.files, *target, entry) for target in self.targets]
        return any(said) and all(said)

    def blocks(self, files: Files) -> dict[str, Block]:
        found = {path: find_block(files.read(path), path) for path in self.holders}
        return {path: block for path, block in found.items() if block}

    @cached_property
    def members(self) -> dict[str, str]:
        """The line of each learning that is promoted now."""
        local = self.never_committed(list(self.holders))
        blocks = [block for path, block in self.blocks(self.files).items() if path in local]
        blocks += [block for p, block in self.blocks(self.committed).items() if p not in local]
        return {id: line for block in blocks for id, line in block.items.items()}


class Plan(NamedTuple):
    selection: Selection
    changes: list[Change]
    trailers: list[str]
    contents: dict[str, Content]

    def ids(self, action: str) -> tuple[str, ...]:
        return tuple(change.id for change in self.changes if change.action == action)


def plan(site: Site, named: Mapping[str, MemoryEntry]) -> Plan:
    """`named` are the learnings that are being pinned or kept out, as they will be."""
    candidates = _candidates(site, named)
    selection = select(candidates.values(), site.store.config)
    chosen = {candidate.entry.id: candidate for candidate in selection.chosen}
    changes = list(_changes(site, candidates, chosen, named))
    earned = [id for id, one in chosen.items() if not (one.is_pinned or _had_earned(site, id))]
    trailers = [trailer("promoted", id) for id in earned]
    trailers += [trailer("demoted", id) for id in site.members if id not in chosen]
    entries = [candidate.entry for candidate in selection.chosen]
    contents = site.holders | contents_for(site.files, site.targets, entries)
    return Plan(selection, changes, trailers, contents)


@transaction
def _score_contenders(
    store: Store, site: Site, named: Mapping[str, MemoryEntry]
) -> tuple[dict[str, Candidate], dict[str, str]]:
    """Return the learnings that could be in the block by id, and their files' blob ids by path."""
    usage, members, staleness = (
        open_usage(store, site.base),
        site.members,
        Staleness(store, site.base),
    )
    catalog = usage.catalog

    def candidate(entry: MemoryEntry) -> Candidate:
        score = usage.score(entry, in_block=_had_earned(site, entry.id))
        # One that is no longer pinned has to earn its place like a newcomer.
        holds_place = _had_earned(site, entry.id) or entry.promotion == "pinned"
        one = Candidate(entry, score, in_block=holds_place and entry.id in members)
        if objection(one, store.config):
            return one
        return one._replace(stale=staleness.is_stale(entry), said_already=site.all_say(entry))

    raise_errors([fault for fault in map(catalog.fault, catalog.broken) if fault.id in members])
    found, blobs = {}, {}
    contenders = catalog.documents
    if most_without_evidence(store.config) < store.config.promote_at:
        placed = catalog.having("promotion", "pinned") | catalog.having("id", *members)
        contenders = with_evidence(usage) | placed
    for document in sorted(contenders, key=catalog.path):
        one = candidate(catalog.entry(document))
        if one.entry.id in members or not objection(one, store.config):
            found[one.entry.id], blobs[one.entry.path] = one, catalog.blob(document)
    return found | {id: candidate(entry) for id, entry in named.items()}, blobs


def _candidates(site: Site, named: Mapping[str, MemoryEntry]) -> dict[str, Candidate]:
    store, members = site.store, site.members
    found, blobs = _score_contenders(store, site, named)
    default = store.refs().default
    tips = default.tips if default else []
    on_disk = site.base is None
    landed = {
        path for tip in tips for path in unchanged_in_commit(store, tip, blobs, on_disk=on_disk)
    }
    committed = unchanged_in_commit(store, site.commit, blobs, on_disk=on_disk)
    allowed = {}
    for id, one in found.items():
        path = one.entry.path
        if id in members and id not in named and path not in committed:
            allowed[id] = one._replace(entry=_with_committed_text(site, one.entry))
        elif id in named or id in members or path in (committed if one.is_pinned else landed):
            allowed[id] = one
    return allowed


def _had_earned(site: Site, id: str) -> bool:
    return id in site.members and not site.members[id].partition(":")[0].endswith("(pinned)")


def _with_committed_text(site: Site, entry: MemoryEntry) -> MemoryEntry:
    """An edit that is not committed must not get into a commit by way of the block."""
    data = site.committed.read(entry.path) if site.store.config.commit != "never" else None
    if not (values := data and parse_learning(data, entry.path).values):
        return entry
    return entry_from(values | {"status": entry.status, "promotion": entry.promotion}, entry.path)


def _changes(
    site: Site,
    candidates: Mapping[str, Candidate],
    chosen: Mapping[str, Candidate],
    named: Mapping[str, MemoryEntry],
) -> Iterator[Change]:
    for id in dict.fromkeys([*chosen, *site.members, *named]):
        if (one := candidates.get(id)) is None:
            yield Change(path="", action="demote", summary="", id=id, note="It was deleted.")
            continue
        if id not in chosen:
            action = "demote" if id in site.members else "keep out"
            reason = objection(one, site.store.config) or "better ones fill the budget"
            note = f"{reason.capitalize()}."
        elif id not in site.members or id in named:
            action = "pin" if id in site.members else "promote"
            evidence = f"Impact {one.score.impact:.2f}: {evidence_in_words(one.score)}."
            note = "Pinned. " * one.is_pinned + evidence
        else:
            continue
        yield replace(change_of(one.entry, action), note=note)
