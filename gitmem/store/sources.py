"""Sources: other repositories whose learnings are read from a local copy of their last commit."""

import hashlib
import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from gitmem.store.clone_state import git_state_folder
from gitmem.store.store import Store

FETCHED = "gitmem-fetched"


@dataclass(frozen=True, kw_only=True)
class Source:
    """A source repository. `shared` means that the team's config names it.

    `accepted` means that this user agreed to its URL. `commit` is the one last fetched.
    """

    name: str
    url: str
    shared: bool
    accepted: bool
    commit: str | None = None


def source_setting(name: str, part: str) -> str:
    """Return the key of a source's `url` or `accepted` in git's config, which no commit can set."""
    return f"gitmem.source.{name}.{part}"


def known_sources(project: Store) -> list[Source]:
    """Return the sources in the team's config and in this clone's git config."""
    config = project.repo.config
    local = {
        key.split(".")[2]: url
        for key, url in config.items()
        if key.count(".") == 3 and key == source_setting(key.split(".")[2], "url")
    }
    sources = []
    for name, url in (dict(project.config.sources) | local).items():
        accepted = name in local or config.get(source_setting(name, "accepted")) == url
        commit = None
        if accepted:
            with suppress(OSError, ValueError):
                commit = (source_folder(project, url) / ".git" / FETCHED).read_text("ascii")
        shared = name not in local
        sources.append(Source(name=name, url=url, shared=shared, accepted=accepted, commit=commit))
    return sources


def source_stores(project: Store) -> list[Store]:
    return [
        project.other_tier(source_folder(project, source.url), "source", source.name)
        for source in known_sources(project)
        if source.commit
    ]


def source_folder(project: Store, url: str) -> Path:
    name = hashlib.sha256(os.fsencode(url)).hexdigest()[:16]
    # A sandbox that cannot write the git directory can still read it.
    return git_state_folder(project.repo) / "sources" / name
