"""Find secrets in a text, and hide them.

`recall` and the hooks call this, so cheap tests come first and patterns are compiled on demand.
"""

import re
from collections.abc import Collection, Iterator, Mapping
from functools import cache
from typing import Any, NamedTuple

from gitmem.model.secret_forms import FORMS_IN_CONTEXT, KEY_FORMS
from gitmem.model.secret_values import assigned_values, is_sample_key, is_sample_password
from gitmem.model.text import one_line

_SHORTEST_SECRET = 8
# Every provider's key has such a run, and most texts have few.
_LONG_RUN = re.compile(r"[\w./+=~-]{16,}", re.ASCII)


class Secret(NamedTuple):
    """Where a secret is, and its hash. `old_fingerprint` is the hash that older files have."""

    kind: str
    start: int
    end: int
    fingerprint: str
    old_fingerprint: str

    def is_allowed(self, allowed: Collection[str]) -> bool:
        return self.fingerprint in allowed or self.old_fingerprint in allowed


def find_secrets(text: str) -> Iterator[Secret]:
    for kind, start, end, old_end in _find(text):
        yield Secret(kind, start, end, _hash(text[start:end]), _hash(text[start:old_end]))


def redact(text: str) -> str:
    """Replace each secret with `[secret]`."""
    pieces, position = [], 0
    for start, end in sorted(found[1:3] for found in _find(text)):
        # Secrets can overlap, as when a URL's password is a token.
        if start >= position:
            pieces += [text[position:start], "[secret]"]
        position = max(position, end)
    return "".join(pieces) + text[position:]


def shortened(text: str, width: int | None) -> str:
    """Return a text as one line, redacted before it is cut: half a secret is not recognised."""
    return one_line(redact(text), width)


def redact_all(value: Any) -> Any:
    """Redact every string in a JSON value."""
    if isinstance(value, str):
        return redact(value)
    if isinstance(value, dict):
        return {name: redact_all(item) for name, item in value.items()}
    return list(map(redact_all, value)) if isinstance(value, list | tuple) else value


def _find(text: str) -> Iterator[tuple[str, int, int, int]]:
    """Yield each secret's kind, start and end, and the end of what older files hashed."""
    if len(text) < _SHORTEST_SECRET:
        return
    known = bytearray(len(text))
    for kind, found in _known_forms(text):
        start, end = found.span()
        known[start:end] = b"\1" * (end - start)
        yield kind, start, end, found.end("first") if "first" in found.re.groupindex else end
    # A key after `TOKEN=` is one secret, so that the fingerprint that allows it is enough.
    for start, end in assigned_values(text):
        if 1 not in known[start:end]:
            yield "a password or key", start, end, end


def _known_forms(text: str) -> Iterator[tuple[str, re.Match[str]]]:
    if runs := " ".join(_LONG_RUN.findall(text)):
        for kind, _, pattern in [rule for rule in _KEY_RULES if rule[1] in runs]:
            for found in _compiled(pattern).finditer(text):
                if not is_sample_key(found[0]):
                    yield kind, found
    for kind, literal, pattern in _CONTEXT_RULES:
        for found in _compiled(pattern).finditer(text) if literal in text else ():
            if not _is_sample(found.groupdict()):
                yield kind, found


def _is_sample(parts: Mapping[str, str]) -> bool:
    if "password" in parts:
        return is_sample_password(parts.get("user"), parts["password"])
    return is_sample_key(parts.get("value", ""))


def _hash(text: str) -> str:
    from hashlib import sha256  # Slow to load, and reading needs no fingerprints.

    return f"sha256-{sha256(text.encode('utf-8', 'replace')).hexdigest()[:12]}"


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    # A key may follow an escape, as in a quoted log ("ok\nKEY") or a URL (%3DKEY).
    boundary = r"\1(?:(?<![A-Za-z0-9]\1)|(?<=\\\\[nrt]\1)|(?<=%[0-9A-F]{2}\1))"
    return re.compile(re.sub(r"^([^~]+)~", boundary, pattern), re.ASCII)


def _rules(forms: Mapping[str, list[str]]) -> list[tuple[str, str, str]]:
    """Return each pattern with its kind and the literal that it starts with."""
    literal_end = re.compile(r"[~\[(\\]")
    return [
        (kind, literal_end.split(pattern, 1)[0], pattern)
        for kind, patterns in forms.items()
        for pattern in patterns
    ]


_KEY_RULES, _CONTEXT_RULES = _rules(KEY_FORMS), _rules(FORMS_IN_CONTEXT)
