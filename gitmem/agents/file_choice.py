"""Choosing among a file's learnings, by the session's task and the lines being read or edited."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from gitmem.agents.cards import Card
from gitmem.anchors.links import FEW_LEARNINGS, enclosing_definition, read_code, symbols_in
from gitmem.store.store import Store

_MOST_WITH_A_TASK, _MOST_WITHOUT = 3, 5
# A learning with more patterns lists the files of some commit, rather than what it is about.
_DELIBERATE_PATTERNS = 3


class Focus(NamedTuple):
    """What an agent is working on."""

    paths: Sequence[str] = ()
    # The relevance to the session's task by id, or None if no task is known.
    task: Mapping[str, float] | None = None
    # The first and last line being read, if not the whole file; the texts of an edit.
    lines: tuple[int, int] | None = None
    edits: Sequence[str] = ()


class Candidate(NamedTuple):
    """A learning about `path`. The first fields are as in `trigger_rows.Row`."""

    card: Card
    number_of_patterns: int
    names: Sequence[str]
    anchors: Sequence[Sequence[Any]]
    stale: bool
    merit: float
    path: str = ""
    # How closely its `files` or anchors name the path. None if only its text does.
    closeness: int | None = None


def choose_for_files(
    project: Store, candidates: Sequence[Candidate], focus: Focus
) -> tuple[list[Card], int]:
    """Return the cards to tell, best first, and how many more would have been worth telling."""
    per_file = Counter(one.path for one in candidates)
    parts = {}
    if focus.lines or focus.edits:
        parts = {path: _Part(read_code(project, path), focus) for path in per_file}
    # A package's whole rule book is attached to each of its files, and to none on purpose.
    rules = Counter((one.path, one.closeness) for one in candidates if _is_rule(one))
    ranked = []
    for one in candidates:
        is_in_lines = one.path in parts and parts[one.path].has(one)
        fit = (focus.task or {}).get(one.card.id, 0)
        is_attached = one.closeness is not None
        is_in_bulk = one.number_of_patterns > _DELIBERATE_PATTERNS or (
            _is_rule(one) and rules[one.path, one.closeness] > _MOST_WITHOUT
        )
        is_on_purpose = is_attached and (not is_in_bulk or focus.task is None)
        is_critical = is_attached and one.card.severity == "critical"
        is_one_of_few = per_file[one.path] <= FEW_LEARNINGS
        if is_in_lines or fit or is_on_purpose or one.merit > 0 or is_one_of_few:
            standing = (is_on_purpose, one.closeness or 0, one.merit)
            ranked.append(((is_critical, is_in_lines, fit, not one.stale, *standing), one.card))
    ranked.sort(key=lambda item: item[0], reverse=True)
    cards: dict[str, Card] = {}
    for _, card in ranked:
        cards.setdefault(card.id, card)
    most = _MOST_WITHOUT
    if focus.task is not None:
        critical = sum(card.severity == "critical" for card in cards.values())
        most = min(_MOST_WITH_A_TASK * len(per_file) + critical, most)
    return list(cards.values())[:most], max(len(cards) - most, 0)


def _is_rule(candidate: Candidate) -> bool:
    return candidate.card.label.startswith("convention")


class _Part:
    """The lines of one file that are being read or edited, and the symbols in or around them."""

    def __init__(self, code: str, focus: Focus) -> None:
        self._spans = [focus.lines] if focus.lines else []
        for text in focus.edits:
            if text in code:
                first = code.count("\n", 0, code.index(text)) + 1
                self._spans.append((first, first + text.count("\n")))
        lines = code.split("\n")
        shown = (line for first, last in self._spans for line in lines[max(first - 1, 0) : last])
        around = (enclosing_definition(lines, first) for first, _ in self._spans)
        self._text = "\n".join([*shown, *around, *focus.edits])
        self._symbols = set(symbols_in(self._text))

    def has(self, candidate: Candidate) -> bool:
        """Tell whether a learning is anchored in these lines, or names a symbol that is in them."""
        for path, symbol, lines in candidate.anchors:
            first, last = (int((lines or "0").split("-")[end]) for end in (0, -1))
            overlaps = lines and any(start <= last and first <= end for start, end in self._spans)
            is_named = symbol and symbol.rpartition(".")[2] in self._text
            if path == candidate.path and (overlaps or is_named):
                return True
        return not self._symbols.isdisjoint(candidate.names)
