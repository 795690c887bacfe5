"""Tell random values from placeholders and names, and find those given to a telling name."""

import re
from collections.abc import Iterator

# Patterns are kept as text: `re` compiles each when it is first needed, and most never are.
_FILLER = (
    r"(?i:x{6}|example|placeholder|redacted|change_?me)|0{12}|\*{3}|\.{3}|…"
    r"|(?<![A-Za-z0-9])(?:your|YOUR|here|HERE|dummy|DUMMY|fake|FAKE)(?![a-z0-9])"
)
_JOINED_WORDS = r"(?:[a-z]{1,12}[_.-])+(?:[a-z]{1,12}|(?:[A-Z]{1,12}_)+[A-Z]{1,12})"
_STOCK_PASSWORD = (
    r"(?i)[$#]?[{(<\[].*[})>\]]|(?-i:\$[A-Z_][A-Z0-9_]*|\$[a-z_][A-Za-z_]*)|%s|%\w+%|[*x.…]+"
    r"|user(?:name)?|0?12345678\d*|x-oauth-basic|change[_-]?(?:me|it)"
    # A name for the secret, as in MYSQL_ROOT_PASSWORD or personal-access-token.
    r"|(?:(?-i:[A-Z]{1,12}_)|(?:my|db|your|some|api|app|auth|access|personal)[_-]?){0,4}"
    r"(?:pass(?:word|wd)?|pwd?|token|secret|key|pat)"
)

# By the literal that each starts with, in lower case.
_NAMES = {
    "pass": "pass(?:word|wd|phrase)?",
    "secret": "secret(?:_key_base)?",
    "credential": "credentials?",
    "auth": "auth(?:orization)?",
    "sig=": "sig(?==)",
    **{name: name for name in ("pwd", "token", "key", "bearer")},
}
# A value is judged by its start, which keeps the work on a huge line in proportion.
_VALUE = r"(?P<value>[^\s\"'`\\]{8,100})"
# Most keys are no secret: those of a cache, a map or a table, and public ones.
_BEFORE_KEY = (
    r"(?i:api|access|secret|private|signing|encryption|master|licen[cs]e|account|auth|app|client"
    r"|subscription|admin|service|role)[ _.-]?\Z|[A-Z0-9]_\Z(?<!PUBLIC_)(?<!ABLE_)(?<!CACHE_)"
    r"(?<!GPG_)(?<!PUB_)"
)
_ASSIGNED = (
    # What may close the name: an environment, quotes, Markdown's emphasis.
    r"(?i:_(?:prod|production|staging|live|\d))?[\\\"'`*\]]{0,3}"
    r"(?:[ \t]{0,20}(?:[:=]{1,2}>?|\?=|>)|(?<=[\"']),| is:?(?= )|\s{1,20}value[:=]|(?P<space> ))"
    r"\*{0,2}[ \t]{0,20}(?i:(?:bearer|basic|token) )?\\?[\"'`]?"
) + _VALUE
_LOGINS = {
    "curl": r"\bcurl\b[^\n|;]{0,200}? (?:-u|--user)[ =]?[\"']?[\w.@-]{0,80}:",
    "mysql": r"\bmysql\w* [^\n|;]{0,200}?(?<= )-p[\"']?",
    "login": r"\blogin\b[^\n|;]{0,200}? -p [\"']?",
    "sshpass": r"\bsshpass -p ?[\"']?",
    "redis-cli": r"\bredis-cli\b[^\n|;]{0,200}? -a [\"']?",
}
# Where code or a URL goes on after a value, or a sentence ends.
_VALUE_END = r"[&;,]\w{2,30}[=:]|</|[.,;:)\]}>]{0,5}(?:[\s\"'`\\]|\Z)"
_CODE = r"[$%@#]?[{(<\[]|[~.]{0,2}/[\w.-]+/[a-z._-]+\b|[\w.:$@>-]*[a-z_]{3}[(\[]|.*://|sha\d+[:-]"
_ODD_PAIR = "q[^ul]|j[^aeious]|[vz][^aeiouyz]|[^aeiouybdn][jxz]"


def is_sample_key(key: str) -> bool:
    """Detect a provider's prefix with filler or words in place of the key."""
    return bool(re.search(_FILLER, key) or re.fullmatch(_JOINED_WORDS, key))


def is_sample_password(user: str | None, password: str) -> bool:
    """Detect a variable, a placeholder, or a stock login such as postgres:postgres."""
    is_stock = password == user or re.fullmatch(_STOCK_PASSWORD, password)
    return bool(is_stock or re.search(_FILLER, password))


def assigned_values(text: str) -> Iterator[tuple[int, int]]:
    """Yield the span of each random value after a name such as `password`, or in a login."""
    # Unlike `lower` alone, this keeps every offset.
    lower = text.encode("ascii", "replace").decode().lower()
    starts = []
    for name in (
        n for start in _NAMES if start in lower for n in re.finditer(_NAMES[start], lower)
    ):
        found = re.compile(_ASSIGNED).match(text, name.end())
        if found and _names_a_secret(text, name, by_space=bool(found["space"])):
            starts.append((found.start("value"), found["value"], 8 if name[0][0] == "p" else 16))
    for program, before in _LOGINS.items():
        for login in re.finditer(before + _VALUE, text) if program in text else ():
            starts.append((login.start("value"), login["value"], 8))
    end = 0
    for start, beginning, shortest in sorted(starts):
        value = beginning[: _end_of_value(beginning, 0)] if start >= end else ""
        if len(value) >= shortest and _is_random(value):
            end = _end_of_value(text, start)
            yield start, end


def _names_a_secret(text: str, name: re.Match[str], *, by_space: bool) -> bool:
    before = text[max(name.start() - 14, 0) : name.start()]
    if name[0] == "key" and not re.search(_BEFORE_KEY, before):
        return False
    if name[0] in ("pass", "auth", "sig") and text[name.start()].islower():
        # Not the end of bypass or oauth.
        return not (by_space or before[-1:].isalpha())
    # In a sentence, what follows "token" or "secret" may as well be an id or a commit.
    return not by_space or name[0] in ("bearer", "password") or before.endswith(("-", "_"))


def _end_of_value(text: str, start: int) -> int:
    found = re.compile(_VALUE_END).search(text, start)
    return found.start() if found else len(text)


def _is_random(value: str) -> bool:
    """Detect a value that is neither code, filler nor mostly words."""
    if not value.isascii() or re.match(_CODE, value) or re.search(_FILLER, value):
        return False
    pieces = re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+", value)
    # Names and versions are short parts between separators, as in k8s-db-v2.
    parts = [part for part in re.split(r"[_./:=|-]", value) if len(part) >= 8]
    if not parts:
        return False
    if len(pieces) < 4:
        return len(value) >= 16 and bool(re.search(r"(?i)[b-df-hj-np-tv-xz]{6}", value))
    in_words = sum(len(piece) for piece in pieces if _is_word(piece))
    return in_words < 0.65 * sum(map(len, pieces))


def _is_word(piece: str) -> bool:
    """Detect letters that could be a word: enough vowels, and no odd pair or long run without."""
    letters = piece.lower()
    gaps = re.split("[aeiouy]", letters)
    is_spoken = len(gaps) - 1 >= len(piece) / 6 and max(map(len, gaps)) <= 4
    return len(piece) >= 3 and is_spoken and not re.search(_ODD_PAIR, letters)
