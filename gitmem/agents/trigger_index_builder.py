"""Making the sheet of cues from the learnings."""

from typing import Any

from gitmem.agents.cards import card_of
from gitmem.agents.command_triggers import trigger_of
from gitmem.agents.trigger_index import Cue
from gitmem.anchors.staleness import Staleness
from gitmem.index.catalog import Catalog
from gitmem.learnings.find import hits_of
from gitmem.model.entry import MemoryEntry, patterns_of, severity_of
from gitmem.model.globs import longest_literal, translations_of
from gitmem.store.store import Store

WARNING_SEVERITIES = ("high", "critical")


def make_cues(store: Store) -> dict[str, Any]:
    def cued(catalog: Catalog) -> set[int]:
        facets = [own for _, own in catalog.facet_values("glob")]
        facets += [catalog.having("severity", severity) for severity in WARNING_SEVERITIES]
        return catalog.having("commands", "some").union(*facets)

    staleness = Staleness(store)
    cues, anchored = [], set()
    for hit in hits_of(store, cued):
        entry = staleness.followed(hit.entry)
        patterns = list(dict.fromkeys(patterns_of(hit.entry) + patterns_of(entry)))
        anchored |= {anchor.path for anchor in (*entry.anchors, *hit.entry.anchors)}
        needles = [longest_literal(pattern) for pattern in patterns]
        trigger = trigger_of(entry) if _is_about_commands(entry) else None
        cues.append(Cue(needles, patterns, trigger, hit.impact, hit.stale, card_of(hit)))
    translations = translations_of(pattern for cue in cues for pattern in cue.patterns)
    stale = [cue.card[0] for cue in cues if cue.stale]
    return {
        "cues": cues,
        "anchored": sorted(anchored),
        "stale": stale,
        "translations": translations,
    }


def _is_about_commands(entry: MemoryEntry) -> bool:
    """A lesson's lower severity says that it is not worth an interruption."""
    severity = severity_of(entry)
    return severity in WARNING_SEVERITIES if severity else bool(entry.commands)
