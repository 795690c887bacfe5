"""Reviewing a branch's changes to the promoted blocks."""

from collections.abc import Collection
from dataclasses import dataclass, replace

from gitmem.model.findings import Finding, InvalidInput
from gitmem.promotion.block import find_block, normalize
from gitmem.promotion.check import check_blocks
from gitmem.promotion.files import CommitFiles, Files
from gitmem.promotion.plan import Instructions
from gitmem.review.content import hidden_character
from gitmem.store.store import Store


@dataclass(frozen=True, kw_only=True)
class BlockChange:
    """The ids of the learnings whose lines were added, removed or changed in one file."""

    path: str
    added: tuple[str, ...]
    removed: tuple[str, ...]
    changed: tuple[str, ...]


def review_blocks(
    store: Store, base: str, paths: Collection[str], ids: Collection[str]
) -> tuple[list[BlockChange], list[Finding]]:
    """Return the block changes and findings, only for the `paths` and `ids` that changed."""
    site, before = Instructions(store), CommitFiles(store.repo, base)
    changes, findings, touched = [], [], set()
    for path in (p for p in paths if p in site.managed or "/gitmem-L-" in p):
        (old_text, old), (new_text, new) = (_block(files, path) for files in (before, site.files))
        if old_text != new_text:
            touched.add(path)
        if old != new and new_text is not None:
            changed = tuple(id for id in new if id in old and new[id] != old[id])
            added = tuple(id for id in new if id not in old)
            removed = tuple(id for id in old if id not in new)
            changes.append(BlockChange(path=path, added=added, removed=removed, changed=changed))
        if path in touched and (name := hidden_character(new_text or "")):
            message = f"the promoted block holds the hidden character {name}"
            findings.append(Finding(kind="hidden_unicode", path=path, line=1, message=message))
    for finding in check_blocks(store).findings:
        if finding.path in touched:
            findings.append(finding)
        elif finding.id in ids:
            # Only a warning: promotions on parallel branches conflict, so it can wait.
            findings.append(replace(finding, severity="warning"))
    return changes, findings


def _block(files: Files, path: str) -> tuple[str | None, dict[str, str]]:
    """Return a block's text (None if it is damaged) and its lines by id."""
    try:
        block = find_block(None if files.link_at(path) else files.read(path), path)
    except InvalidInput:
        return None, {}
    if block is None:
        return "", {}
    return f"{block.checksum} {block.content}", {
        id: normalize(line) for id, line in block.items.items()
    }
