"""Turn learnings into a page's text: statements, the TL;DR, links and the topic.

A statement is a whole learning, or its whole summary and a link. A part could say the opposite of
the whole, as an opening example does of the advice that follows it.
"""

import posixpath
import re
from collections import Counter
from collections.abc import Sequence
from urllib.parse import quote

from gitmem.learnings.compare import LearningText
from gitmem.learnings.contradictions import conflict_between
from gitmem.model.entry import MemoryEntry, body_of
from gitmem.model.model_text import on_one_line, sanitize_for_model, split_code
from gitmem.model.secrets import redact
from gitmem.model.text import count
from gitmem.promotion.lines import escape_line
from gitmem.search.words import spellings, term, terms_in, words
from gitmem.store.permissions import partition_key
from gitmem.wiki.page_text import TLDR, TOPICS

_LEAD, _LONGEST_WHOLE, _TLDR_WIDTH = 110, 1600, 260
_MOST_COMPARED = 40
_CODE_BLOCK = re.compile(r"(?ms)^(`{3,})([\w+-]*)[^\n`]*\n(.*?)\n\1`*[ \t]*$")
# What cannot be quoted as plain paragraphs: a heading, table, tag, image, indented or odd block.
_LAYOUT = re.compile(r"(?m)^(?:#+ |\||<|!\[|\s*(?:```|~~~)|    |\t| +[-*+] |[-=]{3,}$)")
_LIST_ITEM = re.compile(r"(?m)^([-*+]|\d{1,3}[.)]) +")
# A paragraph with such a start would be read as a block, or as one of the page's own parts.
_TAKEN_START = re.compile(r"(?i)[-+>#=|]|\d+[.)]|[*_]*TL;DR|Related:")
_LINK = re.compile(
    r"(?<![\w\])])\[((?:[^\[\]`]|`[^`]{1,200}`){0,300})\]\(([^()\s]*(?:\([^()]*\))?)\)"
)
_STARRED_WORDS = re.compile(r"(?<![^\s(])\*([^\W\d_]+(?: [^\W\d_]+)+)\*(?![^\s,.:;!?)])")
_EMPHASIS = re.compile(r"(?<![^\s(])(\*\*|_)([^\W_][^\n*_/]{0,80}(?<! ))\1(?![^\s,.:;!?)])")
# A word of which Markdown would swallow or change a character, and the punctuation after it.
_FRAGILE = re.compile(r"[\\*\[]|<[A-Za-z/!?]|(?<!\w)_|_(?!\w)|~.*~|&\w+;")
_WORD = re.compile(r"""(?<!\S)([('"]{0,3})(\S+?)([)'",;:.]{0,4})(?!\S)""")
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


def statements_of(entries: Sequence[MemoryEntry]) -> dict[str, str]:
    """Return each learning's statement by id. One that repeats a longer one is only cited there."""
    leads: list[tuple[LearningText, list[str]]] = []
    for entry in sorted(entries, key=lambda e: (-len(e.summary + body_of(e)), e.id)):
        text = LearningText(entry)
        repeated = (ids for lead, ids in leads[:_MOST_COMPARED] if _repeats(text, lead))
        if (repeats := next(repeated, None)) is None:
            leads.append((text, []))
        else:
            repeats.append(entry.id)
    # On a page that spans several areas, such as two languages, each statement names its own.
    is_mixed = len({entry.tags[0] for entry in entries if entry.tags}) > 1
    return {
        lead.entry.id: _statement_of(lead.entry, repeats, with_tag=is_mixed)
        for lead, repeats in leads
    }


def _statement_of(entry: MemoryEntry, repeats: Sequence[str], *, with_tag: bool) -> str:
    """Return a learning's paragraphs, the first with its id and those of its `repeats`."""
    opening, rest = _opening_and_rest(entry)
    blocks = _blocks(rest) if len(rest) <= _LONGEST_WHOLE else None
    cited = f"[{entry.id}]" + "".join(f", also [{id}]" for id in repeats)
    tag = f" ({as_markdown(entry.tags[0])})" if with_tag and entry.tags else ""
    if blocks is None:
        return f"{_with_lead(opening)}{tag} (read it in full: {cited})"
    is_sentence = len(opening) <= _LEAD and opening[-1:] in ".!?。！？"
    if is_sentence and len(blocks) == 1 and not re.match(r"```|[->] |\d", blocks[0]):
        return f"{_with_lead(opening)}{tag} {blocks[0]} {cited}"
    return "\n\n".join([f"{_with_lead(opening)}{tag} {cited}", *blocks])


def tldr_of(entries: Sequence[MemoryEntry]) -> str:
    """Return the TL;DR that needs no model: a lone source's summary, or what the page covers."""
    if not entries:
        return f"{TLDR}All of this page's sources are retired."
    opening = _opening_and_rest(entries[0])[0]
    if len(entries) == 1 and len(opening) <= _TLDR_WIDTH:
        return f"{TLDR}{as_markdown(opening)} [{entries[0].id}]"
    listed: dict[str, str] = {}
    for entry in entries:
        opening = _opening_and_rest(entry)[0]
        # The words before a colon are a title. Any other part of a text could mislead.
        label = re.match(r"([^:`()]{12,80})(?: \([^()]*\))?: ", opening)
        title = opening if len(opening) <= _LEAD else label[1] if label else ""
        if title and sum(map(len, (*listed, title))) <= _TLDR_WIDTH:
            listed.setdefault(title, f"{as_markdown(title)} [{entry.id}]")
    start = f"{TLDR}{count(len(entries), 'learning')}"
    if not listed:
        return f"{start}, in their own words."
    start += ": " if len(listed) == len(entries) else ", such as: "
    return start + " · ".join(listed.values())


