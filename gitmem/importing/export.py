"""Learnings as text that `import` reads back."""

import json
import sys
from collections.abc import Sequence

from gitmem.formats.learning_file import parse_learning
from gitmem.importing.readers.csv_file import as_csv
from gitmem.importing.readers.markdown_digest import as_markdown
from gitmem.importing.readers.record import Fields
from gitmem.index.transaction import transaction
from gitmem.learnings.results import Hit
from gitmem.model.entry import EXPORT_FORMATS
from gitmem.model.field_checks import field_order
from gitmem.model.findings import invalid
from gitmem.model.secrets import redact
from gitmem.scoring.usage import open_usage
from gitmem.search.filters import Filters, take_filters
from gitmem.store.store import Store
from gitmem.store.tiers import stores_of

_AS_IF_UNSAID = {"importance": "medium", "promotion": "auto"}


def widened(query: str, filters: Fields) -> Fields:
    """Recall's arguments. What is not narrowed is the whole project, retired learnings too."""
    usual = {"limit": sys.maxsize, "status": "all", "tier": "project", "reviewed": False}
    given = {name: value for name, value in filters.items() if value not in (None, (), [])}
    take_filters(query, in_query := Filters())
    if in_query.statuses:
        del usual["status"]
    return usual | given | {"record": False}


def export(project: Store, hits: Sequence[Hit], format: str, *, events: bool) -> str:
    if format not in EXPORT_FORMATS:
        raise invalid("schema", "is not known", "Use jsonl, markdown or csv.", field="format")
    if events and format != "jsonl":
        raise invalid("schema", "go into JSON Lines only", "Use --format jsonl.", field="events")
    hits = sorted(hits, key=lambda hit: (str(hit.entry.created), hit.entry.id))
    stores = {store.tier: store for store in stores_of(project)}
    learnings = [_fields(hit, stores.get(hit.tier, project)) for hit in hits]
    for tier, store in stores.items() if events else ():
        own = [one for one, hit in zip(learnings, hits, strict=True) if hit.tier == tier]
        _add_events(store, own)
    if format == "jsonl":
        return "".join(json.dumps(one, ensure_ascii=False) + "\n" for one in learnings)
    return as_csv(learnings) if format == "csv" else as_markdown(learnings)


def _fields(hit: Hit, store: Store) -> Fields:
    """`imported` is left out: it says when the learning came to this store, and no other."""
    values = hit.entry.to_dict() | {"imported": None}
    if values["lesson"]:
        values["lesson"] = {name: text for name, text in values["lesson"].items() if text}
    if redact(text := "\n".join(map(str, values.values()))) != text:
        stored = parse_learning(store.read(hit.entry.path) or b"", hit.entry.path).values
        values["allowed_secrets"] = (stored or {}).get("allowed_secrets")
    said = (name for name in field_order() if values.get(name))
    return {name: values[name] for name in said if values[name] != _AS_IF_UNSAID.get(name)}


@transaction
def _add_events(store: Store, learnings: Sequence[Fields]) -> None:
    usage = open_usage(store)
    for one in learnings:
        if events := sorted(usage.events(one["id"])):
            one["events"] = [event.record() for event in events]
