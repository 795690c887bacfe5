"""The learnings that a change to the code makes stale."""

from collections.abc import Collection, Iterator, Sequence

from gitmem.git.snapshot import Snapshot
from gitmem.lifecycle.anchors.locating import STALE_HINT, Locator
from gitmem.model.entry import MemoryEntry
from gitmem.model.errors import Finding
from gitmem.model.wording import one_line


def made_stale(
    entries: Sequence[MemoryEntry],
    before: Snapshot | None,
    after: Snapshot,
    paths: Collection[str],
    new_ids: Collection[str] = (),
) -> Iterator[Finding]:
    """What was stale before is not this change's doing, unless the change brings the learning."""
    old, new = before and Locator(before), Locator(after)
    present = set(after.paths)
    for entry in (entry for entry in entries if entry.status == "active"):
        is_new = entry.id in new_ids
        # An anchor whose file is gone may have been followed to one of the changed files.
        for anchor in (
            a for a in entry.anchors if is_new or a.path in paths or a.path not in present
        ):
            was = old.locate(anchor) if old and not is_new else None
            if not (was and was.is_stale) and (place := new.locate(anchor)).is_stale:
                path = was.path if was else anchor.path
                fate = "is gone" if place.state == "gone" else "changes"
                summary = one_line(entry.summary, 120)
                yield Finding(
                    kind="stale",
                    severity="warning",
                    id=entry.id,
                    path=path if path in present else entry.path,
                    line=was.span[0] if was and was.span and path in present else 1,
                    message=f"{entry.id} is about {anchor}, which {fate}: {summary}",
                    hint=STALE_HINT.format(entry.id),
                )
                break
