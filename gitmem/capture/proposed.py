"""What `mine` has proposed, as drafts in the inbox."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from gitmem.capture.decisions import Decisions, Record, Subject
from gitmem.capture.drafts import Draft, Evidence, split_keys
from gitmem.filesystem.atomic import read_state, write_state
from gitmem.index.catalog import read_entries
from gitmem.learnings import learn
from gitmem.learnings.removed import Removed
from gitmem.model.dates import iso, now
from gitmem.model.entry import MemoryEntry
from gitmem.store.store import Store

_UNDOABLE = 30


class _Subject(NamedTuple):
    """A proposal as the log of decisions knows it."""

    key: str

    @property
    def marks(self) -> list[str]:
        return [f"commit:{self.key}"]


class Proposed:
    """The fields of the learnings that wait, and the writer's `verdicts`, both by key."""

    def __init__(self, store: Store) -> None:
        self._store, self._decisions = store, Decisions(store)
        self._file = store.state.capture_folder / "proposals.json"
        state = read_state(self._file)
        self._waiting: dict[str, Record] = state.get("waiting", {})
        self._undoable: dict[str, Record] = state.get("undoable", {})
        self.verdicts: dict[str, Record] = state.get("verdicts", {})

    def is_closed(self, key: str) -> bool:
        return self._decisions.is_closed(_Subject(key))

    def offer(self, fields_by_key: Mapping[str, Record], *, keep_others: bool) -> None:
        self._waiting = (self._waiting if keep_others else {}) | dict(fields_by_key)
        self._save()

    def close(self, key: str, action: str, **more: object) -> None:
        """Record that a proposal was accepted or dismissed. Only the last few keep their text."""
        self._decisions.add(_Subject(key), action, **more)
        self.verdicts.pop(key, None)
        if key in self._waiting:
            self._undoable[key] = self._waiting.pop(key)
        self._undoable = dict(list(self._undoable.items())[-_UNDOABLE:])
        self._save()

    def subject_to_reopen(self, key: str) -> Subject | None:
        return _Subject(key) if key in self._undoable else None

    def reopen(self, key: str) -> None:
        self._waiting = {key: self._undoable.pop(key)} | self._waiting
        self._save()

    def forget_closed(self) -> None:
        if self._undoable:
            self._undoable = {}
            self._save()

    def split(self, keys: Sequence[str]) -> tuple[list[str], list[str]]:
        """Return the whole keys of the proposals that are named, and the keys that name none."""
        return split_keys(keys, self._open_keys(), str.startswith)

    def draft(self, key: str) -> Draft:
        fields = self._waiting[key]
        places = ", ".join(f"{one['path']}:{one['lines']}" for one in fields.get("anchors", ()))
        text = f"Commit {fields['source_ref'][:10]}" + (f", at {places}." if places else ".")
        time = datetime.fromisoformat(fields["created"])
        return Draft(
            key=key,
            kind="commit",
            summary=fields["summary"],
            detail=fields["detail"],
            sessions=0,
            evidence=(Evidence(time=time, session="", client="git", text=text),),
            files=tuple(fields["files"]),
            worded=self.verdicts.get(key, {}).get("summary") == fields["summary"],
        )

    def restored(self, key: str, edits: Mapping[str, Any]) -> learn.Draft:
        edits = learn.with_rooted_files(self._store, edits)
        fields = {**self._waiting[key], "imported": iso(now()), **edits}
        return learn.draft(self._store, fields, allow_secret=False)

    def _open_keys(self) -> list[str]:
        """List those that are undecided, and that no teammate's commit has added or removed."""
        if not self._waiting:
            return []
        removed = Removed(self._store)
        stored = {entry.summary for entry in read_entries(self._store, "source_type", "commit")}
        keys = []
        for key, fields in self._waiting.items():
            entry = MemoryEntry(id="", summary=fields["summary"], detail=fields["detail"])
            is_gone = removed.has(entry) and not self._decisions.latest(_Subject(key), "reopened")
            if not (self.is_closed(key) or entry.summary in stored or is_gone):
                keys.append(key)
        return keys

    def _save(self) -> None:
        self._file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        write_state(
            self._file,
            {"waiting": self._waiting, "undoable": self._undoable, "verdicts": self.verdicts},
        )
