"""Recognise a line that gitmem itself printed, when an agent hands it back as a new learning."""

import re
from collections.abc import Mapping
from typing import Any

from gitmem.index.catalog import read_entries
from gitmem.model.entry import MemoryEntry, body_of
from gitmem.model.text import fold
from gitmem.search.words import tokens
from gitmem.store.store import Store
from gitmem.store.tiers import stores_of

# The id and what follows it in a context, in an instruction file, and in the output of `recall`.
_START = re.compile(r"\W{0,4}(L-[0-9a-z]{10})(?: \[[^\]]*\]| \(pinned\):|:|\s+[\d.-]+\s[^:]*:)? ")
_OWN_WORDS = "when impact prevention in"


def echoed_learning(project: Store, fields: Mapping[str, Any]) -> tuple[Store, MemoryEntry] | None:
    """Return the learning whose line the summary is, with its store, unless words were added."""
    summary = str(fields.get("summary") or "").strip()
    start = _START.match(summary)
    if not start:
        return None
    # A line that was cut short may end in half a word.
    given = re.sub(r"\w*…", " ", f"{summary[start.end() :]} {fields.get('detail') or ''}")
    for store in stores_of(project):
        for entry in read_entries(store, "id", start[1]):
            known = " ".join([entry.summary, body_of(entry), *entry.files, _OWN_WORDS])
            if set(tokens(fold(given))) <= set(tokens(fold(known))):
                return store, entry
    return None
