"""Rewording the core's messages for someone at a page, who has no flags and reads no ids."""

import re
from contextlib import suppress

from gitmem import GitmemError, Memory
from gitmem.model.secrets import shortened

_ID = re.compile(r"(?<![\w/-])L-[0-9a-z]{10}(?![\w-])")
_FOR_A_TERMINAL = re.compile(r"`gitmem |(?<![\w`-])--[a-z]|openapi\.json|command line")
_SENTENCE_START = re.compile(r"(?<=\.) (?=[A-Z`/-])")


def for_a_page(text: str, memory: Memory | None) -> str:
    """Drop the sentences about commands and flags, and quote each learning in place of its id."""

    def quoted(id: re.Match[str]) -> str:
        with suppress(GitmemError):
            if memory:
                return f"“{shortened(memory.show(id[0]).entry.summary, 60)}”"
        return "this learning"

    sentences = (one for one in _SENTENCE_START.split(text) if not _FOR_A_TERMINAL.search(one))
    return _ID.sub(quoted, " ".join(sentences))
