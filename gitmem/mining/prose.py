"""Split English text into sentences, and score how well they explain a problem."""

import re
from itertools import zip_longest

from gitmem.model import limits
from gitmem.model.text import one_line, without_controls

FIX = re.compile(
    r"\b(?:(?:bug|hot)?fix\w*|prevent\w*|avoid\w*|correct|repair|mend|resolve[sd]?|work ?around"
    r"|guard|stop|handle|don't|do not|no longer|revert\w*)\b",
    re.IGNORECASE,
)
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
    r"(?:this|that|these|those|(?:\w+ )?it|its|they|so|but|and|however|otherwise|therefore|hence"
    r"|thus|as a result|instead|also|then|doing so|because of th\w+)\b",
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
# The story of one commit is told in the past or the first person. A standing fact is not.
_STORY = re.compile(
    r"(?i)\b(?:i|we|our|us|my|this|these|those|now|previously|before|was|were|had|did|would|should|here"
    r"|currently|today|instead|also|new|old|still|above|below)(?:n't)?\b"
)
_LIMIT = re.compile(r"(?i)n't\b|\b(?:not|cannot|never|only|no|must|requires?|always|unless)\b")
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.)(?<!\bvs\.)\s+(?![a-z]+\s*\))")
# A squashed commit lists the subjects of its parts, and a pull request has check boxes.
_ITEM = re.compile(r"^[ \t]*(?:[-*•]|\d+[.)])\s.*(?:\n[ \t]+\S.*)*", re.MULTILINE)
_NOT_SHOWN = re.compile(
    r"<!--.*?(?:-->|\Z)|^#{2,} [^\n]*|^[^\n]{1,40}\n[-=]{2,}$", re.MULTILINE | re.DOTALL
)
# Whoever reads a learning has neither the commit nor the discussion at hand.
REFERENCE = re.compile(r"\w+://[^\s)]*[^\s).,]|[\w./-]*#\d+|\b(?=[a-f]*\d)[0-9a-f]{7,}\b")
_OUTPUT = re.compile(
    r"^```[^\n]*\n(.*?)(?:^```|\Z)|((?:^(?: {4}|\t|[>$#|] | *(?:==\d+==|\S+:\d+:))[^\n]*\n?)+)",
    re.MULTILINE | re.DOTALL,
)
_OUTPUT_WIDTH = 250


def sentences_of(text: str) -> list[str]:
    """Split prose into sentences. Short output that a colon leads to is part of its sentence."""
    sentences: list[str] = []
    parts = _OUTPUT.split(_NOT_SHOWN.sub("", text))
    for written, fenced, indented in zip_longest(parts[::3], parts[1::3], parts[2::3]):
        paragraphs = filter(None, map(one_line, re.split(r"\n\s*\n", _ITEM.sub("\n", written))))
        sentences += (one for paragraph in paragraphs for one in _SENTENCE_END.split(paragraph))
        output = one_line(re.sub(r"(?m)^> ", "", fenced or indented or "")).replace("`", "'")
        if sentences and sentences[-1].endswith(":") and 0 < len(output) <= _OUTPUT_WIDTH:
            sentences[-1] += f" `{output}`"
    # What is left with a colon would lose the very error that it is about.
    return [sentence for sentence in sentences if not sentence.endswith(":")]


def without_code(text: str) -> str:
    return re.sub(r"`[^`]*`|\w+://\S+", "_", text)


def is_standing_fact(sentence: str) -> bool:
    """Return whether a whole sentence states a limit that holds beyond its commit."""
    text = without_code(sentence)
    is_whole = 7 <= len(text.split()) <= 55 and text.endswith((".", "_")) and not text[0].islower()
    stands_alone = not (
        _STORY.search(text) or _CONTINUATION.match(text) or REFERENCE.search(sentence)
    )
    return is_whole and stands_alone and bool(_LIMIT.search(text))


def code_names(text: str) -> set[str]:
    """Return the identifiers and flags that a text names."""
    return set(re.findall(r"[A-Za-z_][\w-]{3,}", " ".join(_CODE.findall(text))))


def words_of(text: str) -> set[str]:
    """Return the distinct words that are not filler. "Fix the bug" has none."""
    plain = re.sub(r"\w+://\S+|\b[0-9a-f]{7,}\b", "", text.lower())
    return set(re.findall(r"[^\W\d_][^\W_]{2,}", plain)) - _FILLER_WORDS


def strength(text: str) -> float:
    """Score from 0 to 1 whether text gives a cause, says what goes wrong, and names things."""
    return (
        (0.3 if CAUSE.search(text) else 0)
        + 0.15 * min(len({word.lower() for word in HARM.findall(text)}), 2)
        + 0.2 * min(len(set(_CODE.findall(text))), 3) / 3
        + 0.2 * min(len(words_of(text)), 14) / 14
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
    return " ".join(sentences[first : last + 1])


def as_summary(lead: str, statement: str) -> str:
    """Join the two, or leave out the lead if there is no room. A statement is never cut."""
    joint = " " if re.match("because |due to |since ", statement) else ": "
    whole = f"{lead}{joint}{statement}" if lead else statement
    return one_line(
        without_controls(whole if len(whole) <= limits.SUMMARY_CHARACTERS else statement)
    )
