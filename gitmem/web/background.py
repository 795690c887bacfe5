"""The server's background tasks: refreshing wiki drafts and installing the model."""

import logging
import threading

import anyio
from anyio import to_thread

from gitmem import GitmemError, Memory
from gitmem.git.repository import Repository
from gitmem.web.site import Site

_log = logging.getLogger("gitmem")


async def refresh_drafts_regularly(site: Site) -> None:
    """Dry-run `wiki sync` at intervals. With `wiki_commit_drafts`, later runs commit."""
    may_commit = False
    while True:
        for repo in site.projects.values():
            try:
                await to_thread.run_sync(_refresh, repo, may_commit)
            except Exception as error:
                _log.warning("The wiki's drafts in %s were not refreshed: %s", repo.root, error)
        # Merely starting a server makes no commit.
        may_commit = True
        await anyio.sleep(site.refresh_seconds)


def install_model(site: Site, memory: Memory) -> None:
    """Download the model in a thread, unless that is under way."""

    def work() -> None:
        try:
            memory.embed()
        except GitmemError as error:
            site.install_error = f"{error.message}. {error.hint}"
        finally:
            site.is_installing = False

    # This raises for anyone but the owner, before a download starts.
    memory.embed_status()
    if not site.is_installing:
        site.is_installing, site.install_error = True, None
        threading.Thread(target=work, daemon=True).start()


def model_state(site: Site, embedder: str, model: str | None) -> str:
    if site.is_installing:
        return "installing"
    if model:
        return "installed"
    return "turned off" if embedder == "noop" else "not installed"


def _refresh(repo: Repository, may_commit: bool) -> None:
    memory = Memory.open(repo, on_notice=lambda _: None, interface="serve")
    memory.wiki.sync(dry_run=not (may_commit and memory.config.wiki_commit_drafts))
