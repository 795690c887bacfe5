"""Text files in the encodings that editors really save them in."""

import codecs
import re
from typing import NamedTuple

from gitmem.model.findings import invalid

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)
ENCODING_HINT = "Save it as UTF-8 text."


class Encoding(NamedTuple):
    name: str = "utf-8"
    mark: bytes = b""

    def encode(self, text: str) -> bytes:
        try:
            return self.mark + text.encode(self.name)
        except UnicodeEncodeError:
            return text.encode("utf-8")


def detect_encoding(data: bytes) -> Encoding:
    for mark, name in _MARKS:
        if data.startswith(mark):
            return Encoding(name, mark)
    start = data[:4096]
    if b"\0" in start:
        even, odd = start[0::2].count(0), start[1::2].count(0)
        if max(even, odd) > max(len(start) / 8, 1) and min(even, odd) < max(even, odd) / 4:
            return Encoding("utf-16-le" if odd > even else "utf-16-be")
        raise invalid("encoding", "the file is binary, not text", ENCODING_HINT, line=1)
    # Some sound UTF-8 beside bad bytes means a damaged file, not a Windows code page.
    if not data.isascii() and data.decode("utf-8", "ignore").isascii() and _is_western(data):
        return Encoding("cp1252")
    return Encoding()


def decode(data: bytes) -> tuple[str, Encoding]:
    encoding = detect_encoding(data)
    body = data[len(encoding.mark) :]
    try:
        return body.decode(encoding.name), encoding
    except UnicodeDecodeError as error:
        line = body[: error.start].decode(encoding.name, "replace").count("\n") + 1
        message = f"the text is not valid {encoding.name.upper()}"
        raise invalid("encoding", message, ENCODING_HINT, line=line) from None


def _is_western(data: bytes) -> bool:
    """Western text has accents here and there; whole words of high bytes are another script."""
    return re.search(rb"[\x80-\xff]{4}|[\x81\x8d\x8f\x90\x9d]", data) is None
