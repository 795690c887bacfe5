"""Export learnings as JSON Lines, Markdown or CSV, which `import` reads back."""

import json
import sys
from collections.abc import Sequence

from gitmem.formats.learning_file import parse_learning
from gitmem.importing.readers.csv_file import as_csv
from gitmem.importing.readers.markdown_export import as_markdown
from gitmem.importing.readers.record import Fields
from gitmem.index.transaction import transaction
from gitmem.model.entry import EXPORT_FORMATS
from gitmem.model.fields import FIELDS, HIDE_DEFAULT, with_flag
from gitmem.model.findings import invalid
from gitmem.model.results import Hit
from gitmem.model.secrets import redact
from gitmem.scoring.usage import open_usage
from gitmem.search.filters import Filters, take_filters
from gitmem.store.store import Store
from gitmem.store.tiers import stores_of

_DEFAULTS = {name: FIELDS[name].default for name in with_flag(HIDE_DEFAULT)}


def recall_arguments(query: str, filters: Fields) -> Fields:
    """Return recall's arguments for an export: by default the whole project, retired too."""
    defaults = {"limit": sys.maxsize, "status": "all", "tier": "project", "reviewed": False}
    given = {name: value for name, value in filters.items() if value not in (None, (), [])}
    in_query = Filters()
    take_filters(query, in_query)
    if in_query.statuses:
        del defaults["status"]
    return defaults | given | {"record": False}


def export(project: Store, hits: Sequence[Hit], format: str, *, events: bool) -> str:
    if format not in EXPORT_FORMATS:
        raise invalid("schema", "is not known", "Use jsonl, markdown or csv.", field="format")
    if events and format != "jsonl":
        raise invalid("schema", "go into JSON Lines only", "Use --format jsonl.", field="events")
    hits = sorted(hits, key=lambda hit: (str(hit.entry.created), hit.entry.id))
    stores = {store.tier: store for store in stores_of(project)}
    learnings = [_fields(hit, stores.get(hit.tier, project)) for hit in hits]
    if events:
        for tier, store in stores.items():
            own = [one for one, hit in zip(learnings, hits, strict=True) if hit.tier == tier]
            _add_events(store, own)
    if format == "jsonl":
        return "".join(json.dumps(one, ensure_ascii=False) + "\n" for one in learnings)
    return as_csv(learnings) if format == "csv" else as_markdown(learnings)


def _fields(hit: Hit, store: Store) -> Fields:
    """Return the fields to export, without defaults or `imported`, which is per store."""
    values = hit.entry.to_dict() | {"imported": None}
    if values["lesson"]:
        values["lesson"] = {name: text for name, text in values["lesson"].items() if text}
    text = "\n".join(map(str, values.values()))
    if redact(text) != text:
        stored = parse_learning(store.read(hit.entry.path) or b"", hit.entry.path).values
        values["allowed_secrets"] = (stored or {}).get("allowed_secrets")
    filled = (name for name in FIELDS if values.get(name))
    return {name: values[name] for name in filled if values[name] != _DEFAULTS.get(name)}


@transaction
def _add_events(store: Store, learnings: Sequence[Fields]) -> None:
    usage = open_usage(store)
    for one in learnings:
        if events := sorted(usage.events(one["id"])):
            one["events"] = [event.record() for event in events]
