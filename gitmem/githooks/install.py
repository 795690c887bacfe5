"""Installing and removing gitmem's one line in each git hook.

The line calls a script in the git directory and does nothing if there is none, so it is also safe
in hook files that a team shares.
"""

import os
import re
import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from gitmem.anchors.staleness import write_anchored_files
from gitmem.filesystem.append_log import read_or_empty
from gitmem.filesystem.atomic import write_atomically
from gitmem.git.repository import Repository
from gitmem.model.schemas import bundled
from gitmem.promotion.merge_setup import remove_block_driver
from gitmem.store import layout
from gitmem.store.audit import audit
from gitmem.store.clone_state import scripts_folder
from gitmem.store.store import Store
from gitmem.store.write_lock import write_lock

NAMES = ("pre-commit", "post-commit", "post-merge", "post-checkout", "post-rewrite", "pre-push")

_SCRIPTS = (*NAMES, "merge-driver", "common.sh")
_HEADER = b"#!/bin/sh\n# Made by `gitmem hooks install`.\n"
_LFS_HOOKS = ("post-commit", "post-merge", "post-checkout", "pre-push")
_BACKUP_SUFFIX = ".before-gitmem"
_SHELL = re.compile(rb"#![^\r\n]*[/ ](?:ba|da|k|z)?sh(?: [^\r\n]*)?\n")
_READS_OWN_NAME = re.compile(
    rb"\$\{?0|BASH_SOURCE|argv|__FILE__|__file__|__filename|PROGRAM_NAME|import\.meta"
)
# In each hook that lefthook wrote. It rewrites those when its config changes.
_LEFTHOOK_MARK = b"call_lefthook"
_LEFTHOOK_FILES = ("lefthook.*", ".lefthook.*", "lefthook-local.*", ".lefthook-local.*")
_ATTRIBUTES = f"{layout.LEARNINGS}/**/*.y*ml merge=gitmem\n".encode()
_DRIVER = (
    's="$(git rev-parse --git-common-dir)/gitmem/hooks/merge-driver"; '
    'if [ -f "$s" ]; then sh "$s" %O %A %B; else git merge-file %A %O %B; fi'
)


@dataclass(frozen=True, kw_only=True)
class HookState:
    """Whether git runs gitmem's hook (`reached`). If not, put `lines` in the file `path`."""

    name: str
    reached: bool
    path: str
    lines: str | None = None


def install_hooks(store: Store, *, merge_driver: bool = False) -> list[HookState]:
    repo, attributes = store.repo, store.repo.common_dir / "info/attributes"
    scripts = scripts_folder(repo)
    with write_lock(store):
        for name in _SCRIPTS:
            # A script with CRLF line endings would not run.
            _write_script(scripts / name, bundled("hooks", name).replace(b"\r\n", b"\n"))
        _write_script(scripts / "python", os.fsencode(Path(sys.executable).as_posix()) + b"\n")
        folder = _hooks_folder(repo)
        # A hooks folder elsewhere is shared with the team or other repositories: leave it alone.
        if folder.resolve().is_relative_to(repo.common_dir.resolve()):
            for state in (state for state in hook_states(repo) if not state.reached):
                _add_line(_hook_file(folder, state.name), state.name)
        if merge_driver:
            repo.run("config", "merge.gitmem.driver", _DRIVER)
            rules = read_or_empty(attributes)
            if _ATTRIBUTES not in rules:
                write_atomically(attributes, _ATTRIBUTES + rules)
    write_anchored_files(store)
    audit(store, "install hooks")
    return hook_states(repo)


def uninstall_hooks(store: Store) -> list[HookState]:
    repo, attributes = store.repo, store.repo.common_dir / "info/attributes"
    with write_lock(store):
        for folder in {_hooks_folder(repo), repo.common_dir / "hooks"}:
            if folder.resolve().is_relative_to(repo.common_dir.resolve()):
                for name in NAMES:
                    _remove_line(folder / name, name)
                    _remove_line(folder / f"{name}.legacy", name)
        for name in (*_SCRIPTS, "python"):
            (scripts_folder(repo) / name).unlink(missing_ok=True)
        with suppress(OSError):
            scripts_folder(repo).rmdir()
        remove_block_driver(repo)
        repo.ask("config", "--remove-section", "merge.gitmem")
        rules = read_or_empty(attributes)
        if rules == _ATTRIBUTES:
            attributes.unlink()
        elif _ATTRIBUTES in rules:
            write_atomically(attributes, rules.replace(_ATTRIBUTES, b""))
    audit(store, "uninstall hooks")
    return hook_states(repo)


