"""Publishing the command fixes that hold, for hooks to tell. It needs no search, so it is quick."""

from collections.abc import Sequence

from gitmem.agents.observed_fixes import ObservedFix, read_lapses, save_fixes
from gitmem.capture.decisions import Decisions
from gitmem.capture.fix_topics import Passes, fix_topics
from gitmem.capture.readings import Reading
from gitmem.capture.topics import as_code, failures_in
from gitmem.model.dates import iso
from gitmem.model.model_text import sanitize_for_model
from gitmem.model.text import one_line
from gitmem.store.store import Store


def publish_fixes(store: Store, readings: Sequence[Reading]) -> None:
    decisions, fixes = Decisions(store), []
    for topic in fix_topics(failures_in(readings), Passes(readings, read_lapses(store))):
        if topic.fix and topic.fix.holds and not decisions.latest(topic, "dismissed"):
            # The plain words, since nobody has reviewed what the writer made of them.
            text = f"{topic.summary} For example: {as_code(topic.fix.change.worked)}"
            fix = ObservedFix(
                key=topic.key,
                form=topic.fix.form,
                text=one_line(sanitize_for_model(text)),
                error=topic.error,
                sessions=len(topic.sessions),
                last_failed=topic.cases[-1].episode.time,
                expires=iso(topic.expiry),
                learning=(decisions.latest(topic, "accepted") or {}).get("learning", ""),
            )
            fixes.append(fix)
    save_fixes(store, sorted(fixes, key=lambda fix: -fix.sessions))
