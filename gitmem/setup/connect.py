"""Adding gitmem to agent clients' settings, and taking it out again."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Literal

from gitmem.clients.definitions import CLIENTS, Client
from gitmem.model.errors import GitmemError
from gitmem.setup import backups, detect
from gitmem.setup.client_settings import Wiring
from gitmem.setup.hook_commands import program_to_run
from gitmem.setup.settings_files import Contents, SettingsFiles
from gitmem.store.audit import audit
from gitmem.store.store import Store
from gitmem.store.write_lock import write_lock

Action = Literal["created", "changed", "unchanged", "removed"]


@dataclass(frozen=True, kw_only=True)
class SetupFile:
    path: str
    action: Action


@dataclass(frozen=True, kw_only=True)
class ClientSetup:
    """`next_step` is what only the user can do, since it grants trust."""

    name: str
    files: tuple[SetupFile, ...]
    guard: bool
    next_step: str | None


@dataclass(frozen=True, kw_only=True)
class SetupResult:
    """`changed` are the files that were written or deleted, or in a dry run would be."""

    clients: tuple[ClientSetup, ...]
    changed: tuple[str, ...]
    diff: str
    dry_run: bool


def connect(
    store: Store,
    clients: Sequence[str],
    *,
    dry_run: bool,
    remove: bool,
    guard: bool | None,
    program: str | None,
) -> SetupResult:
    if remove and guard is not None:
        message = "the guard cannot be set while gitmem is being removed"
        raise GitmemError("usage", message, "To turn off only the guard, use --no-guard alone.")
    is_given, named = program is not None, detect.named(clients)
    program = program_to_run("gitmem" if program is None else program)
    with nullcontext() if dry_run else write_lock(store):
        files = SettingsFiles.in_work_tree(store)
        if remove:
            wirings = _remove(files, named, program)
            contents = {p: backups.restored(store, p, new) for p, new in files.edited().items()}
        else:
            chosen = named or detect.detected(store.repo.root)
            wirings = [Wiring(files, client, program) for client in chosen]
            programs = [program] if is_given else [wiring.keep_program() for wiring in wirings]
            _add(wirings, guard)
            contents = files.edited()
        outcomes = tuple(_outcome(wiring, files, contents, remove) for wiring in wirings)
        notices = [notice for wiring in wirings for notice in wiring.notices]
        if not remove:
            notices += _pitfalls(files, contents, programs)
        diff = files.diff(contents)
        if contents and not dry_run:
            _save(store, files, contents, program, remove=remove)
    for notice in dict.fromkeys(notices):
        store.reporter.notice(notice)
    return SetupResult(clients=outcomes, changed=tuple(contents), diff=diff, dry_run=dry_run)


def _add(wirings: Sequence[Wiring], guard: bool | None) -> None:
    for wiring in wirings:
        wiring.learn_programs()
    for wiring in wirings:
        wiring.add(guard)


def _remove(files: SettingsFiles, named: Sequence[Client], program: str) -> list[Wiring]:
    everyone = [Wiring(files, client, program) for client in CLIENTS]
    if named:
        leaving = [wiring for wiring in everyone if wiring.client in named]
        for wiring in leaving:
            wiring.learn_programs()
        for wiring in leaving:
            wiring.remove([other for other in everyone if other not in leaving], named=True)
        return leaving
    leaving = [wiring for wiring in everyone if wiring.is_set_up()]
    for wiring in leaving:
        wiring.remove((), named=False)
    # An entry in a shared file may be all that is left of a client.
    for wiring in [wiring for wiring in everyone if wiring not in leaving]:
        before = files.edited()
        wiring.remove((), named=False)
        if files.edited() != before:
            leaving.append(wiring)
    return leaving


def _save(
    store: Store, files: SettingsFiles, contents: Contents, program: str, *, remove: bool
) -> None:
    # The audit log needs the config, and a fault in that must show before the first write.
    _ = store.config
    stripped = {} if remove else _rehearse_removal(files, contents, program)
    files.write(contents)
    for path in contents:
        if remove:
            backups.forget(store, path)
        elif path in stripped:
            backups.remember(store, path, files.before[path], stripped[path])
    audit(store, "setup-remove" if remove else "setup", paths=list(contents))


def _rehearse_removal(files: SettingsFiles, contents: Contents, program: str) -> Contents:
    """What a removal would leave of those files that gitmem is new to."""

    def without_gitmem(texts: Contents) -> Contents:
        rehearsal = files.supposing(texts)
        _remove(rehearsal, (), program)
        return rehearsal.edited()

    known = without_gitmem({path: files.before[path] for path in contents})
    return {path: data for path, data in without_gitmem(contents).items() if path not in known}


def _outcome(wiring: Wiring, files: SettingsFiles, contents: Contents, remove: bool) -> ClientSetup:
    def action(target: str | None) -> Action:
        if target is None or target not in contents:
            return "unchanged"
        if contents[target] is None:
            return "removed"
        return "created" if files.before[target] is None else "changed"

    listed = [
        SetupFile(path=p, action=action(files.target(p))) for p in dict.fromkeys(wiring.paths)
    ]
    return ClientSetup(
        name=wiring.client.name,
        files=tuple(listed),
        guard=wiring.guard,
        next_step=None if remove else wiring.client.next_step,
    )


def _pitfalls(files: SettingsFiles, contents: Contents, programs: list[str]) -> Iterator[str]:
    for program in (program for program in programs if not shutil.which(program)):
        fault = "is not a program that can be run" if "/" in program else "is not on PATH"
        yield f"{program} {fault}, so the clients cannot start it. Give its path with --program."
    for file in (file for client in CLIENTS for file in client.servers):
        is_new = file.path in contents and files.before[file.path] is None
        if is_new and file.alternative and files.exists(file.alternative):
            yield (
                f"Copilot CLI reads the new {file.path} in place of {file.alternative}."
                " Copy over the servers that it should keep."
            )
