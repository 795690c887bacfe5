"""Find a repository's projects, and the main packages of its workspaces.

A kind of project is a module with `MANIFESTS`, `package` and `commands`.
"""

import re
from collections import Counter
from fnmatch import fnmatchcase
from math import log2
from pathlib import PurePosixPath

from gitmem.scan import go, node, python, rust
from gitmem.scan.facts import Facts, Package
from gitmem.scan.overview import read_readme
from gitmem.scan.project_files import VENDORED, ProjectFiles

# A manifest in such a folder describes something other than the product.
_ASIDE = re.compile(
    rf"(?:^|[/_-])(?:{'|'.join(VENDORED)}|tests?|testdata|fixtures|examples?|samples|templates?"
    r"|playground|bench\w*|docs?|fuzz|e2e|tools)_*/|(?:^|/)(?:\.|tests?-)"
)
_MAX_DEPTH, _MAX_MANIFESTS = 2, 500


def read_packages(files: ProjectFiles, facts: Facts) -> None:
    """Give commands for the outermost projects of each kind. What lies within them only counts."""
    for kind in (python, node, rust, go):
        projects: list[Package] = []
        folders = [one for one in files.folders_with(*kind.MANIFESTS) if not _ASIDE.search(one)]
        for folder in folders[:_MAX_MANIFESTS]:
            outer = next((one for one in projects if folder.startswith(one.folder)), None)
            if outer and _is_member(outer, folder):
                facts.members.append(kind.package(files, folder))
            elif not outer and folder.count("/") <= _MAX_DEPTH:
                projects.append(kind.package(files, folder))
        facts.projects += projects
        facts.commands += (command for one in projects for command in kind.commands(files, one))
    facts.members = _ranked(files, facts.members)


def _is_member(workspace: Package, folder: str) -> bool:
    path, is_member = folder.removeprefix(workspace.folder).rstrip("/"), False
    for pattern in workspace.members:
        glob = pattern.lstrip("!").removeprefix("./").rstrip("/")[:200]
        if fnmatchcase(path, glob) and ("**" in glob or glob.count("/") == path.count("/")):
            is_member = not pattern.startswith("!")
    return is_member


def _ranked(files: ProjectFiles, members: list[Package]) -> list[Package]:
    """Order packages by their size and their use by the others. Rounding keeps that stable."""
    members = [one for one in members if not one.is_private] or members
    paths = (path for path in files.paths if members and not _ASIDE.search(path))
    sizes = Counter(f"{folder}/" for path in paths for folder in PurePosixPath(path).parents)
    users = Counter(need for one in members for need in set(one.needs))
    members = [
        one._replace(description=one.description or read_readme(files, one.folder)[1])
        for one in _without_shared_descriptions(members)
    ]

    def weight(one: Package) -> int:
        return int(log2((1 + sizes[one.folder]) * (1 + users[one.name]))) + 2 * bool(one.programs)

    return sorted(_without_shared_descriptions(members), key=lambda one: (-weight(one), one.folder))


def _without_shared_descriptions(members: list[Package]) -> list[Package]:
    uses = Counter(one.description[:40] for one in members)
    return [p._replace(description="") if uses[p.description[:40]] > 1 else p for p in members]
