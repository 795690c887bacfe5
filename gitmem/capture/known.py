"""Finding the learning that already says what a draft says.

Shared words cannot tell: a rule that asks for a failing command has all of its words. So a
learning must quote the error, name the lint rule, or tell the failing form from the working one.
"""

from collections.abc import Callable

from gitmem.agents.command_triggers import CommandLine, trigger_of
from gitmem.agents.error_search import search_error
from gitmem.agents.task_search import search_for_context
from gitmem.capture.topics import Fix, Topic
from gitmem.index.catalog import read_entries
from gitmem.learnings.duplicates import repeats
from gitmem.learnings.removed import DRAFT_PREFIX
from gitmem.model.entry import MemoryEntry, body_of
from gitmem.search.word_weights import weigh
from gitmem.search.words import terms_in, tokens
from gitmem.shell.forms import calls_in
from gitmem.store.store import Store

_CANDIDATES = 10
# On the Zipf scale. A rule such as `unused` is named by any learning that has the word.
_RARE = 3.2


def source_ref_of(topic: Topic) -> str:
    """Return the `source_ref` of a learning that was accepted from a topic, in any clone."""
    return DRAFT_PREFIX + topic.key


def learning_finder(store: Store) -> Callable[[Topic], MemoryEntry | None]:
    """Return a function that finds a topic's learning. A retired one counts if it was accepted."""
    accepted = {entry.source_ref: entry for entry in read_entries(store, "source_type", "run")}

    def find(topic: Topic) -> MemoryEntry | None:
        if source_ref_of(topic) in accepted:
            return accepted[source_ref_of(topic)]
        quoting = search_error(store, topic.error) if topic.error else []
        if quoting and topic.kind != "lint":
            return quoting[0].entry
        query = " ".join([topic.summary, *topic.terms])
        near = [*quoting, *search_for_context(store, query, _CANDIDATES, 0)]
        return next((hit.entry for hit in near if _says(hit.entry, topic)), None)

    return find


def _says(entry: MemoryEntry, topic: Topic) -> bool:
    text = f"{entry.summary}\n{body_of(entry)}"
    if repeats(MemoryEntry(id="", summary=topic.summary), entry):
        return True
    if topic.fix:
        return _tells_apart(entry, text, topic.fix)
    if topic.kind == "lint":
        return any(_names_rule(text, rule) for rule in topic.terms)
    return bool(topic.terms) and topic.terms <= set(terms_in(entry.summary))


def _tells_apart(entry: MemoryEntry, text: str, fix: Fix) -> bool:
    failed, worked = CommandLine(fix.change.failed), CommandLine(fix.change.worked)
    if entry.commands and failed.fires(trigger_of(entry)) and not worked.fires(trigger_of(entry)):
        return True
    form = str(fix.form)
    heads = [" ".join(call.head[:2]) for call in calls_in(fix.change.worked)]
    needed = [option.rstrip("=") for option in fix.form.lacks] or heads
    rest = text if fix.form.lacks else text.replace(form, "")
    return form in text and not fix.form.folder and any(word in rest for word in needed)


def _names_rule(text: str, rule: str) -> bool:
    name = rule.rpartition("/")[2]
    if f"`{name}`" in text or f"({name})" in text or (name != rule and rule in text):
        return True
    if name.lower() not in tokens(text.lower()):
        return False
    return all(term.frequency < _RARE for term in list(weigh([name])[0].terms.values())[:1])
