"""The list of anchored files, by which the pre-commit hook knows when it need not start Python."""

import os
from contextlib import suppress
from pathlib import Path

from gitmem.anchors.staleness import Staleness
from gitmem.filesystem.atomic import write_atomically
from gitmem.index.catalog import Catalog
from gitmem.index.listing import list_work_tree
from gitmem.index.transaction import consult_listing
from gitmem.store import layout
from gitmem.store.clone_state import scripts_folder
from gitmem.store.store import Store


def list_anchored_paths(store: Store) -> None:
    """The first line names the committed learnings that the list is for. See hooks/pre-commit."""
    if not scripts_folder(store.repo).is_dir():
        return
    if store.rights.partitions:
        # It would leave out the others' files. Without a list, the hook looks for itself.
        _file(store).unlink(missing_ok=True)
        return

    staleness = Staleness(store)

    def question(catalog: Catalog) -> list[str]:
        active = catalog.having("status", "active")
        paths = [path for path, documents in catalog.facet_values("anchor") if documents & active]
        return paths + [path for own in staleness.renamed(catalog).values() for path in own]

    tree = store.repo.ask("rev-parse", "-q", "--verify", f"HEAD:{layout.LEARNINGS}") or "none"
    listing = "".join(
        f"{line}\n"
        for line in (
            tree,
            *consult_listing(store, list_work_tree(store), question, quiet=True),
        )
    )
    staleness.remember()
    with suppress(OSError):
        write_atomically(_file(store), os.fsencode(listing))


def _file(store: Store) -> Path:
    return store.repo.git_dir / "gitmem-anchored"
