"""Turn learnings into a page's text: statements, the TL;DR, links and the topic."""

import posixpath
import re
from collections import Counter
from collections.abc import Sequence
from urllib.parse import quote

from gitmem.model.entry import MemoryEntry, body_of
from gitmem.model.event import hashed
from gitmem.model.model_text import sanitize_for_model, split_code
from gitmem.model.secrets import redact
from gitmem.model.text import one_line
from gitmem.promotion.lines import escape_line
from gitmem.search.words import spellings, term, terms_in, words
from gitmem.store.permissions import partition_key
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


def can_be_source(entry: MemoryEntry | None, partition: str) -> bool:
    """Whether a learning is active, and in the page's partition."""
    if entry is None or entry.status != "active":
        return False
    return partition_key(entry.partition) == partition_key(partition)


def source_version(entry: MemoryEntry) -> str:
    """Hash the text of a learning that a page may quote."""
    return hashed("source", f"{entry.summary}\n{body_of(entry)}")[:8]


def statement_of(entry: MemoryEntry) -> str:
    """Return a learning's paragraph: its summary in bold, an excerpt, its id and short code."""
    summary = _plain(entry.summary)
    lead, rest = _lead_and_rest(summary)
    prose, code = _excerpt(entry.detail.strip().removeprefix(entry.summary.strip()))
    if lesson := entry.lesson:
        parts = {"When": lesson.trigger, "Impact": lesson.impact, "Prevention": lesson.prevention}
        labelled = (
            f"{name}: {_end_stop(_cut(_plain(text), 300))}" for name, text in parts.items() if text
        )
        prose = " ".join([*labelled, prose])
    # Do not repeat a summary that is only the start of the detail.
    if rest and prose.startswith(summary[:40]):
        rest, prose = "", prose.removeprefix(lead.rstrip("…")).lstrip(" :;—–")
    # No full stop before a detail that continues the summary's sentence.
    rest = rest if prose[:1].islower() else rest and _end_stop(rest)
    text = " ".join(filter(None, (f"**{_escape(_end_stop(lead))}**", _escape(f"{rest} {prose}"))))
    return f"{text} [{entry.id}]\n\n{code}" if code else f"{text} [{entry.id}]"


def tldr_of(entries: Sequence[MemoryEntry]) -> str:
    if not entries:
        return f"{TLDR}All of this page's sources are retired."
    sentences: list[str] = []
    for entry in entries[:3]:
        sentence = _cut(_plain(entry.summary), _TLDR_WIDTH * 2 // 3, sentences=1)
        if not sentences or sum(map(len, sentences)) + len(sentence) <= _TLDR_WIDTH:
            sentences.append(f"{_escape(_end_stop(sentence))} [{entry.id}]")
    return TLDR + " ".join(sentences)


def link_to(entry: MemoryEntry, folder: str) -> str:
    """Return the link definition that makes a citation a link in any Markdown viewer."""
    path = posixpath.relpath(f"/{entry.path}", f"/{folder}")
    return f"[{entry.id}]: {quote(path, errors='surrogateescape')}"


def heading(title: str) -> str:
    return f"# {_escape(title)}"


def topic_of(title: str, entries: Sequence[MemoryEntry]) -> str:
    """Guess a page's topic from its learnings' types, summaries and tags."""
    votes = dict.fromkeys(TOPICS, 0.0) | {"Patterns": 0.3 * len(entries)}
    for entry in entries:
        if entry.type in _TOPIC_OF_TYPE:
            votes[_TOPIC_OF_TYPE[entry.type]] += 2.5 if entry.type == "decision" else 0.4
    labels = " ".join([title, *(f"{' '.join(e.tags)} {e.category or ''}" for e in entries)])
    counts = Counter(terms_in(f"{labels} {labels}"))
    counts.update(term(word) for e in entries for word in set(spellings(words(e.summary))))
    for topic, known in _TOPIC_WORDS.items():
        votes[topic] += min(sum(counts[term(word)] for word in known.split()) / 2, 2 * len(entries))
    return max(votes, key=votes.__getitem__)


def _lead_and_rest(summary: str) -> tuple[str, str]:
    if len(summary) <= _LEAD:
        return summary, ""
    stop = re.search(r"[.!?:;](?= )|[。！？]|(?= [—–])", summary[10 : _LEAD + 20])
    end = 10 + stop.end() if stop else max(summary.rfind(" ", 0, _LEAD // 2), 10)
    # Do not cut inside a code span.
    if summary.count("`", 0, end) % 2:
        end = summary.find("`", end) + 1 or end
    return summary[:end].rstrip(":;") + ("" if stop else "…"), summary[end:].strip(" —–")


def _excerpt(detail: str) -> tuple[str, str]:
    """Return a detail's opening prose, and its first code block if that is short."""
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
                shown = sanitize_for_model(code[3]).replace("<\\", "<")
                if not re.search(r"(?m)^\s*(?:```|~~~)", shown):
                    return prose, _code_block(shown, code[2])
            return re.sub(r"[^.!?]*:$", "", prose).strip(), ""
    return prose, ""


def _code_block(code: str, language: str) -> str:
    """Fence quoted code. Prettier would rewrite it, but knows no language's name in capitals."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", code))])
    return "\n".join([fence + language.upper(), *map(str.rstrip, code.split("\n")), fence])


def _plain(text: str) -> str:
    return one_line(_EMPHASIS.sub(r"\2", _LINK.sub(r"\1", redact(text))))


def _escape(text: str) -> str:
    """Escape a source's text, so that it cannot cite, link or end the bold type around it."""
    return "".join(
        piece if is_code else re.sub(r"(?<!\\)\[", r"\\[", piece)
        for piece, is_code in split_code(escape_line(text, emphasis=False))
    )


def _cut(text: str, width: int, sentences: int | None = None) -> str:
    stops = re.finditer(r"[.!?](?= [^a-z]|$)|[。！？]", text)
    ends = [stop.end() for stop in stops if 20 < stop.end() <= width]
    if ends and (sentences or len(text) > width):
        return text[: ends[:sentences][-1]]
    return text if len(text) <= width else f"{text[:width].rpartition(' ')[0] or text[:width]}…"


def _end_stop(text: str) -> str:
    return text if text[-1:] in ".!?…。！？" else f"{text.rstrip(':;,')}."
