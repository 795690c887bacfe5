"""Cues: the commands and names that a learning gives, by which its use can be seen."""

import re
from typing import NamedTuple

from gitmem.anchors.links import symbols_in

_CLAUSE_END = r"[.!?;,|] "
# A learning also names what to avoid, and when it applies. These words only ever withhold credit:
# the first from their whole clause, and the second from what follows them.
_AGAINST = r"(?i)\b(?:not|never|no|avoid|stop|fail\w*|error|wrong)\b|n['’]t\b"
_ASIDE = r"(?is)\b(?:instead of|rather than|without|before|after|when|if|unless|because)\b.*"
_CODE = r"`([^`]+)`"
_OPTION_OR_SCRIPT = r"(?<![\w-])--[a-z][\w-]+|[\w/-]+\.(?:sh|ps1|bat)\b"


class Cues(NamedTuple):
    """`advice` is the part of a text that may say what to do, and `names` are its identifiers.

    `given` are those of its words that the request had already, and whose use shows nothing.
    """

    advice: str
    names: list[str]
    given: list[str]

    def are_in_code(self, written: str, replaced: str) -> bool:
        """Tell whether an edit brings in one of the names."""
        return any(_has_word(written, name) and name not in replaced for name in self.names)

    def are_in_call(self, words: list[str], head: list[str]) -> bool:
        """Tell whether a call, with these words and this head, is one that the advice gives."""
        spans = [span.split() for span in re.findall(_CODE, self.advice)]
        # Without backticks, a program must be followed by its subcommand, as in "run make seed".
        phrase = head[: 3 if head[1:2] == ["run"] else 2]
        if len(phrase) > 1 and _has_word(re.sub(_CODE, " ", self.advice), " ".join(phrase)):
            spans.append(phrase)
        for span in spans:
            wanted = [word for word in span if word[0] not in "<[…" and word != "..."]
            is_command = len(wanted) > 1 or wanted == words[:1]
            if is_command and set(wanted) <= set(words) and not set(wanted) <= set(self.given):
                return True
        return any(_has_word(" ".join(words), name) for name in self.names)


def cues_of(text: str, request: str) -> Cues:
    """Find the cues of a learning's text. `request` is the prompt or command that brought it up."""
    # What is in code or in quotes has no clauses, and its words negate nothing.
    masked = re.sub(r'`[^`]+`|"[^"]+"', lambda quoted: "_" * len(quoted[0]), text)
    ends = [0, *(end.end() for end in re.finditer(_CLAUSE_END, masked)), len(text)]
    clauses = []
    for start, end in zip(ends, ends[1:], strict=False):  # noqa: RUF007
        kept = re.sub(_ASIDE, "", masked[start:end])
        if not re.search(_AGAINST, kept):
            clauses.append(text[start : start + len(kept)])
    advice = " ".join(clauses)
    names = dict.fromkeys([*symbols_in(advice), *re.findall(_OPTION_OR_SCRIPT, advice)])
    words = dict.fromkeys(word.strip("`.,;") for word in advice.split())
    given = [word for word in words if word and word in request]
    return Cues(advice, [name for name in names if name not in request], given)


def _has_word(text: str, word: str) -> bool:
    return word in text and bool(re.search(rf"(?<![\w-]){re.escape(word)}(?![\w:-])", text))
