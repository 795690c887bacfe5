"""Cluster learnings into themes, and give each a title.

A theme is a phrase or a tag that several learnings share, provided that their vectors are close.
So its title comes from their own words, and no pairs need to be compared.
"""

import heapq
import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from sys import intern
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gitmem.model.entry import MemoryEntry
from gitmem.model.text import fold, one_line
from gitmem.search.embedding.embedder import unit
from gitmem.search.nearest import Nearby
from gitmem.search.word_frequency import ENGLISH, frequencies
from gitmem.search.words import STOP_WORDS, term

Vectors = NDArray[np.float32]
MAX_SOURCES = 15
_MAX_CANDIDATES = 40
# The lowest cosine between a member and the others rises with the store's size.
_MIN_COSINES, _SIZES = (0.2, 0.42), (20, 3000)
_TAG_BONUS = 0.1
_MAX_TAG_SHARE = 0.8
_WEIGHT_BY_WORDS = (0.9, 0.85, 1.1, 1.0)
_BEST_COHESION = 0.42
_SHORTEST_TITLE, _TITLE_WIDTH = 4, 60
_SUMMARY_CHARS = 140
_TOKEN = re.compile(r"[^\W_]+(?:[._][^\W_]+|'\w+|\+\+|#)*|[^\w\s`-]")
# Parentheses, a path's folders and references such as PAY-41 do not name a subject.
_PARENTHESES = re.compile(r"\s\([^()]*\)")
_FOLDERS = re.compile(r"(?<![\w.-])(?:[\w.-]*/)+")
_REFERENCE = re.compile(r"\b[A-Za-z]+-(?=[a-f]*\d)\w+")
_ACRONYM = re.compile("ai|api|aws|ci|cli|css|db|html|http|json|sql|ui|ux")
_GENERIC_TERMS = frozenset(
    term(word)
    for word in """use using used get set add create make check show list find run see view display
    print change update remove turn give take keep put go come need want let try work start stop
    enable disable avoid prefer ensure require allow include provide return call pass read write
    define specify generate determine grab open close apply convert handle support must never always
    every another first last next new old current specific multiple different single many much
    several certain given existing available default simple quick quickly easy better best way thing
    stuff one two three via without within across inside instead after before up down out off back
    like based non per etc e.g i.e vs also still now yet full whole entire part kind info
    information example note tip problem issue case result value name number line item bunch really
    actually already rather whether able lives follow pattern convention exact exactly own same plus
    true false otherwise fix step phase""".split()  # noqa: SIM905
)


class Cluster(NamedTuple):
    """A theme. `members` index the learnings, the most central first."""

    title: str
    members: list[int]
    strength: float


