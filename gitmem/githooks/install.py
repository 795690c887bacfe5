"""Adding one line to each git hook, and taking it out again.

The line calls a script in the git directory and does nothing where there is none, so it is also
safe in hook files that a team shares.
"""

import os
import re
import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from gitmem.anchors.anchored_files import write_anchored_files
from gitmem.filesystem.append_log import read_or_nothing
from gitmem.filesystem.atomic import write_atomically
from gitmem.git.repository import Repository
from gitmem.model.bundle import bundled
from gitmem.store import layout
from gitmem.store.audit import audit
from gitmem.store.clone_state import scripts_folder
from gitmem.store.store import Store
from gitmem.store.write_lock import write_lock

NAMES = ("pre-commit", "post-commit", "post-merge", "post-checkout", "post-rewrite", "pre-push")

_SCRIPTS = (*NAMES, "merge-driver", "common.sh")
_HEADER = b"#!/bin/sh\n# Made by `gitmem hooks install`.\n"
_OF_LFS = ("post-commit", "post-merge", "post-checkout", "pre-push")
_SET_ASIDE = ".before-gitmem"
_SHELL = re.compile(rb"#![^\r\n]*[/ ](?:ba|da|k|z)?sh(?: [^\r\n]*)?\n")
_KNOWS_ITS_NAME = re.compile(
    rb"\$\{?0|BASH_SOURCE|argv|__FILE__|__file__|__filename|PROGRAM_NAME|import\.meta"
)
_LEFTHOOK_FILES = ("lefthook.*", ".lefthook.*", "lefthook-local.*", ".lefthook-local.*")
_ATTRIBUTES = f"{layout.LEARNINGS}/**/*.y*ml merge=gitmem\n".encode()
_DRIVER = (
    's="$(git rev-parse --git-common-dir)/gitmem/hooks/merge-driver"; '
    'if [ -f "$s" ]; then sh "$s" %O %A %B; else git merge-file %A %O %B; fi'
)


@dataclass(frozen=True, kw_only=True)
class HookState:
    """`reached` says that git gets to gitmem's part. If not, put `lines` in the file `path`."""

    name: str
    reached: bool
    path: str
    lines: str | None = None


def install_hooks(store: Store, *, merge_driver: bool = False) -> list[HookState]:
    repo = store.repo
    with write_lock(store):
        for name in _SCRIPTS:
            # A checkout with converted line endings would not run.
            _put(scripts_folder(repo) / name, bundled("hooks", name).replace(b"\r\n", b"\n"))
        _put(scripts_folder(repo) / "python", os.fsencode(Path(sys.executable).as_posix()) + b"\n")
        folder = _hooks_folder(repo)
        # Any other folder is the team's, or is shared with other repositories.
        if folder.resolve().is_relative_to(repo.common_dir.resolve()):
            for state in (state for state in hook_states(repo) if not state.reached):
                _add_line(_own_file(folder, state.name), state.name)
        if merge_driver:
            repo.run("config", "merge.gitmem.driver", _DRIVER)
            if _ATTRIBUTES not in (rules := read_or_nothing(_attributes_file(repo))):
                write_atomically(_attributes_file(repo), _ATTRIBUTES + rules)
    write_anchored_files(store)
    audit(store, "install hooks")
    return hook_states(repo)


def uninstall_hooks(store: Store) -> list[HookState]:
    repo = store.repo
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
        repo.ask("config", "--remove-section", "merge.gitmem")
        if _ATTRIBUTES in (rules := read_or_nothing(_attributes_file(repo))):
            write_atomically(_attributes_file(repo), rules.replace(_ATTRIBUTES, b""))
            if rules == _ATTRIBUTES:
                _attributes_file(repo).unlink()
    audit(store, "uninstall hooks")
    return hook_states(repo)


def hook_states(repo: Repository) -> list[HookState]:
    folder = _hooks_folder(repo)
    return [_state(repo, folder, name) for name in NAMES]


def line_for(name: str, arguments: str = '"$@"') -> str:
    script = f'"$(git rev-parse --git-common-dir)/gitmem/hooks/{name}"'
    return f"[ ! -f {script} ] || sh {script} {arguments} </dev/null || exit 1"


