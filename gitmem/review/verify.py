"""Checking learnings against the code, following moves, and confirming those that still hold."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import cache, partial
from typing import Any

from gitmem.anchors.create import make_anchor
from gitmem.anchors.locate import CHANGED_HINT, FOLLOW_HINT, GONE_HINT, Locator
from gitmem.anchors.trace import GlobHistory, is_dead_glob, trace_anchor
from gitmem.formats.learning_file import parse_learning
from gitmem.git.history import subjects_of
from gitmem.git.snapshot import Snapshot
from gitmem.index.catalog import open_catalog
from gitmem.index.transaction import transaction
from gitmem.learnings.batch_edit import Edit, save_edits
from gitmem.learnings.learn import Destination
from gitmem.model.entry import Anchor, MemoryEntry, anchor_fields
from gitmem.model.errors import GitmemError
from gitmem.model.findings import Finding, InvalidInput, has_errors, warning
from gitmem.model.results import CommitOutcome
from gitmem.model.text import one_line
from gitmem.store.save import edited_by_hand
from gitmem.store.store import Store


@dataclass(frozen=True, kw_only=True)
class Verification(CommitOutcome):
    """The result of `verify`. `checked` counts learnings; `fixed` has the ids it changed."""

    checked: int
    findings: tuple[Finding, ...]
    fixed: tuple[str, ...] = ()

    @property
    def ok(self) -> bool:
        return not has_errors(self.findings)


def verify(
    store: Store, references: Sequence[str], *, fix: bool, confirm: bool, commit: bool
) -> Verification:
    if confirm and not references:
        raise GitmemError("usage", "confirming takes an id", "Name the learning that still holds.")
    entries = _to_verify(store, references)
    verifier = _Verifier(store, confirm)
    results = [verifier.check(entry) for entry in store.reporter.track("Verifying", entries)]
    saved, fixed = CommitOutcome(reason="nothing was written"), set[str]()
    if fix or confirm:
        saved, fixed = _save(store, [edit for _, edit in results if edit.fields], commit)
    findings = (f for found, _ in results for f, fixes in found if not (fixes and f.id in fixed))
    return Verification(
        checked=len(entries), findings=tuple(findings), fixed=tuple(sorted(fixed)), **asdict(saved)
    )


def confirmed_fields(store: Store, entry: MemoryEntry) -> dict[str, Any]:
    """Return the fields that tie a learning to its code as that is now."""
    return _Verifier(store, confirm=True).check(entry)[1].fields


def _save(store: Store, edits: Sequence[Edit], commit: bool) -> tuple[CommitOutcome, set[str]]:
    """Save the edits. A file with the user's own changes is written but not committed."""
    edited = edited_by_hand(store, [edit.entry.path for edit in edits]) if commit else []
    others = [[edit] for edit in edits if edit.entry.path not in edited]
    saved, fixed = save_edits(store, others, "anchor", Destination(commit))
    own = [[edit] for edit in edits if edit.entry.path in edited]
    if own:
        _, written = save_edits(store, own, "anchor", Destination(commit=False))
        reason = f"{edited[0]} has other changes that are not committed"
        if not fixed:
            return CommitOutcome(reason=reason), written
        store.reporter.notice(f"Left {', '.join(sorted(written))} out of the commit: {reason}.")
        fixed |= written
    return saved, fixed


