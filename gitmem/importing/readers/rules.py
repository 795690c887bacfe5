"""Split an instruction file or a list of rules into learnings that each stand alone."""

import re
import textwrap
from collections.abc import Iterator, Sequence
from itertools import groupby
from statistics import median

from gitmem.importing.readers.markdown_blocks import (
    BULLET,
    FORBIDS,
    Block,
    MarkdownFile,
    word_count,
)
from gitmem.importing.readers.record import Fields, NothingToImport, Record
from gitmem.importing.summaries import first_sentences
from gitmem.model.normalize import split_list

USUAL_PATHS = (
    *("CLAUDE.md", "AGENTS.md", "GEMINI.md", ".claude/CLAUDE.md", ".claude/rules", ".cursorrules"),
    *(".cursor/rules", ".windsurfrules", ".clinerules", ".github/copilot-instructions.md"),
    ".github/instructions",
)
RULES_FILE = r"\.(?:cursor|windsurf|cline)rules$"
INSTRUCTIONS = re.compile(
    r"(?:^|/)(?:claude|agents?|gemini)(?:\.local)?\.md$|instructions\.md$|\.mdc$"
    rf"|{RULES_FILE}|/\.(?:claude|cursor|windsurf)/rules/|/\.clinerules/"
)
IMPORTS = r"@\S+(?:\s+@\S+)*"
GLOB_FIELDS = ("globs", "paths", "apply_to")
_EVERYTHING = {"*", "**", "**/*", "**/*.*"}
_MIN_WORDS = 5
_PARAGRAPH_WORDS = 25
_WRAP_WIDTH = 65
# Further on in a description, "avoid" is one topic among others.
_LABEL_LENGTH = 60
_NAMES_RULES = re.compile(r"(?i)\b(?:rules|principles|conventions|guidelines|gotchas|pitfalls)$")
_REFERS_BACK = re.compile(
    r"(?i)[\s>*_(✅❌]*(?:this|these|those|that|it|its|they|then|otherwise|instead|but|however|so"
    r"|also|and|or|both|here|there|for example|e\.g|examples?|why|reason|rationale|good|bad|wrong"
    r"|correct|not|note|see|where|which|because|how to apply)\b"
)
_BOILERPLATE = re.compile(rf"{IMPORTS}|This file provides guidance to (?:[^.\n]|\.\w)*\.")
_ANNOUNCES = re.compile(r"(?i)(?:[:：]|\b(?:following|below|of these)\b[^.]{0,40}\.?)[*_ ]*$")
_TERM = re.compile(r"\**(?:`[^`]+`|\[[^\]]*\]\S*)\**\s*(?:[-–—:→]|$)")
_FILE_NAME = re.compile(r"\S+\.\w{2,11}")

Unit = list[Block]


def rule_records(file: MarkdownFile, type: str = "convention") -> list[Record]:
    blocks, front = file.blocks, file.front
    shared: Fields = {"type": type, "files": _globs(front), "tags": front.get("tags")}
    if INSTRUCTIONS.search(file.path):
        shared["source_type"] = "claude_md"
    shared["created"] = front.get("created") or front.get("date")
    if not blocks:
        stated = front.get("description") or front.get("title") or front.get("summary")
        blocks, front = [Block("paragraph", 1, [str(stated or "")])], {}
    records = []
    for title, headings, body in _sections(blocks):
        above = [front.get("description"), title, *headings[:-2]]
        shared["keywords"] = [one for one in above if isinstance(one, str) and one]
        # Without these, a prohibition would read as an order.
        forbidding = [one for one in shared["keywords"] if FORBIDS.search(one[:_LABEL_LENGTH])]
        label = " / ".join([*forbidding, *headings[-2:]])
        for unit in _units([one for block in body for one in _split_lines(block)], label or title):
            lead = _lead(unit)
            needs_title = word_count(lead) < _MIN_WORDS * 2 or _REFERS_BACK.match(lead)
            fields = _fields(label or (title if needs_title else ""), lead, unit)
            records.append(Record(unit[0].line, (shared | fields).copy))
    if not records:
        raise NothingToImport("it has no rule")
    return records


def _globs(front: Fields) -> list[str]:
    given = next((front[name] for name in GLOB_FIELDS if front.get(name)), "")
    globs = split_list(given) if isinstance(given, str) else list(map(str, given))
    always = str(front.get("always_apply")).lower() == "true"
    return [] if always or set(globs) & _EVERYTHING else [g.strip("\"'") for g in globs]


def _sections(blocks: Sequence[Block]) -> Iterator[tuple[str, list[str], list[Block]]]:
    """Yield the file's title, the headings above a section, and the section's blocks."""
    tops = [block for block in blocks if block.level == 1]
    title = tops[0] if len(tops) == 1 else None
    name = _heading_text(title.text) if title and not _FILE_NAME.fullmatch(title.text) else ""
    path: list[Block] = []
    body: list[Block] = []
    for block, following in zip(blocks, [*blocks[1:], None], strict=True):
        if block.kind != "heading":
            if not _BOILERPLATE.fullmatch(block.text):
                body.append(block)
            continue
        is_empty = following is None or 0 < following.level <= block.level
        yield name, [_heading_text(one.text) for one in path], body
        path, body = [one for one in path if one.level < block.level], []
        if block is not title and is_empty and word_count(block.text) > 1:
            body.append(Block("paragraph", block.line, block.lines))
        elif block is not title:
            path.append(block)
    yield name, [_heading_text(one.text) for one in path], body


