"""Validate the store's files, and complete hand-written ones."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any

from gitmem.formats.config_file import parse_config
from gitmem.formats.learning_file import ParsedFile, edit_learning, parse_learning
from gitmem.git.history import file_history
from gitmem.git.objects import read_object
from gitmem.git.worktree import staged_files
from gitmem.index.listing import Listing, list_staged, list_work_tree
from gitmem.model import limits
from gitmem.model.dates import iso, now
from gitmem.model.entry import FORMAT_VERSION, entry_from
from gitmem.model.errors import GitmemError
from gitmem.model.findings import Finding, has_errors, warning
from gitmem.store import layout
from gitmem.store.audit import audit
from gitmem.store.store import Store
from gitmem.store.write_lock import write_lock


@dataclass(frozen=True, kw_only=True)
class Validation:
    """The findings, the number of files `checked`, and the paths that were `fixed`."""

    checked: int
    findings: tuple[Finding, ...]
    fixed: tuple[str, ...] = ()

    @property
    def ok(self) -> bool:
        return not has_errors(self.findings)


def validate(store: Store, paths: Sequence[Path], *, staged: bool, fix: bool) -> Validation:
    """Check the named files and folders, or else the whole store."""
    listing = list_staged(store.repo) if staged else list_work_tree(store)
    named = [_name(store, path) for path in paths]

    def wanted(path: str | None) -> bool:
        return not named or any(name == "." or f"{path}/".startswith(f"{name}/") for name in named)

    files, findings = _parse_all(store, listing)
    fixed = [path for path in files if fix and wanted(path) and _complete(store, path, files)]
    findings += _cross_findings(files)
    findings += unread_files(listing)
    checked = sum(map(wanted, files))
    config = _config_bytes(store, staged) if wanted(layout.CONFIG) else None
    if config is not None:
        findings += parse_config(config, layout.CONFIG)[1]
        checked += 1
    findings += [finding for file in files.values() for finding in file.findings]
    findings = [finding for finding in findings if wanted(finding.path)]
    for path, name in zip(paths, named, strict=True):
        if name not in (*files, layout.CONFIG, *listing.links) and not path.is_dir():
            findings += _check_outside_file(path, name)
            checked += 1
    findings.sort(key=lambda finding: (finding.path or "", finding.line or 0))
    return Validation(checked=checked, findings=tuple(findings), fixed=tuple(fixed))


def duplicate_id(id: str, path: str, other: str, line: int | None = None) -> Finding:
    message = f"{id} is also the id of {other}"
    hint = "Delete the id line of the copy, then run `gitmem validate --fix`."
    return Finding(
        kind="duplicate_id", field="id", id=id, path=path, line=line, message=message, hint=hint
    )


def _parse_all(store: Store, listing: Listing) -> tuple[dict[str, ParsedFile], list[Finding]]:
    files, findings = {}, []
    with listing.reader() as read:
        for path in store.reporter.track("Checking", sorted(listing.stamps)):
            try:
                files[path] = parse_learning(read(path), path, audit=True)
            except OSError as error:
                message, hint = f"cannot be read: {error.strerror}", "Check its permissions."
                findings.append(Finding(kind="unreadable", path=path, message=message, hint=hint))
    return files, findings


def _cross_findings(files: dict[str, ParsedFile]) -> Iterator[Finding]:
    """Report duplicate ids, dangling `superseded_by`, and a missing id or date."""
    owners = defaultdict(list)
    for path, file in files.items():
        owners[file.id].append(path)
    for path, file in files.items():
        if file.values is None:
            continue
        warn = partial(warning, path=path, id=file.id)
        if len(owners[file.id]) > 1:
            other = next(owner for owner in owners[file.id] if owner != path)
            yield duplicate_id(file.id, path, other, file.lines.get("id"))
        successor = file.values.get("superseded_by")
        if successor and successor not in owners:
            yield warn(
                kind="dangling_reference",
                field="superseded_by",
                line=file.lines.get("superseded_by"),
                message=f"no learning has the id {successor}",
                hint="Correct the id, or merge the branch that has it.",
            )
        if missing := [name for name in ("id", "created") if name not in file.values]:
            message = f"has no {' or '.join(missing)}"
            hint = "`gitmem validate --fix` fills in the rest."
            yield warn(kind="incomplete", line=1, message=message, hint=hint)


def unread_files(listing: Listing) -> Iterator[Finding]:
    """Report symbolic links and non-YAML files in the learnings folder."""
    for path in listing.links:
        hint = "gitmem follows no links. Put the file itself here."
        yield Finding(kind="symlink", path=path, message="is a symbolic link", hint=hint)
    for path in listing.strays:
        if not path.rpartition("/")[2].upper().startswith("README"):
            message, hint = "is not read", "The name of a learning ends in .yaml or .yml."
            yield warning(kind="not_read", path=path, message=message, hint=hint)


def _complete(store: Store, path: str, files: dict[str, ParsedFile]) -> bool:
    if not _missing_fields(store, path, files[path]):
        return False
    with write_lock(store):
        data = store.read(path) or b""
        missing = _missing_fields(store, path, parse_learning(data, path))
        if not missing:
            return False
        data = edit_learning(data, missing, store.schema_link(path))
        store.write(path, data)
        audit(store, "fix", ids=[files[path].id])
    files[path] = parse_learning(data, path, audit=True)
    return True


def _missing_fields(store: Store, path: str, file: ParsedFile) -> dict[str, Any]:
    if file.values is None:
        return {}
    entry = entry_from(file.values, path)
    complete = {"schema": FORMAT_VERSION, "id": file.id, "type": entry.type, "status": entry.status}
    if entry.created is None:
        history = file_history(store.repo, path)
        born = next((change.time for change in history if change.status in "AC"), None)
        if born is None and (store.repo.root / path).exists():
            born = min(now(), datetime.fromtimestamp(os.path.getmtime(store.repo.root / path), UTC))
        complete["created"] = iso(born or now())
    return {name: value for name, value in complete.items() if name not in file.values}


def _config_bytes(store: Store, staged: bool) -> bytes | None:
    if not staged:
        return store.read(layout.CONFIG)
    file = staged_files(store.repo, layout.CONFIG).get(layout.CONFIG)
    return read_object(store.repo, file.oid) if file else None


def _check_outside_file(path: Path, name: str) -> list[Finding]:
    if not path.is_file():
        raise GitmemError("not_found", f"there is no file {name}", "Check the path.")
    with path.open("rb") as file:
        data = file.read(limits.FILE_BYTES + 1)
    if path.stem == "config":
        return parse_config(data, name)[1]
    return parse_learning(data, name, audit=True).findings


def _name(store: Store, path: Path) -> str:
    full = Path(os.path.abspath(path))
    full = full.parent.resolve() / full.name
    root = store.repo.root.resolve()
    return (full.relative_to(root) if full.is_relative_to(root) else full).as_posix()
