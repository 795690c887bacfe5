"""Learnings that no branch or work tree has any longer, as drafts in the inbox."""

from collections.abc import Mapping, Sequence
from typing import Any

from gitmem.capture.drafts import Draft, Evidence, split_keys
from gitmem.formats.learning_file import edit_learning, valid_values
from gitmem.learnings import learn
from gitmem.learnings.stranded import stranded_learnings
from gitmem.model.dates import now
from gitmem.model.entry import MemoryEntry, body_of, entry_from
from gitmem.model.event import hashed
from gitmem.model.field_checks import accept_fields
from gitmem.model.ids import id_prefix
from gitmem.store.store import Store


class Stranded:
    """The stranded learnings by key, newest first. A learning's id serves as its key too."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self.by_key = {
            hashed("stranded", one.entry.path)[:8]: one for one in stranded_learnings(store)
        }

    def split(self, keys: Sequence[str]) -> tuple[list[str], list[str]]:
        """Return the whole keys of the learnings that are named, and the keys that name none."""
        return split_keys(keys, list(self.by_key), self._is_named)

    def draft(self, key: str) -> Draft:
        entry = self.by_key[key].entry
        text = (
            f"{entry.id} was recorded in this clone, and no branch or worktree has it any longer."
        )
        evidence = Evidence(time=entry.created or now(), session="", client="gitmem", text=text)
        return Draft(
            key=key,
            kind="stranded",
            summary=entry.summary,
            detail=body_of(entry).strip(),
            sessions=1,
            evidence=(evidence,),
            commands=entry.commands,
            files=entry.files,
        )

    def restored(self, key: str, edits: Mapping[str, Any]) -> learn.Draft:
        """Return a learning as it was, with its id, but for the edits."""
        entry, data = self.by_key[key]
        values = stored = valid_values(data, entry.path, audit=False)
        if edits:
            edits = learn.with_rooted_files(self._store, edits)
            values = accept_fields(stored | edits, allow_secret=False, stored=stored)
            data = edit_learning(data, {name: values.get(name) for name in edits})
        return learn.Draft(entry_from(values, entry.path), data)

    def entry(self, key: str) -> MemoryEntry:
        return self.by_key[key].entry

    def _is_named(self, name: str, key: str) -> bool:
        is_id = key.startswith("l-") and self.entry(name).id.startswith(id_prefix(key))
        return name.startswith(key) or is_id
