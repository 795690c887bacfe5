"""All that the repository's files say about it."""

from gitmem.agents.scanning.ci import read_ci
from gitmem.agents.scanning.common_settings import read_common_settings
from gitmem.agents.scanning.facts import Facts
from gitmem.agents.scanning.folders import read_folders
from gitmem.agents.scanning.go import read_go
from gitmem.agents.scanning.make import read_make
from gitmem.agents.scanning.node import read_node
from gitmem.agents.scanning.overview import read_overview
from gitmem.agents.scanning.project_files import ProjectFiles
from gitmem.agents.scanning.python import read_python
from gitmem.agents.scanning.rust import read_rust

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
