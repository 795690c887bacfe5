"""Split English text into sentences, and score how well they explain a problem."""

import re

from gitmem.model import limits
from gitmem.model.text import one_line, without_controls

_DETAIL_CHARACTERS = 2000

CAUSE = re.compile(
    r"\b(?:because|caus(?:e[sd]?|ing)|due to|otherwise|or else|as a result|therefore|hence"
    r"|(?:leads?|led|leading) to|result(?:s|ed|ing) in|turn(?:s|ed) out|culprit"
    r"|(?:problem|issue|reason|bug) (?:is|was)|which (?:made|makes|meant|means|left|broke|breaks)"
    r"|since (?:the|an?|it|its|we|they|this|there|some)|so (?:the|an?|it|we|they|every|two))\b"
    r"|, (?:so|as|since) |, or (?:it|the|they|we)\b",
    re.IGNORECASE,
)
HARM = re.compile(
    r"\b(?:crash\w*|deadlock\w*|rac(?:e[sd]?|y)|leak\w*|corrupt\w*|hangs?|hung|hanging|segfault\w*"
    r"|overflow\w*|panic\w*|break(?:s|ing)?|broken?|fail\w*|los(?:e|es|t|s|ing)|wrong\w*"
    r"|incorrect\w*|regress\w*|time[sd]? ?outs?|flak[ey]\w*|silently|stale|truncat\w+|twice"
    r"|duplicate[sd]?|overwr[io]t\w+|reject\w+|refus\w+|block(?:ed|ing)|slow\w*|exhaust\w*"
    r"|out of memory|infinite|forever|unsafe|vulnerab\w+|invalid|dropped|drops|thr[eo]ws?"
    r"|rais(?:es|ed)|\w*errors?|\w*exceptions?|starv\w+|stall\w*|stuck|freez\w+|doubled?)\b",
    re.IGNORECASE,
)
_CODE = re.compile(
    r"`[^`]+`|\b\w+\(\)|\b[A-Za-z]\w*_\w+|\b[a-z]+[A-Z]\w+|\b[A-Z][a-z]+[A-Z]\w*|(?<!\S)--?[a-z]\S*"
    r"|\b\w{2,}[./]\w{2,}|\b[A-Z]{3,}\b|\b\d+(?:\.\d+)*"
)
# The start of a sentence that depends on the one before it.
_CONTINUATION = re.compile(
    r"(?:this|that|these|those|it|its|they|so|but|and|however|otherwise|therefore|hence|thus"
    r"|as a result|instead|also|then|doing so|because of th\w+)\b",
    re.IGNORECASE,
)
_FILLER_WORDS = frozenset(
    """the and for not but are was were has have had this that these those with from into its
    they them their you our will would should must can could may does did don doesn didn been
    being there here which what when then than also just only very some any all now out too
    because since otherwise cause caused causes due reason please never always ever else
    fix fixes fixed fixing bug bugs bugfix hotfix issue issues problem problems error errors
    thing things stuff something everything anything work works working worked wrong broken broke
    break breaks fail fails failed failing failure change changes changed remove removed delete
    touch edit line lines code test tests build minor small various again needed need needs
    important warning note careful hack revert reverted reverting reverts commit previous last
    later temporarily mistake accident accidentally oops sorry see try properly correctly
    """.split()  # noqa: SIM905
)
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.)(?<!\bvs\.)\s+(?![a-z]+\s*\))")
_BULLET = re.compile(r"^\s*(?:[-*•]|\d+[.)])\s+", re.MULTILINE)
_QUOTED_OUTPUT = re.compile(
    r"^```.*?(?:^```|\Z)|^(?: {4}|\t|[>$#|] |#{2,} | *(?:==\d+==|\S+:\d+:|\d+ \| |#\d+ +0x))[^\n]*",
    re.MULTILINE | re.DOTALL,
)


def sentences_of(text: str) -> list[str]:
    """Split text into sentences, leaving out headings, pasted code and logs."""
    text = _BULLET.sub("\n\n", _QUOTED_OUTPUT.sub("\n", text))
    paragraphs = filter(None, map(one_line, re.split(r"\n\s*\n", text)))
    return [sentence for paragraph in paragraphs for sentence in _SENTENCE_END.split(paragraph)]


def substance(text: str) -> int:
    """Count the distinct words that are not filler. "Fix the bug" has none."""
    words = re.findall(r"[^\W\d]\w{2,}", re.sub(r"\w+://\S+|\b[0-9a-f]{7,}\b", "", text.lower()))
    return len(set(words) - _FILLER_WORDS)


def strength(text: str) -> float:
    """Score from 0 to 1 whether text gives a cause, says what goes wrong, and names things."""
    return (
        (0.3 if CAUSE.search(text) else 0)
        + 0.15 * min(len({word.lower() for word in HARM.findall(text)}), 2)
        + 0.2 * min(len(set(_CODE.findall(text))), 3) / 3
        + 0.2 * min(substance(text), 14) / 14
    )


def passage_at(sentences: list[str], at: int, room: int) -> str:
    """Return a sentence with the neighbours that complete it, within `room` characters."""
    first = last = at

    def fits(start: int, end: int) -> bool:
        inside = start >= 0 and end < len(sentences)
        return inside and len(" ".join(sentences[start : end + 1])) <= room

    while _CONTINUATION.match(sentences[first]) and fits(first - 1, last):
        first -= 1
    if fits(first, last + 1):
        after = sentences[last + 1]
        if _CONTINUATION.match(after) or CAUSE.search(after) or HARM.search(after):
            last += 1
    # A colon at the end led to pasted output.
    return " ".join(sentences[first : last + 1]).removesuffix(":")


def as_summary(text: str) -> str:
    return one_line(without_controls(text), limits.SUMMARY_CHARACTERS)


def as_detail(text: str) -> str:
    text = without_controls(text).strip()
    return text if len(text) <= _DETAIL_CHARACTERS else text[: _DETAIL_CHARACTERS - 1] + "…"
