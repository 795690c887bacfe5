"""Computing the rows of the trigger index from the learnings. A hook seldom needs this."""

from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

from gitmem.agents.cards import Card, plain_card
from gitmem.agents.command_triggers import trigger_of
from gitmem.anchors.staleness import Staleness
from gitmem.index.catalog import Catalog
from gitmem.index.derived import derived_values
from gitmem.index.transaction import transaction
from gitmem.learnings.named_files import is_about_this_repository, names_of
from gitmem.learnings.reviewed import unchanged_in_commit
from gitmem.model.entry import patterns_of, severity_of
from gitmem.model.event import NEGATIVE, POSITIVE, WEAK
from gitmem.scoring.usage import Usage, open_usage
from gitmem.store.store import Store

# A lesson of lower severity is not worth an interruption.
_WARNING_SEVERITIES = ("high", "critical")


class Row(NamedTuple):
    """A learning that a file or a command can bring up."""

    card: Card
    patterns: list[str]
    # The fields of a `Trigger`, if it is about commands.
    trigger: list[Any] | None
    # The file names and symbols in its text.
    names: list[str]
    # Each anchor's file, with its symbol or its lines.
    anchors: list[tuple[str, str | None, str | None]]
    stale: bool
    # Its impact if it has been used, 0 if not, and less than that if it last failed.
    merit: float


@transaction
def read_rows(store: Store) -> list[Row]:
    """Return the rows of a tier's active learnings, newest first."""
    usage, staleness = open_usage(store), Staleness(store)
    catalog = usage.catalog
    saved = derived_values(
        store, catalog, "triggers", _most_urgent_first(catalog), partial(_fixed_part, catalog)
    )
    documents = set(saved)
    tip = usage.refs.default.tip if usage.refs.default else None
    blobs = {saved[document]["path"]: saved[document]["blob"] for document in documents}
    reviewed = unchanged_in_commit(store, tip, blobs, on_disk=not store.source)
    merits, anchored = dict(_merits(usage, documents)), catalog.having_any("anchor")
    rows = []
    for document in sorted(documents, key=lambda d: (catalog.created[d], d), reverse=True):
        fixed, is_stale, anchors = saved[document], False, []
        is_reviewed, patterns = fixed["path"] in reviewed, fixed["patterns"]
        if store.project.config.recall_reviewed_only and not is_reviewed:
            continue
        if document in anchored:
            entry = catalog.entry(document)
            is_stale, moved = staleness.is_stale(entry), staleness.with_current_paths(entry)
            patterns = list(dict.fromkeys([*patterns, *patterns_of(moved)]))
            anchors = [(a.path, a.symbol, a.lines) for a in (*entry.anchors, *moved.anchors)]
        branch = catalog.listing.branches.get(fixed["path"])
        if branch and (is_stale or catalog.is_shadowed(document)):
            continue
        card = Card(*fixed["card"]).labelled(
            store.tier, store.source, reviewed=is_reviewed, stale=is_stale, branch=branch
        )
        names = fixed["names"] if is_about_this_repository(store) else []
        merit = merits.get(document, 0)
        rows.append(Row(card, patterns, fixed["trigger"], names, anchors, is_stale, merit))
    staleness.save()
    return rows


def _most_urgent_first(catalog: Catalog) -> list[int]:
    """List the active documents. A hook that runs out of time should at least have the warnings."""
    warnings = catalog.having("severity", *_WARNING_SEVERITIES) | catalog.having_any("commands")
    attached, active = catalog.having_any("glob"), catalog.having("status", "active")
    return sorted(active, key=lambda d: (d not in warnings, d not in attached, d))


def _fixed_part(catalog: Catalog, document: int) -> dict[str, Any] | None:
    """Return what a row takes from the learning's file alone, or None if nothing brings it up."""
    entry = catalog.entry(document)
    severity, patterns, names = severity_of(entry), patterns_of(entry), names_of(entry)
    is_about_commands = severity in _WARNING_SEVERITIES if severity else entry.commands
    if not (patterns or is_about_commands or names):
        return None
    return {
        "path": entry.path,
        "blob": catalog.blob(document),
        "card": plain_card(entry),
        "patterns": patterns,
        "names": names,
        "trigger": trigger_of(entry) if is_about_commands else None,
    }


def _merits(usage: Usage, documents: set[int]) -> Iterator[tuple[int, float]]:
    kinds = (*POSITIVE, *WEAK, *NEGATIVE)
    ids = {id for id, _, _ in usage.scan_kinds(kinds)}
    for document in usage.catalog.having("id", *ids) & documents:
        score = usage.score(usage.catalog.entry(document))
        yield document, score.impact - 1 if score.last_use_failed else score.impact
