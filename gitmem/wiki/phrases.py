"""Extracts phrases from summaries and picks their spelling, to title a theme."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

from gitmem.model.text import fold
from gitmem.search.words import STOP_WORDS, term

_MAX_CHARS = 140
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


def phrases_in(summary: str) -> Iterator[tuple[str, str]]:
    """Yield each run of up to three content words, as (stems, original spelling)."""
    run: list[str] = []
    text = _REFERENCE.sub(" ; ", _FOLDERS.sub(" ; ", _PARENTHESES.sub(" ; ", summary)))
    if len(text) > _MAX_CHARS:
        text = text[:_MAX_CHARS].rpartition(" ")[0]
    for token in _TOKEN.findall(text):
        if not _is_content_word(token):
            run = []
            continue
        run = [*run[-2:], token]
        for start in range(len(run)):
            yield stems_of(run[start:]), " ".join(run[start:])


def stems_of(tokens: Iterable[str]) -> str:
    return " ".join(term(fold(token) or token) for token in tokens)


def usual_spelling(spellings: Iterable[str], *, is_headline: bool) -> str:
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


def spelling_in(name: str, texts: Iterable[str]) -> str:
    """Return a lower-case tag as the texts spell it, if they have inner capitals: TypeScript."""
    # Skip code, paths and the language after a fence, which spell a name differently.
    found = re.findall(rf"(?i)(?<![\w./`-]){re.escape(name)}(?![\w/-])", "\n".join(texts))
    unusual = [spelling for spelling in found if spelling[1:] != spelling[1:].lower()]
    if len(unusual) * 3 > len(found):
        return str(Counter(unusual).most_common(1)[0][0])
    return name.upper() if _ACRONYM.fullmatch(name) else name


def occurs_in_several(word: str, texts: Iterable[str]) -> bool:
    return sum(bool(re.search(rf"(?i)\b{re.escape(word)}\b", text)) for text in texts) > 1


def is_headline(summary: str) -> bool:
    """Whether the summary is in Title Case."""
    starts = [word[0] for word in summary.split()[1:] if word[0].isalpha()]
    return sum(map(str.isupper, starts)) * 2 > len(starts)


def _is_content_word(token: str) -> bool:
    word = fold(token)
    is_id = sum(map(str.isdigit, word)) > 1 or word[:1].isdigit()
    is_word = len(word) > 1 and word[0].isalnum() and "'" not in word
    return is_word and not is_id and word not in STOP_WORDS and term(word) not in _GENERIC_TERMS
