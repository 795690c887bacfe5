"""What a page says of its sources: their own words, each followed by its learning's id."""

import posixpath
import re
from collections import Counter
from collections.abc import Sequence
from urllib.parse import quote

from gitmem.model.entry import MemoryEntry, body_of
from gitmem.model.event import hashed
from gitmem.model.quoting import as_data
from gitmem.model.secrets import redact
from gitmem.model.text import one_line
from gitmem.promotion.lines import inert
from gitmem.search.words import spellings, term, terms_in, words
from gitmem.wiki.page_text import TLDR, TOPICS, passages_of

_LEAD, _EXCERPT, _TLDR_WIDTH = 110, 420, 260
_CODE_LINES, _CODE_CHARACTERS = 14, 900
_CODE = re.compile(r"(?ms)^(`{3,})([\w+-]*)[^\n`]*\n(.*?)\n\1`*[ \t]*$")
_LINK = re.compile(r"!?\[([^\[\]]*)\]\([^()\s]*(?:\([^()]*\))?\)")
_EMPHASIS = re.compile(r"(?<![^\s(])(\*{1,2}|_)(\w[\w ,'-]{0,80}(?<! ))\1(?![^\s,.:;!?)])")
_TOPIC_WORDS = {
    "Architecture": "architecture module service schema database api server queue layer runtime "
    "storage cache protocol table migration",
    "Design": "design ui ux layout component css screen form button accessibility mobile page",
    "Process": "process workflow release deploy review ci test git branch commit pipeline merge",
    "Brand": "brand logo tone voice colour color typography font slogan marketing copy",
}
_TOPIC_OF_TYPE = {"decision": "Decisions", "lesson": "Process", "task": "Process"}
_TOPIC_OF_TYPE |= dict.fromkeys(("pattern", "convention"), "Patterns")


def version_of(entry: MemoryEntry) -> str:
    """It changes with what a page could say of the learning."""
    return hashed("source", f"{entry.summary}\n{body_of(entry)}")[:8]


def statement_of(entry: MemoryEntry) -> str:
    summary = _plain(entry.summary)
    lead, rest = _lead_and_rest(summary)
    prose, code = _excerpt(entry.detail.strip().removeprefix(entry.summary.strip()))
    if lesson := entry.lesson:
        parts = {"When": lesson.trigger, "Impact": lesson.impact, "Prevention": lesson.prevention}
        told = (
            f"{name}: {_ended(_cut(_plain(text), 300))}" for name, text in parts.items() if text
        )
        prose = " ".join([*told, prose])
    # A summary that was cut from a long text ends where that goes on.
    if rest and prose.startswith(summary[:40]):
        rest, prose = "", prose.removeprefix(lead.rstrip("…")).lstrip(" :;—–")
    # A detail that goes on from the middle of its summary's sentence follows without a stop.
    rest = rest if prose[:1].islower() else rest and _ended(rest)
    text = " ".join(filter(None, (f"**{_safe(_ended(lead))}**", _safe(f"{rest} {prose}"))))
    return f"{text} [{entry.id}]" + f"\n\n{code}" * bool(code)


def tldr_of(entries: Sequence[MemoryEntry]) -> str:
    if not entries:
        return f"{TLDR}All of this page's sources are retired."
    sentences: list[str] = []
    for entry in entries[:3]:
        sentence = _cut(_plain(entry.summary), _TLDR_WIDTH * 2 // 3, sentences=1)
        if not sentences or sum(map(len, sentences)) + len(sentence) <= _TLDR_WIDTH:
            sentences.append(f"{_safe(_ended(sentence))} [{entry.id}]")
    return TLDR + " ".join(sentences)


def link_to(entry: MemoryEntry, folder: str) -> str:
    """With this, a citation is a link in any viewer of Markdown."""
    path = posixpath.relpath(f"/{entry.path}", f"/{folder}")
    return f"[{entry.id}]: {quote(path, errors='surrogateescape')}"


def heading(title: str) -> str:
    return f"# {_safe(title)}"


def topic_of(title: str, entries: Sequence[MemoryEntry]) -> str:
    """By their types, and by the words of their summaries and tags."""
    votes = dict.fromkeys(TOPICS, 0.0) | {"Patterns": 0.3 * len(entries)}
    for entry in entries:
        if entry.type in _TOPIC_OF_TYPE:
            votes[_TOPIC_OF_TYPE[entry.type]] += 2.5 if entry.type == "decision" else 0.4
    labels = " ".join([title, *(f"{' '.join(e.tags)} {e.category or ''}" for e in entries)])
    said = Counter(terms_in(f"{labels} {labels}"))
    said.update(term(word) for e in entries for word in set(spellings(words(e.summary))))
    for topic, known in _TOPIC_WORDS.items():
        votes[topic] += min(sum(said[term(word)] for word in known.split()) / 2, 2 * len(entries))
    return max(votes, key=votes.__getitem__)


def _lead_and_rest(summary: str) -> tuple[str, str]:
    if len(summary) <= _LEAD:
        return summary, ""
    stop = re.search(r"[.!?:;](?= )|[。！？]|(?= [—–])", summary[10 : _LEAD + 20])
    end = 10 + stop.end() if stop else max(summary.rfind(" ", 0, _LEAD // 2), 10)
    # Half a code span on either side would be no code.
    if summary.count("`", 0, end) % 2:
        end = summary.find("`", end) + 1 or end
    return summary[:end].rstrip(":;") + "…" * (not stop), summary[end:].strip(" —–")


def _excerpt(detail: str) -> tuple[str, str]:
    """Its first paragraphs, up to a short piece of code, and that."""
    prose = ""
    for passage in passages_of("\n".join(detail[:6000].splitlines())):
        before, *_ = re.split(r"(?m)^\s*(?:```|~~~)", passage)
        if not before.startswith(("#", "|", "<", "    ")):
            prose = f"{prose} {_plain(re.sub(r'(?m)^> ?', '', before))}".strip()
        if len(prose) > _EXCERPT:
            return _cut(prose, _EXCERPT), ""
        if before != passage:
            code = _CODE.search(passage)
            if code and len(code[3]) <= _CODE_CHARACTERS and code[3].count("\n") < _CODE_LINES:
                shown = as_data(code[3]).replace("<\\", "<")
                if not re.search(r"(?m)^\s*(?:```|~~~)", shown):
                    return prose, f"```{code[2]}\n{shown}\n```"
            return re.sub(r"[^.!?]*:$", "", prose).strip(), ""
    return prose, ""


def _plain(text: str) -> str:
    return one_line(_EMPHASIS.sub(r"\2", _LINK.sub(r"\1", redact(text))))


def _safe(text: str) -> str:
    """A source's text cannot cite, link, or end the bold type around it."""
    pieces = inert(text).split("`")
    pieces[::2] = (re.sub(r"(?<!\\)[\[*]|(?<![\w\\])_", r"\\\g<0>", one) for one in pieces[::2])
    return "`".join(pieces)


def _cut(text: str, width: int, sentences: int | None = None) -> str:
    ends = [
        m.end() for m in re.finditer(r"[.!?](?= [^a-z]|$)|[。！？]", text) if 20 < m.end() <= width
    ]
    if ends and (sentences or len(text) > width):
        return text[: ends[:sentences][-1]]
    return text if len(text) <= width else f"{text[:width].rpartition(' ')[0] or text[:width]}…"


def _ended(text: str) -> str:
    return text if text[-1:] in ".!?…。！？" else f"{text.rstrip(':;,')}."
