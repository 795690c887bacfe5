"""Noticing that the user is putting the agent right, which is when a lesson is worth recording."""

import re

from gitmem.agents.context.told import telling
from gitmem.model.event import hashed
from gitmem.store.store import Store

_READ = 600
_MOST_SUGGESTIONS = 3
_QUOTED = re.compile(r"(?s)```.*?(?:```|\Z)|`[^`\n]*`|\"[^\"\n]*\"")
_CORRECTION = re.compile(
    r"^\W*(?:no+(?:pe)?|wrong|stop|ugh+|argh+)\s*[,.!:—-](?!\s*(?:thank|problem|worries|need|rush"
    r"|that'?s (?:all|it|fine|ok)|it'?s (?:fine|ok)))"
    r"|\b(?:that|this|it)(?:'s| is| was) (?:still |just |all )?"
    r"(?:wrong|incorrect|not (?:right|correct))"
    r"|\bnot what i (?:asked|meant|wanted|said)|\bi (?:already |just )?(?:told|asked) you"
    r"|\bi(?:'ve| have) (?:already )?(?:told you|said)|\bi (?:already )?said (?:not|to|no|don)"
    r"|\byou(?:'ve| have)? (?:just |still )?(?:forgot|broke|keep|ignored|missed|messed"
    r"|did it again)"
    r"|\byou (?:should(?:n't| not)? have|were(?:n't| not)? supposed)|\bwhy (?:did|would) you"
    r"|\b(?:don't|do not|never) (?:ever )?do (?:that|this)|\bstop (?:doing|using|adding|changing)"
    r"|\bhow many times (?:do|have|must) i|\bfor the (?:\w+(?:nd|rd|th)|last) time\b"
    r"|\b(?:actually|no),? we (?:always |never |don't |do not )?use\b|\bagain\s*[?!]{2}"
    r"|\bstill (?:broken|wrong|not working|does(?:n't| not) work)"
    r"|\b(?:wtf|ffs|dammit|damn it|(?:so|is|i'm|getting) frustrat\w+)\b",
    re.I,
)
_SUGGESTION = (
    "gitmem: this reads as a correction. If it will hold in later sessions too, it can be recorded "
    "as a lesson with trw_learn (or `gitmem lesson`)."
)


def suggestion_for(store: Store, prompt: str) -> str:
    if not _CORRECTION.search(_QUOTED.sub(" ", prompt[:_READ]).replace("’", "'")):
        return ""
    with telling(store) as told:
        earlier, this = told.get("corrections", []), hashed("prompt", prompt)
        if this in earlier or len(earlier) >= _MOST_SUGGESTIONS:
            return ""
        told["corrections"] = [*earlier, this]
    return _SUGGESTION
