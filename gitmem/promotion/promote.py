"""`gitmem promote` and `demote`: update the instruction files, as one commit."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import asdict, dataclass, field
from functools import partial

from gitmem.anchors.staleness import write_anchored_files
from gitmem.clients import all_clients
from gitmem.clients.base import AGENTS_MD
from gitmem.formats.learning_file import edit_learning, valid_values
from gitmem.git.commit import commit_paths
from gitmem.git.patch import Patch
from gitmem.git.refs import main_remote
from gitmem.git.repository import GitFailure
from gitmem.index.catalog import read_entries
from gitmem.learnings.find import find_by_id
from gitmem.learnings.learn import Destination, Draft, change_of
from gitmem.learnings.recall import holder_of
from gitmem.learnings.update import current_content
from gitmem.model.entry import MemoryEntry, entry_from
from gitmem.model.errors import GitmemError
from gitmem.model.ids import id_in_name
from gitmem.model.results import CommitOutcome
from gitmem.promotion.block import END, START, with_content
from gitmem.promotion.check import check_hand_edits
from gitmem.promotion.files import WorkFiles, file_diff
from gitmem.promotion.merge_setup import add_block_driver
from gitmem.promotion.plan import Instructions, Plan, plan
from gitmem.store import layout
from gitmem.store.changes import Change, commit_message
from gitmem.store.pending import remove_pending, uncommitted
from gitmem.store.recovery import write_with_rollback
from gitmem.store.save import (
    WAITING,
    audit_changes,
    commit_blocker,
    edited_by_hand,
    open_waiting_list,
    proposal_base,
    propose,
    save_waiting_list,
)
from gitmem.store.store import Store
from gitmem.store.write_lock import write_lock


@dataclass(frozen=True, kw_only=True)
class PromotionResult(CommitOutcome):
    """What a promotion did.

    Of the ids, `promoted` came in, `demoted` went out, `current` is the whole block afterwards, and
    `omitted` did not fit. `reasons` has a sentence for each move. `paths` are the changed files.
    """

    promoted: tuple[str, ...] = ()
    demoted: tuple[str, ...] = ()
    current: tuple[str, ...] = ()
    omitted: tuple[str, ...] = ()
    summaries: Mapping[str, str] = field(default_factory=dict, hash=False)
    reasons: Mapping[str, str] = field(default_factory=dict, hash=False)
    paths: tuple[str, ...] = ()
    diff: str = ""
    warnings: tuple[str, ...] = ()


def promote(
    store: Store,
    references: Sequence[str] = (),
    promotion: str = "pinned",
    *,
    dry_run: bool = False,
    branch: str | None = None,
    force: bool = False,
) -> PromotionResult:
    """Bring the block up to date, after setting `promotion` in the named learnings."""
    destination = Destination(branch=branch)
    destination.check(store)
    with nullcontext() if dry_run else write_lock(store):
        must_wait = store.config.commit == "propose" and not branch
        instructions = Instructions(store, proposal_base(store) if branch or must_wait else None)
        drafts = _with_promotion(instructions, references, promotion, destination)
        named = dict(_waiting_entries(instructions)) if must_wait else {}
        planned = plan(instructions, named | {entry.id: entry for entry, _ in drafts})
        _check_pins_fit(store, planned, drafts)
        warnings = list(
            check_hand_edits(instructions, planned.contents, force=force, dry_run=dry_run)
        )
        patches: dict[str, Patch] = {
            path: partial(with_content, path=path, content=content)
            for path, content in planned.contents.items()
        }
        read = instructions.files.read
        wanted = {path: patch(read(path)) for path, patch in patches.items()}
        wanted |= {entry.path: data for entry, data in drafts}
        changed = {path: data for path, data in wanted.items() if data != read(path)}
        diff = "".join(file_diff(p, read(p), new, _lines) for p, new in changed.items())
        warnings += _client_warnings(instructions, wanted)
        saved = CommitOutcome(reason="this is a dry run")
        if must_wait and not dry_run:
            saved = _save_for_proposal(instructions, planned, drafts, changed)
        elif not dry_run:
            saved = _apply(instructions, planned, patches, drafts, changed, branch)
    for warning in warnings:
        store.reporter.notice(warning)
    return PromotionResult(
        promoted=planned.ids("promote"),
        demoted=planned.ids("demote"),
        current=tuple(candidate.entry.id for candidate in planned.selection.chosen),
        omitted=tuple(candidate.entry.id for candidate in planned.selection.omitted),
        summaries={change.id: change.summary for change in planned.changes},
        reasons={change.id: change.note for change in planned.changes},
        paths=tuple(changed),
        diff=diff,
        warnings=tuple(warnings),
        **asdict(saved),
    )


def _with_promotion(
    instructions: Instructions, references: Sequence[str], promotion: str, destination: Destination
) -> list[Draft]:
    """Return drafts of the named learnings with `promotion` set. Raise if one is ineligible."""
    store, drafts = instructions.store, {}
    for reference in references:
        hit = find_by_id(holder_of(store, reference), reference)
        entry = hit.entry
        error = partial(GitmemError, field="id", value=reference)
        if hit.tier != "project":
            hint = f"`gitmem update {entry.id} --scope project` moves it."
            hint = "Record it here with `gitmem learn`." if hit.source else hint
            raise error("wrong_tier", f"{entry.id} is in the {hit.tier} tier", hint)
        will_commit = instructions.base is None and not instructions.never_committed([entry.path])
        is_in_git = will_commit and instructions.committed.read(entry.path)
        if is_in_git and edited_by_hand(store, [entry.path]):
            hint = f"Commit them first, with `gitmem commit {entry.id}`."
            raise error("edited", f"{entry.id} has changes that are not committed", hint)
        if hit.stale and promotion == "pinned":
            hint = f"If it still holds, run `gitmem verify {entry.id} --confirm`."
            raise error("stale", f"the code that {entry.id} is about has changed", hint)
        if entry.status != "active" and promotion == "pinned":
            hint = f"`gitmem update {entry.id} --status active` brings it back."
            raise error("retired", f"{entry.id} is {entry.status}", hint)
        content = current_content(store, entry.path, destination)
        data = edit_learning(content, {"promotion": promotion})
        values = valid_values(data, entry.path, before=content)
        drafts[entry.id] = Draft(entry_from(values, entry.path), data)
    return list(drafts.values())


def _waiting_entries(instructions: Instructions) -> Iterator[tuple[str, MemoryEntry]]:
    """Yield the learnings whose waiting change matters to the block, which must agree with it."""
    store = instructions.store
    for entry in read_entries(store, "path", *store.overlay):
        if entry.promotion == "pinned" or entry.id in instructions.members:
            yield entry.id, entry
    for path in (path for path, blob in store.overlay.items() if blob is None):
        if (id := id_in_name(path)) and id in instructions.members:
            yield id, MemoryEntry(id=id, summary="", status="obsolete")


def _save_for_proposal(
    instructions: Instructions,
    planned: Plan,
    drafts: Sequence[Draft],
    changed: Mapping[str, bytes | None],
) -> CommitOutcome:
    """Put a plan on the waiting list, in place of any earlier one."""
    store, edits = instructions.store, {entry.path: data for entry, data in drafts}
    local = instructions.never_committed(list(changed))
    blocks = {path: data for path, data in changed.items() if path not in (*edits, *local)}
    changes = planned.changes or [
        Change(path=path, action="refresh", summary="the promoted learnings") for path in blocks
    ]
    waiting = open_waiting_list(store)
    waiting.add([change_of(entry, "update") for entry, _ in drafts], edits)
    before = {path: instructions.committed.read(path) for path in blocks}
    waiting.set_promotion(before, blocks, changes, planned.trailers)
    save_waiting_list(store, waiting)
    if not (blocks or edits):
        return CommitOutcome(reason="the instruction files are up to date")
    audit_changes(store, changes, None)
    return WAITING


def _check_pins_fit(store: Store, planned: Plan, drafts: Sequence[Draft]) -> None:
    for entry in [left.entry for left in planned.selection.omitted if left.is_pinned]:
        message = f"{entry.id} does not fit the budget of {store.config.promote_budget:,} bytes"
        hint = f"Demote another pinned learning, or raise promote_budget in {layout.CONFIG}."
        if any(entry.id == draft.entry.id for draft in drafts):
            raise GitmemError("over_budget", message, hint, field="id", value=entry.id)
        store.reporter.notice(f"{message}. {hint}")


def _client_warnings(
    instructions: Instructions, wanted: Mapping[str, bytes | None]
) -> Iterator[str]:
    data = wanted.get(instructions.files.resolve(AGENTS_MD) or "") or b""
    start, end = data.rfind(START.encode()), data.rfind(END.encode())
    if end >= 0:
        max_end = start + instructions.store.config.promote_budget
        for client in all_clients():
            yield from client.agents_md_warnings(instructions.store.repo.root, end, max_end)


def _apply(
    instructions: Instructions,
    planned: Plan,
    patches: Mapping[str, Patch],
    drafts: Sequence[Draft],
    changed: Mapping[str, bytes | None],
    branch: str | None,
) -> CommitOutcome:
    """Write and commit a plan, all or nothing. `patches` edit only the block in a file."""
    store = instructions.store
    local = instructions.never_committed([*patches, *(entry.path for entry, _ in drafts)])
    old = {path: instructions.committed.read(path) for path in patches if path not in local}
    patches = {path: patches[path] for path, data in old.items() if patches[path](data) != data}
    edits = {entry.path: data for entry, data in drafts if entry.path not in local}
    unsaved = set() if branch else uncommitted(store, list(edits))
    edits = {path: data for path, data in edits.items() if path in changed or path in unsaved}
    if not (patches or edits or changed):
        return CommitOutcome(reason="the instruction files are up to date")
    paths = [*patches, *(path for path in changed if path in local)]
    changes = planned.changes or [
        Change(path=path, action="refresh", summary="the promoted learnings") for path in paths
    ]
    if branch:
        return propose(store, branch, changes, edits, patches=patches, trailers=planned.trailers)
    reason = commit_blocker(store, []) if patches or edits else None
    if reason:
        raise GitmemError("unsafe_state", f"nothing was changed: {reason}", "Try again afterwards.")
    assert isinstance(instructions.files, WorkFiles)
    files = instructions.files
    before = {path: files.read(path) for path in changed if path not in files.hidden}
    after = {path: changed[path] for path in (*before, *edits.keys() & changed.keys())}
    commit = None
    with write_with_rollback(store, before, after, [*patches, *edits]):
        if patches or edits:
            message = commit_message(store.config.commit_subject, changes, planned.trailers)
            commit = commit_paths(store.repo, list(edits), message, patches)
    remove_pending(store, list(edits))
    audit_changes(store, changes, commit)
    _keep_pullable(store, [path for path in paths if not layout.is_learning_path(path)])
    if edits:
        write_anchored_files(store)
    if commit:
        if local.intersection(changed):
            path = min(local.intersection(changed))
            store.reporter.notice(f"Changed, but not committed, as git does not track it: {path}")
        return CommitOutcome(commit=commit, branch=store.repo.branch())
    if store.config.commit == "never":
        return CommitOutcome(reason="`commit` is set to never")
    reason = "git does not track these files" if local else "HEAD has this already"
    return CommitOutcome(reason=reason)


def _keep_pullable(store: Store, paths: Sequence[str]) -> None:
    """Prepare for a teammate's promotion, which would conflict with this one at the next pull."""
    if not (paths and main_remote(store.repo) and store.state.git_dir_is_writable):
        return
    try:
        add_block_driver(store.repo, paths)
    except (GitFailure, OSError) as error:
        store.reporter.notice(f"A teammate's promotion may conflict with this one: {error}")


def _lines(data: bytes) -> list[str]:
    return data.decode("utf-8", "replace").splitlines()
