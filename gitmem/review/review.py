"""Reviewing the work tree against the branch that it will be merged into."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from gitmem.anchors.diff import stale_after_diff
from gitmem.anchors.links import FEW_LEARNINGS, by_name, linked_to, symbols_in
from gitmem.anchors.staleness import Staleness
from gitmem.anchors.trace import is_dead_glob
from gitmem.git.diff import added_lines, differences
from gitmem.git.history import subjects_since
from gitmem.git.reader import open_reader
from gitmem.git.refs import main_remote, read_refs
from gitmem.git.snapshot import Snapshot
from gitmem.index.listing import commit_of, list_commit, list_work_tree
from gitmem.learnings.best_hits import Search
from gitmem.learnings.find import find
from gitmem.learnings.named_files import names_of
from gitmem.model.config import MemoryConfig
from gitmem.model.entry import MemoryEntry, patterns_of, severity_rank
from gitmem.model.errors import GitmemError
from gitmem.model.excerpt import excerpt_of, whole_sentences
from gitmem.model.findings import Finding, InvalidInput, warning
from gitmem.model.globs import covers
from gitmem.model.secrets import redact, shortened
from gitmem.model.text import count, one_line
from gitmem.review import content
from gitmem.review.changes import LearningChange, changes_between, entries_in, faults_in
from gitmem.review.settings import config_findings
from gitmem.search.filters import Filters
from gitmem.store import layout
from gitmem.store.store import Store

LEVELS = ("error", "warning", "note")
_PROBLEMS = ("lesson", "warning", "bug", "correction")
_MAX_NOTES, _MAX_SUBJECTS, _MIN_SCORE, _HINT_WIDTH = 15, 10, 0.45, 200

Lines = Mapping[str, Sequence[tuple[int, str]]]


@dataclass(frozen=True, kw_only=True)
class Review:
    """The result of a review. `base` is the merge base; `findings` come most severe first."""

    base: str
    changes: tuple[LearningChange, ...]
    blocks: tuple[content.BlockChange, ...]
    findings: tuple[Finding, ...]

    def passes(self, fail_on: str = "error") -> bool:
        """Return whether no finding reaches `fail_on`: error, warning, note or never."""
        if fail_on not in (*LEVELS, "never"):
            hint = f"Give {', '.join(LEVELS)} or never."
            raise GitmemError("usage", f"there is no level {one_line(str(fail_on), 40)!r}", hint)
        failing = () if fail_on == "never" else LEVELS[: LEVELS.index(fail_on) + 1]
        return all(finding.severity not in failing for finding in self.findings)


def review(store: Store, target: str | None) -> Review:
    try:
        _ = store.config
    except InvalidInput:
        # Go on with the defaults: the review reports a broken config as a finding.
        store.config = MemoryConfig()
    tip, base = _tip_and_base(store, target)
    with open_reader(store.repo, bulk=True) as reader:
        return _review(store, tip, base, Snapshot(store.repo, base, reader=reader))


def _review(store: Store, tip: str, base: str, before: Snapshot) -> Review:
    repo, after = store.repo, Snapshot(store.repo)
    moves = differences(repo, base)
    paths = {path for move in moves for path in move if path}
    code = {path for path in paths if not path.startswith(f"{layout.TRW}/")}
    here = list_work_tree(store)
    changes = changes_between(store, list_commit(repo, base, bulk=True), here, paths)
    landed = entries_in(store, list_commit(repo, tip, bulk=True))
    own = {change.entry.id: change for change in changes}
    blocks, findings = content.review_blocks(store, base, sorted(paths), own)
    findings += faults_in(store, here, paths, base)
    if layout.CONFIG in paths:
        findings += config_findings(store, before)
    findings += content.text_findings(store, changes, landed)
    flagged = {finding.path for finding in findings if finding.kind == "hidden_unicode"}
    findings += content.raw_file_findings(store, before, sorted(paths), flagged)
    anchored = [id for id in own if any(field.field == "anchors" for field in own[id].fields)]
    # Learnings added to the base since the branch began also apply to this code.
    changed = [change.entry for change in changes if change.action != "deleted"]
    everything = [*(entry for entry in landed if entry.id not in own), *changed]
    stale = list(stale_after_diff(everything, before, after, code, anchored))
    findings += stale
    if any(move.old and move.old != move.new for move in moves):
        findings += _emptied_globs(everything, before, after)
    seen = {*own, *(finding.id for finding in stale)}
    known = [entry for entry in everything if entry.status == "active" and entry.id not in seen]
    known = list(map(Staleness(store).with_current_paths, known))
    added = added_lines(repo, base, besides=layout.TRW)
    lines = {path: added.get(path, []) for path in sorted(code, key=lambda p: (p not in added, p))}
    findings += _applicable(store, known, lines, subjects_since(repo, base, besides=layout.TRW))
    findings.sort(key=lambda finding: LEVELS.index(finding.severity))
    return Review(base=base, changes=tuple(changes), blocks=tuple(blocks), findings=tuple(findings))


def _tip_and_base(store: Store, target: str | None) -> tuple[str, str]:
    repo = store.repo
    tip = commit_of(repo, target) if target else _default_tip(store)
    base = tip and repo.ask("merge-base", tip, "HEAD")
    if tip and base:
        return tip, base
    fetch = "`git fetch origin main:refs/remotes/origin/main`, for a base named main"
    if repo.is_shallow:
        problem = "this clone is shallow, so it lacks the commit at which the branch began"
        in_ci = "In GitHub Actions set `fetch-depth: 0`; in GitLab CI, `GIT_DEPTH: 0`."
        hint = f"Run `git fetch --unshallow` and {fetch}. {in_ci}"
        raise GitmemError("shallow_clone", problem, hint)
    problem = "HEAD shares no history with the base" if tip else "this clone has no default branch"
    raise GitmemError("no_base", problem, f"Name the base, or fetch it: {fetch}.")


def _default_tip(store: Store) -> str | None:
    """Return the default branch's tip, unless the branch under review only poses as it.

    It can do so through its own config, or by being the only branch that was cloned.
    """
    repo, default = store.repo, store.refs().default
    if not default or default.name != repo.branch() or default.name in ("main", "master"):
        return default.tip if default else None
    usual = read_refs(repo, None, store.config.events_branch).default
    if usual and usual.tip and usual.name != default.name:
        return usual.tip
    cloned_alone = "*" not in repo.config.get(f"remote.{main_remote(repo)}.fetch", "*")
    return None if cloned_alone and not store.config.default_branch else default.tip


def _emptied_globs(
    entries: Sequence[MemoryEntry], before: Snapshot, after: Snapshot
) -> Iterator[Finding]:
    for entry in (entry for entry in entries if entry.status == "active"):
        for glob in entry.files:
            if is_dead_glob(glob, after.paths) and not is_dead_glob(glob, before.paths):
                yield warning(
                    kind="dead_glob",
                    id=entry.id,
                    path=entry.path,
                    line=1,
                    message=f"{shortened(glob, 80)} no longer matches a file",
                    hint="If its files have moved, `gitmem verify --fix` follows them.",
                )


def _applicable(
    store: Store, entries: Sequence[MemoryEntry], lines: Lines, subjects: Sequence[str]
) -> Iterator[Finding]:
    """Yield a note for each learning about the changed files or their added `lines`, by urgency."""
    found = {entry.id: _place(entry, lines) for entry in entries}
    places = {id: place for id, place in found.items() if place}
    places = dict(_named_in_text(store, entries, lines)) | places
    for subject in subjects[:_MAX_SUBJECTS] if lines else ():
        search = Search(subject, Filters(types=list(_PROBLEMS)), 3, _MIN_SCORE, kind="statement")
        for _, hit, _ in find(store, search):
            if not patterns_of(hit.entry):
                places.setdefault(hit.entry.id, (hit.entry.path, 1))

    def urgency(entry: MemoryEntry) -> tuple[int, ...]:
        is_problem, is_attached = entry.type in _PROBLEMS, bool(patterns_of(entry))
        return severity_rank(entry), is_problem, bool(entry.anchors), is_attached

    ranked = sorted((entry for entry in entries if entry.id in places), key=urgency, reverse=True)
    for entry in ranked[:_MAX_NOTES]:
        lead = "This went wrong here before" if entry.type in _PROBLEMS else "Known about this code"
        yield Finding(
            kind="applies",
            severity="note",
            id=entry.id,
            path=places[entry.id][0],
            line=places[entry.id][1],
            message=f"{lead} ({entry.id}): {shortened(entry.summary, 300)}",
            hint=_advice_in(entry),
        )
    if len(ranked) > _MAX_NOTES:
        more = count(len(ranked) - _MAX_NOTES, "more learning")
        store.reporter.notice(f"Left out {more} about this code; see `gitmem recall -f`.")


def _advice_in(entry: MemoryEntry) -> str:
    if entry.lesson:
        return whole_sentences(redact(entry.lesson.prevention), _HINT_WIDTH)
    return excerpt_of(entry, len(entry.summary) + _HINT_WIDTH).detail


def _named_in_text(
    store: Store, entries: Sequence[MemoryEntry], lines: Lines
) -> Iterator[tuple[str, tuple[str, int]]]:
    """Yield the id and place of each learning whose text names a changed file, if it is apt.

    It is if an added line has a symbol that it names, or if few learnings name the file.
    """
    names = {entry.id: names_of(entry) for entry in entries} if lines else {}
    table = by_name(names.items())
    for path, added in lines.items():
        linked = linked_to(store, path, table)
        first_lines = {s: number for number, text in reversed(added) for s in symbols_in(text)}
        for id in linked:
            numbers = [first_lines[name] for name in names[id] if name in first_lines]
            if numbers or len(linked) <= FEW_LEARNINGS:
                yield id, (path, min(numbers, default=added[0][0] if added else 1))


def _place(entry: MemoryEntry, lines: Lines) -> tuple[str, int] | None:
    if patterns := patterns_of(entry):
        path = next((path for path in lines if covers(patterns, path)), None)
        return (path, lines[path][0][0] if lines[path] else 1) if path else None
    if entry.type not in _PROBLEMS or not entry.keywords:
        return None
    keyword = re.compile(rf"(?<!\w)(?:{'|'.join(map(re.escape, entry.keywords))})(?!\w)", re.I)
    places = ((path, n) for path, own in lines.items() for n, text in own if keyword.search(text))
    return next(places, None)
