"""The three places that a learning can be in. Each is a git repository with the same layout."""

import os
from collections.abc import Sequence
from pathlib import Path

from gitmem.filesystem.atomic import write_atomically
from gitmem.filesystem.locks import file_lock
from gitmem.git.repository import Repository, create_repository
from gitmem.model.errors import GitmemError
from gitmem.store.layout import WORKSPACE
from gitmem.store.permissions import ALL_TIERS
from gitmem.store.store import Store

_SWITCH = "gitmem.usertier"


def user_folder() -> Path:
    # Clients start MCP servers without XDG_DATA_HOME, so the place is recorded under HOME.
    try:
        return Path(os.fsdecode(_record().read_bytes()).rstrip("\r\n"))
    except OSError:
        data = os.environ.get("XDG_DATA_HOME", "")
        return Path(data, "trw/gitmem") if os.path.isabs(data) else _record().with_name("gitmem")


def create_user_repository() -> Repository:
    from gitmem.git.safety import has_identity

    folder = user_folder()
    if not _is_repository(folder):
        folder.mkdir(0o700, parents=True, exist_ok=True)
        repo = create_repository(folder, {})
        if not has_identity(repo):
            repo.run("config", "user.name", "gitmem")
            repo.run("config", "user.email", "gitmem@localhost")
    write_atomically(_record(), os.fsencode(folder) + b"\n")
    return Repository(folder)


def uses_user_tier(project: Store) -> bool:
    return _SWITCH not in project.repo.config or project.repo.enabled(_SWITCH)


def has_workspace(project: Store) -> bool:
    """Whether there may be notes, the project's or the user's."""
    on_disk = any(os.path.isdir(root / WORKSPACE) for root in (project.repo.root, user_folder()))
    # A sparse checkout may hide them. Its file tells so sooner than git's config does.
    return on_disk or os.path.exists(project.repo.git_dir / "info/sparse-checkout")


def stores_of(project: Store, tiers: Sequence[str] = ALL_TIERS) -> list[Store]:
    own = [store for tier in tiers if tier != "source" and (store := existing_tier(project, tier))]
    accepted = (name.startswith("gitmem.source.") for name in project.repo.config)
    if "source" in tiers and "source" in project.rights.tiers and any(accepted):
        from gitmem.store.sources import mounted_sources

        own += mounted_sources(project)
    return own


def existing_tier(project: Store, tier: str) -> Store | None:
    if tier == "project":
        return project
    if tier not in project.rights.tiers or (tier == "user" and not uses_user_tier(project)):
        return None
    folder = user_folder() if tier == "user" else project.session.store_folder
    if not _is_repository(folder) or folder.samefile(project.repo.root):
        return None
    try:
        store = project.other_tier(folder, tier)
        _ = store.config
    except GitmemError as error:
        project.reporter.notice(f"Skipped the {tier} tier in {folder}: {error}. {error.hint}")
        return None
    return store


def tier_to_write(project: Store, tier: str) -> Store:
    project.rights.require_tier(tier)
    if tier == "session":
        folder = project.session.store_folder
        project.session.note("open")
        with file_lock(project.session.folder / "store.lock"):
            if not _is_repository(folder):
                # Made aside, so that a recall never finds half a repository.
                draft = folder.with_name("store-draft")
                draft.mkdir(exist_ok=True)
                create_repository(draft, {})
                draft.rename(folder)
    if store := existing_tier(project, tier):
        return store
    hint = "`gitmem init --user` makes one, unless git's gitmem.userTier is false here."
    raise GitmemError("no_user_tier", f"there is no {tier} tier", hint, field="scope", value=tier)


def _record() -> Path:
    return Path(os.path.expanduser("~/.trw/gitmem.path"))


def _is_repository(folder: Path) -> bool:
    """Of its own: HOME may be one too."""
    return os.path.exists(folder / ".git")
