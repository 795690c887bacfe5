"""Having the writer judge drafts and put them into words."""

from collections.abc import Iterator, Sequence
from typing import Any

from gitmem.capture.inbox import Inbox
from gitmem.capture.privacy import scrub
from gitmem.capture.topics import Topic
from gitmem.llm.writer import Question, Writer
from gitmem.model.errors import GitmemError
from gitmem.model.text import count, one_line
from gitmem.store.store import Store

_BATCH, _SUMMARY_WIDTH, _DETAIL_WIDTH = 6, 300, 600
_INSTRUCTIONS = """\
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

For a draft that you keep, write `summary` as one sentence that stands alone and says what to do, \
with commands and names in backticks, exactly as in the evidence. Put the cause or a short example \
in `detail`, or leave it empty. Add nothing that the evidence lacks. In `evidence`, give the \
numbers of the items that you relied on. For any other, set `keep` to false and leave the \
rest empty."""


def questions_for(inbox: Inbox, writer: Writer) -> Iterator[tuple[list[Topic], Question]]:
    """Yield the topics that have no verdict, best first and in batches, while the budget lasts."""
    waiting = [topic for topic in inbox.open_topics() if not inbox.verdict_on(topic)]
    waiting.sort(key=lambda topic: ("strong", "fair", "weak").index(topic.strength))
    while waiting:
        batch, waiting = inbox.not_in_store(waiting[:_BATCH]), waiting[_BATCH:]
        while batch and not writer.spend_on(question := _question(inbox, batch)):
            batch, waiting = batch[:-1], []
        if batch:
            yield batch, question


def word_drafts(store: Store, inbox: Inbox, writer: Writer) -> int:
    """Record the writer's verdicts, and return their number. A failure leaves the plain drafts."""
    judged = 0
    for topics, question in store.reporter.track("Wording", list(questions_for(inbox, writer))):
        try:
            answers = {answer["key"]: answer for answer in writer.ask(question)["drafts"]}
        except GitmemError as error:
            store.reporter.notice(f"Drafts keep their plain words, as {error}. {error.hint}")
            break
        verdicts = [(t, _verdict(inbox, t, answers[t.key])) for t in topics if t.key in answers]
        for topic, verdict in verdicts:
            if verdict:
                inbox.decisions.add(topic, "judged", sessions=len(topic.sessions), **verdict)
                judged += 1
        if unfounded := sum(not verdict for _, verdict in verdicts):
            answers_given = count(unfounded, "answer")
            store.reporter.notice(f"Left out {answers_given} without words or cited evidence.")
    return judged


def _question(inbox: Inbox, topics: Sequence[Topic]) -> Question:
    drafts = [
        {
            "key": draft.key,
            "kind": draft.kind,
            "sessions": draft.sessions,
            "draft": f"{draft.summary}\n{draft.detail}".strip(),
            "evidence": {str(n): one.text for n, one in enumerate(draft.evidence, 1)},
        }
        for draft in map(inbox.draft, topics)
    ]
    fields = {
        "key": {"type": "string", "enum": [topic.key for topic in topics]},
        "keep": {"type": "boolean"},
        "summary": {"type": "string"},
        "detail": {"type": "string"},
        "evidence": {"type": "array", "items": {"type": "integer"}},
    }
    answers = {"type": "array", "items": _object_of(fields), "maxItems": len(topics)}
    return Question(_INSTRUCTIONS, drafts, _object_of({"drafts": answers}))


def _object_of(fields: dict[str, Any]) -> dict[str, Any]:
    return {
        "type": "object",
        "properties": fields,
        "required": list(fields),
        "additionalProperties": False,
    }


def _verdict(inbox: Inbox, topic: Topic, answer: dict[str, Any]) -> dict[str, Any] | None:
    """Return what to record of an answer, or None unless it cites evidence that exists."""
    if not answer["keep"]:
        return {"keep": False}
    cited, summary = set(answer["evidence"]), one_line(scrub(answer["summary"], "", _SUMMARY_WIDTH))
    if not (summary and cited and cited <= set(range(1, len(inbox.draft(topic).evidence) + 1))):
        return None
    return {"keep": True, "summary": summary, "detail": scrub(answer["detail"], "", _DETAIL_WIDTH)}
