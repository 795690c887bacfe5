"""Detect a learning that duplicates a stored one, by its wording. In doubt it is kept.

Embeddings cannot do this: "use X" and "never use X" are neighbours.
"""

import re
from collections import defaultdict
from collections.abc import Iterable
from difflib import SequenceMatcher
from functools import lru_cache

from gitmem.model.entry import MemoryEntry, body_of, patterns_of
from gitmem.model.text import fold
from gitmem.search.words import term

_FILLERS = frozenset(
    """a an the please just always really very simply also that you we i your our my it its
    is are do does should must""".split()  # noqa: SIM905
)
_DECISIVE = frozenset(
    term(word)
    for word in """not no none nor without avoid stop instead rather except unless only but if
    before after until above below more less first last all some any sometimes rarely optional
    or on off up down in out from wrong false true deprecated longer fail broken skip omit ignore
    exclude disable remove forbid forbidden ban prevent refuse reject cancel seldom hardly neither
    one two three four five six seven eight nine ten twenty hundred thousand million half
    twice""".split()  # noqa: SIM905
)
_REPHRASINGS = (
    (r"’", "'"),
    (r"\b(do|does|did|is|are|ca|wo|should|must)nt\b", r"\1n't"),
    (r"\b(?:can't|cannot)\b", "can not"),
    (r"\bwon't\b", "will not"),
    (r"n't\b|\bnever\b", " not"),
    (r"'s\b", ""),
    (r"\b(?:make|be) sure(?: to)?\b|\b(?:remember|need|needs) to\b|^(?:note|tip):", ""),
)
# Flags, numbers, operators and code must match exactly: -f is not -F, and == is not ===.
_TOKEN = re.compile(
    r"(?P<exact>[%\\][A-Za-z]|[\"']?\$[\w{(]+|\b\w+\(\)|\b[a-z]+[A-Z]\w*"
    r"|(?<![\w-])--?\w[\w-]*|\d+(?:[.,:]\d+)*|!=+|!(?=\w)|(?<!\w)\.+(?=[\w/])|\.{2}(?=\w)"
    r"|[^\w\s.,;:!?'\"`()\[\]\-–—…“”‘’«»。、，！？：；]+)|[^\W\d_]+"
)
_SMALL_ADDITION = 0.1
_LONGEST_COMPARED = 2000
_NEIGHBOURS_COMPARED = 50

Terms = tuple[str, ...]


class DuplicateFinder:
    """An index that compares only learnings whose summaries differ by one word at most."""

    def __init__(self, entries: Iterable[MemoryEntry] = ()) -> None:
        self._by_key: dict[int, list[MemoryEntry]] = defaultdict(list)
        self._by_text: dict[tuple[str, str], list[MemoryEntry]] = defaultdict(list)
        for entry in entries:
            self.add(entry)

    def add(self, entry: MemoryEntry) -> None:
        self._by_text[entry.summary, body_of(entry)].append(entry)
        for key in _keys(entry):
            self._by_key[key].append(entry)

    def find(self, new: MemoryEntry) -> MemoryEntry | None:
        """Return the learning that `new` repeats, preferring identical, then active ones."""
        near = {
            id(entry): entry
            for key in _keys(new)
            for entry in self._by_key.get(key, [])[-_NEIGHBOURS_COMPARED:]
        }
        for candidates in (self._by_text.get((new.summary, body_of(new)), []), near.values()):
            ordered = sorted(candidates, key=lambda entry: (entry.status != "active", entry.id))
            if found := next((entry for entry in ordered if repeats(new, entry)), None):
                return found
        return None


def repeats(new: MemoryEntry, old: MemoryEntry) -> bool:
    mine, theirs = ({pattern.lstrip("/") for pattern in patterns_of(e)} for e in (new, old))
    if mine and theirs and mine.isdisjoint(theirs):
        return False
    if not _says_the_same(new.summary, old.summary, _SMALL_ADDITION):
        return False
    return not body_of(new).strip() or _says_the_same(body_of(new), body_of(old), 0)


