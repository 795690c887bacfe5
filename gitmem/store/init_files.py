"""Writes the config and schema files that `init` puts in a repository."""

import json

from gitmem.formats.config_file import parse_config, with_setting, with_starter_settings
from gitmem.formats.prettier import IGNORE_FILE, is_ignored, other_settings
from gitmem.git.objects import files_only_in
from gitmem.model.config import MemoryConfig
from gitmem.model.findings import raise_errors
from gitmem.model.ids import id_in_name
from gitmem.model.results import CommitOutcome
from gitmem.model.schemas import SCHEMA_NAMES, schema, schema_bytes
from gitmem.model.text import count
from gitmem.store import layout
from gitmem.store.changes import Change
from gitmem.store.save import edited_by_hand, open_waiting_list, save, save_waiting_list
from gitmem.store.store import Store
from gitmem.store.write_lock import write_lock


def outdated_schemas(store: Store) -> dict[str, bytes]:
    """Return the right content of each copy that is missing, or differs in more than layout."""
    names = {layout.schema_path(name): name for name in SCHEMA_NAMES}
    return {p: schema_bytes(n) for p, n in names.items() if _json_in(store.read(p)) != schema(n)}


def _json_in(data: bytes | None) -> object:
    try:
        return json.loads(data or b"")
    except (ValueError, RecursionError):
        return None


def write_init_files(store: Store, policy: str | None = None) -> tuple[list[str], CommitOutcome]:
    """Write and commit the missing or outdated files. Return their paths and the commit.

    `policy` is a new value for the setting `commit`, and applies to these files already.
    """
    _ = store.config  # Refuses a config with errors before anything is written.
    _offer_ignore_lines(store)
    with write_lock(store):
        contents = outdated_schemas(store)
        current, link = (
            store.read(layout.CONFIG) or b"",
            layout.schema_link("config", layout.CONFIG),
        )
        config = with_starter_settings(current, link)
        if policy and policy != store.config.commit:
            config = with_setting(config, link, "commit", policy)
            raise_errors(parse_config(config, layout.CONFIG)[1])
            store.config = MemoryConfig(**vars(store.config) | {"commit": policy})
            _switch_commit_mode(store)
        written = list(contents)
        if config != current:
            written.insert(0, layout.CONFIG)
            if edited_by_hand(store, [layout.CONFIG]):
                store.write(layout.CONFIG, config)
                store.reporter.notice(
                    f"{layout.CONFIG} has other changes that are not committed, "
                    "so committing it is left to you."
                )
            else:
                contents[layout.CONFIG] = config
        if not contents:
            return written, CommitOutcome(reason="there was nothing to commit")
        changes = [Change(path=path, action="set up", summary="gitmem") for path in contents]
        return written, save(store, changes, contents, commit=True)


def _offer_ignore_lines(store: Store) -> None:
    """Say how to keep Prettier off gitmem's folders, if its settings would reject their files."""
    root = store.repo.root
    source = other_settings(root)
    if not source:
        return
    folders = [layout.TRW]
    if not store.config.wiki_folder.startswith(f"{layout.TRW}/"):
        folders.append(store.config.wiki_folder)
    lines = [f"`/{folder}/`" for folder in folders if not is_ignored(root, folder)]
    if lines:
        store.reporter.notice(
            f"gitmem writes in Prettier's default style, and {source} may ask for another. "
            f"To keep Prettier's check passing, add {' and '.join(lines)} to {IGNORE_FILE}."
        )


def _switch_commit_mode(store: Store) -> None:
    """After a change of the setting `commit`, see to what the earlier one has left unshared."""
    repo, default = store.repo, store.refs().default
    waiting = open_waiting_list(store)
    if store.config.commit != "propose":
        if left := len(waiting.unmerged().keys() - {layout.CONFIG}):
            store.reporter.notice(f"`gitmem propose` still has {count(left, 'file')} to share.")
        return
    if not (default and default.remote_tip and repo.branch() == default.name):
        return
    unpushed = files_only_in(repo, "HEAD", default.remote_tip, layout.TRW)
    contents = {path: data for path in unpushed if (data := store.read(path))}
    if contents:
        waiting.add(list(map(_earlier_change, contents)), contents)
        # The new setting is in no file yet, so it must outlast the rereading.
        config = store.config
        save_waiting_list(store, waiting)
        store.config = config
        store.reporter.notice(
            f"The proposal also gets {count(len(contents), 'file')} from commits that you have not "
            f"pushed. If those hold nothing of yours, `git reset --keep {default.remote_tip[:12]}` "
            f"takes them off {default.name}, where they would conflict with it."
        )


def _earlier_change(path: str) -> Change:
    id = id_in_name(path)
    if id:
        return Change(path=path, action="learn", summary="an earlier learning", id=id)
    return Change(path=path, action="set up", summary="gitmem")
