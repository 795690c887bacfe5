"""`gitmem setup`: choose the clients, edit their settings, and report what changed."""

import os
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from gitmem.clients import CLIENTS, all_clients
from gitmem.clients.base import Client
from gitmem.filesystem.programs import find_program
from gitmem.model.errors import GitmemError
from gitmem.model.text import did_you_mean
from gitmem.promotion.files import CommitFiles, WorkFiles
from gitmem.setup.client_settings import ClientSettings
from gitmem.setup.server_entry import variables_to_pass
from gitmem.setup.settings_files import Contents, SettingsFiles
from gitmem.store.audit import audit
from gitmem.store.clone_state import CAPTURE_SETTING
from gitmem.store.store import Store
from gitmem.store.write_lock import write_lock

Action = Literal["created", "changed", "unchanged", "removed"]


@dataclass(frozen=True, kw_only=True)
class SetupFile:
    path: str
    action: Action


@dataclass(frozen=True, kw_only=True)
class ClientSetup:
    """What setup did for one client. `next_step` is left to the user, since it grants trust."""

    name: str
    files: tuple[SetupFile, ...]
    guard: bool
    next_step: str | None


@dataclass(frozen=True, kw_only=True)
class SetupResult:
    """What setup did. `changed` are the files written or deleted, or that would be in a dry run."""

    clients: tuple[ClientSetup, ...]
    changed: tuple[str, ...]
    diff: str
    dry_run: bool
    # Whether this clone's hooks read transcripts, and whether `deliver` has a build gate.
    capture: bool = False
    has_gate: bool = False


def connect(
    store: Store,
    clients: Sequence[str],
    *,
    dry_run: bool,
    remove: bool,
    guard: bool | None,
    program: str | None,
    capture: bool | None,
) -> SetupResult:
    if remove and guard is not None:
        message = "the guard cannot be set while gitmem is being removed"
        raise GitmemError("usage", message, "To turn off only the guard, use --no-guard alone.")
    repo, is_given, named = store.repo, program is not None, _named_clients(clients)
    program = _program_path("gitmem" if program is None else program)
    if capture is None:
        capture = CAPTURE_SETTING not in repo.config or repo.enabled(CAPTURE_SETTING)
    with nullcontext() if dry_run else write_lock(store):
        files = _settings_files(store)
        if remove:
            editors = _remove(files, [client.name for client in named], program)
            contents = {path: files.restored(path, new) for path, new in files.edited().items()}
        else:
            chosen = named or _required_clients(repo.root)
            editors = [ClientSettings(files, client, program) for client in chosen]
            programs = [program] if is_given else [editor.reuse_program() for editor in editors]
            for editor in editors:
                editor.read_programs()
            for editor in editors:
                editor.add(guard, variables_to_pass(repo.config), capture=capture)
            contents = files.edited()
        outcomes = tuple(_outcome(editor, files, contents, remove) for editor in editors)
        notices = [notice for editor in editors for notice in editor.notices]
        if not remove:
            notices += _warnings(files, contents, programs)
        diff = files.diff(contents)
        if contents and not dry_run:
            _save(store, files, contents, program, remove=remove)
        if remove:
            # The other clients' hooks may still capture.
            capture = bool(named) and repo.enabled(CAPTURE_SETTING)
        if not dry_run and not remove:
            if repo.ask("config", "--local", CAPTURE_SETTING, str(capture).lower()) is None:
                notices.append(
                    f"Git's config cannot be written, so {CAPTURE_SETTING} is as it was."
                )
                capture = repo.enabled(CAPTURE_SETTING)
        elif not dry_run and not named and repo.enabled(CAPTURE_SETTING):
            repo.ask("config", "--local", "--unset", CAPTURE_SETTING)
    for notice in dict.fromkeys(notices):
        store.reporter.notice(notice)
    return SetupResult(
        clients=outcomes,
        changed=tuple(contents),
        diff=diff,
        dry_run=dry_run,
        capture=capture,
        has_gate=bool(repo.config.get("gitmem.check", "").strip()),
    )


def set_up_clients(store: Store) -> dict[Client, bool]:
    """Return the clients that are set up, and whether `setup` would update each one's settings."""
    clients = {}
    for client in all_clients():
        files = _settings_files(store)
        editor = ClientSettings(files, client, "gitmem")
        if editor.is_set_up():
            editor.update(variables_to_pass(store.repo.config))
            clients[client] = bool(files.edited())
    return clients


def _settings_files(store: Store) -> SettingsFiles:
    return SettingsFiles(store, WorkFiles(store.repo, CommitFiles(store.repo, store.repo.head())))


