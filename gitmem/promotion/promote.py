"""Promotion and demotion, as one commit."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import asdict, dataclass, field
from difflib import unified_diff
from functools import partial

from gitmem.formats.learning_file import audited_values, edit_learning
from gitmem.git.patch import Patch
from gitmem.learnings.find import find_by_id
from gitmem.learnings.learn import Destination, Draft
from gitmem.learnings.recall import holder_of
from gitmem.learnings.results import CommitOutcome
from gitmem.learnings.update import current_content
from gitmem.model.entry import entry_from
from gitmem.model.errors import GitmemError
from gitmem.promotion.apply import carry_out
from gitmem.promotion.block import END, START, with_content
from gitmem.promotion.check import hand_edits
from gitmem.promotion.plan import Plan, Site, plan
from gitmem.promotion.targets import AGENTS
from gitmem.store import layout
from gitmem.store.changes import Saved
from gitmem.store.save import edited_by_hand, proposal_base
from gitmem.store.store import Store
from gitmem.store.write_lock import write_lock

_CODEX_CAP = 32 * 1024


@dataclass(frozen=True, kw_only=True)
class PromotionResult(CommitOutcome):
    """Ids: `promoted` came in, `demoted` went out, `current` is the whole block after it, and
    `omitted` did not fit. `reasons` has a sentence for each move. `paths` are the changed files."""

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
        site = Site(store, proposal_base(store) if branch else None)
        drafts = _marked(site, references, promotion, destination)
        steps = plan(site, {entry.id: entry for entry, _ in drafts})
        _check_pins_fit(store, steps, drafts)
        warnings = list(hand_edits(site, steps.contents, force=force, dry_run=dry_run))
        patches: dict[str, Patch] = {
            path: partial(with_content, path=path, content=content)
            for path, content in steps.contents.items()
        }
        wanted = {path: patch(site.files.read(path)) for path, patch in patches.items()}
        wanted |= {entry.path: data for entry, data in drafts}
        changed = {path: data for path, data in wanted.items() if data != site.files.read(path)}
        diff = "".join(_diff(path, site.files.read(path), data) for path, data in changed.items())
        warnings += _codex_warnings(site, wanted)
        saved = Saved(reason="this is a dry run")
        if not dry_run:
            saved = carry_out(site, steps, patches, drafts, changed, branch)
    for warning in warnings:
        store.reporter.notice(warning)
    return PromotionResult(
        promoted=steps.ids("promote"),
        demoted=steps.ids("demote"),
        current=tuple(one.entry.id for one in steps.selection.chosen),
        omitted=tuple(one.entry.id for one in steps.selection.omitted),
        summaries={change.id: change.summary for change in steps.changes},
        reasons={change.id: change.note for change in steps.changes},
        paths=tuple(changed),
        diff=diff,
        warnings=tuple(warnings),
        **asdict(saved),
    )


def _marked(
    site: Site, references: Sequence[str], promotion: str, destination: Destination
) -> list[Draft]:
    store, drafts = site.store, {}
    for reference in references:
        hit = find_by_id(holder_of(store, reference), reference)
        entry = hit.entry
        refusal = partial(GitmemError, field="id", value=reference)
        if hit.tier != "project":
            hint = f"`gitmem update {entry.id} --scope project` moves it."
            hint = "Record it here with `gitmem learn`." if hit.source else hint
            raise refusal("wrong_tier", f"{entry.id} is in the {hit.tier} tier", hint)
        commits = site.base is None and not site.never_committed([entry.path])
        if commits and site.committed.read(entry.path) and edited_by_hand(store, [entry.path]):
            hint = f"Commit them first, with `gitmem commit {entry.id}`."
            raise refusal("edited", f"{entry.id} has changes that are not committed", hint)
        if hit.stale and promotion == "pinned":
            hint = f"If it still holds, run `gitmem verify {entry.id} --confirm`."
            raise refusal("stale", f"the code that {entry.id} is about has changed", hint)
        if entry.status != "active" and promotion == "pinned":
            hint = f"`gitmem update {entry.id} --status active` brings it back."
            raise refusal("retired", f"{entry.id} is {entry.status}", hint)
        data = edit_learning(
            current_content(store, entry.path, destination), {"promotion": promotion}
        )
        values = audited_values(data, entry.path)
        drafts[entry.id] = Draft(entry_from(values, entry.path), data)
    return list(drafts.values())


def _check_pins_fit(store: Store, steps: Plan, drafts: Sequence[Draft]) -> None:
    for entry in (one.entry for one in steps.selection.omitted if one.is_pinned):
        message = f"{entry.id} does not fit the budget of {store.config.promote_budget:,} bytes"
        hint = f"Demote another pinned learning, or raise promote_budget in {layout.CONFIG}."
        if any(entry.id == draft.entry.id for draft in drafts):
            raise GitmemError("over_budget", message, hint, field="id", value=entry.id)
        store.reporter.notice(f"{message}. {hint}")


def _codex_warnings(site: Site, wanted: Mapping[str, bytes | None]) -> Iterator[str]:
    data = wanted.get(site.files.resolve(AGENTS) or "") or b""
    if (end := data.rfind(END.encode())) < 0:
        return
    start = data.rfind(START.encode())
    if start + site.store.config.promote_budget > _CODEX_CAP:
        when = "" if end > _CODEX_CAP else " as it grows"
        yield (
            f"Codex reads only the first 32 KiB of {AGENTS}, so the block will be cut{when}. "
            "Shorten the file, or move the block further up."
        )
    if (site.store.repo.root / "AGENTS.override.md").exists():
        yield f"Codex reads AGENTS.override.md in place of {AGENTS}, so it will not see the block."


def _diff(path: str, old: bytes | None, new: bytes | None) -> str:
    before, after = ((data or b"").decode("utf-8", "replace").splitlines() for data in (old, new))
    names = (
        "/dev/null" if old is None else f"a/{path}",
        "/dev/null" if new is None else f"b/{path}",
    )
    return "".join(f"{line}\n" for line in unified_diff(before, after, *names, lineterm=""))
