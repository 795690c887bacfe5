"""Having the writer judge proposals and put them into words."""

from collections.abc import Iterable
from datetime import UTC, datetime

from gitmem.capture.decisions import Record
from gitmem.capture.drafts import Draft, Evidence
from gitmem.capture.wording import ANSWER_RULES, questions_about, verdicts_on
from gitmem.git.reader import Commit
from gitmem.llm.writer import Writer
from gitmem.mining.candidates import Candidate
from gitmem.store.store import Store

_MESSAGE_CHARACTERS = 2000
_INSTRUCTIONS = f"""\
You are editing a team's memory for coding agents. Each draft below was taken from the message of \
a fix or a revert in one repository, and that message is its evidence. Decide for each whether to \
keep it.

Keep a draft only if the mistake could be made again in a later change, and neither the code nor \
general knowledge would warn of it: an approach that was tried and had to be undone, with the \
reason, or a surprising fact about a platform, a tool or a library that the project uses.

Do not keep: a description of what a commit did, a bug that is fixed for good, or a revert that \
only postponed a change. Keeping none is a good answer. Quote an error's text whole.

{ANSWER_RULES}"""


def judge(
    store: Store, writer: Writer, candidates: Iterable[tuple[Candidate, Commit]]
) -> dict[str, Record]:
    """Return the writer's verdicts by key, for as many candidates as its budget allows."""
    drafts = (_as_draft(candidate, commit) for candidate, commit in candidates)
    return dict(verdicts_on(store, writer, questions_about(drafts, writer, _INSTRUCTIONS)))


def _as_draft(candidate: Candidate, commit: Commit) -> Draft:
    message = commit.message.strip()[:_MESSAGE_CHARACTERS]
    time = datetime.fromtimestamp(0, UTC)
    return Draft(
        key=candidate.key,
        kind=candidate.kind,
        summary=candidate.summary,
        detail="",
        sessions=0,
        evidence=(Evidence(time=time, session="", client="git", text=message),),
    )
