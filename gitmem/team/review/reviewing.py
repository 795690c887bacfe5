"""The review of the work tree against the branch that it is to be merged into."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from gitmem.git.differences import added_lines, differences
from gitmem.git.messages import subjects_since
from gitmem.git.snapshot import Snapshot
from gitmem.lifecycle.anchors.dead_globs import is_dead
from gitmem.lifecycle.consolidation.clashes import clashes
from gitmem.model.config import MemoryConfig
from gitmem.model.config_file import parse_config
from gitmem.model.entry import MemoryEntry
from gitmem.model.errors import Finding, GitmemError, InvalidInput
from gitmem.model.learning_file import parse_learning
from gitmem.model.wording import one_line
from gitmem.search.cache import commit_of
from gitmem.store import layout
from gitmem.store.listing import list_commit, list_work_tree
from gitmem.store.store import Store
from gitmem.store.validation import duplicate_id
from gitmem.team.changes import LearningChange, changes_between, entries_in, faults_in
from gitmem.team.review.applicable import applicable
from gitmem.team.review.blocks import BlockChange, review_blocks
from gitmem.team.review.wording import flaws_of
from gitmem.team.staling import made_stale

LEVELS = ("error", "warning", "note")

_CLAIM = ("summary", "detail", "lesson", "status", "files")


@dataclass(frozen=True, kw_only=True)
class Review:
    """`base` is the merge base. `findings` come most severe first."""

    base: str
    changes: tuple[LearningChange, ...]
    blocks: tuple[BlockChange, ...]
    findings: tuple[Finding, ...]

    def passes(self, fail_on: str = "error") -> bool:
        """`fail_on` is error, warning, note or never."""
        failing = () if fail_on == "never" else LEVELS[: LEVELS.index(fail_on) + 1]
        return all(finding.severity not in failing for finding in self.findings)


def review(store: Store, target: str | None) -> Review:
    repo = store.repo
    try:
        _ = store.config
    except InvalidInput:
        # A broken config is for the review to report.
        store.config = MemoryConfig()
    tip, base = _tip_and_base(store, target)
    moves = differences(repo, base)
    paths = {path for move in moves for path in move if path}
    code = {path for path in paths if not path.startswith(f"{layout.TRW}/")}
    here = list_work_tree(repo)
    changes = changes_between(store, list_commit(repo, base), here, paths)
    landed = entries_in(store, list_commit(repo, tip))
    own = {change.entry.id: change for change in changes}
    blocks, findings = review_blocks(store, base, sorted(paths), own)
    findings += faults_in(store, here, paths)
    findings += _config_findings(store, base) if layout.CONFIG in paths else []
    findings += _text_findings(store, changes, landed)
    before, after = Snapshot(repo, base), Snapshot(repo)
    anchored = [
        id for id, change in own.items() if any(f.field == "anchors" for f in change.fields)
    ]
    # What the base has gained since the branch left it will meet this code too.
    changed = [change.entry for change in changes if change.action != "deleted"]
    everything = [*(entry for entry in landed if entry.id not in own), *changed]
    stale = list(made_stale(everything, before, after, code, anchored))
    findings += stale
    if any(move.old and move.old != move.new for move in moves):
        findings += _emptied_globs(everything, before, after)
    seen = {*own, *(finding.id for finding in stale)}
    known = [entry for entry in everything if entry.status == "active" and entry.id not in seen]
    added = added_lines(repo, base, besides=layout.TRW)
    lines = {path: added.get(path, []) for path in sorted(code, key=lambda p: (p not in added, p))}
    findings += applicable(store, known, lines, subjects_since(repo, base, besides=layout.TRW))
    findings.sort(key=lambda finding: LEVELS.index(finding.severity))
    return Review(base=base, changes=tuple(changes), blocks=tuple(blocks), findings=tuple(findings))


def _tip_and_base(store: Store, target: str | None) -> tuple[str, str]:
    repo = store.repo
    default = store.refs().default
    tip = commit_of(repo, target) if target else default and default.tip
    base = tip and repo.ask("merge-base", tip, "HEAD")
    # A checkout of one branch alone takes that for the default.
    alone = (
        not target
        and default
        and default.name not in ("main", "master", store.config.default_branch)
    )
    if (repo.common_dir / "shallow").exists() and (not base or (alone and base == repo.head())):
        raise GitmemError(
            "shallow_clone",
            "this clone is shallow, so it lacks the commit at which the branch began",
            "Run `git fetch --unshallow`, and fetch the base. In GitHub Actions set "
            "`fetch-depth: 0`; in GitLab CI, `GIT_DEPTH: 0`.",
        )
    if not tip or not base:
        problem = "HEAD shares no history with the base" if tip else "there is no default branch"
        raise GitmemError("no_base", problem, "Name the base: gitmem review origin/main")
    return tip, base


def _config_findings(store: Store, base: str) -> Iterator[Finding]:
    old, (new, findings) = (
        parse_config(data or b"", layout.CONFIG)
        for data in (Snapshot(store.repo, base).read(layout.CONFIG), store.read(layout.CONFIG))
    )
    yield from findings
    if not findings and new.get("sources") and new["sources"] != old[0].get("sources"):
        message, hint = "the sources change", "Their learnings are not reviewed here."
        yield Finding(
            kind="source",
            severity="warning",
            path=layout.CONFIG,
            line=1,
            message=message,
            hint=hint,
        )


def _text_findings(
    store: Store, changes: Sequence[LearningChange], landed: Sequence[MemoryEntry]
) -> Iterator[Finding]:
    def placed(entry: MemoryEntry, finding: Finding) -> Finding:
        lines = parse_learning(store.read(entry.path) or b"", entry.path).lines
        line = lines.get(finding.field or "summary", 1)
        return replace(finding, id=entry.id, path=entry.path, line=line)

    present = [change for change in changes if change.action != "deleted"]
    by_id = {entry.id: entry for entry in landed}
    for change in present:
        entry, fields = change.entry, {one.field.partition(".")[0] for one in change.fields}
        for flaw in (flaw for flaw in flaws_of(entry) if flaw.field in fields):
            yield placed(entry, Finding(**flaw._asdict()))
        if change.action == "added" and (twin := by_id.get(entry.id)) and twin.path != entry.path:
            yield placed(entry, duplicate_id(entry.id, entry.path, f"{twin.path} on the base"))
    claiming = (c.entry for c in present if any(f.field.startswith(_CLAIM) for f in c.fields))
    new = [entry for entry in claiming if entry.status == "active"]
    # The branch's own version of a learning stands in for the base's.
    replaced = {c.entry.id for c in changes if c.entry in new or c.action in ("retired", "deleted")}
    for entry, other, reason in clashes(new, [e for e in landed if e.id not in replaced]):
        state = "" if other.status == "active" else f" ({other.status})"
        quoted = f"{other.id}{state}: {one_line(other.summary, 120)}"
        finding = Finding(
            kind="contradiction" if reason else "duplicate",
            severity="warning",
            message=f"may contradict {quoted} ({reason})" if reason else f"repeats {quoted}",
            hint=f"If this one replaces it: gitmem update {other.id} --superseded-by {entry.id}",
        )
        yield placed(entry, finding)


def _emptied_globs(
    entries: Sequence[MemoryEntry], before: Snapshot, after: Snapshot
) -> Iterator[Finding]:
    for entry in (entry for entry in entries if entry.status == "active"):
        for glob in entry.files:
            if is_dead(glob, after.paths) and not is_dead(glob, before.paths):
                yield Finding(
                    kind="dead_glob",
                    severity="warning",
                    id=entry.id,
                    path=entry.path,
                    line=1,
                    message=f"{one_line(glob, 80)} no longer matches a file",
                    hint="`gitmem verify --fix` follows files that have moved.",
                )
