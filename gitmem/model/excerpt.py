"""Shortening a learning to whole sentences that say each thing once, and include its fix."""

import re
from collections.abc import Iterator, Sequence
from textwrap import dedent
from typing import NamedTuple

from gitmem.model.entry import Lesson, MemoryEntry
from gitmem.model.model_text import on_one_line, sanitize_for_model, split_code

_CHARACTERS_READ, _SHORTEST_FIX = 8000, 25
_FENCED = re.compile(r"^[ \t]*(`{3,}|~{3,})[^\n`]*\n(.*?)(?:^[ \t]*\1[ \t]*$|\Z)", re.M | re.S)
_BLOCK_START = re.compile(r"\n(?=[ \t]*(?:[-*+] |\d+[.)] |\||#{1,6} ))")
_HEADING = re.compile(r"#{1,6} +(.*)")
_BULLET = re.compile(r"\A\s*(?:[-*+]|\d+[.)]) +|^ *> ?", re.MULTILINE)
_LINK = re.compile(r"!?\[([^\[\]]*)\]\([^()\s]*\)")
# Not after an abbreviation such as "e.g." or "vs.", and not inside "a ? b : c" or "x ... y".
_SENTENCE_END = re.compile(r"(?<=[^\s.][.?!])(?<!\.\w\.)(?<!\bvs\.)[\"')*]*\s+|(?<=[。？！])")
# The headings and labels under which templates for lessons and postmortems have the remedy.
REMEDY_LABEL = re.compile(
    r"(?i)\W*(?:the |suggested )?"
    r"(?:fix|solution|resolution|workaround|guidance|decision|prevention)\W*(?::|$)"
)
_BOLD_LABEL = re.compile(r"\*\*[^*]{1,30}(?:[:：]\*\*|\*\*[:：])")


class Excerpt(NamedTuple):
    """A learning in brief. The `summary` is completed if it was cut from the detail's start."""

    summary: str
    detail: str
    is_whole: bool


class _Sentence(NamedTuple):
    text: str
    paragraph: int
    heading: str
    has_code_block: bool = False