def as_markdown(text: str) -> str:
    """Return text as one line that shows as written, and cannot cite, link or end bold type."""
    line = on_one_line(redact(text))
    if "\\`" in line or any("`" in piece for piece, is_code in split_code(line) if not is_code):
        # Backticks that do not pair up are part of the text.
        ticks = "`" * (max(map(len, re.findall("`+", line))) + 1)
        return escape_line(f"{ticks} {line} {ticks}")
    pieces = (
        piece if is_code else _WORD.sub(_protected, _without_emphasis(piece))
        for piece, is_code in split_code(_with_comments_as_code(_without_links(line)))
    )
    return "".join(
        piece if is_code else re.sub(r"(?<!\\)\[", r"\\[", piece)
        for piece, is_code in split_code(escape_line("".join(pieces), emphasis=False))
    )


def paragraph(text: str) -> str:
    """Return `as_markdown` of a text, with a start that cannot be taken for anything else."""
    line = as_markdown(text)
    first, space, rest = line.partition(" ")
    return f"`{first}`{space}{rest}" if _TAKEN_START.match(line) and "`" not in first else line


def link_to(entry: MemoryEntry, folder: str) -> str:
    """Return the link definition that makes a citation a link in any Markdown viewer."""
    path = posixpath.relpath(f"/{entry.path}", f"/{folder}")
    return f"[{entry.id}]: {quote(path, errors='surrogateescape')}"


def heading(title: str) -> str:
    return "# " + re.sub(r"(?<!\\)\[", r"\\[", escape_line(title, emphasis=False))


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


def _repeats(text: LearningText, lead: LearningText) -> bool:
    conflict = conflict_between(text, lead)
    return conflict is not None and conflict.kind == "duplicate"


def _opening_and_rest(entry: MemoryEntry) -> tuple[str, str]:
    """Return a learning's summary and its other text.

    A summary that is only the start of the detail may be cut anywhere, so it gives way to the
    detail's first paragraph.
    """
    opening, rest = entry.summary.strip(), entry.detail.strip()
    if rest.startswith(opening.rstrip("….")):
        opening, rest, *_ = [*re.split(r"\n\s*\n|\n(?=```)", rest, maxsplit=1), ""]
    if lesson := entry.lesson:
        parts = {"When": lesson.trigger, "Impact": lesson.impact, "Prevention": lesson.prevention}
        rest = "\n\n".join([*(f"{name}: {text}" for name, text in parts.items() if text), rest])
    return opening, rest.strip()


def _with_lead(opening: str) -> str:
    """Put a short opening in bold, or else its words up to the first stop."""
    text = as_markdown(opening)
    if len(opening) <= _LEAD:
        return f"**{text}**"
    stops = re.finditer(r"(?<=[^\s.]{2})[.!?:;](?= )", text[:_LEAD])
    # Not inside a code span.
    end = next((stop.end() for stop in stops if not text.count("`", 0, stop.end()) % 2), 0)
    return f"**{text[:end]}**{text[end:]}" if end else paragraph(opening)


def _blocks(text: str) -> list[str] | None:
    """Return a text as paragraphs, lists and code blocks, or None if something would be lost."""
    blocks: list[str] = []
    position = 0
    text = "\n".join(text.splitlines())
    for code in [*_CODE_BLOCK.finditer(text), None]:
        prose = text[position : code.start() if code else None]
        if _LAYOUT.search(prose):
            return None
        for passage in filter(str.strip, re.split(r"\n\s*\n", prose)):
            start, *items = _LIST_ITEM.split(re.sub(r"(?m)^> ?", "", passage).strip())
            lines = [paragraph(part) for part in (start, *items[1::2])]
            marks = (f"{mark[:-1]}." if mark[:-1] else "-" for mark in items[::2])
            listed = "\n".join(f"{m} {line}" for m, line in zip(marks, lines[1:], strict=True))
            mark = "> " if passage.lstrip().startswith(">") and lines[0] else ""
            blocks += filter(None, (mark + lines[0], listed))
        if code:
            shown = sanitize_for_model(code[3]).replace("<\\", "<")
            if re.search(r"(?m)^\s*(?:```|~~~)", shown):
                return None
            blocks.append(_code_block(shown, code[2]))
            position = code.end()
    return blocks


def _code_block(code: str, language: str) -> str:
    """Fence quoted code. Prettier would rewrite it, but knows no language's name in capitals."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", code))])
    return "\n".join([fence + language.upper(), *map(str.rstrip, code.split("\n")), fence])


def _without_links(text: str) -> str:
    """Write each link outside code as its text, with its address if that is on the web."""

    def spelled_out(link: re.Match[str]) -> str:
        if text.count("`", 0, link.start()) % 2:
            return link[0]
        return f"{link[1]} ({link[2]})" if re.match("https?://", link[2]) else link[1]

    return _LINK.sub(spelled_out, text)


def _with_comments_as_code(text: str) -> str:
    return "".join(
        piece if is_code else re.sub(r"<!--.{0,200}?-->", r"`\g<0>`", piece)
        for piece, is_code in split_code(text)
    )


def _without_emphasis(text: str) -> str:
    return _STARRED_WORDS.sub(r"\1", _EMPHASIS.sub(r"\2", text))


def _protected(word: re.Match[str]) -> str:
    """Put a word in code if it would not show as it is written."""
    before, text, after = word.groups()
    while after.startswith(")") and text.count("(") > text.count(")"):
        text, after = f"{text})", after[1:]
    return f"{before}`{text}`{after}" if _FRAGILE.search(text) else word[0]
