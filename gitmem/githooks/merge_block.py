"""The merge driver for instruction files: the block by learning, and all else as git would."""

from collections.abc import Sequence

from gitmem.formats.markdown import FRONT_MATTER
from gitmem.git.diff import merge_text
from gitmem.git.repository import Repository
from gitmem.model.findings import InvalidInput
from gitmem.promotion.block import (
    Block,
    Content,
    decode_exactly,
    find_block,
    normalize,
    with_content,
)

_PATH = "the instruction file"


def merge_instructions(
    repo: Repository, base: bytes, ours: bytes, theirs: bytes
) -> tuple[bytes, bool]:
    """Merge three versions of a file. Return the result and whether it has no conflicts.

    A block that is damaged or edited by hand is left to git, so that no one's words are dropped.
    """
    versions = (base, ours, theirs)
    try:
        blocks = [find_block(data, _PATH) for data in versions]
    except InvalidInput:
        return merge_text(repo, *versions)
    text, clean = merge_text(repo, *versions)
    sides = [block for block in blocks[1:] if block]
    if (clean and _is_whole(text)) or not sides or any(block.is_edited for block in sides):
        return text, clean
    content = _merged_content(blocks, ours if blocks[1] else theirs)
    # With the same block on every side, only the user's text is left to merge.
    settled = [
        _with(data, content) if b else data for data, b in zip(versions, blocks, strict=True)
    ]
    text, clean = merge_text(repo, *settled)
    if clean and _is_whole(text):
        return _with(text, content), True
    # The block is new, or has text right beside it that changed.
    rest, rest_is_clean = merge_text(repo, *(_with(data, Content(None)) for data in versions))
    if rest_is_clean or not blocks[0] or not _is_whole(text):
        return _with(rest, content), rest_is_clean
    return text, clean


def _merged_content(blocks: Sequence[Block | None], sample: bytes) -> Content:
    """Keep the lines that either side added or changed, and drop those that either removed."""
    base, ours, theirs = (block.items if block else {} for block in blocks)
    lines = []
    for id in ours | theirs:
        if id not in base:
            lines.append(ours.get(id) or theirs[id])
        elif id in ours and id in theirs:
            lines.append(theirs[id] if normalize(ours[id]) == normalize(base[id]) else ours[id])
    rows = [row for line in lines for row in line.replace("\r\n", "\n").split("\n")]
    block = blocks[1] or blocks[2]
    # A scoped rule has no introduction, and its front matter is gitmem's.
    if block and any(map(block.content.strip().startswith, block.items.values())):
        front_matter = FRONT_MATTER.match(decode_exactly(sample, _PATH)[0])
        return Content(rows or None, front_matter[0] if front_matter else "", scoped=True)
    return Content(rows or None)


def _with(data: bytes, content: Content) -> bytes:
    return with_content(data or None, _PATH, content) or b""


def _is_whole(data: bytes) -> bool:
    """Return whether a merged file has at most one block, with both its markers."""
    try:
        find_block(data, _PATH)
    except InvalidInput:
        return False
    return True
