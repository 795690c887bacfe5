"""Grouping learnings by theme.

A theme is a phrase or a tag that several learnings share, and that they are really about: their
vectors must agree. So each has a name that their own words give it, and no pairs are compared.
"""

import heapq
import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from sys import intern
from typing import NamedTuple

import numpy as np

from gitmem.model.entry import MemoryEntry
from gitmem.model.text import fold, one_line
from gitmem.search.embedding.embedder import unit
from gitmem.search.nearest import Nearby
from gitmem.wiki.phrases import (
    is_headline,
    is_written,
    phrases_in,
    spelling_in,
    stems_of,
    usual_spelling,
)
from gitmem.wiki.vectors import Vectors

MOST_SOURCES = 15
_BROADEST = 40
# The least cosine between a member and the others, in a store of this size and of that.
_AGREEMENT, _SIZES = (0.2, 0.42), (20, 3000)
_TRUST_IN_A_TAG = 0.1
_SHARE_OF_A_TAG = 0.8
_WORTH_BY_WORDS = (0.9, 0.85, 1.1, 1.0)
_BEST_AGREEMENT = 0.42
_TITLE_WIDTH = 60


class Cluster(NamedTuple):
    """`members` are rows, the most central first."""

    title: str
    members: list[int]
    strength: float


class Themes:
    def __init__(self, entries: Sequence[MemoryEntry], vectors: Vectors) -> None:
        self._entries, self._vectors = entries, vectors
        self._tagged: dict[str, list[MemoryEntry]] = defaultdict(list)
        for entry in entries:
            for tag in _subject_tags(entry):
                self._tagged[tag].append(entry)
        self._tag_sizes = {tag: len(own) for tag, own in self._tagged.items()}
        self._tag_names: dict[str, str] = {}
        self.floor = float(np.interp(math.log(len(entries) + 1), np.log(_SIZES), _AGREEMENT))

    def among(self, rows: Sequence[int], least: int) -> list[Cluster]:
        """The strongest first. Each learning is in one at most."""
        free, found = set(rows), []
        queue = []
        for (tag, phrase), members in self._candidates(rows):
            if least <= len(members) <= _BROADEST and (
                kept := self._agreeing(phrase, members, least)
            ):
                queue.append((-self._strength(phrase, kept), tag, phrase, kept))
        heapq.heapify(queue)
        while queue:
            weakness, tag, phrase, members = heapq.heappop(queue)
            if free.issuperset(members):
                found.append(Cluster(self._title(tag, phrase, members), members, -weakness))
                free.difference_update(members)
            elif kept := self._agreeing(phrase, [row for row in members if row in free], least):
                heapq.heappush(queue, (-self._strength(phrase, kept), tag, phrase, kept))
        return found

    def centre(self, rows: Sequence[int]) -> Vectors:
        return unit(self._vectors[list(rows)].sum(axis=0))

    def nearest(self, row: int, groups: Sequence[Sequence[int]], centres: Nearby) -> int | None:
        """Of the groups with these centres, the one that a learning belongs to."""
        if not groups:
            return None
        places, cosines = centres.around(self._vectors[row])
        best = int(places[cosines.argmax()])
        theirs = {tag for member in groups[best] for tag in self._tags_of(self._entries[member])}
        shared = [
            self._tag_sizes[tag] for tag in theirs.intersection(self._tags_of(self._entries[row]))
        ]
        # A page's sources have no phrase in common that could vouch for a newcomer.
        lean = _TRUST_IN_A_TAG if not shared else -_TRUST_IN_A_TAG * (min(shared) <= _BROADEST)
        return best if cosines.max() >= self.floor + lean else None

    def alone(self, row: int) -> Cluster:
        """Named by the start of its summary."""
        start = re.split(r"[.:;,(]\s|\s[—–(-]", one_line(self._entries[row].summary))[0]
        if len(start) > _TITLE_WIDTH:
            start = start[: _TITLE_WIDTH + 1].rpartition(" ")[0] or start[:_TITLE_WIDTH]
            start = re.sub(r"(?: (?:the|an?|of|to|in|on|and|or|for|with|when|it|is))+$", "", start)
        return Cluster(start.rstrip("."), [row], 0)

    def _candidates(self, rows: Sequence[int]) -> Iterator[tuple[tuple[str, str], list[int]]]:
        """One tag at a time: all pairs of a tag and a phrase would not fit in memory."""
        phrases, tagged = {}, defaultdict(list)
        for row in rows:
            entry = self._entries[row]
            phrases[row] = tuple({intern(stems): 0 for stems, _ in phrases_in(entry.summary)})
            for tag in ("", *self._tags_of(entry)[:3]):
                tagged[tag].append(row)
        for tag, own in tagged.items():
            members = defaultdict(list)
            for row in own:
                for phrase in ("", *phrases[row]) if tag else phrases[row]:
                    members[phrase].append(row)
            yield from (((tag, phrase), group) for phrase, group in members.items())

    def _agreeing(self, phrase: str, members: list[int], least: int) -> list[int]:
        # Somebody chose a tag to say that these belong together.
        floor = self.floor if phrase else self.floor - _TRUST_IN_A_TAG
        while len(members) >= least:
            own = self._vectors[members]
            cosines = (own * unit(own.sum(axis=0) - own)).sum(axis=1)
            ranked = [members[i] for i in np.argsort(-cosines, kind="stable")]
            outliers = int((cosines < floor).sum())
            if not outliers:
                return ranked[:MOST_SOURCES]
            # Some look like outliers only because the others pull the centre away.
            members = ranked[: -max(outliers // 2, 1)]
        return []

    def _strength(self, phrase: str, members: list[int]) -> float:
        total, size = self._vectors[members].sum(axis=0), len(members)
        agreement = (float(total @ total) - size) / (size * (size - 1))
        # Near copies, such as entries from a template, agree best and make a poor page.
        merit = min(agreement, max(_BEST_AGREEMENT * 3 - agreement * 2, 0.1))
        return merit * math.log(1 + size) * _WORTH_BY_WORDS[len(phrase.split())]

    def _title(self, tag: str, phrase: str, members: list[int]) -> str:
        entries = [self._entries[row] for row in members]
        spellings = defaultdict(list)
        for entry in entries:
            for stems, written in dict(phrases_in(entry.summary)).items():
                spellings[stems].append(written)
        common = [stems for stems, own in spellings.items() if len(own) >= 0.7 * len(entries)]
        longer = (stems for stems in common if f" {phrase} " in f" {stems} " or not phrase)
        phrase = max(longer, key=lambda stems: stems.count(" "), default=phrase)
        headlines = sum(is_headline(entry.summary) for entry in entries) * 2 >= len(entries)

        def spelled(stems: str) -> str:
            return usual_spelling(spellings[stems], is_headline=headlines)

        tags = Counter(tag for entry in entries for tag in self._tags_of(entry)).most_common(1)
        tag = tag or next((name for name, number in tags if number >= 0.7 * len(entries)), "")
        area = re.split(r"[\s_-]+", tag) if tag else []
        if phrase == stems_of(area) and len(area) == 1:
            phrase = ""
        elif set(stems_of(area).split()) & set(phrase.split()):
            area = []
        texts = [f"{entry.summary} {entry.detail[:500]}" for entry in entries]
        name = " ".join(spelling_in(word, texts) for word in area if word)
        name = self._tag_name(name) if name == tag and name else name
        subject = phrase and spelled(phrase)
        title = ": ".join(filter(None, (name, subject)))
        if subject.isalpha() and subject.islower() and subject not in self._tag_sizes:
            # One common word says little without its field.
            if name and is_written(plural := subject.removesuffix("s") + "s", texts):
                title = f"{name} {plural}"
            elif not name and (fields := [f for f in self._fields_of(entries) if subject not in f]):
                title = f"{subject} in {' and '.join(map(self._tag_name, fields))}"
        is_code = re.match(r"\w*[A-Z._]", title[1:])
        return title if is_code else title[0].upper() + title[1:]

    def _fields_of(self, entries: Sequence[MemoryEntry]) -> list[str]:
        """The two tags that most of them have one of."""
        sizes = Counter(tag for entry in entries for tag in self._tags_of(entry)[:1]).most_common(2)
        is_most = sum(size for _, size in sizes) * 2 > len(entries)
        return sorted(tag for tag, size in sizes if size > 1) if is_most else []

    def _tag_name(self, tag: str) -> str:
        """A few learnings may never spell their tag, so all that have it are asked."""
        if tag not in self._tag_names:
            texts = [f"{entry.summary} {entry.detail[:500]}" for entry in self._tagged[tag][:200]]
            name = spelling_in(tag, texts)
            self._tag_names[tag] = name if name != tag else tag.capitalize()
        return self._tag_names[tag]

    def _tags_of(self, entry: MemoryEntry) -> list[str]:
        """One that nearly the whole store has, as after an import, tells no theme from another."""
        most = max(_SHARE_OF_A_TAG * len(self._entries), _BROADEST)
        return [tag for tag in _subject_tags(entry) if self._tag_sizes[tag] <= most]


def _subject_tags(entry: MemoryEntry) -> list[str]:
    """One such as author:x says nothing of the subject."""
    return list(dict.fromkeys(fold(t) for t in entry.tags if re.fullmatch(r"[^\W_][^:]*", t)))
