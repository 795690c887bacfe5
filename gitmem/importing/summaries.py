"""Making a summary of a text's start."""

import re

from gitmem.model import limits
from gitmem.model.secrets import find_secrets

_COMFORTABLE = 240
_ENOUGH = 60
_SENTENCE_END = re.compile(r"(?<!\be\.g)(?<!\bi\.e)(?<!\bvs)(?<!\betc)[.!?][)\"'*]*(?=\s)|[。！？]")


def split_summary(text: str) -> tuple[str, str]:
    """A summary and a detail for a text that comes as one piece. The detail has the whole of it."""
    first = text.strip().partition("\n")[0].strip()
    if first.endswith(":") or first.startswith(("```", "# ", "## ", "### ")):
        bare = re.sub(r"(?m)^(?:`{3,}\w*|#{1,6} |[-*] )", "", text.strip()[:4096])
        first = opening_of(" ".join(bare.split())) or first
    summary = start_of(first) if len(first) > limits.SUMMARY_CHARACTERS else first
    return summary, "" if summary == text.strip() else text.strip()


def start_of(text: str) -> str:
    """As much as a summary may hold."""
    start = _before_secrets(text, limits.SUMMARY_CHARACTERS - 1)
    sentences = re.match(r".{40,}[.!?](?=\s)", start, re.DOTALL)
    return sentences[0] if sentences else (start.rpartition(" ")[0] or start) + "…"


def opening_of(line: str, *, after: int = 0) -> str:
    """The first sentences, or clauses, that say something past a label of this length."""
    comfortable = min(_COMFORTABLE + after // 2, limits.SUMMARY_CHARACTERS - 1)
    if len(line) <= comfortable:
        return line
    start = _before_secrets(line[:4096], min(comfortable + 100, limits.SUMMARY_CHARACTERS - 1))
    prose = re.sub(r"`[^`]*(?:`|$)", lambda code: "x" * len(code[0]), start)
    ends = [end.end() for end in _SENTENCE_END.finditer(prose) if end.end() >= after + _ENOUGH]
    if ends or start == line:
        return start[: min(ends, default=len(line))]
    for separator in ("; ", "；", ", ", "，", " "):
        if (cut := prose.rfind(separator, after + _ENOUGH, comfortable)) > 0:
            return f"{start[:cut]}…"
    return f"{start[:comfortable]}…"


def _before_secrets(text: str, length: int) -> str:
    # Half a secret is still one, and would no longer be recognised.
    return text[: min([length, *(secret.start for secret in find_secrets(text))])]
