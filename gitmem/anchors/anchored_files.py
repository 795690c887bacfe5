"""The list of anchored files, which tells the pre-commit script when it need not start Python."""

import os
from contextlib import suppress

from gitmem.anchors.staleness import Staleness
from gitmem.filesystem.atomic import write_atomically
from gitmem.index.catalog import catalog_of
from gitmem.index.listing import list_work_tree
from gitmem.index.transaction import transaction
from gitmem.store import layout
from gitmem.store.clone_state import scripts_folder
from gitmem.store.store import Store


def write_anchored_files(store: Store) -> None:
    """Write the list for hooks/pre-commit. Its first line names the learnings it was made from."""
    if not scripts_folder(store.repo).is_dir():
        return
    file = store.repo.git_dir / "gitmem-anchored"
    tree = store.repo.ask("rev-parse", "-q", "--verify", f"HEAD:{layout.LEARNINGS}") or "none"
    paths = _anchored_files(store)
    if store.rights.partitions or store.time_limit.was_reached:
        # The list would be incomplete. Without one, the hook looks for itself.
        file.unlink(missing_ok=True)
        return
    with suppress(OSError):
        write_atomically(file, os.fsencode("".join(f"{line}\n" for line in (tree, *paths))))


@transaction
def _anchored_files(store: Store) -> list[str]:
    catalog, staleness = catalog_of(store, list_work_tree(store), quiet=True), Staleness(store)
    active = catalog.having("status", "active")
    paths = [path for path, documents in catalog.facet_values("anchor") if documents & active]
    paths += [path for moved in staleness.moved_anchors(catalog).values() for path in moved]
    staleness.save()
    return paths
