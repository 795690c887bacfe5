"""Detecting a prompt that corrects the agent, which is a good time to record a lesson."""

import re

from gitmem.agents.sent_log import edit_log
from gitmem.model.event import hashed
from gitmem.store.store import Store

_CHARACTERS_READ = 600
_MAX_SUGGESTIONS = 3
_QUOTED = re.compile(r"(?s)```.*?(?:```|\Z)|`[^`\n]*`|\"[^\"\n]*\"")
# Each is tried only if the prompt has its word, as compiling them all would be slow.
_CORRECTIONS = (
    ("", r"^\W*(?:no+(?:pe)?|wrong|stop|ugh+|argh+)\s*[,.!:—-]"),
    ("wrong", r"(?<!if )\b(?:that|this|it)(?:'s| is| was) (?:still |just |all )?wrong"),
    ("correct", r"\b(?:that|this|it)(?:'s| is| was) (?:still )?(?:in|not )correct"),
    ("not ", r"\b(?:that|this|it)(?:'s| is| was) (?:still )?not right|\bnot what i\b"),
    ("you", r"\bi(?:'ve| have)? (?:already |just )?(?:told|asked) you"),
    ("why ", r"\bwhy (?:did|would) you (?:not |just )?(?:do|delete|remove|change|touch|ignore)"),
    ("use", r"^(?:don't|do not|never) use\b.{1,60}[,.;] ?(?:just |we )?use\b"),
    ("work", r"^(?:that|this|it) (?:still )?did(?:n't| not) work"),
    ("you", r"\byou(?:'ve| have)? (?:just |still )?(?:forgot|broke|keep \w+ing|ignored|missed)"),
    ("you ", r"\byou (?:should(?:n't| not) have|were(?:n't| not)? supposed|did it again)"),
    ("said", r"\bi(?:'ve| have| already) said|\bi said (?:not|to|no|don)"),
    (" do th", r"\b(?:don't|do not|never) (?:ever )?do (?:that|this)"),
    ("stop ", r"\bstop (?:doing|using|adding|changing)"),
    ("time", r"\bhow many times (?:do|have|must) i|\bfor the (?:\w+(?:nd|rd|th)|last) time\b"),
    (" we ", r"\b(?:actually|no),? we (?:always |never |don't |do not )?use\b"),
    ("again", r"\bagain\s*[?!]{2}"),
    ("still ", r"\bstill (?:broken|wrong|not working|does(?:n't| not) work)"),
    ("frustrat", r"\b(?:so|is|i'm|getting) frustrat"),
    *((word, rf"\b{word}\b") for word in ("wtf", "ffs", "dammit", "damn it")),
)
_PLAIN_NO = r"no\W+(?:thank|problem|worries|need|rush|go ahead|(?:that|it)'?s (?:all|it|fine|ok))"
_SUGGESTION = (
    "gitmem: this reads as a correction. If it will hold in later sessions too, it can be recorded "
    "as a lesson with trw_learn (or `gitmem lesson`)."
)


def suggestion_for(store: Store, prompt: str) -> str:
    """Return a line that suggests recording a lesson, if the prompt is a correction."""
    text = _QUOTED.sub(" ", prompt[:_CHARACTERS_READ]).replace("’", "'").lower().strip()
    is_correction = any(word in text and re.search(pattern, text) for word, pattern in _CORRECTIONS)
    if not is_correction or re.match(_PLAIN_NO, text):
        return ""
    with edit_log(store, "corrections") as earlier:
        key = hashed("prompt", prompt)
        if key in earlier or len(earlier) >= _MAX_SUGGESTIONS:
            return ""
        earlier[key] = True
    return _SUGGESTION