def _named_clients(names: Sequence[str]) -> list[Client]:
    wanted = [name.lower() for name in names]
    for name in wanted:
        if name not in CLIENTS:
            hint = f"{did_you_mean(name, CLIENTS)}The clients are: {', '.join(CLIENTS)}."
            raise GitmemError("unknown_client", f"there is no client named {name!r}", hint)
    return [client for client in all_clients() if client.name in wanted]


def detected_clients(root: Path) -> list[Client]:
    """Return the clients that a repository has files for, or else those that are installed."""
    used, installed = [], []
    for client in all_clients():
        if any(os.path.lexists(root / path) for path in client.marker_paths):
            used.append(client)
        has_home_folder = os.path.isdir(os.path.expanduser(f"~/.{client.name}"))
        if has_home_folder or any(map(find_program, client.programs)):
            installed.append(client)
    return used or installed


def _required_clients(root: Path) -> list[Client]:
    if not (clients := detected_clients(root)):
        message = "no agent client was found in this repository, on PATH or in your home folder"
        raise GitmemError("no_client", message, f"Name one: gitmem setup {'|'.join(CLIENTS)}")
    return clients


def _program_path(given: str) -> str:
    """Validate `--program` and make a path absolute, since hooks run in the agent's folder."""
    if not given.strip() or not given.isprintable():
        hint = "Give --program the path of the gitmem program."
        raise GitmemError("invalid_program", f"{given!r} is not the name of a program", hint)
    if not os.path.dirname(given):
        return given
    return Path(os.path.abspath(os.path.expanduser(given))).as_posix()


def _remove(files: SettingsFiles, named: Sequence[str], program: str) -> list[ClientSettings]:
    """Take gitmem out of the named clients' settings, or all. Return the editors that took part."""
    everyone = [ClientSettings(files, client, program) for client in all_clients()]
    if named:
        leaving = [editor for editor in everyone if editor.client.name in named]
        for editor in leaving:
            editor.read_programs()
        for editor in leaving:
            editor.remove([other for other in everyone if other not in leaving], named=True)
        return leaving
    leaving = [editor for editor in everyone if editor.is_set_up()]
    for editor in leaving:
        editor.remove((), named=False)
    # An entry in a shared file may be all that is left of a client.
    for editor in [editor for editor in everyone if editor not in leaving]:
        before = files.edited()
        editor.remove((), named=False)
        if files.edited() != before:
            leaving.append(editor)
    return leaving


def _save(
    store: Store, files: SettingsFiles, contents: Contents, program: str, *, remove: bool
) -> None:
    # The audit log needs the config, and an error in that must show before the first write.
    _ = store.config
    stripped = {} if remove else _simulate_removal(files, contents, program)
    files.write(contents)
    for path in contents:
        if remove:
            files.delete_backup(path)
        elif path in stripped:
            files.back_up(path, stripped[path])
    audit(store, "setup-remove" if remove else "setup", paths=list(contents))


def _simulate_removal(files: SettingsFiles, contents: Contents, program: str) -> Contents:
    """Return what `--remove` would leave of each file that did not have gitmem before."""

    def without_gitmem(texts: Contents) -> Contents:
        simulated = files.simulate(texts)
        _remove(simulated, (), program)
        return simulated.edited()

    known = without_gitmem({path: files.before[path] for path in contents})
    return {path: data for path, data in without_gitmem(contents).items() if path not in known}


def _outcome(
    editor: ClientSettings, files: SettingsFiles, contents: Contents, remove: bool
) -> ClientSetup:
    def action(target: str | None) -> Action:
        if target is None or target not in contents:
            return "unchanged"
        if contents[target] is None:
            return "removed"
        return "created" if files.before[target] is None else "changed"

    paths = dict.fromkeys(editor.paths)
    return ClientSetup(
        name=editor.client.name,
        files=tuple(SetupFile(path=path, action=action(files.resolve(path))) for path in paths),
        guard=editor.guard,
        next_step=None if remove else editor.client.next_step,
    )


def _warnings(files: SettingsFiles, contents: Contents, programs: list[str]) -> Iterator[str]:
    for program in (program for program in programs if not find_program(program)):
        problem = "is not a program that can be run" if "/" in program else "is not on PATH"
        yield f"{program} {problem}, so the clients cannot start it. Give its path with --program."
    for client in all_clients():
        for file in client.server_files:
            is_new = file.path in contents and files.before[file.path] is None
            if is_new and file.fallback and files.exists(file.fallback):
                yield (
                    f"{client.title} reads the new {file.path} in place of {file.fallback}."
                    " Copy over the servers that it should keep."
                )
