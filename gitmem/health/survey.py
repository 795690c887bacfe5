"""What a repository and this machine have for gitmem to start from."""

from dataclasses import dataclass

from gitmem.capture.capture import usual_transcripts
from gitmem.git.branches import work_trees
from gitmem.importing.import_files import importable
from gitmem.setup.connect import detected_clients
from gitmem.store.store import Store


@dataclass(frozen=True, kw_only=True)
class Survey:
    """The titles of the `clients` by name, the `importable` paths, and a count of `transcripts`."""

    clients: dict[str, str]
    importable: tuple[str, ...]
    transcripts: int


def survey(store: Store) -> Survey:
    roots = [tree.root for tree in work_trees(store.repo)]
    return Survey(
        clients={client.name: client.title for client in detected_clients(store.repo.root)},
        importable=tuple(importable(store)),
        transcripts=len(set(usual_transcripts(roots))),
    )
