"""The check for CI. Scores move by themselves, so they never fail it."""

from collections.abc import Iterator

from gitmem.lifecycle.promotion.block import Block, essence, find_block, front_matter_of
from gitmem.lifecycle.promotion.lines import line_of
from gitmem.lifecycle.promotion.planning import Site
from gitmem.lifecycle.promotion.rules import ALL_RULES
from gitmem.model.entry import MemoryEntry
from gitmem.model.errors import Finding, InvalidInput
from gitmem.search.cache import consult
from gitmem.search.catalog import Catalog
from gitmem.store.store import Store
from gitmem.store.validation import Validation

_HINT = "`gitmem promote` writes the block again."


def check_blocks(store: Store) -> Validation:
    site = Site(store)
    blocks = {}
    findings: list[Finding] = []
    for path in site.holders:
        try:
            if block := find_block(site.files.read(path), path):
                blocks[path] = block
        except InvalidInput as error:
            findings += error.findings
    checked = len(blocks) + len(findings)
    ids = {id for block in blocks.values() for id in block.items}

    def question(catalog: Catalog) -> dict[str, MemoryEntry]:
        return {id: catalog.entry(document) for id in ids for document in catalog.having("id", id)}

    entries = consult(store, question)
    for path, block in blocks.items():
        findings += _faults(site, path, block, entries)
    return Validation(checked=checked, findings=tuple(findings))


def _faults(
    site: Site, path: str, block: Block, entries: dict[str, MemoryEntry]
) -> Iterator[Finding]:
    def fault(kind: str, message: str, id: str | None = None) -> Finding:
        return Finding(kind=kind, message=message, id=id, path=path, line=block.line, hint=_HINT)

    if block.is_edited:
        yield fault("edited_block", "the promoted block was edited by hand")
    for id, line in block.items.items():
        if (entry := entries.get(id)) is None:
            yield fault("retired_learning", f"{id} is promoted, but is gone or unreadable", id)
        elif entry.status != "active" or entry.promotion == "never":
            state = "kept out" if entry.status == "active" else entry.status
            yield fault("retired_learning", f"{id} is promoted, but is {state}", id)
        elif not block.is_edited and not _is_current(site, path, line, entry):
            yield fault("changed_learning", f"{id} has changed since it was promoted", id)


def _is_current(site: Site, path: str, line: str, entry: MemoryEntry) -> bool:
    scoped = site.holders[path].scoped
    expected = line_of(entry, with_files=not scoped)
    if essence(line.partition(":")[2]) != essence(expected.partition(":")[2]):
        return False
    front = front_matter_of(site.files.read(path) or b"", path).split()
    return not scoped or any(
        front == (r.front_matter(entry.files) or "?").split() for r in ALL_RULES
    )