def _split_lines(block: Block) -> list[Block]:
    """Split a paragraph that has one rule on each line into items. Wrapped text stays whole."""
    lines = block.text.split("\n")
    starts_anew = all(line[:1].isupper() and not line.endswith((",", ":")) for line in lines)
    is_wrapped = len(lines) == 2 and len(lines[0]) >= _WRAP_WIDTH and lines[0][-1] != "."
    stands_alone = not any(map(_REFERS_BACK.match, lines[1:]))
    if block.kind == "paragraph" and lines[1:] and starts_anew and stands_alone and not is_wrapped:
        return [Block("item", block.line + at, [f"- {line}"]) for at, line in enumerate(lines)]
    return [block]


def _heading_text(heading: str) -> str:
    return re.sub(r"^\d+(?:\.\d+)*[.)]?\s+|\*\*", "", heading).strip(" :：")


def _units(body: Sequence[Block], heading: str) -> list[Unit]:
    """Group the blocks that make sense only together. Each group becomes one learning."""
    units: list[Unit] = []
    for is_list, run in groupby(body, lambda block: block.kind == "item"):
        blocks = list(run)
        if not is_list:
            for block in blocks:
                if units and _belongs_to(units[-1], block):
                    units[-1].append(block)
                else:
                    units.append([block])
        elif units and (_introduces_list(units[-1]) or _continues_numbering(blocks[0])):
            units[-1] += blocks
        else:
            units += [[item] for item in blocks] if _are_rules(blocks, heading) else [blocks]
    return units


def _belongs_to(unit: Unit, block: Block) -> bool:
    if block.kind != "paragraph" or block.indent or _is_unfinished(unit):
        return True
    # A string of several lines, in rules that are written as a script.
    if unit[0].text.partition("\n")[0].endswith("= `") and not unit[-1].text.endswith(("`", "`;")):
        return True
    is_label = block.text.rstrip("*_ ").endswith((":", "："))
    is_short = word_count(block.text) < _MIN_WORDS and not (is_label and len(unit) > 1)
    return is_short or bool(_REFERS_BACK.match(block.text))


def _is_unfinished(unit: Unit) -> bool:
    last = unit[-1].text.rstrip("*_ ")
    is_label = word_count(last) < _MIN_WORDS and not last.endswith((".", "!", "。"))
    return unit[-1].kind == "paragraph" and (last.endswith((":", "：")) or is_label)


def _introduces_list(unit: Unit) -> bool:
    end = unit[-1].text[-200:].rstrip("*_ ")
    is_open = _ANNOUNCES.search(end) or (FORBIDS.search(end) and not end.endswith((".", "!", "。")))
    return _is_unfinished(unit) or (unit[-1].kind == "paragraph" and bool(is_open))


def _continues_numbering(item: Block) -> bool:
    bullet = BULLET.match(item.text)
    return bool(bullet and int(bullet[1] or 0) > 1)


def _are_rules(items: Sequence[Block], heading: str) -> bool:
    """Return whether each item is a rule, and not a step, a name or a path in one list."""
    texts = [BULLET.sub("", item.text, 1) for item in items]
    words = median(map(word_count, texts))
    if (bullet := BULLET.match(items[0].text)) and bullet[1]:
        return words >= _PARAGRAPH_WORDS or bool(_NAMES_RULES.search(heading))
    if not heading:
        return True
    is_glossary = sum(bool(_TERM.match(text)) for text in texts) * 2 >= len(texts)
    return words >= (_PARAGRAPH_WORDS if is_glossary else _MIN_WORDS - 1)


def _fields(label: str, lead: str, unit: Unit) -> Fields:
    summary = first_sentences(lead, label)
    whole = textwrap.dedent("\n".join(line for block in unit for line in block.lines)).strip("\n")
    if len(unit) == 1 and unit[0].kind == "item":
        first, _, rest = BULLET.sub("", whole, 1).partition("\n")
        whole = f"{first}\n{textwrap.dedent(rest)}"
    is_complete = summary.endswith(_plain_line(whole))
    return {"summary": summary, "detail": "" if is_complete else whole.rstrip()}


def _lead(unit: Unit) -> str:
    first, *others = [piece for block in unit for piece in _pieces(block)] or [unit[0].text]
    opens = bool(_ANNOUNCES.search(first[-200:]))
    is_sentence = first.endswith((".", "!", "?", "。")) and word_count(first) >= _MIN_WORDS
    if (is_sentence and not opens) or not others:
        return first
    rest = [piece.rstrip(".;") for piece in others[:20]]
    joined = f"{first} {'; '.join(rest)}" if opens else "; ".join([first.rstrip("."), *rest])
    return joined.replace(":; ", ": ").strip()


def _pieces(block: Block) -> list[str]:
    """Split a block into its paragraphs, items, table rows or lines of code."""
    pieces: list[str] = []
    is_code = is_open = False
    for line in block.lines[:200]:
        if BULLET.sub("", line, 1).lstrip().startswith(("```", "~~~")):
            is_code, is_open = not is_code, False
        elif not re.search(r"\w", line):
            is_open = False
        elif is_code or block.kind == "code":
            code = " ".join(line.replace("`", "").split()).lstrip("│├└─ ")
            pieces.append(code.lstrip("#/ ") if code.startswith(("# ", "// ")) else f"`{code}`")
        elif line.lstrip().startswith("|"):
            pieces.append(", ".join(filter(None, map(_plain_line, line.split("|")))))
        elif is_open and not BULLET.match(line):
            pieces[-1] += f" {_plain_line(line)}"
        else:
            pieces.append(_plain_line(BULLET.sub("", line, 1)))
            is_open = True
    return pieces


def _plain_line(text: str) -> str:
    """Join lines, and drop the marks of emphasis and quotation."""
    line = " ".join(re.sub(r"(?m)^[ \t]*+(?:> ?|// )", "", text).split())
    return re.sub(r"(`[^`]*`)|(?<![\w/*])\*\*(?![\s/*])(.{1,300}?)\*\*(?!/)", r"\1\2", line)
