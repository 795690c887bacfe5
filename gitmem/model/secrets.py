"""Detect secrets (provider keys, private keys, passwords in URLs), and make text safe to show."""

import hashlib
import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

# Each pattern starts with a literal, so that a scan is one fast pass. `~` marks where the
# literal ends: a match must not be the tail of a longer word.
_PATTERNS = {
    "an AWS access key": [r"AKIA~[A-Z0-9]{16}\b", r"ASIA~[A-Z0-9]{16}\b"],
    "an AWS secret key": [
        rf"{name}[\"']?\s?[:=]\s?[\"']?[A-Za-z0-9/+]{{40}}"
        for name in ("secret_access_key", "SECRET_ACCESS_KEY", "SecretAccessKey")
    ],
    "a GitHub token": [r"gh~[pousr]_[A-Za-z0-9]{30,}", r"github_pat_~\w{40,}"],
    "a GitLab token": [r"glpat-~[\w-]{20,}"],
    "an OpenAI or Anthropic key": [
        r"sk-~(?:ant|proj|svcacct|admin|or)-(?=[a-z-]{0,200}[A-Z0-9])[\w-]{20,}",
        r"sk-~[A-Za-z0-9]{32,}",
    ],
    "a live Stripe key": [r"k_live_(?<=\b[sr]k_live_)[A-Za-z0-9]{16,}", r"whsec_~[A-Za-z0-9]{24,}"],
    "a Slack token": [
        r"xox~[abeprs]-\d[\w-]{10,}",
        r"xapp-~\d-[\w-]{20,}",
        r"hooks\.slack\.com/services/T\w+/B\w+/\w{20,}",
    ],
    "a Google key": [r"AIza~[\w-]{35}", r"GOCSPX-~[\w-]{28}", r"ya29\.[\w-]{40,}"],
    "an Azure storage key": [r"AccountKey=[A-Za-z0-9+/]{60,}"],
    "a Hugging Face token": [r"hf_~[A-Za-z0-9]{34,}"],
    "a package registry token": [r"npm_~[A-Za-z0-9]{36}", r"pypi-~AgE[\w-]{50,}"],
    "a gitmem token": [r"gmt_~[0-9a-f]{48}"],
    "a SendGrid key": [r"SG\.[\w-]{22}\.[\w-]{43}"],
    "a DigitalOcean token": [r"do~[opr]_v1_[a-f0-9]{64}"],
    "a Groq or xAI key": [r"gsk_~[A-Za-z0-9]{48,}", r"xai-~[A-Za-z0-9]{60,}"],
    "a signed web token": [r"eyJ~[\w-]{10,500}\.eyJ[\w-]{10,}\.[\w-]{20,}"],
    "a private key": [
        r"-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----(?:\s*[A-Za-z0-9+/=]{16,})*",
        r"AGE-SECRET-KEY-1[A-Z0-9]{50,}",
    ],
    "a password in a URL": [
        r"://(?P<user>[^\s/:@]{0,200}):(?P<password>[^\s/@]{1,200})@(?=[\w\[])",
        # A password with a slash. In an http URL that would be a port and a path.
        r"://(?<!http://)(?<!https://)(?P<user>[\w.-]{1,200}):(?!\d*/)"
        r"(?P<password>[\w+=-]{1,200}/[\w+=/-]{0,200}[\w+=-])@(?=\w)",
        r"[?&;](?i:password|passwd|pwd)=(?P<user>)(?P<password>[^\s&;\"'`]{6,200})",
    ],
}
# Each pattern with its literal prefix, so that most need never be compiled.
_PREFIXES = [
    (kind, re.split(r"[~\[(\\]", pattern)[0], pattern)
    for kind, patterns in _PATTERNS.items()
    for pattern in patterns
]
_PLACEHOLDER = re.compile(
    r"[$#]?[{(<\[].*[})>\]]|(?-i:\$[A-Z_][A-Z0-9_]*|\$[a-z_][A-Za-z_]*)|%s|%\w+%|[*x.…]+"
    r"|redacted|token|user|0?12345678\d*|(?:(?:your|my|db)[_-]?)?(?:pass(?:word|wd)?|pwd?)",
    re.IGNORECASE,
)


class Secret(NamedTuple):
    kind: str
    start: int
    end: int
    fingerprint: str


def find_secrets(text: str) -> Iterator[Secret]:
    for kind, start, pattern in _PREFIXES:
        for found in _compiled(pattern).finditer(text) if start in text else ():
            if not (found.groupdict() and _is_placeholder(found["user"], found["password"])):
                digest = hashlib.sha256(found[0].encode("utf-8", "replace")).hexdigest()
                yield Secret(kind, found.start(), found.end(), f"sha256-{digest[:12]}")


def redact(text: str) -> str:
    pieces, position = [], 0
    for secret in sorted(find_secrets(text), key=lambda secret: secret.start):
        # Secrets can overlap, as when a URL's password is a token.
        if secret.start >= position:
            pieces += [text[position : secret.start], "[secret]"]
        position = max(position, secret.end)
    return "".join(pieces) + text[position:]


def _is_placeholder(user: str, password: str) -> bool:
    """Detect a variable, a placeholder, or a stock login such as postgres:postgres."""
    return password == user or _PLACEHOLDER.fullmatch(password) is not None


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(re.sub(r"^([^~]+)~", r"\1(?<![A-Za-z0-9]\1)", pattern), re.ASCII)
