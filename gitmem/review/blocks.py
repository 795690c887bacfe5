"""What a branch does to the promoted blocks."""

from collections.abc import Collection
from dataclasses import dataclass, replace

from gitmem.model.findings import Finding, InvalidInput
from gitmem.promotion.block import essence, find_block
from gitmem.promotion.check import check_blocks
from gitmem.promotion.files import CommitFiles, Files
from gitmem.promotion.plan import Site
from gitmem.review.text_checks import hidden_character
from gitmem.store.store import Store


@dataclass(frozen=True, kw_only=True)
class BlockChange:
    """Ids of the learnings whose lines came, went or changed in one file."""

    path: str
    added: tuple[str, ...]
    removed: tuple[str, ...]
    changed: tuple[str, ...]


def review_blocks(
    store: Store, base: str, paths: Collection[str], ids: Collection[str]
) -> tuple[list[BlockChange], list[Finding]]:
    """`paths` and `ids` are what the branch changes. It does not answer for the rest."""
    site, before = Site(store), CommitFiles(store.repo, base)
    changes, findings, touched = [], [], set()
    for path in (p for p in paths if p in site.holders or "/gitmem-L-" in p):
        (old_text, old), (new_text, new) = (_block(files, path) for files in (before, site.files))
        touched |= {path} if old_text != new_text else set()
        if old != new and new_text is not None:
            changed = tuple(id for id in new if id in old and new[id] != old[id])
            added, removed = (
                tuple(id for id in a if id not in b) for a, b in ((new, old), (old, new))
            )
            changes.append(BlockChange(path=path, added=added, removed=removed, changed=changed))
        if path in touched and (name := hidden_character(new_text or "")):
            message = f"the promoted block holds the hidden character {name}"
            findings.append(Finding(kind="hidden_unicode", path=path, line=1, message=message))
    for finding in check_blocks(store).findings:
        if finding.path in touched:
            findings.append(finding)
        elif finding.id in ids:
            # Promotions on parallel branches conflict, so it may as well wait for the merge.
            findings.append(replace(finding, severity="warning"))
    return changes, findings


def _block(files: Files, path: str) -> tuple[str | None, dict[str, str]]:
    """Its text, None if it is damaged; and its lines."""
    try:
        block = find_block(None if files.link_at(path) else files.read(path), path)
    except InvalidInput:
        return None, {}
    if block is None:
        return "", {}
    return f"{block.seal} {block.content}", {id: essence(line) for id, line in block.items.items()}
