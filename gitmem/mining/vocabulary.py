"""What a repository's own words show: its verbs, its own names, and what it has fixed before."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable

from gitmem.git.reader import Commit
from gitmem.mining import prose
from gitmem.search.word_weights import weigh

# A project may have files for these, and they are still not its own.
_PLATFORMS = frozenset(
    ("windows", "macos", "linux", "ubuntu", "wsl", "docker", "git", "node", "python", "github")
)
_PREFIX = re.compile(r"^.{0,40}?[:\]] ")
_CAPITALISED = re.compile(r"(?<=[a-z,] )(?:[A-Z][A-Za-z]+|[a-z]{1,3}[A-Z]{2,})\b")
_NOT_VERBS = ("the", "a", "an", "if", "when", "on")
# On the Zipf scale. A word this common is no name, even with a capital.
_ORDINARY, _SMALL_WORD = 4.6, 5.2
_LEAST_USES, _MOST_FIXES, _DAY = 3, 8, 86_400


class Vocabulary:
    def __init__(self, commits: Iterable[Commit], paths: Iterable[str]) -> None:
        self._verbs, self._proper = Counter[str](), Counter[str]()
        self._in_paths = Counter(word for path in paths for word in prose.words_of(path))
        self._fixes: dict[str, dict[int, str]] = defaultdict(dict)
        self.newest = 0
        for commit in commits:
            self.newest = max(self.newest, commit.authored)
            subject = commit.message.partition("\n")[0][:300]
            title = _PREFIX.sub("", subject)
            self._verbs[title.partition(" ")[0].lower()] += 1
            self._proper.update(_CAPITALISED.findall(title))
            for word in prose.words_of(title) if prose.FIX.search(subject) else ():
                if len(self._fixes[word]) <= _MOST_FIXES:
                    self._fixes[word][commit.authored // _DAY] = commit.id

    def starts_with_a_verb(self, sentence: str) -> bool:
        """Return whether a sentence may start as subjects do, and so say what its commit does.

        A fact starts with a name, or with a small word such as "on" or "although".
        """
        first = re.split(r"[ ,]", sentence)[0]
        word = first.lower()
        if not first.isalpha() or word in _NOT_VERBS or self.outside_names(first):
            return False
        uses = max(self._verbs[word], self._verbs[re.sub(r"(?<=x|h)es$|s$", "", word)])
        return uses >= _LEAST_USES or word.endswith("ed") or _frequency(word) < _SMALL_WORD

    def outside_names(self, sentence: str) -> set[str]:
        """Return the platforms and products that a sentence names, other than the project's."""
        text = prose.without_code(sentence)
        names = _CAPITALISED.findall(text)
        # Any first word has a capital, so the subjects must show that this one is a name.
        for first in re.findall(r"^\w+", text):
            if first.isupper() or self._proper[first] > self._verbs[first.lower()]:
                names.append(first)
        outside = {name.lower() for name in names if self._is_outside(name)}
        return outside | (prose.words_of(text) & _PLATFORMS)

    def _is_outside(self, name: str) -> bool:
        word = name.lower()
        parts = [part.lower() for part in re.findall("[A-Z][a-z]{2,}", name)]
        is_in_paths = self._in_paths[word] + self._in_paths[word.removesuffix("s")] >= _LEAST_USES
        # The class NativeWindow is in native_window.cc.
        if is_in_paths or (len(parts) > 1 and all(self._in_paths[part] for part in parts)):
            return False
        is_ordinary = _frequency(word) >= _ORDINARY
        # Such as PR or CLI.
        is_abbreviation = len(name.removesuffix("s")) <= 3 and name[:2].isupper()
        return not (is_ordinary or is_abbreviation)

    def is_platform(self, name: str) -> bool:
        return name in _PLATFORMS

    def other_fixes(self, commit: Commit) -> list[str]:
        """Return the fixes of other days whose subjects share two rare words with this one's."""
        subject = _PREFIX.sub("", commit.message.partition("\n")[0][:300])
        own_day, shared = commit.authored // _DAY, Counter[str]()
        for word in prose.words_of(subject):
            days = self._fixes.get(word, {})
            if len(days) <= _MOST_FIXES:
                shared.update(id for day, id in days.items() if abs(day - own_day) > 7)
        return [id for id, words in shared.items() if words > 1]


def _frequency(word: str) -> float:
    return min((term.frequency for term in weigh([word])[0].terms.values()), default=8)
