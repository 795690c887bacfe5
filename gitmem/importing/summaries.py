"""Make a summary from the start of a text."""

import re

from gitmem.model import limits
from gitmem.model.secrets import find_secrets

_PREFERRED_LENGTH = 240
_MIN_LENGTH = 60
_SENTENCE_END = re.compile(r"(?<!\be\.g)(?<!\bi\.e)(?<!\bvs)(?<!\betc)[.!?][)\"'*]*(?=\s)|[。！？]")


def split_summary(text: str) -> tuple[str, str]:
    """Return a text's summary, and its detail: all of it, unless the summary has it all."""
    first = text.strip().partition("\n")[0].strip()
    if first.endswith(":") or first.startswith(("```", "# ", "## ", "### ")):
        bare = re.sub(r"(?m)^(?:`{3,}\w*|#{1,6} |[-*] )", "", text.strip()[:4096])
        first = first_sentences(" ".join(bare.split())) or first
    summary = truncate_summary(first) if len(first) > limits.SUMMARY_CHARACTERS else first
    return summary, "" if summary == text.strip() else text.strip()


def truncate_summary(text: str) -> str:
    """Cut a text to the summary's limit, at the end of a sentence or else of a word."""
    start = _before_secrets(text, limits.SUMMARY_CHARACTERS - 1)
    sentences = re.match(r".{40,}[.!?](?=\s)", start, re.DOTALL)
    return sentences[0] if sentences else (start.rpartition(" ")[0] or start) + "…"


def first_sentences(text: str, label: str = "") -> str:
    """Return "label: text", shortened to the text's first sentences or clauses."""
    line, after = f"{label}: {text}" if label else text, len(label)
    preferred = min(_PREFERRED_LENGTH + after // 2, limits.SUMMARY_CHARACTERS - 1)
    if len(line) <= preferred:
        return line
    start = _before_secrets(line[:4096], min(preferred + 100, limits.SUMMARY_CHARACTERS - 1))
    prose = re.sub(r"`[^`]*(?:`|$)", lambda code: "x" * len(code[0]), start)
    ends = [end.end() for end in _SENTENCE_END.finditer(prose) if end.end() >= after + _MIN_LENGTH]
    if ends or start == line:
        return start[: min(ends, default=len(line))]
    for separator in ("; ", "；", ", ", "，", " "):
        if (cut := prose.rfind(separator, after + _MIN_LENGTH, preferred)) > 0:
            return f"{start[:cut]}…"
    return f"{start[:preferred]}…"


def _before_secrets(text: str, length: int) -> str:
    """Cut to `length`, or before the first secret: half of one would go unrecognised."""
    return text[: min([length, *(secret.start for secret in find_secrets(text))])]