def hook_states(repo: Repository) -> list[HookState]:
    folder = _hooks_folder(repo)
    return [_state(repo, folder, name) for name in NAMES]


def line_for(name: str, arguments: str = '"$@"') -> str:
    script = f'"$(git rev-parse --git-common-dir)/gitmem/hooks/{name}"'
    return f"[ ! -f {script} ] || sh {script} {arguments} </dev/null || exit 1"


def _state(repo: Repository, folder: Path, name: str) -> HookState:
    hook, file = _read(folder / name), _hook_file(folder, name)
    readers, lines = [file], line_for(name)
    is_run = os.access(folder / name, os.X_OK) and (file.name == name or os.access(file, os.X_OK))
    if folder.name == "_" and (folder / "h").exists():
        # husky runs the scripts in the folder above its own.
        file = folder.parent / name
        readers = [file]
    elif _LEFTHOOK_MARK in hook:
        readers = [path for pattern in _LEFTHOOK_FILES for path in repo.root.glob(pattern)]
        file = next(iter(readers), repo.root / "lefthook.yml")
        lines = f"{name}:\n  commands:\n    gitmem:\n      run: '{line_for(name, '{0}')}'"
    mention = f"gitmem/hooks/{name}".encode()
    called = any(mention in _read(path) for path in readers)
    reached = is_run and called and (scripts_folder(repo) / name).exists()
    if file.name.endswith(".legacy"):
        hook_id = b"gitmem" if name == "pre-commit" else f"gitmem-{name}".encode()
        config = _read(repo.root / ".pre-commit-config.yaml")
        reached = reached or bool(re.search(rb"id\"?: *[\"']?%s(?![\w-])" % hook_id, config))
    path = file.relative_to(repo.root) if file.is_relative_to(repo.root) else file
    missing = None if reached else lines
    return HookState(name=name, reached=reached, path=path.as_posix(), lines=missing)


def _hook_file(folder: Path, name: str) -> Path:
    """Return the file for our line: NAME.legacy if the pre-commit framework owns the hook."""
    is_frameworks = b"File generated by pre-commit" in _read(folder / name)
    return folder / (f"{name}.legacy" if is_frameworks else name)


def _add_line(file: Path, name: str) -> None:
    """Put our line first in a hook, so that an `exit` or an `exec` cannot skip it."""
    line, old = f"{line_for(name)}\n".encode(), _read(file)
    backup = file.with_name(name + _BACKUP_SUFFIX)
    if line in old or _LEFTHOOK_MARK in old:
        return
    shell = _SHELL.match(old)
    if not os.path.lexists(file):
        _write_script(file, _HEADER + line + _lfs_call(name))
    elif shell and os.access(file, os.X_OK) and not file.is_symlink():
        write_atomically(file, shell[0] + line + old[shell.end() :])
    elif not (_READS_OWN_NAME.search(old) or b"\0" in old or os.path.lexists(backup)):
        file.rename(backup)
        _write_script(file, _HEADER + line + _backup_call(backup))


def _remove_line(file: Path, name: str) -> None:
    line, backup = f"{line_for(name)}\n".encode(), file.with_name(name + _BACKUP_SUFFIX)
    old = _read(file)
    if file.is_symlink() or line not in old:
        return
    rest = old.replace(line, b"")
    if rest == _HEADER + _backup_call(backup) and os.path.lexists(backup):
        backup.replace(file)
    elif rest == _HEADER + _lfs_call(name):
        file.unlink()
    else:
        write_atomically(file, rest)


def _backup_call(backup: Path) -> bytes:
    script = f'"$(dirname "$0")/{backup.name}"'
    return f'[ ! -x {script} ] || exec {script} "$@"\n'.encode()


def _lfs_call(name: str) -> bytes:
    """Return the line that calls Git LFS, which will not install its hook over ours."""
    if name not in _LFS_HOOKS:
        return b""
    in_use = '-d "$(git rev-parse --git-common-dir)/lfs/objects"'
    return f'[ ! {in_use} ] || git lfs {name} "$@"\n'.encode()


def _write_script(file: Path, data: bytes) -> None:
    if _read(file) != data:
        write_atomically(file, data)
        file.chmod(0o755)


def _hooks_folder(repo: Repository) -> Path:
    return repo.root / os.fsdecode(repo.run("rev-parse", "--git-path", "hooks")).removesuffix("\n")


def _read(file: Path) -> bytes:
    try:
        return file.read_bytes() if file.is_file() else b""
    except OSError:
        return b""
