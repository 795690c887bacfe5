"""Learning ids, and slugs for file names."""

import hashlib
import os
import re
import unicodedata

_ALPHABET = "0123456789abcdefghjkmnpqrstvwxyz"
_SLUG_LENGTH = 48
# Latin letters that NFKD does not decompose.
_PLAIN_LETTERS = str.maketrans("øłđðħŧŋəɛɔ\u0131", "olddhtneeoi") | str.maketrans(
    {"æ": "ae", "œ": "oe", "þ": "th"}
)


def new_id() -> str:
    return _encode(os.urandom(10))


def id_from_path(path: str) -> str:
    """Derive the id of a file that has none. Part of the stored format: never change it."""
    portable = unicodedata.normalize("NFC", path).encode("utf-8", "surrogatepass")
    return _encode(hashlib.sha256(portable).digest()[:10])


def id_prefix(text: str) -> str:
    """Normalize a typed id or id prefix: `7K3` becomes `L-7k3`."""
    return "L-" + text.strip().lower().removeprefix("l-")


def is_id(text: str) -> bool:
    return re.fullmatch(r"L-[0-9a-z]{10}", text) is not None


def id_in_name(path: str) -> str | None:
    """Return the id that a file's name starts with, if any."""
    start = path.rpartition("/")[2][:12]
    return start if is_id(start) else None


def slug(summary: str) -> str:
    """Return a slug for a new file's name. No lookup uses it, so it may change."""
    plain = unicodedata.normalize("NFKD", summary).casefold().translate(_PLAIN_LETTERS)
    letters = plain.encode("ascii", "ignore").decode()
    name = "-".join(re.findall(r"[a-z0-9]+", letters))
    if len(name) > _SLUG_LENGTH:
        name = name[: _SLUG_LENGTH + 1].rpartition("-")[0] or name[:_SLUG_LENGTH]
    return name or "learning"


def _encode(entropy: bytes) -> str:
    return "L-" + "".join(_ALPHABET[byte % 32] for byte in entropy)
