"""Shows how the code of a stale anchor has changed."""

from difflib import SequenceMatcher

from gitmem.anchors.locate import Locator
from gitmem.anchors.trace import trace_anchor
from gitmem.git.snapshot import Snapshot
from gitmem.model.entry import Anchor

_CONTEXT_LINES, _MOST_CHARACTERS = 6, 4000


def diff_of(locator: Locator, anchor: Anchor) -> str:
    """Return the hunks that touch the anchored lines, from before their change until now."""
    repo = locator.snapshot.repo
    commit, successor = trace_anchor(locator, anchor)
    last_unchanged = repo.resolve(f"{commit}^") if commit else repo.head()
    before = Locator(Snapshot(repo, last_unchanged)) if last_unchanged else locator
    place = before.locate(anchor)
    old, new = (
        code.lines if code else []
        for code in (before.code(place.path), locator.code(successor.path))
    )
    first, last = place.span or (1, len(old))
    if not new:
        return _cut(
            [f"--- {place.path} (deleted)", *(f"-{line}" for line in old[first - 1 : last])]
        )
    lines = [f"--- {place.path}", f"+++ {successor.path}"]
    for hunk in SequenceMatcher(None, old, new).get_grouped_opcodes(_CONTEXT_LINES):
        if hunk[0][1] <= last and hunk[-1][2] >= first:
            lines.append(f"@@ -{hunk[0][1] + 1} +{hunk[0][3] + 1} @@")
            for action, start, end, new_start, new_end in hunk:
                lines += (f"{' ' if action == 'equal' else '-'}{line}" for line in old[start:end])
                lines += (f"+{line}" for line in new[new_start:new_end] if action != "equal")
    return _cut(lines)


def _cut(lines: list[str]) -> str:
    text = "\n".join(lines)
    return text if len(text) <= _MOST_CHARACTERS else f"{text[:_MOST_CHARACTERS]}\n(cut)"
