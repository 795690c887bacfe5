"""A learning's evidence, in words."""

from gitmem.model.event import FOR, WEAK
from gitmem.model.text import count
from gitmem.scoring.impact import Score

_PHRASES = {
    "applied": ("applied by", "commit"),
    "helpful": ("called helpful in", "session"),
    "delivered": ("delivered with a passing build in", "session"),
    "followed": ("followed by a commit to its files in", "session"),
    "rediscovered": ("learned again in", "session"),
    "unblocked": ("shown before a failing command passed in", "session"),
    "unhelpful": ("called unhelpful in", "session"),
    "reverted": ("reverted with", "commit"),
    "recalled": ("recalled in", "session"),
    "surfaced": ("surfaced in", "session"),
}
_NAMED_COMMITS = 5


def evidence_in_words(score: Score) -> str:
    parts = []
    for kind, (phrase, unit) in _PHRASES.items():
        if number := score.sessions(kind):
            commits = [event.commit[:7] for event, _ in score.course if event.kind == kind]
            named = f" ({', '.join(commits[-_NAMED_COMMITS:])})" if unit == "commit" else ""
            parts.append(f"{phrase} {count(number, unit)}{named}")
    if score.promoted and not score.sessions(*FOR, *WEAK):
        parts.append("promoted on evidence that this clone lacks")
    return "; ".join(parts) or "no use recorded"
