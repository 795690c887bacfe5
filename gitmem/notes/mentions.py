"""The files and folders that a text names."""

import re
from collections.abc import Callable, Iterator, Sequence

# Only trying tells where a name ends, so each reading splits what the one before found no use for.
_READINGS = (
    r"""(?<!\w)(["'`])[^"'`\n]+\1|(?:\\ |[^\s"'`])+""",
    r"[\w./\[\]()+$@-]+",
    r"[\w./\[\]-]+",
    # Chinese, Japanese and Korean put no space after a name.
    r"[A-Za-z0-9_./-]+",
)
# A bare word such as "tests" is prose, and no name of a file or folder.
_LIKE_A_PATH = re.compile(r"/|\w\.\w|^\.\w|file$")


def mentioned(
    text: str, resolve: Callable[[str], str | None], readings: Sequence[str] = _READINGS
) -> Iterator[str]:
    """What `resolve` makes of each name that it knows."""
    for found in re.finditer(readings[0], text) if readings else ():
        name = found[0].strip("\"'`").rstrip(".)").replace("\\ ", " ")
        if _LIKE_A_PATH.search(name) and (path := resolve(name)):
            yield path
        elif not name.isalpha() or not name.isascii():
            yield from mentioned(found[0], resolve, readings[1:])
