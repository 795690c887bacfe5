"""Checks of the promoted blocks: damage, hand edits, and learnings that have changed since."""

from collections.abc import Iterator, Mapping

from gitmem.clients import all_clients
from gitmem.git.patch import read_as_text
from gitmem.git.worktree import staged_files
from gitmem.index.catalog import read_entries
from gitmem.learnings.validate import Validation
from gitmem.model.entry import MemoryEntry
from gitmem.model.errors import GitmemError
from gitmem.model.findings import Finding, InvalidInput
from gitmem.model.model_text import split_code
from gitmem.promotion.block import (
    Block,
    Content,
    find_block,
    front_matter_words,
    normalize,
    yaml_words,
)
from gitmem.promotion.lines import line_of, tidy_span
from gitmem.promotion.plan import Instructions
from gitmem.promotion.targets import scoped_front_matter
from gitmem.store.store import Store

_HINT = "`gitmem promote` writes the block again."


def check_blocks(store: Store) -> Validation:
    """Check every block. Scores are not checked, since they change without any edit."""
    instructions = Instructions(store)
    blocks = {}
    findings: list[Finding] = []
    for path in instructions.managed:
        try:
            block = find_block(instructions.files.read(path), path)
            if block:
                blocks[path] = block
        except InvalidInput as error:
            findings += error.findings
    checked = len(blocks) + len(findings)
    ids = {id for block in blocks.values() for id in block.items}
    entries = {entry.id: entry for entry in read_entries(store, "id", *ids)}
    for path, block in blocks.items():
        findings += _findings(instructions, path, block, entries)
    return Validation(checked=checked, findings=tuple(findings))


def check_hand_edits(
    instructions: Instructions, wanted: Mapping[str, Content], *, force: bool, dry_run: bool
) -> Iterator[str]:
    """Yield a warning for each hand-edited block. Raise if an uncommitted edit would be lost."""
    repo = instructions.store.repo
    present = [path for path in instructions.managed if instructions.files.read(path) is not None]
    staged = {} if instructions.base or not present else staged_files(repo, *present)
    for path in present:
        scoped = instructions.managed[path].scoped
        committed = _generated_part(instructions.committed.read(path), path, scoped)
        versions = [instructions.files.read(path)]
        if path in staged:
            versions.append(read_as_text(repo, path, staged[path].oid))
        edits = []
        for data in versions:
            front, content = _generated_part(data, path, scoped)
            expected = (committed[0] or front, yaml_words(wanted[path].front_matter))
            block = find_block(data, path)
            if block and (block.is_edited or front not in expected):
                edits.append((front, content))
        if not force and any(edit != committed for edit in edits):
            message = f"what gitmem wrote in {path} has an edit that is not committed"
            hint = "Move your text out of it, or discard it with `gitmem promote --force`."
            if not dry_run:
                raise GitmemError("edited_block", message, hint)
            yield f"Promotion would be refused: {message}. {hint}"
        elif edits:
            yield f"The block in {path} was edited by hand. Promotion replaces it."


def _generated_part(data: bytes | None, path: str, scoped: bool) -> tuple[list[str], str]:
    block = find_block(data, path)
    front = front_matter_words(data, path) if scoped else []
    return front, normalize(block.content) if block else ""


def _findings(
    instructions: Instructions, path: str, block: Block, entries: dict[str, MemoryEntry]
) -> Iterator[Finding]:
    def finding(kind: str, message: str, id: str | None = None) -> Finding:
        return Finding(kind=kind, message=message, id=id, path=path, line=block.line, hint=_HINT)

    if block.is_edited:
        yield finding("edited_block", "the promoted block was edited by hand")
    for id, line in block.items.items():
        entry = entries.get(id)
        if entry is None:
            yield finding("retired_learning", f"{id} is promoted, but is gone or unreadable", id)
        elif entry.status != "active" or entry.promotion == "never":
            state = "kept out" if entry.status == "active" else entry.status
            yield finding("retired_learning", f"{id} is promoted, but is {state}", id)
        elif not block.is_edited and not _is_current(instructions, path, line, entry):
            yield finding("changed_learning", f"{id} differs from what is promoted here", id)


def _is_current(instructions: Instructions, path: str, line: str, entry: MemoryEntry) -> bool:
    scoped = instructions.managed[path].scoped
    expected = line_of(entry, with_files=not scoped)
    if _wording(line) != _wording(expected):
        return False
    front = front_matter_words(instructions.files.read(path), path)
    allowed = filter(None, (scoped_front_matter(client, entry.files) for client in all_clients()))
    return not scoped or front in map(yaml_words, allowed)


def _wording(line: str) -> str:
    """Return a line's text after the id, without what a formatter may change."""
    pieces = split_code(line.partition(":")[2])
    return normalize("".join(tidy_span(piece) if is_code else piece for piece, is_code in pieces))
