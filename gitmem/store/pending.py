"""Files that gitmem wrote and has yet to commit.

Each write is one file on the list, so a sandboxed process can add to it from another folder.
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
from gitmem.git.history import file_history
from gitmem.git.objects import files_at, is_stored
from gitmem.git.safety import operation_in_progress, working_branch
from gitmem.git.worktree import hash_files
from gitmem.store import layout
from gitmem.store.changes import Change
from gitmem.store.store import Store

# ready: as gitmem wrote it. undone: an abort took it back. discarded: an abort or the user did.
State = Literal["ready", "undone", "discarded", "edited", "missing", "committed"]


@dataclass(frozen=True, kw_only=True)
class PendingFile:
    """`before` and `content` are kept for writes that an abort could take back.

    `earlier` has the digests of the writes before it, one of which stands if this one was cut off.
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
    # A stash under autocrlf gives the file back with other line endings.
    return (data and hashlib.sha256(data.replace(b"\r\n", b"\n")).hexdigest()) or None


def add_pending(
    store: Store, changes: Sequence[Change], contents: Mapping[str, bytes], *, held: bool
) -> Path:
    """Call this before writing the files, so that a kill in between loses none."""
    at_risk = operation_in_progress(store.repo) is not None
    files = [
        {
            "change": asdict(change),
            "digest": digest_of(contents[change.path]),
            "before": digest_of(store.read(change.path)) if at_risk else None,
            "content": contents[change.path].decode("latin-1") if at_risk else None,
        }
        for change in changes
    ]
    record = {"branch": working_branch(store.repo), "held": held, "files": files}
    batch = _folder(store, store.state.folder) / f"{time.time_ns()}-{os.getpid()}.json"
    write_atomically(batch, json.dumps(record).encode())
    return batch


def read_pending(store: Store) -> list[PendingFile]:
    """This work tree's files, oldest first, each with its latest write."""
    latest: dict[str, PendingFile] = {}
    for item in _all_writes(store):
        earlier = latest.get(item.change.path)
        before = earlier.before if earlier and item.before == earlier.digest else item.before
        digests = (*earlier.earlier, earlier.digest) if earlier else ()
        latest[item.change.path] = replace(item, before=before, earlier=digests)
    return list(latest.values())


def states_of(store: Store, items: Sequence[PendingFile]) -> list[State]:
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
    return states


def uncommitted(store: Store, paths: Sequence[str]) -> set[str]:
    """Those of the paths whose file is not as HEAD has it."""
    present = [path for path in paths if layout.inside(store.repo.root, path).is_file()]
    if not present:
        return set()
    head = store.repo.head()
    committed = files_at(store.repo, head, *present) if head else {}
    return {
        path
        for path, oid in zip(present, hash_files(store.repo, present), strict=True)
        if path not in committed or committed[path].oid != oid
    }


def forget_pending(store: Store, paths: Sequence[str]) -> None:
    settled = set(paths)
    for batch in {item.batch for item in _all_writes(store) if item.change.path in settled}:
        # A batch in a folder that is read-only just now is found settled on a later visit.
        with suppress(OSError):
            record = json.loads(batch.read_bytes())
            record["files"] = [f for f in record["files"] if f["change"]["path"] not in settled]
            if record["files"]:
                write_atomically(batch, json.dumps(record).encode())
            else:
                batch.unlink()


def _was_only_staged(store: Store, item: PendingFile) -> bool:
    """An abort deletes a new file only if `git add` took it in, which leaves its blob behind."""
    content = (item.content or "").encode("latin-1")
    return is_stored(store.repo, content) and not file_history(store.repo, item.change.path)


def _all_writes(store: Store) -> list[PendingFile]:
    batches = [b for place in store.state.places_in_use() for b in _batches(_folder(store, place))]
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


def _batches(folder: Path) -> list[Path]:
    try:
        return [path for path in folder.iterdir() if path.suffix == ".json"]
    except OSError:
        return []


def _folder(store: Store, place: Path) -> Path:
    return place / "pending" / store.state.worktree_name
