"""The pending list: files that gitmem wrote and has not committed yet.

Each write adds one batch file, so a sandboxed process can add to the list from another folder.
"""

import hashlib
import json
import os
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Literal

from gitmem.filesystem.atomic import write_atomically
from gitmem.git.commit_blockers import operation_in_progress, working_branch
from gitmem.git.history import file_history
from gitmem.git.objects import files_at, is_stored
from gitmem.git.worktree import hash_files
from gitmem.store import layout
from gitmem.store.changes import Change
from gitmem.store.store import Store

State = Literal["ready", "undone", "discarded", "edited", "missing", "committed"]


@dataclass(frozen=True, kw_only=True)
class PendingFile:
    """A file on the pending list. `held` means that it waits for `deliver`.

    `before` and `content` are kept if aborting a merge or rebase could undo the write. `earlier`
    has the digests of earlier writes, one of which is on disk if this one was interrupted.
    """

    change: Change
    branch: str | None
    held: bool
    digest: str
    before: str | None
    content: str | None
    batch: Path
    earlier: tuple[str, ...] = ()


def digest_of(data: bytes | None) -> str | None:
    """Hash a file's content, ignoring line endings, which a stash under autocrlf changes."""
    return hashlib.sha256(data.replace(b"\r\n", b"\n")).hexdigest() if data else None


def add_pending(
    store: Store, changes: Sequence[Change], contents: Mapping[str, bytes], *, held: bool
) -> Path:
    """Add a batch to the list and return its file. Call it before writing, in case of a kill."""
    abort_could_undo = operation_in_progress(store.repo) is not None
    files = [
        {
            "change": asdict(change),
            "digest": digest_of(contents[change.path]),
            "before": digest_of(store.read(change.path)) if abort_could_undo else None,
            "content": contents[change.path].decode("latin-1") if abort_could_undo else None,
        }
        for change in changes
    ]
    record = {"branch": working_branch(store.repo), "held": held, "files": files}
    batch = _folder(store, store.state.folder) / f"{time.time_ns()}-{os.getpid()}.json"
    write_atomically(batch, json.dumps(record).encode())
    return batch


def read_pending(store: Store) -> list[PendingFile]:
    """Return this work tree's pending files, oldest first, each with its latest write."""
    latest: dict[str, PendingFile] = {}
    for item in _all_writes(store):
        earlier = latest.get(item.change.path)
        before = earlier.before if earlier and item.before == earlier.digest else item.before
        digests = (*earlier.earlier, earlier.digest) if earlier else ()
        latest[item.change.path] = replace(item, before=before, earlier=digests)
    return list(latest.values())


def with_states(store: Store, items: Sequence[PendingFile]) -> list[tuple[PendingFile, State]]:
    """Pair each pending file with what has become of it since gitmem wrote it.

    ready: unchanged, and not committed. edited: changed by someone else. committed: HEAD has it.
    missing: gone. undone: put back as it was, as by a git abort. discarded: likewise, but a new
    file that was committed or never staged, so that a person may have meant to remove it.
    """
    unsaved = uncommitted(store, [item.change.path for item in items])
    states: list[State] = []
    for item in items:
        digest = digest_of(store.read(item.change.path))
        if item.content and digest == item.before:
            states.append("undone" if digest or _was_only_staged(store, item) else "discarded")
        elif digest is None:
            states.append("missing")
        elif item.change.path not in unsaved:
            states.append("committed")
        else:
            states.append("ready" if digest in (item.digest, *item.earlier) else "edited")
    return list(zip(items, states, strict=True))


def uncommitted(store: Store, paths: Sequence[str]) -> set[str]:
    """Return the paths whose file exists and differs from HEAD's."""
    present = [path for path in paths if layout.inside(store.repo.root, path).is_file()]
    if not present:
        return set()
    committed = files_at(store.repo, store.repo.head(), *present)
    return {
        path
        for path, oid in zip(present, hash_files(store.repo, present), strict=True)
        if path not in committed or committed[path].oid != oid
    }


def remove_pending(store: Store, paths: Sequence[str]) -> None:
    done = set(paths)
    for batch in {item.batch for item in _all_writes(store) if item.change.path in done}:
        # If the folder is read-only now, a later command removes the entry.
        with suppress(OSError):
            record = json.loads(batch.read_bytes())
            record["files"] = [f for f in record["files"] if f["change"]["path"] not in done]
            if record["files"]:
                write_atomically(batch, json.dumps(record).encode())
            else:
                batch.unlink()


def _was_only_staged(store: Store, item: PendingFile) -> bool:
    """Whether a new file was staged (git has its blob) but not committed. An abort deletes it."""
    content = (item.content or "").encode("latin-1")
    return is_stored(store.repo, content) and not file_history(store.repo, item.change.path)


def _all_writes(store: Store) -> list[PendingFile]:
    """Read every batch, oldest first. A damaged one is reported and renamed."""
    batches: list[Path] = []
    for state_folder in store.state.existing_folders():
        with suppress(OSError):
            batches += _folder(store, state_folder).glob("*.json")
    items = []
    for batch in sorted(batches, key=lambda batch: batch.name):
        try:
            record = json.loads(batch.read_bytes())
            common = {"branch": record["branch"], "held": record["held"], "batch": batch}
            items += [
                PendingFile(**file | common | {"change": Change(**file["change"])})
                for file in record["files"]
            ]
        except FileNotFoundError:
            continue
        except (ValueError, KeyError, TypeError):
            store.reporter.notice(
                "Part of the pending list was damaged. No learning is lost: "
                "`gitmem status` lists the uncommitted ones."
            )
            with suppress(OSError):
                batch.rename(batch.with_suffix(".corrupt.bak"))
    return items


def _folder(store: Store, state_folder: Path) -> Path:
    return state_folder / "pending" / store.state.worktree_name