def excerpt_of(entry: MemoryEntry, width: int) -> Excerpt:
    """Fit a learning in about `width` characters. Its summary and its fix may take more."""
    summary = on_one_line(sanitize_for_model(entry.summary))
    summary, sentences = _beyond_summary(summary, _sentences(entry.detail))
    room = width - len(summary)
    lesson = entry.lesson or Lesson()
    parts = {
        "When": whole_sentences(lesson.trigger, room // 3),
        "Impact": whole_sentences(lesson.impact, room // 3),
        "Prevention": whole_sentences(lesson.prevention, room),
    }
    texts = [f"{label}: {text}" for label, text in parts.items() if _adds_to(summary, text)]
    # A prevention is the fix, so the detail can wait until it is asked for.
    chosen = [] if lesson.prevention else _choose(sentences, room - sum(map(len, texts)), width)
    is_whole = len(chosen) == len(sentences) and len(entry.detail) <= _CHARACTERS_READ
    return Excerpt(summary, " | ".join(filter(None, [*texts, " ".join(chosen)])), is_whole)


def whole_sentences(text: str, width: int) -> str:
    """Return as many of a text's sentences as fit, on one line, and at least the first."""
    kept = ""
    for sentence in _sentences(text):
        if kept and len(kept) + len(sentence.text) >= width:
            break
        kept = f"{kept} {sentence.text}".strip()
    return kept


def _beyond_summary(summary: str, sentences: list[_Sentence]) -> tuple[str, list[_Sentence]]:
    """Return the summary in full, and the sentences that add something to it."""
    start, opening = summary.rstrip("…. "), ""
    for number, sentence in enumerate(sentences, 1):
        opening = f"{opening} {sentence.text}".strip()
        if opening.startswith(start):
            summary, sentences = max(summary, opening, key=len), sentences[number:]
        if opening.startswith(start) or not start.startswith(opening):
            break
    return summary, [sentence for sentence in sentences if _adds_to(summary, sentence.text)]


def _adds_to(summary: str, text: str) -> bool:
    return not set(re.findall(r"\w+", text.lower())) <= set(re.findall(r"\w+", summary.lower()))


def _choose(sentences: Sequence[_Sentence], room: int, longest: int) -> list[str]:
    """Take each likely fix, the rest of its paragraph, then the opening, as long as they fit."""
    chosen: set[int] = set()
    fixes = _places_of_fix(sentences) if sentences else []
    paragraphs = (_rest_of_paragraph(sentences, fix) for fix in fixes)
    for run in (*([fix] for fix in fixes), *paragraphs, range(len(sentences))):
        for at in (at for at in run if at not in chosen):
            size = len(sentences[at].text) + 1
            # The likeliest fix is told even if the summary has left no room for it.
            is_first_fix = at in fixes and not chosen
            if size > (longest if is_first_fix else room):
                break
            chosen.add(at)
            room -= size
    return [sentences[at].text for at in sorted(chosen)]


def _rest_of_paragraph(sentences: Sequence[_Sentence], start: int) -> list[int]:
    following = range(start + 1, len(sentences))
    return [at for at in following if sentences[at].paragraph == sentences[start].paragraph]


def _places_of_fix(sentences: Sequence[_Sentence]) -> list[int]:
    """Guess where a text says what to do: under a label, or else at its end and its first code."""
    for at, sentence in enumerate(sentences):
        if REMEDY_LABEL.match(sentence.heading) or REMEDY_LABEL.match(sentence.text):
            return [at]
    # Whatever their language, the parts of an entry lead up to the remedy.
    parts = [at for at, sentence in enumerate(sentences) if _BOLD_LABEL.match(sentence.text)]
    if len(parts) > 1 and parts[0] == 0:
        return parts[::-1]
    paragraphs = [sentence.paragraph for sentence in sentences]
    # The first sentence of the last paragraph, or the last sentence of the only one.
    last = paragraphs.index(paragraphs[-1]) or len(sentences) - 1
    with_code = [at for at, sentence in enumerate(sentences) if sentence.has_code_block]
    # An article ends in thanks or a link, which are short.
    is_sign_off = len(sentences[last].text) < _SHORTEST_FIX and with_code
    return with_code[:1] if is_sign_off else [last, *with_code[:1]]


def _sentences(markdown: str) -> list[_Sentence]:
    """Split Markdown into sentences. What a colon introduces is part of the sentence before it."""
    text = sanitize_for_model(markdown[:_CHARACTERS_READ])
    sentences: list[_Sentence] = []
    seen: set[str] = set()
    for sentence in _pieces(text):
        if sentence.text in seen:
            continue
        seen.add(sentence.text)
        last = sentences[-1] if sentences else None
        is_introduced = last and (last.text.rstrip("*").endswith(":") or sentence.has_code_block)
        if last and is_introduced and last.heading == sentence.heading:
            joined = f"{last.text} {sentence.text}"
            sentences[-1] = last._replace(text=joined, has_code_block=sentence.has_code_block)
        else:
            sentences.append(sentence)
    return sentences[:-1] if len(markdown) > _CHARACTERS_READ else sentences


def _pieces(text: str) -> Iterator[_Sentence]:
    heading, number = "", -1
    # With its two groups, the pattern splits the text into prose, fence, code, prose, and so on.
    parts = _FENCED.split(text)
    for prose, code in zip(parts[::3], [*parts[2::3], ""], strict=True):
        for paragraph in filter(str.strip, re.split(r"\n\s*\n", prose)):
            number += 1
            for block in _BLOCK_START.split(paragraph):
                title = _HEADING.match(block)
                heading = title[1] if title else heading
                plain = _plain(block[title.end() :] if title else block)
                yield from (_Sentence(one, number, heading) for one in _split_prose(plain))
        lines = [_as_code_span(line.rstrip()) for line in dedent(code).splitlines() if line.strip()]
        if lines:
            yield _Sentence(" ".join(lines), max(number, 0), heading, has_code_block=True)


def _plain(block: str) -> str:
    """Return a paragraph, list item or table row on one line, without its layout."""
    line = on_one_line(_BULLET.sub("", block))
    if line.startswith("|"):
        return f"{line.strip('| ')};" if re.search(r"\w", line) else ""
    is_open_item = _BULLET.match(block) and line[-1:].isalnum()
    return f"{line};" if is_open_item else line


def _split_prose(line: str) -> Iterator[str]:
    """Split at the ends of sentences, outside code spans and brackets. Links keep their text."""
    pieces = [(p if is_code else _LINK.sub(r"\1", p), is_code) for p, is_code in split_code(line)]
    text = "".join(piece for piece, _ in pieces)
    masked = "".join("`" * len(piece) if is_code else piece for piece, is_code in pieces)
    start = 0
    for end in (found.end() for found in _SENTENCE_END.finditer(masked)):
        if masked.count("(", start, end) <= masked.count(")", start, end):
            yield text[start:end].strip()
            start = end
    if text[start:].strip():
        yield text[start:].strip()


def _as_code_span(line: str) -> str:
    ticks = "`" * (1 + max(map(len, re.findall("`+", line)), default=0))
    return f"`{line}`" if ticks == "`" else f"{ticks} {line} {ticks}"
