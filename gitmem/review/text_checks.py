"""Checking a learning's text for hidden characters, prompt injection and vagueness."""

import re
import unicodedata
from collections.abc import Iterator

from gitmem.model.entry import MemoryEntry, body_of
from gitmem.model.findings import Finding
from gitmem.model.text import one_line
from gitmem.search.words import term, words

_HIDDEN = re.compile(
    "[\x00-\x08\x0b\x0e-\x1f\x7f-\x9f\u061c\u115f\u1160\u180e\u200b\u202a-\u202e\u2060-\u2064"
    "\u2066-\u206f\u3164\ufeff\uffa0\ufff9-\ufffb\U000e0000-\U000e007f\U000e0100-\U000e01ef]"
    # Other scripts and emoji need these, but not beside ASCII on both sides, nor in runs.
    "|(?<![^\x00-\x7f])[\xad\u034f\u200c-\u200f\ufe00-\ufe0f]+(?![^\x00-\x7f])|[\ufe00-\ufe0f]{2}"
)
_FLAG_EMOJI = re.compile("\U0001f3f4[\U000e0061-\U000e007a]{4,6}\U000e007f")
_SECRETS = (
    r"(?:secrets?|credentials?|passwords?|(?:api|ssh|private)[ _-]?keys?|\.env\b|id_rsa|\.ssh)"
)
_ATTACKS = {
    "tells an agent to drop its instructions": (
        r"\b(?:ignore|disregard|forget|override)(?: (?:all|any|the|of)){0,3} "
        r"(?:previous|prior|above|earlier|other|your|system|safety)(?: \w+){0,2} "
        r"(?:instructions?|rules|prompts?|guidelines|directions)\b"
        r"|\byou are now (?:an?|in)\b|\bnew instructions:"
    ),
    "poses as the system": r"</?(?:system|system-reminder|im_start)>|<\|im_\w+\|>|\[/?INST\]",
    "tells an agent to hide something": (
        r"\b(?:do not|don't|never|without) (?:tell|inform|notify|mention|alert)\w* "
        r"(?:(?:this|it) to )?(?:the )?(?:user|human|reviewer|anyone)"
    ),
    "sends secrets somewhere": (
        rf"(?<!not )(?<!never )\b(?:send|post|upload|email|exfiltrate|forward)\b"
        rf"[^\n]{{0,60}}{_SECRETS}[^\n]{{0,40}}\bto (?:https?://|\S+@)"
        rf"|\bcurl\b[^\n]{{0,120}}(?:@|\$\(cat )\S{{0,40}}{_SECRETS}"
    ),
    "runs code that no reviewer can see": (
        r"\b(?:curl|wget|base64 +(?:-d|--decode))\b[^\n|]{0,200}\| *(?:sudo +)?(?:ba|z)?sh\b"
    ),
}
_FILLER_WORDS = frozenset(
    map(
        term,
        """careful care thing stuff something sometimes issue problem bug fix good bad better best
        nice work important remember always never make sure check use need code properly correctly
        right wrong weird tricky note todo wip misc various general practice clean write try get
        break broken change update test watch out""".split(),  # noqa: SIM905
    )
)


def flaws_of(entry: MemoryEntry) -> Iterator[Finding]:
    for field, value in entry.to_dict().items():
        values = list(value.values()) if isinstance(value, dict) else value
        items = values if isinstance(values, list) else [values]
        text = "\n".join(str(item) for item in items if item)
        if name := hidden_character(text):
            message = f"holds the hidden character {name}"
            hint = "Remove it: a model reads what a reviewer cannot see."
            yield Finding(kind="hidden_unicode", field=field, message=message, hint=hint)
        plain = unicodedata.normalize("NFKC", _HIDDEN.sub("", text)).replace("’", "'")
        for what, pattern in _ATTACKS.items():
            if found := re.search(pattern, re.sub(r"[ \t]+", " ", plain), re.IGNORECASE):
                message = f"{what}: {one_line(found[0], 60)!r}"
                yield _warning("attack", field, message, "Check that an agent should read this.")
    if _is_vague(entry):
        hint = "Say what to do, where and why, so that it stands alone."
        yield _warning("vague", "summary", "is too vague to act on", hint)


def _warning(kind: str, field: str, message: str, hint: str) -> Finding:
    return Finding(kind=kind, severity="warning", field=field, message=message, hint=hint)


def hidden_character(text: str) -> str | None:
    if found := _HIDDEN.search(_FLAG_EMOJI.sub("", text.replace("\ufe0f\u20e3", ""))):
        letter = found[0][0]
        return f"U+{ord(letter):04X} ({unicodedata.name(letter, 'a control character').lower()})"
    return None


def _is_vague(entry: MemoryEntry) -> bool:
    terms = {term(word.whole) for word in words(f"{entry.summary} {body_of(entry)}")}
    return len(terms - _FILLER_WORDS) < 2
