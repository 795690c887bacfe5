"""Having the writer judge drafts and put them into words."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from gitmem.capture.decisions import Record
from gitmem.capture.drafts import Draft
from gitmem.capture.inbox import Inbox
from gitmem.capture.privacy import scrub
from gitmem.llm.writer import Question, Writer, object_of
from gitmem.model.errors import GitmemError
from gitmem.model.text import count, one_line
from gitmem.store.store import Store

_BATCH, _SUMMARY_WIDTH, _DETAIL_WIDTH = 6, 300, 600
ANSWER_RULES = """\
For a draft that you keep, write `summary` as one sentence that stands alone and says what to do, \
with commands and names in backticks, exactly as in the evidence. Put the cause or a short example \
in `detail`, or leave it empty. Add nothing that the evidence lacks. In `evidence`, give the \
numbers of the items that you relied on. For any other, set `keep` to false and leave the \
rest empty."""
_INSTRUCTIONS = f"""\
You are editing a team's memory for coding agents. Each draft below was found by counting what \
happened in agent sessions in one repository. Decide for each whether to keep it.

Keep a draft only if it would change what an agent does in a later session, on a different task, \
and a capable agent would not do that anyway: a command that fails here and the form that works, \
a quirk of the environment, a lint rule that keeps being broken and how to meet it, or a standing \
preference of the people.

Do not keep: a request or decision about the task at hand, a question, an ordinary step such as \
committing or rebasing when asked, general programming knowledge or hygiene, a lint rule that good \
code meets anyway or that an agent cannot meet before running the linter, a rare slip whose error \
gives its own fix, or anything that the evidence does not support. Every draft that is kept costs \
attention in later sessions. Most from a single session are not worth it, and keeping none is a \
good answer.

{ANSWER_RULES}"""

Batch = tuple[list[Draft], Question]


def questions_for(inbox: Inbox, writer: Writer) -> Iterator[Batch]:
    """Ask about the topics that have no verdict, best first."""
    waiting = [topic for topic in inbox.open_topics() if not inbox.verdict_on(topic)]
    waiting.sort(key=lambda topic: ("strong", "fair", "weak").index(topic.strength))
    drafts = (inbox.draft(topic) for topic in waiting if inbox.not_in_store([topic]))
    return questions_about(drafts, writer, _INSTRUCTIONS)


def word_drafts(store: Store, inbox: Inbox, writer: Writer) -> int:
    """Record the writer's verdicts, and return their number."""
    topics, judged = {topic.key: topic for topic in inbox.topics}, 0
    for key, verdict in verdicts_on(store, writer, questions_for(inbox, writer)):
        inbox.decisions.add(topics[key], "judged", sessions=len(topics[key].sessions), **verdict)
        judged += 1
    return judged


def questions_about(drafts: Iterator[Draft], writer: Writer, instructions: str) -> Iterator[Batch]:
    """Yield drafts in batches, each with its question, while the budget lasts."""
    while batch := list(islice(drafts, _BATCH)):
        while batch and not writer.spend_on(question := _question(instructions, batch)):
            batch, drafts = batch[:-1], iter(())
        if batch:
            yield batch, question


def verdicts_on(
    store: Store, writer: Writer, batches: Iterable[Batch]
) -> Iterator[tuple[str, Record]]:
    """Yield each draft's key with the writer's verdict. A failure leaves the rest unjudged."""
    for drafts, question in store.reporter.track("Wording", list(batches)):
        try:
            answers = {answer["key"]: answer for answer in writer.ask(question)["drafts"]}
        except GitmemError as error:
            store.reporter.notice(f"Drafts keep their plain words, as {error}. {error.hint}")
            return
        verdicts = {d.key: _verdict(d, answers[d.key]) for d in drafts if d.key in answers}
        yield from ((key, verdict) for key, verdict in verdicts.items() if verdict)
        if unfounded := sum(not verdict for verdict in verdicts.values()):
            answers_given = count(unfounded, "answer")
            store.reporter.notice(f"Left out {answers_given} without words or cited evidence.")


def _question(instructions: str, drafts: Sequence[Draft]) -> Question:
    data = [
        {
            "key": draft.key,
            "kind": draft.kind,
            "sessions": draft.sessions,
            "draft": f"{draft.summary}\n{draft.detail}".strip(),
            "evidence": {str(n): one.text for n, one in enumerate(draft.evidence, 1)},
        }
        for draft in drafts
    ]
    fields = {
        "key": {"type": "string", "enum": [draft.key for draft in drafts]},
        "keep": {"type": "boolean"},
        "summary": {"type": "string"},
        "detail": {"type": "string"},
        "evidence": {"type": "array", "items": {"type": "integer"}},
    }
    answers = {"type": "array", "items": object_of(fields), "maxItems": len(drafts)}
    return Question(instructions, data, object_of({"drafts": answers}))


def _verdict(draft: Draft, answer: Record) -> Record | None:
    """Return what to record of an answer, or None unless it cites evidence that exists."""
    if not answer["keep"]:
        return {"keep": False}
    cited, summary = set(answer["evidence"]), one_line(scrub(answer["summary"], "", _SUMMARY_WIDTH))
    if not (summary and cited and cited <= set(range(1, len(draft.evidence) + 1))):
        return None
    return {"keep": True, "summary": summary, "detail": scrub(answer["detail"], "", _DETAIL_WIDTH)}
