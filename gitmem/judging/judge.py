"""Run `judge`: collect a model's verdicts as a plan, and apply that plan when asked to."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass

from gitmem.consolidation.merge import PROMOTED_NOTICE, merge_step
from gitmem.consolidation.settled import mark_of
from gitmem.index.catalog import read_entry
from gitmem.judging.questions import ask_writer
from gitmem.judging.verdicts import Verdict, close_verdicts, waiting_verdicts
from gitmem.learnings.batch_edit import Edit, save_edits
from gitmem.learnings.compare import LearningText
from gitmem.learnings.contradictions import conflict_between
from gitmem.learnings.learn import Destination
from gitmem.llm.writer import configured_writer
from gitmem.model.errors import GitmemError
from gitmem.model.results import CommitOutcome
from gitmem.review.verify import confirmed_fields
from gitmem.scoring.usage import read_score
from gitmem.store.store import Store


@dataclass(frozen=True, kw_only=True)
class Judgement(CommitOutcome):
    """The verdicts that call for a change. `done` has the keys of those applied or discarded."""

    verdicts: tuple[Verdict, ...]
    done: tuple[str, ...] = ()


def judge(
    store: Store,
    references: Sequence[str],
    *,
    apply: bool,
    discard: bool,
    branch: str | None,
    use_writer: bool,
) -> Judgement:
    if discard and (apply or branch):
        message = "verdicts cannot be both applied and discarded"
        raise GitmemError("usage", message, "Discard the wrong ones first, by their ids.")
    destination = Destination(branch=branch)
    destination.check(store)
    wanted = {read_entry(store, reference).id for reference in references}
    writer = configured_writer(store.repo.config) if use_writer else None
    # What is applied here has been shown before. A branch is read before it is merged.
    if writer and not (apply or discard or wanted):
        ask_writer(store, writer)
    verdicts = tuple(filter(_calls_for_a_change, waiting_verdicts(store)))
    if wanted:
        # One id stands for all verdicts on it, and two for that of their pair.
        named = ((one, len(wanted.intersection(one.key.split("+")))) for one in verdicts)
        verdicts = tuple(one for one, ids in named if ids >= min(len(wanted), len(one.entries)))
    if discard:
        keys = tuple(one.key for one in verdicts)
        close_verdicts(store, keys)
        return Judgement(verdicts=verdicts, done=keys, reason="nothing was written")
    if not apply and branch is None:
        return Judgement(verdicts=verdicts, reason="this is only the plan")
    return _apply(store, verdicts, destination)


def _calls_for_a_change(verdict: Verdict) -> bool:
    """That both hold is worth a commit only for a pair that `consolidate` would list."""
    return verdict.verdict != "both" or bool(conflict_between(*map(LearningText, verdict.entries)))


def _apply(store: Store, verdicts: tuple[Verdict, ...], destination: Destination) -> Judgement:
    steps: dict[str, list[Edit]] = {}
    edited: set[str] = set()
    for verdict in verdicts:
        # A second verdict on a learning is about a text that the first replaces.
        if edited.isdisjoint(entry.id for entry in verdict.entries):
            steps[verdict.key] = _edits_for(store, verdict)
            edited.update(edit.entry.id for edit in steps[verdict.key])
    holding = [one for one in verdicts if one.verdict == "both" and one.key in steps]
    marks = dict(mark_of(*one.entries) for one in holding)
    saved, changed = save_edits(store, list(steps.values()), "judge", destination, marks)
    done = [key for key, step in steps.items() if step and step[0].entry.id in changed]
    done += (one.key for one in holding)
    if done:
        close_verdicts(store, done)
    entries = (edit.entry for step in steps.values() for edit in step if edit.entry.id in changed)
    if any(read_score(store, entry).promoted for entry in entries):
        store.reporter.notice(PROMOTED_NOTICE)
    return Judgement(verdicts=verdicts, done=tuple(done), **asdict(saved))


def _edits_for(store: Store, verdict: Verdict) -> list[Edit]:
    kept, *others = sorted(verdict.entries, key=lambda entry: entry.id != verdict.keep)
    given = {"summary": verdict.summary, "detail": verdict.detail}
    wording = {name: text for name, text in given.items() if text is not None}
    match verdict.verdict:
        case "same":
            return merge_step([kept, *others], wording, promoted=read_score(store, kept).promoted)
        case "contradicting" if verdict.keep:
            retired = {"status": "obsolete", "superseded_by": kept.id}
            return [Edit(others[0], retired, f"A model found that {kept.id} replaces it.")]
        case "obsolete":
            return [Edit(kept, {"status": "obsolete"}, "A model found that it no longer applies.")]
        case "holds" | "reword":
            try:
                fields = confirmed_fields(store, kept) | wording
            except GitmemError as error:
                store.reporter.notice(f"Left {kept.id} alone: {error}. {error.hint}")
                return []
            return [Edit(kept, fields, "A model checked it against the code as it is now.")]
    return []
