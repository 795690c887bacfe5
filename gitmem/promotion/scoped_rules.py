"""Scoped rules: instruction files that a client loads only when a matching path is touched."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from gitmem.clients import all_clients
from gitmem.clients.base import Client
from gitmem.model.globs import as_globs_from_root

# The globs that all clients read alike. A learning with any other stays in the main block.
_PORTABLE_GLOB = re.compile(r"[\w*?./@+=-]+")
_MAX_GLOBS = 50


class ScopedRules(NamedTuple):
    """A client's rule files. `folder` is its rules folder, with links resolved."""

    client: Client
    folder: str

    def path_for(self, id: str) -> str:
        return f"{self.folder}/gitmem-{id}{self.client.rule_suffix}"

    def is_generated(self, name: str) -> bool:
        suffix = re.escape(self.client.rule_suffix)
        return re.fullmatch(rf"gitmem-L-[0-9a-z]{{10}}{suffix}", name) is not None


def scoped_front_matter(client: Client, patterns: Sequence[str]) -> str:
    """Return the front matter that scopes a rule to these patterns, or "" if there can be none."""
    globs = list(dict.fromkeys(g for pattern in patterns for g in as_globs_from_root(pattern)))
    is_portable = 0 < len(globs) <= _MAX_GLOBS and all(map(_PORTABLE_GLOB.fullmatch, globs))
    if not (client.rules_folder and is_portable):
        return ""
    return f"---\n{client.rule_front_matter(globs)}\n---\n"


def always_on_front_matter(path: str) -> str:
    """Return the front matter that a new file with this name needs in order to be loaded."""
    for client in all_clients():
        if client.always_on_front_matter and path.endswith(client.rule_suffix):
            return f"---\n{client.always_on_front_matter}\n---\n"
    return ""
