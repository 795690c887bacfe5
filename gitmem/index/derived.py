"""Values that are derived from each learning when they are first needed, and kept in the index."""

import json
from collections.abc import Callable, Sequence
from typing import Any

from gitmem.index.catalog import Catalog
from gitmem.index.transaction import current_transaction
from gitmem.store.store import Store


def derived_values(
    store: Store,
    catalog: Catalog,
    name: str,
    documents: Sequence[int],
    derive: Callable[[int], Any],
) -> dict[int, Any]:
    """Return what `derive` gives for each of the documents, less the empty values.

    A value must suit JSON and depend on the document alone. A hook that runs out of time gets the
    values of the first documents, and the next caller goes on from there.
    """
    table, current = catalog.table(f"derived {name}"), current_transaction(store)
    values: dict[int, Any] = {}
    # Each item is a batch of pairs, under the number of one of its documents.
    for _, batch in table.scan():
        values.update(json.loads(batch))
    missing = [document for document in documents if document not in values]
    if missing and current.start_writing():
        for step in current.steps("Linking", missing):
            pairs = [(document, derive(document)) for document in step]
            table.put(str(step[0]), json.dumps(pairs).encode())
            values.update(pairs)
        current.save()
    return {document: values[document] for document in documents if values.get(document)}
