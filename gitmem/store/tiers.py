"""Finds and creates the project, user and session tiers: git repositories with one layout."""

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

_USER_TIER_SETTING = "gitmem.usertier"


def user_folder() -> Path:
    # Clients start MCP servers without XDG_DATA_HOME, so the place is recorded under HOME.
    try:
        return Path(os.fsdecode(_path_file().read_bytes()).rstrip("\r\n"))
    except OSError:
        data = os.environ.get("XDG_DATA_HOME", "")
        return Path(data, "trw/gitmem") if os.path.isabs(data) else _path_file().with_name("gitmem")


def create_user_repository() -> Repository:
    # The imports inside functions keep modules off the hooks' path.
    from gitmem.git.commit_blockers import has_identity

    folder = user_folder()
    if not _is_repository(folder):
        folder.mkdir(0o700, parents=True, exist_ok=True)
        repo = create_repository(folder, {})
        if not has_identity(repo):
            repo.run("config", "user.name", "gitmem")
            repo.run("config", "user.email", "gitmem@localhost")
    write_atomically(_path_file(), os.fsencode(folder) + b"\n")
    return Repository(folder)


def uses_user_tier(project: Store) -> bool:
    return _USER_TIER_SETTING not in project.repo.config or project.repo.enabled(_USER_TIER_SETTING)


def has_workspace(project: Store) -> bool:
    """Whether the project or the user may have workspace notes."""
    on_disk = any(os.path.isdir(root / WORKSPACE) for root in (project.repo.root, user_folder()))
    # A sparse checkout may hide them. Looking for its file is faster than reading git's config.
    is_sparse = os.path.exists(project.repo.git_dir / "info/sparse-checkout")
    return on_disk or is_sparse or bool(project.waiting_in(WORKSPACE))


def stores_of(project: Store, tiers: Sequence[str] = ALL_TIERS) -> list[Store]:
    """Return the stores of those tiers that exist and that the caller may read."""
    found = (existing_tier(project, tier) for tier in tiers if tier != "source")
    stores = [store for store in found if store]
    accepted = (name.startswith("gitmem.source.") for name in project.repo.config)
    if "source" in tiers and "source" in project.rights.tiers and any(accepted):
        from gitmem.store.sources import source_stores

        stores += source_stores(project)
    return stores


def existing_tier(project: Store, tier: str) -> Store | None:
    """Return a tier's store, or None if it is missing, turned off, forbidden or broken."""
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
    """Return a tier's store for a write. The session's repository is created on first use."""
    project.rights.require_tier(tier)
    if tier == "session":
        folder = project.session.store_folder
        project.session.log("open")
        with file_lock(project.session.folder / "store.lock"):
            if not _is_repository(folder):
                # Create it under another name, so that a recall never finds half a repository.
                temp = folder.with_name("store-draft")
                temp.mkdir(exist_ok=True)
                create_repository(temp, {})
                temp.rename(folder)
    if store := existing_tier(project, tier):
        return store
    hint = "`gitmem init --user` makes one, unless git's gitmem.userTier is false here."
    raise GitmemError("no_user_tier", f"there is no {tier} tier", hint, field="scope", value=tier)


def _path_file() -> Path:
    return Path(os.path.expanduser("~/.trw/gitmem.path"))


def _is_repository(folder: Path) -> bool:
    """Whether the folder itself is a repository, and not merely inside one such as HOME."""
    return os.path.exists(folder / ".git")