def _says_the_same(new_text: str, old_text: str, addition: float) -> bool:
    """Compare two texts, allowing a share `addition` of harmless extra words."""
    if _indents(new_text) != _indents(old_text):
        return False
    if new_text.split() == old_text.split():
        return True
    new, old = _terms(new_text), _terms(old_text)
    if not new or not old:
        return False
    if new == old or _is_one_clause_moved(new_text, old) or _is_one_clause_moved(old_text, new):
        return True
    allowance = int(min(len(new), len(old)) * addition)
    if abs(len(new) - len(old)) > max(allowance, 1) or len(new) > _LONGEST_COMPARED:
        return False
    changed: list[str] = []
    matcher = SequenceMatcher(None, old, new, autojunk=False)
    for action, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        before, after = old[old_start:old_end], new[new_start:new_end]
        if action == "replace" and not _is_respelling(before, after):
            return False
        if action in ("insert", "delete"):
            # A word at either end can reverse the meaning: "Skip …", "… is forbidden".
            if old_start == 0 or old_end == len(old):
                return False
            changed += before + after
    moved = len(set(changed)) < len(changed)
    harmless = all(word.isalpha() and word not in _DECISIVE for word in changed)
    is_small = len(changed) <= min(allowance, 3)
    # Negation is only known in English, so other text has to match word for word.
    return not changed or (is_small and harmless and not moved and _is_english(new_text))


def _indents(text: str) -> list[str]:
    return re.findall(r"\n([ \t]+)\S", text.strip())


def _is_one_clause_moved(text: str, other: Terms) -> bool:
    """Match "before a push, run the tests" with "run the tests before a push"."""
    clause = re.fullmatch(r"((?:before|after|when|while|if|in|on|for|to) [^,]+), (.+)", text, re.I)
    return clause is not None and _terms(f"{clause[2]} {clause[1]}") == other


def _is_respelling(before: Terms, after: Terms) -> bool:
    """Detect the same letters spaced differently, or one typo in a long word."""
    one, other = sorted(("".join(before), "".join(after)), key=len)
    if not (one + other).isalpha() or one + other != (one + other).lower():
        return False
    if one == other or term(one) == term(other):
        return True
    if len(one) < 6 or one[:2] != other[:2] or not one.isascii():
        return False
    at = next((i for i, (a, b) in enumerate(zip(one, other, strict=False)) if a != b), len(one))
    swapped = one[:at] + one[at : at + 2][::-1] + one[at + 2 :]
    return other == swapped or (at < len(one) and other[:at] + other[at + 1 :] == one)


def _is_english(text: str) -> bool:
    return bool(re.search(r"\b(?:the|and|when|with|before|after|to|of)\b", text, re.IGNORECASE))


@lru_cache(maxsize=4096)
def _terms(text: str) -> Terms:
    """Return the text's word stems without fillers. Code and numbers stay exact."""
    for pattern, replacement in _REPHRASINGS:
        text = re.sub(pattern, replacement, text, flags=re.IGNORECASE)
    terms = []
    for token in _TOKEN.finditer(text if text.isascii() else _fold_keeping_case(text)):
        if token["exact"]:
            terms.append(token[0])
            continue
        word = fold(token[0])
        # A capital A inside a sentence is a name, as in "plan A".
        if word not in _FILLERS or (token[0] == "A" and token.start()):
            terms.append(term(word) if word else token[0])
    return tuple(terms)


def _fold_keeping_case(text: str) -> str:
    return re.sub(r"[A-Za-z]?[^\x00-\x7f]+", lambda run: fold(run[0]), text)


def _keys(entry: MemoryEntry) -> set[int]:
    """Hash the summary's set of words, whole and with each word left out in turn."""
    hashes = {hash(word) for word in _terms(entry.summary)}
    whole = sum(hashes)
    return {whole, *(whole - one for one in hashes if len(hashes) > 2)}
