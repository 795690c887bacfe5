"""The learnings that a change to the code makes stale."""

from collections.abc import Collection, Iterator, Sequence

from gitmem.git.snapshot import Snapshot
from gitmem.lifecycle.anchors.locating import FOLLOW_HINT, STALE_HINT, Locator
from gitmem.model.anchor import Anchor
from gitmem.model.entry import MemoryEntry
from gitmem.model.findings import Finding
from gitmem.model.wording import one_line

_MOST_READ = 200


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
    looked_into = list(paths)[:_MOST_READ] if before else []

    def is_touched(anchor: Anchor) -> bool:
        # The code may have moved into one of the changed files since it was anchored.
        texts = (before.read(path) or b"" for path in looked_into if before)
        return anchor.path in paths or any((anchor.word or "\0").encode() in text for text in texts)

    for entry in (entry for entry in entries if entry.status == "active"):
        is_new = entry.id in new_ids
        for anchor in (anchor for anchor in entry.anchors if is_new or is_touched(anchor)):
            was = old.locate(anchor) if old and not is_new else None
            place = new.locate(anchor)
            path = was.path if was else anchor.path
            if (was and was.is_stale) or not (place.is_stale or place.path != path):
                continue
            gone = place.state == "gone" and (path == anchor.path or path not in present)
            fate = (
                ("is gone" if gone else "changes") if place.is_stale else f"moves to {place.path}"
            )
            summary = one_line(entry.summary, 120)
            yield Finding(
                kind="stale" if place.is_stale else "moved",
                severity="warning" if place.is_stale else "note",
                id=entry.id,
                path=path if path in present else entry.path,
                line=was.span[0] if was and was.span and path in present else 1,
                message=f"{entry.id} is about {anchor}, which {fate}: {summary}",
                hint=STALE_HINT.format(entry.id) if place.is_stale else FOLLOW_HINT,
            )
            break