class _Verifier:
    def __init__(self, store: Store, confirm: bool) -> None:
        self._store, self._confirm = store, confirm
        self._locator = Locator(Snapshot(store.repo))
        self._is_dead = cache(lambda glob: is_dead_glob(glob, self._locator.snapshot.paths))
        self._fate = cache(GlobHistory(store.repo, self._is_dead).of)
        self._subject = cache(lambda commit: subjects_of(store.repo, [commit])[commit])

    def check(self, entry: MemoryEntry) -> tuple[list[tuple[Finding, bool]], Edit]:
        """Return a learning's findings, each with whether the edit fixes it, and that edit."""
        found: list[tuple[Finding, bool]] = []
        anchors, files = [], []
        for anchor in entry.anchors:
            finding, new = self._check_anchor(entry, anchor)
            anchors.append(new)
            found += [(finding, new != anchor)] if finding else []
        for pattern in entry.files:
            finding, moved = self._check_glob(entry, pattern)
            files.append(moved)
            found += [(finding, moved != pattern)] if finding else []
        fields: dict[str, Any] = {}
        if tuple(anchors) != entry.anchors:
            fields["anchors"] = list(map(anchor_fields, anchors))
        if tuple(files) != entry.files:
            fields["files"] = list(dict.fromkeys(files))
        note = "It holds for the code as it is now." if self._confirm else "It follows its code."
        if found:
            lines = parse_learning(self._store.read(entry.path) or b"", entry.path).lines
            found = [
                (replace(one, id=entry.id, path=entry.path, line=lines.get(one.field or "")), fixes)
                for one, fixes in found
            ]
        return found, Edit(entry, fields, note)

    def _check_anchor(self, entry: MemoryEntry, anchor: Anchor) -> tuple[Finding | None, Anchor]:
        place, finding = self._locator.locate(anchor), partial(Finding, field="anchors")
        if place.state == "found":
            moved = replace(anchor, path=place.path)
            if place.span and anchor.lines:
                moved = replace(moved, lines=f"{place.span[0]}-{place.span[1]}")
            if moved == anchor:
                return None, anchor
            lines = f":{moved.lines}" if moved.lines else ""
            message = f"{anchor} is now {moved.path}{lines}"
            return finding(kind="moved", severity="note", message=message, hint=FOLLOW_HINT), moved
        if not place.is_stale:
            message, hint = f"{anchor} has no fingerprint", "`gitmem verify --fix` records one."
            try:
                anchor = make_anchor(self._locator, anchor)
            except InvalidInput as error:
                message, hint = error.findings[0].message, error.hint
            return warning(kind="unconfirmed", field="anchors", message=message, hint=hint), anchor
        commit, successor = trace_anchor(self._locator, anchor)
        survives = self._locator.has(successor)
        what, hint = ("has changed", CHANGED_HINT) if survives else ("is gone", GONE_HINT)
        message = f"{anchor} {what}{self._since(commit) or ' in the work tree'}"
        stale = finding(kind="stale", message=message, hint=hint.format(entry.id), commit=commit)
        return stale, self._confirmed(entry, successor) if self._confirm else anchor

    def _confirmed(self, entry: MemoryEntry, successor: Anchor) -> Anchor:
        try:
            return make_anchor(self._locator, successor)
        except InvalidInput:
            message = f"the code of {entry.id} is no longer to be found in {successor.path}"
            raise GitmemError("bad_anchor", message, GONE_HINT.format(entry.id)) from None

    def _check_glob(self, entry: MemoryEntry, pattern: str) -> tuple[Finding | None, str]:
        body = pattern.removeprefix("!")
        commit, moved = self._fate(body) if self._is_dead(body) else (None, body)
        # An exclusion that matches nothing is harmless, unless its files have moved.
        if moved == body or (body != pattern and not moved):
            return None, pattern
        moved = moved and pattern.removesuffix(body) + moved
        message = f"{one_line(pattern, 80)} matches no file{self._since(commit)}"
        hint = f"Fix it with `gitmem update {entry.id} --remove-file GLOB --add-file GLOB`."
        if moved:
            hint = f"Its files are now {moved}. {FOLLOW_HINT}"
        dead = warning(kind="dead_glob", field="files", message=message, hint=hint, commit=commit)
        return dead, moved or pattern

    def _since(self, commit: str | None) -> str:
        return f" since {commit[:7]} ({one_line(self._subject(commit), 60)})" if commit else ""


@transaction
def _to_verify(store: Store, references: Sequence[str]) -> list[MemoryEntry]:
    catalog = open_catalog(store)
    named = set(map(catalog.find, references))
    return catalog.entries(named or catalog.having_any("glob") & catalog.having("status", "active"))