def _state(repo: Repository, folder: Path, name: str) -> HookState:
    hook, file = _text_of(folder / name), _own_file(folder, name)
    readers, lines = [file], line_for(name)
    is_run = os.access(folder / name, os.X_OK) and (file.name == name or os.access(file, os.X_OK))
    if folder.name == "_" and (folder / "h").exists():
        readers = [file := folder.parent / name]
    elif _is_lefthooks(hook):
        readers = [path for pattern in _LEFTHOOK_FILES for path in repo.root.glob(pattern)]
        file = next(iter(readers), repo.root / "lefthook.yml")
        lines = f"{name}:\n  commands:\n    gitmem:\n      run: '{line_for(name, '{0}')}'"
    mention = f"gitmem/hooks/{name}".encode()
    called = any(mention in _text_of(path) for path in readers)
    reached = is_run and called and (scripts_folder(repo) / name).exists()
    if file.name.endswith(".legacy"):
        hook_id = b"gitmem" if name == "pre-commit" else f"gitmem-{name}".encode()
        config = _text_of(repo.root / ".pre-commit-config.yaml")
        reached = reached or bool(re.search(rb"id\"?: *[\"']?%s(?![\w-])" % hook_id, config))
    path = file.relative_to(repo.root) if file.is_relative_to(repo.root) else file
    return HookState(
        name=name, reached=reached, path=path.as_posix(), lines=None if reached else lines
    )


def _own_file(folder: Path, name: str) -> Path:
    """The pre-commit framework rewrites its script, but runs the one that it has set aside."""
    is_frameworks = b"File generated by pre-commit" in _text_of(folder / name)
    return folder / (f"{name}.legacy" if is_frameworks else name)


def _add_line(file: Path, name: str) -> None:
    """Ours comes first, so that an `exit` or an `exec` cannot skip it."""
    line, old = f"{line_for(name)}\n".encode(), _text_of(file)
    aside = file.with_name(name + _SET_ASIDE)
    if line in old or _is_lefthooks(old):
        return
    if not os.path.lexists(file):
        _put(file, _HEADER + line + _call_of_lfs(name))
    elif (shell := _SHELL.match(old)) and os.access(file, os.X_OK) and not file.is_symlink():
        write_atomically(file, shell[0] + line + old[shell.end() :])
    elif not (_KNOWS_ITS_NAME.search(old) or b"\0" in old or os.path.lexists(aside)):
        file.rename(aside)
        _put(file, _HEADER + line + _call_of(aside))


def _remove_line(file: Path, name: str) -> None:
    line, aside = f"{line_for(name)}\n".encode(), file.with_name(name + _SET_ASIDE)
    if file.is_symlink() or line not in (old := _text_of(file)):
        return
    rest = old.replace(line, b"")
    if rest == _HEADER + _call_of(aside) and os.path.lexists(aside):
        aside.replace(file)
    elif rest == _HEADER + _call_of_lfs(name):
        file.unlink()
    else:
        write_atomically(file, rest)


def _call_of(aside: Path) -> bytes:
    script = f'"$(dirname "$0")/{aside.name}"'
    return f'[ ! -x {script} ] || exec {script} "$@"\n'.encode()


def _call_of_lfs(name: str) -> bytes:
    """Git LFS adds its hooks only where there are none, and without them it uploads nothing."""
    in_use = '-d "$(git rev-parse --git-common-dir)/lfs/objects"'
    return f'[ ! {in_use} ] || git lfs {name} "$@"\n'.encode() * (name in _OF_LFS)


def _put(file: Path, data: bytes) -> None:
    if _text_of(file) != data:
        write_atomically(file, data)
        file.chmod(0o755)


def _is_lefthooks(hook: bytes) -> bool:
    """It rewrites these whenever its config changes."""
    return b"call_lefthook" in hook


def _hooks_folder(repo: Repository) -> Path:
    return repo.root / os.fsdecode(repo.run("rev-parse", "--git-path", "hooks")).removesuffix("\n")


def _attributes_file(repo: Repository) -> Path:
    return repo.common_dir / "info" / "attributes"


def _text_of(file: Path) -> bytes:
    try:
        return file.read_bytes() if file.is_file() else b""
    except OSError:
        return b""
