"""Looking up the learnings whose text names a file, or something that the file defines."""

from collections.abc import Sequence

from gitmem.anchors.links import by_name, linked_to, names_in
from gitmem.index.catalog import Catalog
from gitmem.index.derived import derived_values
from gitmem.model.entry import MemoryEntry, body_of
from gitmem.store.store import Store


def names_of(entry: MemoryEntry) -> list[str]:
    return names_in(f"{entry.summary}\n{body_of(entry)}")


def is_about_this_repository(store: Store) -> bool:
    """Tell whether a tier's learnings name files here. The user tier and sources name others."""
    return store.tier in ("project", "session")


def documents_naming(store: Store, catalog: Catalog, paths: Sequence[str]) -> set[int]:
    """Return the documents that name any of the paths."""
    if not is_about_this_repository(store):
        return set()
    documents = sorted(catalog.documents)
    names = derived_values(store, catalog, "names", documents, lambda d: names_of(catalog.entry(d)))
    table = by_name(names.items())
    return {document for path in paths for document in linked_to(store.project, path, table)}
