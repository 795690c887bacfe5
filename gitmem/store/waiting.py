"""The changes that wait for `gitmem propose`, when `commit` is set to propose.

Each is kept as a file's old and new content, so that it can be applied to a work tree for reading,
and to the default branch for a proposal, whatever else has changed in the file since.
"""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from gitmem.git.branches import versions_in, work_trees
from gitmem.git.diff import merge_text
from gitmem.git.objects import as_arguments, blob_id, files_at, read_object, store_blob, store_blobs
from gitmem.git.patch import read_as_text
from gitmem.git.private_refs import change_files, delete_ref, tip_of
from gitmem.git.refs import LOCAL, REMOTE, WAITING_REF, main_remote, read_refs
from gitmem.git.repository import Repository
from gitmem.model.errors import GitmemError
from gitmem.store import layout
from gitmem.store.changes import Change

_LIST, _FORMAT = "waiting.json", 1
# The actions whose text gitmem can make again.
_GENERATED = ("refresh", "synthesize", "set up")


class Conflict(Exception):
    """The file was changed in the same place by someone else."""


@dataclass(kw_only=True)
class WaitingFile:
    """A change from the blob `old` to `new`. None stands for no file, and lines end in LF.

    `origin` is what the work tree had. `proposed` are the versions that a proposal has had, and
    `since` is where the default branch was at first. A promotion's files are not read back.
    """

    changes: list[Change]
    old: str | None
    new: str | None
    origin: str | None
    since: str | None
    proposed: list[str] = field(default_factory=list)
    is_promotion: bool = False
    trailers: list[str] = field(default_factory=list)
    # The default branch has it, and `new` is its version. A work tree may not have pulled yet.
    is_merged: bool = False


