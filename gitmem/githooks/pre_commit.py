"""Checking the commit that is being made. It reads what is staged, and changes nothing."""

from gitmem.git.diff import staged_paths
from gitmem.git.snapshot import Snapshot
from gitmem.index.catalog import Catalog
from gitmem.index.listing import list_staged
from gitmem.index.transaction import consult_listing
from gitmem.model.entry import MemoryEntry
from gitmem.model.findings import Finding
from gitmem.store import layout
from gitmem.store.store import Store


def check_staged(store: Store) -> list[Finding]:
    repo = store.repo
    paths, listing = set(staged_paths(repo)), list_staged(repo)
    staged, findings = Snapshot(repo, staged=True), []
    if any(path.startswith(f"{layout.TRW}/") for path in paths):
        from gitmem.formats.config_file import parse_config
        from gitmem.review.changes import faults_in

        findings += faults_in(store, listing, paths)
        if layout.CONFIG in paths and (config := staged.read(layout.CONFIG)):
            findings += parse_config(config, layout.CONFIG)[1]

    def anchored(catalog: Catalog) -> list[MemoryEntry]:
        documents = {d for _, own in catalog.facet_values("anchor") for d in own}
        return sorted(map(catalog.entry, documents), key=lambda entry: entry.path)

    if entries := consult_listing(store, listing, anchored, quiet=True):
        from gitmem.anchors.diff import made_stale

        head = repo.head()
        findings += made_stale(entries, Snapshot(repo, head) if head else None, staged, paths)
    return findings
