"""All that the repository's files say about it."""

from gitmem.scan.ci import read_ci
from gitmem.scan.facts import Facts
from gitmem.scan.folders import read_folders
from gitmem.scan.go import read_go
from gitmem.scan.make import read_make
from gitmem.scan.node import read_node
from gitmem.scan.overview import read_overview
from gitmem.scan.project_files import ProjectFiles
from gitmem.scan.python import read_python
from gitmem.scan.rust import read_rust
from gitmem.scan.shared_tools import read_common_settings

# Makefiles and CI call the tasks of the manifests, so they are judged after those.
_READERS = (
    *(read_python, read_node, read_rust, read_go, read_make, read_ci),
    *(read_common_settings, read_folders, read_overview),
)


def survey(files: ProjectFiles) -> Facts:
    facts = Facts()
    for read in _READERS:
        read(files, facts)
    return facts
