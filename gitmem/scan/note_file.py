"""Replace the generated block in a note, keeping every byte outside it."""

import re
from collections.abc import Sequence

from gitmem.model import limits
from gitmem.model.errors import GitmemError
from gitmem.model.findings import InvalidInput
from gitmem.notes.read import SCAN_END, SCAN_START
from gitmem.promotion.block import (
    BlockKind,
    checksum_of,
    decode_exactly,
    encode_exactly,
    locate_block,
    with_lines,
)
from gitmem.store.store import Store

_FOOTER = "<!-- Made by gitmem scan: write outside this block. Seal {} -->"
_SCANNED = BlockKind(
    "scanned", SCAN_START, SCAN_END, re.compile(re.escape(_FOOTER).replace(r"\{\}", r"(\w+)"))
)


class NoteFile:
    """A note on disk. Opening it raises if writing could lose what a person wrote."""

    def __init__(self, store: Store, path: str) -> None:
        self._data = _read(store, path)
        try:
            self._text, self._mark, self._codec = decode_exactly(self._data or b"", path)
        except InvalidInput:
            raise GitmemError("encoding", "it is not text", "Save it as UTF-8.") from None
        try:
            self._block = locate_block(self._text, path, _SCANNED)
        except InvalidInput as error:
            raise GitmemError(error.code, error.findings[0].message, error.hint) from None
        self.generated = self._block.content.strip() if self._block else ""
        if self._block and self.generated and self._block.checksum != checksum_of(self.generated):
            raise GitmemError(
                "edited",
                "the text between its gitmem:scan markers was edited",
                "Move what you want to keep outside the markers, delete the rest between them, "
                "and run `gitmem scan` again.",
            )

    def with_generated(self, title: str, lines: Sequence[str]) -> bytes | None:
        """Return the file's bytes with these lines as its block, or None if nothing changes."""
        if not lines and not self.generated:
            return None
        body = ["", *lines, "", _FOOTER.format(checksum_of("\n".join(lines)))] if lines else []
        text = f"# {title}\n" if self._data is None else self._text
        text = with_lines(text, self._block, [SCAN_START, *body, SCAN_END])
        data = encode_exactly(text, self._mark, self._codec)
        return None if data == self._data else data


def _read(store: Store, path: str) -> bytes | None:
    try:
        data = store.read(path)
    except OSError as error:
        hint = "Make it a file that you can read."
        raise GitmemError("unreadable", f"it cannot be read ({error.strerror})", hint) from None
    if data and len(data) > limits.FILE_BYTES:
        raise GitmemError("limit", f"it is over {limits.FILE_BYTES // 1024} KiB", "Shorten it.")
    return data