class Clusterer:
    def __init__(self, entries: Sequence[MemoryEntry], vectors: Vectors, scale: float) -> None:
        self._entries, self._vectors = entries, vectors
        self._tagged: dict[str, list[MemoryEntry]] = {}
        for entry in entries:
            for tag in _subject_tags(entry):
                self._tagged.setdefault(tag, []).append(entry)
        self._tag_names: dict[str, str] = {}
        for_size = np.interp(math.log(len(entries) + 1), np.log(_SIZES), _MIN_COSINES)
        self.min_cosine = float(for_size) * scale

    def find_clusters(self, rows: Sequence[int], min_size: int) -> list[Cluster]:
        """Return disjoint clusters of these learnings, strongest first."""
        free = set(rows)
        found: dict[str, Cluster] = {}
        queue: list[tuple[float, str, str, list[int]]] = []

        def enqueue(tag: str, phrase: str, members: list[int]) -> None:
            if kept := self._without_outliers(phrase, members, min_size):
                heapq.heappush(queue, (-self._strength(phrase, kept), tag, phrase, kept))

        for (tag, phrase), members in self._candidates(rows):
            if len(members) <= _MAX_CANDIDATES:
                enqueue(tag, phrase, members)
        while queue:
            weakness, tag, phrase, members = heapq.heappop(queue)
            if not free.issuperset(members):
                enqueue(tag, phrase, [row for row in members if row in free])
            elif self._names_a_thing(phrase, members):
                title = self._title(tag, phrase, members)
                # Clusters that get one title are one theme.
                namesake = found.setdefault(_stems_of(title.split()), Cluster(title, [], -weakness))
                namesake.members.extend(members)
                free.difference_update(members)
        return list(found.values())

    def centre(self, rows: Sequence[int]) -> Vectors:
        return unit(self._vectors[list(rows)].sum(axis=0))

    def nearest(self, row: int, groups: Sequence[Sequence[int]], centres: Nearby) -> int | None:
        """Return the index of the group nearest to a learning, or None if it is too far."""
        if not groups:
            return None
        places, cosines = centres.around(self._vectors[row])
        best = int(places[cosines.argmax()])
        theirs = {tag for member in groups[best] for tag in self._tags_of(self._entries[member])}
        shared = theirs.intersection(self._tags_of(self._entries[row]))
        # No shared phrase backs this match, so it needs a higher cosine or a shared tag.
        needed = self.min_cosine if shared else self.min_cosine + _TAG_BONUS
        if any(len(self._tagged[tag]) <= _MAX_CANDIDATES for tag in shared):
            needed -= _TAG_BONUS
        return best if cosines.max() >= needed else None

    def single(self, row: int) -> Cluster:
        """Return a cluster of one learning, titled by the start of its summary."""
        start = re.split(r"[.:;,(]\s|\s[—–(-]", one_line(self._entries[row].summary))[0]
        if len(start) > _TITLE_WIDTH:
            start = start[: _TITLE_WIDTH + 1].rpartition(" ")[0] or start[:_TITLE_WIDTH]
            start = re.sub(r"(?: (?:the|an?|of|to|in|on|and|or|for|with|when|it|is))+$", "", start)
        return Cluster(start.rstrip("."), [row], 0)

    def _candidates(self, rows: Sequence[int]) -> Iterator[tuple[tuple[str, str], list[int]]]:
        """Yield ((tag, phrase), rows), a tag at a time: all at once would not fit in memory."""
        phrases, tagged = {}, defaultdict(list)
        for row in rows:
            entry = self._entries[row]
            phrases[row] = tuple({intern(stems): 0 for stems, _ in _phrases_in(entry.summary)})
            for tag in ("", *self._tags_of(entry)[:3]):
                tagged[tag].append(row)
        for tag, own in tagged.items():
            members = defaultdict(list)
            for row in own:
                for phrase in ("", *phrases[row]) if tag else phrases[row]:
                    members[phrase].append(row)
            yield from (((tag, phrase), group) for phrase, group in members.items())

    def _without_outliers(self, phrase: str, members: list[int], min_size: int) -> list[int]:
        # A tag alone needs less similarity, because a person chose it.
        min_cosine = self.min_cosine if phrase else self.min_cosine - _TAG_BONUS
        while len(members) >= min_size:
            own = self._vectors[members]
            cosines = (own * unit(own.sum(axis=0) - own)).sum(axis=1)
            ranked = [members[i] for i in np.argsort(-cosines, kind="stable")]
            outliers = int((cosines < min_cosine).sum())
            if not outliers:
                return ranked[:MAX_SOURCES]
            # Some look like outliers only because the others pull the centre away.
            members = ranked[: -max(outliers // 2, 1)]
        return []

    def _strength(self, phrase: str, members: list[int]) -> float:
        """Rank a cluster by its members' mean cosine, its size and its phrase's length."""
        total, size = self._vectors[members].sum(axis=0), len(members)
        cohesion = (float(total @ total) - size) / (size * (size - 1))
        # Penalise near copies, such as entries from a template, which make a poor page.
        merit = min(cohesion, max(_BEST_COHESION * 3 - cohesion * 2, 0.1))
        return merit * math.log(1 + size) * _WEIGHT_BY_WORDS[len(phrase.split())]

    def _names_a_thing(self, phrase: str, members: list[int]) -> bool:
        """Whether a phrase can be a title. A common English word must be a tag, a noun or code."""
        entries = [self._entries[row] for row in members]
        word = dict(_phrases_in(entries[0].summary)).get(phrase, "").lower()
        if not word.isalpha() or word in self._tagged or not frequencies(ENGLISH, {word}):
            return True
        as_a_thing = rf"(?i)\b(?:the|an?) {word}(?![\w-])|`[^`\n]{{0,20}}\b{word}`"
        texts = (f"{entry.summary}\n{entry.detail[:500]}" for entry in entries)
        return len(self._entries) < _SIZES[0] or any(re.search(as_a_thing, text) for text in texts)

    def _title(self, tag: str, phrase: str, members: list[int]) -> str:
        """Title a cluster by its members' longest common phrase and tag: "Git: stash"."""
        entries = [self._entries[row] for row in members]
        spellings = defaultdict(list)
        for entry in entries:
            for stems, written in dict(_phrases_in(entry.summary)).items():
                spellings[stems].append(written)
        common = [stems for stems, own in spellings.items() if len(own) >= 0.7 * len(entries)]
        longer = (stems for stems in common if f" {phrase} " in f" {stems} " or not phrase)
        phrase = max(longer, key=lambda stems: stems.count(" "), default=phrase)
        headlines = sum(_is_headline(entry.summary) for entry in entries) * 2 >= len(entries)
        tags = Counter(tag for entry in entries for tag in self._tags_of(entry)).most_common(1)
        tag = tag or next((name for name, number in tags if number == len(entries)), "")
        area = re.split(r"[\s_-]+", tag) if tag else []
        if phrase == _stems_of(area) and len(area) == 1:
            phrase = ""
        elif set(_stems_of(area).split()) & set(phrase.split()):
            area = []
        texts = [f"{entry.summary} {entry.detail[:500]}" for entry in entries]
        name = " ".join(_spelling_in(word, texts) for word in area if word)
        name = self._tag_name(name) if name == tag and name else name
        subject = phrase and _usual_spelling(spellings[phrase], is_headline=headlines)
        title = ": ".join(filter(None, (name, subject)))
        if subject.isalpha() and subject.islower() and subject not in self._tagged:
            # One common word says little, so add its tags: "Count in Postgres and Rails".
            plural = subject.removesuffix("s") + "s"
            main_tags = [tag for tag in self._main_tags(entries) if subject not in tag]
            uses = sum(bool(re.search(rf"(?i)\b{re.escape(plural)}\b", text)) for text in texts)
            if name and uses > 1:
                title = f"{name} {plural}"
            elif not name and main_tags:
                title = f"{subject} in {' and '.join(map(self._tag_name, main_tags))}"
        is_code = re.match(r"\w*[A-Z._]", title[1:])
        return title if is_code else title[0].upper() + title[1:]

    def _main_tags(self, entries: Sequence[MemoryEntry]) -> list[str]:
        """Return up to two tags that between them cover all of the learnings."""
        sizes = Counter(tag for entry in entries for tag in self._tags_of(entry)[:1]).most_common(2)
        is_all = sum(size for _, size in sizes) == len(entries)
        return sorted(tag for tag, _ in sizes) if is_all else []

    def _tag_name(self, tag: str) -> str:
        if tag not in self._tag_names:
            texts = [f"{entry.summary} {entry.detail[:500]}" for entry in self._tagged[tag][:200]]
            name = _spelling_in(tag, texts)
            self._tag_names[tag] = name if name != tag else tag.capitalize()
        return self._tag_names[tag]

    def _tags_of(self, entry: MemoryEntry) -> list[str]:
        """Return a learning's tags, less any that nearly all have, as after an import."""
        most = max(_MAX_TAG_SHARE * len(self._entries), _MAX_CANDIDATES)
        return [tag for tag in _subject_tags(entry) if len(self._tagged[tag]) <= most]


def _subject_tags(entry: MemoryEntry) -> list[str]:
    """Return a learning's tags, less those like author:x, which name no subject."""
    return list(dict.fromkeys(fold(t) for t in entry.tags if re.fullmatch(r"[^\W_][^:]*", t)))


def _phrases_in(summary: str) -> Iterator[tuple[str, str]]:
    """Yield each run of up to three content words, as (stems, original spelling)."""
    text = _REFERENCE.sub(" ; ", _FOLDERS.sub(" ; ", _PARENTHESES.sub(" ; ", summary)))
    if len(text) > _SUMMARY_CHARS:
        text = text[:_SUMMARY_CHARS].rpartition(" ")[0]
    for is_content, group in groupby(_TOKEN.finditer(text), lambda t: _is_content_word(t[0])):
        run = list(group) if is_content else []
        for end, token in enumerate(run, 1):
            for start in range(max(end - 3, 0), end):
                if start < end - 1 or _can_stand_alone(token, is_last=end == len(run)):
                    written = [one[0] for one in run[start:end]]
                    yield _stems_of(written), " ".join(written)


def _can_stand_alone(token: re.Match[str], *, is_last: bool) -> bool:
    """Whether one word can name a subject: it is a name, or ends its phrase as a noun does.

    Half of a compound, such as "facing" in "user-facing", cannot, nor can a short abbreviation.
    """
    word, text = token[0], token.string
    if "-" in (text[token.start() - 1 : token.start()], text[token.end() : token.end() + 1]):
        return False
    if word.isascii() and len(word) < _SHORTEST_TITLE:
        return False
    is_name = word[1:] != word[1:].lower() or not word.isalpha()
    return is_last or is_name or (word.istitle() and token.start() > 0 and not _is_headline(text))


def _stems_of(tokens: Iterable[str]) -> str:
    return " ".join(term(fold(token) or token) for token in tokens)


def _usual_spelling(spellings: Iterable[str], *, is_headline: bool) -> str:
    """Return the commonest spelling. An initial capital stays only if it is always there."""
    given = list(spellings)
    commonest = Counter(map(str.lower, given)).most_common(1)[0][0]
    forms = [spelling.split() for spelling in given if spelling.lower() == commonest]
    spelled = []
    for column in zip(*forms, strict=True):
        word = Counter(column).most_common(1)[0][0]
        is_name = word[1:] != word[1:].lower() or (not is_headline and len(set(column)) == 1)
        spelled.append(word if is_name else word.lower())
    return " ".join(spelled)


def _spelling_in(name: str, texts: Iterable[str]) -> str:
    """Return a lower-case tag as the texts spell it, if they have inner capitals: TypeScript."""
    # Skip code, paths and the language after a fence, which spell a name differently.
    found = re.findall(rf"(?i)(?<![\w./`-]){re.escape(name)}(?![\w/-])", "\n".join(texts))
    unusual = [spelling for spelling in found if spelling[1:] != spelling[1:].lower()]
    if len(unusual) * 3 > len(found):
        return str(Counter(unusual).most_common(1)[0][0])
    return name.upper() if _ACRONYM.fullmatch(name) else name


def _is_headline(summary: str) -> bool:
    """Whether the summary is in Title Case."""
    starts = [word[0] for word in summary.split()[1:] if word[0].isalpha()]
    return sum(map(str.isupper, starts)) * 2 > len(starts)


def _is_content_word(token: str) -> bool:
    word = fold(token)
    is_id = sum(map(str.isdigit, word)) > 1 or word[:1].isdigit()
    is_word = len(word) > 1 and word[0].isalnum() and "'" not in word
    return is_word and not is_id and word not in STOP_WORDS and term(word) not in _GENERIC_TERMS