class WaitingList:
    """The waiting files by path, brought up to date with the default branch, which is at `tip`."""

    def __init__(self, repo: Repository) -> None:
        self.repo = repo
        self._commit = tip_of(repo, WAITING_REF)
        saved: dict[str, Any] = {"format": _FORMAT, "default": None, "files": {}, "built": []}
        if self._commit:
            saved = json.loads(repo.run("cat-file", "blob", f"{self._commit}:{_LIST}"))
        if saved["format"] != _FORMAT:
            raise GitmemError(
                "newer_format", f"{WAITING_REF} is from a newer gitmem", "Upgrade it."
            )
        # The commits that `propose` has made lately, which it may replace.
        self.built: list[str] = saved["built"]
        self.files = {
            path: WaitingFile(**one | {"changes": [Change(**change) for change in one["changes"]]})
            for path, one in saved["files"].items()
        }
        self._stored = self._blobs()
        self.follow(saved["default"])

    def follow(self, default_name: str | None) -> None:
        """Find what the default branch has merged. The config may be waiting, so it is named."""
        self.default_name = default_name
        self.default = read_refs(self.repo, default_name, "").default
        self.tip = self.default.tip if self.default else None
        current = files_at(self.repo, self.tip, *self.files) if self.files else {}
        self.in_default = {path: file.oid for path, file in current.items() if file.is_regular}
        history = self._history()
        for path, file in self.files.items():
            if not file.is_merged:
                file.is_merged = self._was_merged(path, file, history[path])
            if file.is_merged:
                file.new = self.in_default.get(path)

    def default_places(self) -> list[str]:
        """Return the refs whose move may mean that something was merged."""
        name = self.default.name if self.default else "main"
        return [f"{REMOTE}{main_remote(self.repo) or 'origin'}/{name}", LOCAL + name]

    def unmerged(self) -> dict[str, WaitingFile]:
        return {path: file for path, file in self.files.items() if not file.is_merged}

    def applied_to_default(self, path: str) -> str | None:
        """Return the blob that a proposal has for a file. Raises `Conflict`."""
        file, target = self.files[path], self.in_default.get(path)
        if target in (file.old, file.new) or file.new is None:
            return file.new
        return self._merged(path, file, read_as_text(self.repo, path, target) if target else None)

    def shown(self, path: str) -> str | None:
        """Return the blob that reads see for a file in this work tree."""
        file, data = self.files[path], _on_disk(self.repo.root, path)
        own = self._id_of(data)
        if own in (file.origin, file.new) or (not file.is_merged and own in (file.old, None)):
            return file.new
        try:
            return own if file.is_merged else self._merged(path, file, data)
        except (Conflict, GitmemError):
            return own

    def overlay(self) -> dict[str, str | None]:
        """Return the blobs that reads see in place of this work tree's files."""
        root, read_back = self.repo.root, (p for p, f in self.files.items() if not f.is_promotion)
        shown = {path: self.shown(path) for path in read_back}
        overlay = {p: blob for p, blob in shown.items() if blob != self._id_of(_on_disk(root, p))}
        merged = [path for path in overlay if self.files[path].is_merged]
        # What this branch has pulled and then undone must stay undone.
        if merged and (fork := self.repo.ask("merge-base", "HEAD", self.tip or "HEAD")):
            for path, pulled in files_at(self.repo, fork, *merged).items():
                if pulled.oid == overlay[path]:
                    del overlay[path]
        return overlay

    def add(
        self,
        changes: Sequence[Change],
        contents: Mapping[str, bytes | None],
        committed: Mapping[str, str] | None = None,
    ) -> None:
        """Add new contents, which were made from what reads see. None deletes a file.

        If they are the work tree's own, `committed` has the blobs that they were made from.
        """
        new = self._store(contents)
        if committed is None:
            on_disk = self._store({path: _on_disk(self.repo.root, path) for path in contents})
        else:
            on_disk = {path: committed.get(path) for path in contents}
        shared = self._ever_shared(
            [path for path in contents if on_disk[path] or path in self.files]
        )
        for change in changes:
            path, earlier = change.path, self.files.get(change.path)
            if earlier and new[path]:
                self._refuse_if_hidden(path)
            shown = self.shown(path) if earlier and committed is None else on_disk[path]
            file = WaitingFile(changes=[change], old=shown, new=None, origin=None, since=self.tip)
            if earlier and not earlier.is_merged:
                old = earlier.old if shown == earlier.new else on_disk[path]
                action = earlier.changes[0].action if old is None else change.action
                file = replace(earlier, old=old, changes=[replace(change, action=action)])
            if new[path] and path not in shared and not (earlier and not earlier.is_merged):
                # Only this clone's own commits have the file, so all of it is proposed.
                file.old = None
            self.files[path] = replace(file, new=new[path], origin=on_disk[path])
            if new[path] == file.old:
                del self.files[path]

    def set_promotion(
        self,
        old: Mapping[str, bytes | None],
        new: Mapping[str, bytes | None],
        changes: Sequence[Change],
        trailers: Sequence[str],
    ) -> None:
        """Replace the waiting promotion by one from the default branch's files to these."""
        self.files = {path: file for path, file in self.files.items() if not file.is_promotion}
        before, after = self._store(old), self._store(new)
        for path in new:
            self.files[path] = WaitingFile(
                changes=list(changes),
                old=before[path],
                new=after[path],
                origin=None,
                since=self.tip,
                is_promotion=True,
                trailers=list(trailers),
            )

    def save(self) -> None:
        """Write the list, less what is merged and in every work tree. Hold the write lock."""
        roots = [Path(tree.root) for tree in work_trees(self.repo) if Path(tree.root).is_dir()]
        for path, file in list(self.files.items()):
            is_behind = (self._id_of(_on_disk(root, path)) == file.origin for root in roots)
            is_needed = not file.is_promotion and file.new != file.origin
            if file.is_merged and not (is_needed and any(is_behind)):
                del self.files[path]
        if not (self.files or self.built):
            if self._commit:
                delete_ref(self.repo, WAITING_REF)
            return
        files = {path: asdict(file) for path, file in self.files.items()}
        saved = {"format": _FORMAT, "default": self.default_name, "built": self.built}
        # The blobs are in the tree, so that git keeps them.
        wanted = self._blobs()
        blobs = {f"blobs/{b[:2]}/{b}": b if b in wanted else None for b in wanted ^ self._stored}
        blobs[_LIST] = store_blob(self.repo, json.dumps(saved | {"files": files}).encode())
        change_files(self.repo, WAITING_REF, self._commit, blobs, "keep what waits for a proposal")

    def _ever_shared(self, paths: Sequence[str]) -> set[str]:
        """Return the paths that the default branch has, or had when this branch left it."""
        if not (paths and self.tip):
            return set()
        fork = self.repo.ask("merge-base", "HEAD", self.tip)
        return {*files_at(self.repo, self.tip, *paths), *files_at(self.repo, fork, *paths)}

    def _refuse_if_hidden(self, path: str) -> None:
        """Keep a new edit from replacing a waiting one that reads do not show, for a conflict."""
        file, data = self.files[path], _on_disk(self.repo.root, path)
        is_shown = self._id_of(data) in (file.origin, file.old, file.new, None)
        if is_shown or file.is_merged or file.changes[0].action in _GENERATED:
            return
        try:
            self._merged(path, file, data)
        except Conflict:
            message = f"your earlier change to {path} conflicts with this work tree's version"
            hint = f"`git show {str(file.new)[:12]}` has it. Then: gitmem propose --discard {path}"
            raise GitmemError("conflict", message, hint) from None

    def _blobs(self) -> set[str]:
        # A deletion needs no content, and may be of a learning that was forgotten.
        each = ((f.old, f.new, *f.proposed[-1:]) for f in self.files.values() if f.new)
        return {blob for blobs in each for blob in blobs if blob}

    def _history(self) -> dict[str, set[str | None]]:
        """Return the versions that the default branch has had of each file that was proposed."""
        history: dict[str, set[str | None]] = defaultdict(set)
        by_start = defaultdict(list)
        for path, file in self.unmerged().items():
            if file.proposed and self.tip and self.tip != file.since:
                by_start[file.since].append(path)
        for since, paths in by_start.items():
            revisions = [str(self.tip), *([f"^{since}"] if since else [])]
            named = [f":(literal){path}" for path in as_arguments(paths)[0]]
            own = set(paths)
            for version in versions_in(self.repo, revisions, named):
                if version.path in own:
                    history[version.path].add(version.new)
        return history

    def _was_merged(self, path: str, file: WaitingFile, history: Iterable[str | None]) -> bool:
        """Tell whether all of a change is merged. If an earlier version is, start from that."""
        taken = [blob for blob in file.proposed if blob in history]
        if file.old is None and history and not taken:
            # The file is ours, and was edited in its review.
            taken = file.proposed
        if taken:
            file.old = taken[-1]
        try:
            return file.old == file.new or self.applied_to_default(path) == self._in_default(path)
        except (Conflict, GitmemError):
            return False

    def _in_default(self, path: str) -> str | None:
        """Return the default branch's blob, as it would be with our line endings and no filter."""
        blob = self.in_default.get(path)
        if blob in (None, self.files[path].old, self.files[path].new):
            return blob
        return self._id_of(read_as_text(self.repo, path, str(blob)))

    def _merged(self, path: str, file: WaitingFile, target: bytes | None) -> str | None:
        if self._id_of(target) in (file.old, file.new) or file.new is None:
            return file.new
        if target is None or file.old is None:
            raise Conflict
        old, new = (read_object(self.repo, blob) for blob in (file.old, file.new))
        # Two people who add to the end of a note both mean it.
        is_note = path.startswith(f"{layout.WORKSPACE}/") and file.changes[0].action == "update"
        if b"\0" in target:
            raise Conflict
        merged, is_clean = merge_text(self.repo, old, _with_lf(target), new, keep_both=is_note)
        if not is_clean:
            raise Conflict
        return store_blob(self.repo, merged)

    def _store(self, contents: Mapping[str, bytes | None]) -> dict[str, str | None]:
        present = {path: _with_lf(data) for path, data in contents.items() if data is not None}
        return dict.fromkeys(contents) | store_blobs(self.repo, present)

    def _id_of(self, data: bytes | None) -> str | None:
        return None if data is None else blob_id(_with_lf(data), self.repo.object_format)


def _on_disk(root: Path, path: str) -> bytes | None:
    try:
        return layout.inside(root, path).read_bytes()
    except (OSError, GitmemError):
        return None


def _with_lf(data: bytes) -> bytes:
    # A NUL shows UTF-16, where these bytes are not a line's end.
    return data if b"\0" in data else data.replace(b"\r\n", b"\n")
