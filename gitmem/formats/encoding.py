"""Decode the bytes of a text file, and encode edited text the same way."""

import codecs
import re
from contextlib import suppress
from typing import NamedTuple

from gitmem.model.findings import InvalidInput, invalid

_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}
# A file in the repository must read the same in every clone, so it has one possible code page.
_STORED = ("utf-8", "utf-16-le", "utf-16-be", "cp1252")
# What editors and spreadsheets save. With rarer ones, chardet misreads more short Western texts.
_IMPORTED = (
    *(*_STORED, *(f"cp{number}" for number in (874, 932, 949, *range(1250, 1259)))),
    *("mac-roman", "iso8859-2", "koi8-r", "koi8-u", "gb18030", "big5", "euc-jp"),
)


class Encoding(NamedTuple):
    """A codec's name, and the byte-order mark that the file starts with."""

    name: str = "utf-8"
    mark: bytes = b""

    def encode(self, text: str) -> bytes:
        """Encode with this codec, or as UTF-8 if the codec lacks one of the characters."""
        try:
            return self.mark + text.encode(self.name)
        except UnicodeEncodeError:
            return text.encode("utf-8")


def detect_encoding(data: bytes, candidates: tuple[str, ...] = _STORED) -> Encoding:
    """Return the encoding of `data`. chardet decides, unless it is marked or is valid UTF-8."""
    for mark, name in _BYTE_ORDER_MARKS.items():
        if data.startswith(mark):
            return Encoding(name, mark)
    has_nul = b"\0" in data[:4096]
    if not has_nul:
        with suppress(UnicodeDecodeError):
            data.decode("utf-8")
            return Encoding()
        # chardet scores only the first 16 KB, whatever max_bytes is, so skip the ASCII lines.
        data = b"\n".join(line for line in data.splitlines() if not line.isascii())

    import chardet  # Slow to import, and recall and the hooks rarely need it.

    found = chardet.detect(
        data, max_bytes=len(data), include_encodings=candidates, compat_names=False
    )["encoding"]
    if has_nul and found not in ("utf-16-le", "utf-16-be"):
        raise encoding_error("the file is binary, not text")
    # chardet gives no answer for text with control characters, such as terminal colours.
    return Encoding(found or "cp1252")


def decode(data: bytes, *, any_code_page: bool = False) -> tuple[str, Encoding]:
    """Return the text and its encoding: Unicode or Windows-1252, unless `any_code_page` is set."""
    encoding = detect_encoding(data, _IMPORTED if any_code_page else _STORED)
    body = data[len(encoding.mark) :]
    try:
        if not encoding.name.startswith("utf"):
            _reject_garbled(body, any_code_page)
        return body.decode(encoding.name), encoding
    except UnicodeDecodeError as error:
        codec = encoding.name if encoding.name.startswith("utf") else "utf-8"
        line = body[: error.start].decode(codec, "replace").count("\n") + 1
        raise encoding_error(f"the text is not valid {codec.upper()}", line) from None


def encoding_error(message: str, line: int = 1) -> InvalidInput:
    return invalid("encoding", message, "Save it as UTF-8 text.", line=line)


def _reject_garbled(data: bytes, any_code_page: bool) -> None:
    """Raise UTF-8's error for damaged UTF-8, and for another script read as Windows-1252.

    chardet names a code page for both. Asian code pages hold a little valid UTF-8 by chance.
    """
    valid = data.decode("utf-8", "ignore")
    bad_bytes = len(data) - len(valid.encode())
    utf8_characters = len(valid) - len(valid.encode("ascii", "ignore"))
    if utf8_characters >= bad_bytes or (
        not any_code_page and (utf8_characters or re.search(rb"[\x80-\xff]{4}", data))
    ):
        data.decode("utf-8")
