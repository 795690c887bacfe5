"""The refs as git last gave them, for as long as their files stay. Asking git takes longer."""

from contextlib import suppress
from pathlib import Path

from gitmem.filesystem.json_state import read_state, write_state
from gitmem.filesystem.stamps import state_of
from gitmem.git.refs import DefaultBranch, Refs, read_refs, ref_places
from gitmem.git.repository import Repository
from gitmem.model.config import MemoryConfig
from gitmem.model.event import hashed


def current_refs(repo: Repository, config: MemoryConfig, memo: Path) -> Refs:
    saved = read_state(memo)
    name = saved.get("name")
    places = ref_places(repo, str(name), config.events_branch)
    state = state_of(repo.common_dir, places)

    def seal(refs: object) -> str:
        return hashed("refs", repr((state, places, config.default_branch, refs)))

    if state is not None and saved.get("seal") == seal(saved.get("refs")):
        default, *events = saved["refs"]
        return Refs(default and DefaultBranch(*default), *events)
    refs = read_refs(repo, config.default_branch, config.events_branch)
    now_named = refs.default and refs.default.name
    if state is not None:
        plain = [refs.default and list(refs.default), refs.own_events, refs.shared_events]
        # Under another name, other files would have had to be watched.
        watched = {"refs": plain, "seal": seal(plain)} if now_named == name else {}
        with suppress(OSError):
            write_state(memo, {"name": now_named, **watched})
    return refs
