"""Ids and the file names made from them."""

import hashlib
import os
import re
import unicodedata

_ALPHABET = "0123456789abcdefghjkmnpqrstvwxyz"
_SLUG_LENGTH = 48
# Latin letters that Unicode does not take apart into a plain one and an accent.
_PLAIN_LETTERS = str.maketrans("øłđðħŧŋəɛɔ\u0131", "olddhtneeoi") | str.maketrans(
    {"æ": "ae", "œ": "oe", "þ": "th"}
)


def new_id() -> str:
    return _spell(os.urandom(10))


def id_from_path(path: str) -> str:
    """The id of a file that has none. Part of the stored format: never change it."""
    portable = unicodedata.normalize("NFC", path).encode("utf-8", "surrogatepass")
    return _spell(hashlib.sha256(portable).digest()[:10])


def id_prefix(text: str) -> str:
    """An id or the start of one as people type it, in its stored spelling."""
    return "L-" + text.strip().lower().removeprefix("l-")


def is_id(text: str) -> bool:
    return re.fullmatch(r"L-[0-9a-z]{10}", text) is not None


def id_in_name(path: str) -> str | None:
    """The id that gitmem put at the start of a file's name."""
    start = path.rpartition("/")[2][:12]
    return start if is_id(start) else None


def slug(summary: str) -> str:
    """For naming a new file. Nothing is looked up by it, so it may change between versions."""
    plain = unicodedata.normalize("NFKD", summary).casefold().translate(_PLAIN_LETTERS)
    letters = plain.encode("ascii", "ignore").decode()
    name = "-".join(re.findall(r"[a-z0-9]+", letters))
    if len(name) > _SLUG_LENGTH:
        name = name[: _SLUG_LENGTH + 1].rpartition("-")[0] or name[:_SLUG_LENGTH]
    return name or "learning"


def _spell(entropy: bytes) -> str:
    return "L-" + "".join(_ALPHABET[byte % 32] for byte in entropy)
