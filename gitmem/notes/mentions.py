"""Finding the files and folders that a text names."""

import re
from collections.abc import Callable, Iterator, Sequence

# Patterns for a name, loosest first. Each splits the text that the one before could not resolve.
_NAME_PATTERNS = (
    r"""(?<!\w)(["'`])[^"'`\n]+\1|(?:\\ |[^\s"'`])+""",
    r"[\w./\[\]()+$@-]+",
    r"[\w./\[\]-]+",
    # Chinese, Japanese and Korean put no space after a name.
    r"[A-Za-z0-9_./-]+",
)
# A bare word such as "tests" is prose, not a path.
_LIKE_A_PATH = re.compile(r"/|\w\.\w|^\.\w|file$")


def mentioned(
    text: str, resolve: Callable[[str], str | None], patterns: Sequence[str] = _NAME_PATTERNS
) -> Iterator[str]:
    """Yield the path for each name in a text that `resolve` finds."""
    for found in re.finditer(patterns[0], text) if patterns else ():
        name = found[0].strip("\"'`").rstrip(".)").replace("\\ ", " ")
        path = resolve(name) if _LIKE_A_PATH.search(name) else None
        if path:
            yield path
        elif not name.isalpha() or not name.isascii():
            yield from mentioned(found[0], resolve, patterns[1:])
