"""The clients' path-scoped rules: files that load only when a matching path is touched."""

import json
import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from gitmem.model.globs import as_globs_from_root

# What all three clients are known to read alike. Anything else stays in the main block.
_PORTABLE = re.compile(r"[\w*?./@+=-]+")
_MOST_GLOBS = 50


class Rules(NamedTuple):
    folder: str
    suffix: str
    fields: Callable[[list[str]], str]

    def name_for(self, id: str) -> str:
        return f"gitmem-{id}{self.suffix}"

    def owns(self, name: str) -> bool:
        return re.fullmatch(rf"gitmem-L-[0-9a-z]{{10}}{re.escape(self.suffix)}", name) is not None

    def front_matter(self, patterns: Sequence[str]) -> str | None:
        """None if the patterns cannot be said in this client's terms."""
        globs = list(
            dict.fromkeys(glob for pattern in patterns for glob in as_globs_from_root(pattern))
        )
        if not 0 < len(globs) <= _MOST_GLOBS or not all(map(_PORTABLE.fullmatch, globs)):
            return None
        return f"---\n{self.fields(globs)}\n---\n"


CLAUDE = Rules(
    ".claude/rules",
    ".md",
    lambda globs: "\n".join(
        ["paths:", *(f"  - {json.dumps(g, ensure_ascii=False)}" for g in globs)]
    ),
)
CURSOR = Rules(
    ".cursor/rules", ".mdc", lambda globs: f"globs: {','.join(globs)}\nalwaysApply: false"
)
COPILOT = Rules(
    ".github/instructions", ".instructions.md", lambda globs: f'applyTo: "{",".join(globs)}"'
)
ALL_RULES = (CLAUDE, CURSOR, COPILOT)


def front_matter_for_always(path: str) -> str:
    """What a new file of this name needs in order to be loaded at all."""
    if path.endswith(CURSOR.suffix):
        return "---\ndescription: What this team has learned\nalwaysApply: true\n---\n"
    return '---\napplyTo: "**"\n---\n' if path.endswith(COPILOT.suffix) else ""
