"""The pre-commit check. It reads what is staged, and changes nothing."""

from gitmem.git.diff import staged_paths
from gitmem.git.snapshot import Snapshot
from gitmem.index.catalog import catalog_of
from gitmem.index.listing import Listing, list_staged
from gitmem.index.transaction import transaction
from gitmem.model.entry import MemoryEntry
from gitmem.model.findings import Finding
from gitmem.store import layout
from gitmem.store.store import Store


def check_staged(store: Store) -> list[Finding]:
    repo = store.repo
    paths, listing = set(staged_paths(repo)), list_staged(repo)
    staged, findings = Snapshot(repo, staged=True), []
    # Most commits need few of the imports below, and git is waiting.
    if any(path.startswith(f"{layout.TRW}/") for path in paths):
        from gitmem.formats.config_file import parse_config
        from gitmem.review.changes import faults_in

        findings += faults_in(store, listing, paths)
        config = staged.read(layout.CONFIG) if layout.CONFIG in paths else None
        if config:
            findings += parse_config(config, layout.CONFIG)[1]
    entries = _anchored_entries(store, listing)
    if entries:
        from gitmem.anchors.diff import stale_after_diff

        head = repo.head()
        findings += stale_after_diff(entries, Snapshot(repo, head) if head else None, staged, paths)
    return findings


@transaction
def _anchored_entries(store: Store, listing: Listing) -> list[MemoryEntry]:
    catalog = catalog_of(store, listing, quiet=True)
    return catalog.entries(catalog.having_any("anchor"))
