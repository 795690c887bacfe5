"""Adding, accepting, refreshing and removing sources. No other code contacts a source's host."""

import os
import re
import shutil
import stat
from dataclasses import asdict, dataclass
from pathlib import Path

from gitmem.filesystem.atomic import write_atomically
from gitmem.formats.config_file import with_setting
from gitmem.git.remotes import fetch_newest
from gitmem.git.repository import create_repository
from gitmem.model.errors import GitmemError
from gitmem.model.findings import invalid
from gitmem.model.results import CommitOutcome
from gitmem.model.secrets import redact
from gitmem.model.text import one_line
from gitmem.search.embedding.settings import embedder_if_working
from gitmem.search.update import update_local_indexes
from gitmem.store import layout
from gitmem.store.audit import audit
from gitmem.store.changes import Change
from gitmem.store.save import save
from gitmem.store.sources import FETCHED, Source, known_sources, source_folder, source_setting
from gitmem.store.store import Store
from gitmem.store.write_lock import write_lock

_NAME = re.compile(r"[a-z0-9][a-z0-9-]{0,39}")
_REMOTE = re.compile(r"(?:https?|ssh|git|file)://|[\w.@-]{2,}:(?!:)")


@dataclass(frozen=True, kw_only=True)
class SourceResult(CommitOutcome):
    """A source, and the commit that changed the team's config for it."""

    source: Source


def add_source(store: Store, name: str, url: str, *, local: bool) -> SourceResult:
    if not _NAME.fullmatch(name):
        hint = "Use lower-case letters, digits and hyphens."
        raise invalid("schema", f"{one_line(name, 40)!r} is not allowed", hint, field="name")
    if redact(url) != url:
        raise invalid("secret", "holds a password or key", "Use a credential helper.", field="url")
    folder = store.repo.root / store.repo.prefix / url
    if url and not _REMOTE.match(url) and os.path.isdir(folder):
        url = os.path.abspath(folder)
    if any((source.name == name) != (source.url == url) for source in known_sources(store)):
        raise GitmemError("exists", "a source already has that name or URL", "Remove it first.")
    _fetch(store, name, url)
    saved = CommitOutcome(reason="it is for this clone only")
    # A source is either the team's or this clone's: as both, it would survive its removal.
    is_own = local and (name, url) not in store.config.sources
    if not local:
        saved = _save_list(store, dict(store.config.sources) | {name: url}, "add", name)
    _remove_settings(store, name)
    store.repo.run("config", source_setting(name, "url" if is_own else "accepted"), url)
    return _result(store, name, "add source", saved)


def accept_source(store: Store, name: str) -> SourceResult:
    source = _named(store, name)
    _fetch(store, name, source.url)
    store.repo.run("config", source_setting(name, "accepted"), source.url)
    return _result(
        store, name, "accept source", CommitOutcome(reason="accepting is for this clone only")
    )


def remove_source(store: Store, name: str) -> SourceResult:
    source = _named(store, name)
    saved = CommitOutcome(reason="it was for this clone only")
    if source.shared:
        others = {other: url for other, url in store.config.sources if other != name}
        saved = _save_list(store, others, "remove", name)
    _remove_settings(store, name)
    if all(other.name == name or other.url != source.url for other in known_sources(store)):
        _delete(source_folder(store, source.url))
    audit(store, "remove source", paths=[name])
    return SourceResult(source=source, **asdict(saved))


def refresh_sources(store: Store) -> list[GitmemError]:
    """Fetch every accepted source, and return the errors of those that failed."""
    failures = []
    for source in known_sources(store):
        if not source.accepted:
            store.reporter.notice(
                f"The team's source {source.name} ({one_line(source.url, 200)}) is not fetched. "
                f"If you trust it, run `gitmem source accept {source.name}`."
            )
            continue
        try:
            _fetch(store, source.name, source.url)
        except GitmemError as error:
            failures.append(error)
    return failures


def _remove_settings(store: Store, name: str) -> None:
    store.repo.ask("config", "--remove-section", source_setting(name, "").rstrip("."))


def _fetch(store: Store, name: str, url: str) -> None:
    is_location = _REMOTE.match(url) or os.path.isabs(url)
    if not is_location or url.startswith("-") or not url.isprintable():
        hint = "Give an https or ssh URL, or the path of a repository."
        raise invalid("bad_url", f"{one_line(url, 80)!r} is not a git URL", hint, field="url")
    folder = source_folder(store, url)
    marker = folder / ".git" / FETCHED
    if not marker.exists():
        _delete(folder)
        folder.mkdir(parents=True)
        # Do not run the user's global hooks in gitmem's copy.
        create_repository(folder, {"core.hooksPath": os.devnull})
    copy = store.other_tier(folder, "source", name)
    try:
        with write_lock(copy):
            fetch_newest(copy.repo, url)
            write_atomically(marker, (copy.repo.head() or "").encode())
    finally:
        if not marker.exists():
            _delete(folder)
    update_local_indexes(copy, embedder_if_working(copy))


def _save_list(store: Store, sources: dict[str, str], action: str, name: str) -> CommitOutcome:
    listed = [{"name": one, "url": url} for one, url in sources.items()]
    with write_lock(store):
        link = layout.schema_link("config", layout.CONFIG)
        data = with_setting(store.read(layout.CONFIG) or b"", link, "sources", listed or None)
        change = Change(path=layout.CONFIG, action=action, summary=f"the source {name}")
        return save(store, [change], {layout.CONFIG: data}, commit=True)


def _named(store: Store, name: str) -> Source:
    for source in known_sources(store):
        if source.name == name:
            return source
    message = f"there is no source {one_line(name, 40)!r}"
    raise GitmemError("not_found", message, "`gitmem source list` shows them.")


def _result(store: Store, name: str, action: str, saved: CommitOutcome) -> SourceResult:
    audit(store, action, paths=[name])
    fresh = Store(store.repo.with_fresh_config(), store.reporter, store.interface)
    return SourceResult(source=_named(fresh, name), **asdict(saved))


def _delete(folder: Path) -> None:
    # Windows will not delete git's objects while they are read-only.
    for file in folder.glob(".git/objects/*/*"):
        file.chmod(stat.S_IWRITE | stat.S_IREAD)
    shutil.rmtree(folder, ignore_errors=True)
