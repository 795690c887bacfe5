"""Taking learnings out of the files that quote them: promoted blocks, notes and wiki pages."""

import re
from collections.abc import Collection, Iterator
from functools import partial

from gitmem.git.patch import Patch
from gitmem.model.errors import GitmemError
from gitmem.notes.read import note_paths
from gitmem.promotion import block
from gitmem.promotion.plan import Instructions
from gitmem.scan.scan import SCANNED
from gitmem.store.store import Store
from gitmem.wiki.index import names_in_folder
from gitmem.wiki.page_text import PageText, cited_in, link_lines


def block_patches(instructions: Instructions, ids: Collection[str]) -> dict[str, Patch]:
    """Return a patch for each file that may have a promoted block."""
    is_emptied = not instructions.members.keys() - ids
    return {
        path: partial(_without_promoted, path, empty, ids, is_emptied=is_emptied)
        for path, empty in instructions.managed.items()
    }


def page_patches(store: Store, ids: Collection[str]) -> Iterator[tuple[str, Patch]]:
    """Yield a patch for each note and wiki page that names one of the learnings."""
    notes = note_paths(store)
    names = (name for name in names_in_folder(store) if name.lower().endswith(".md"))
    for path in (*notes, *(f"{store.config.wiki_folder}/{name}" for name in names)):
        try:
            data = store.read(path) or b""
            if any(id.encode() in data.replace(b"\0", b"") for id in ids):
                patch = partial(_without_scanned, path) if path in notes else _without_passages
                patch(ids, data)
                yield path, partial(patch, ids)
        except (GitmemError, OSError) as error:
            store.reporter.notice(f"Left {path} as it is: {error}.")


def _without_promoted(
    path: str, empty: block.Content, ids: Collection[str], data: bytes | None, *, is_emptied: bool
) -> bytes | None:
    found = block.find_block(data, path)
    if data is None or not found:
        return data
    loses_every_item = found.items.keys() <= set(ids)
    if loses_every_item and (is_emptied or empty.scoped) and not found.is_edited:
        return block.with_content(data, path, empty)
    return _without_items(data, path, ids, block.PROMOTED_BLOCK)


def _without_scanned(path: str, ids: Collection[str], data: bytes | None) -> bytes | None:
    return data and _without_items(data, path, ids, SCANNED)


def _without_items(data: bytes, path: str, ids: Collection[str], kind: block.BlockKind) -> bytes:
    """Remove the learnings' list items from a block, and seal it again if its seal was whole."""
    text, mark, codec = block.decode_exactly(data, path)
    locate = partial(block.locate_block, path=path, kind=kind)
    old = locate(text)
    if old is None:
        return data
    # A formatter may have wrapped an item over indented lines.
    item = rf"(?m)^[-*+] +(?:{'|'.join(ids)})\b.*\n(?:[ \t]+\S.*\n)*"
    inner = re.sub(item, "", text[old.start : old.end])
    inner = re.sub(r"(\r?\n\r?\n)(?:\r?\n)+", r"\1", inner)
    new = locate(inner)
    if new and old.checksum == block.checksum_of(old.content):
        inner = inner.replace(f"Seal {old.checksum}", f"Seal {block.checksum_of(new.content)}")
    return block.encode_exactly(text[: old.start] + inner + text[old.end :], mark, codec)


def _without_passages(ids: Collection[str], data: bytes | None) -> bytes | None:
    """Remove what a page drew from the learnings. One that has no other source goes whole."""
    if data is None:
        return None
    page = PageText(data)
    drawn, links = page.drawn, link_lines(page.part("links"))
    for name, hashes in list(drawn.items()):
        span = page.span_with_hash(hashes[0])
        if span and (name in ids or set(cited_in("\n\n".join(page.passages[span]))) & set(ids)):
            del page.passages[span], drawn[name]
    citing = ((passage, set(cited_in(passage))) for passage in page.passages)
    kept = [passage for passage, cited in citing if not (cited and cited <= set(ids))]
    page.passages = kept
    lower = [id.lower() for id in ids]
    page.set_part("links", "\n".join(line for line in links if line[1:13].lower() not in lower))
    page.fields["sources"] = [item for item in page.listed if item not in ids]
    page.fields["drawn"] = [" ".join([n, *hashes]) for n, hashes in drawn.items() if n not in ids]
    return page.to_bytes() if page.sources or page.body else None
