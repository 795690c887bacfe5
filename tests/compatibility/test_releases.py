"""What a release stored and offered still works. `make.py` records a release."""

import json

import pytest

from gitmem import Memory
from tests.compatibility.script import run_script
from tests.compatibility.stores import HERE, NOW, contents, unpack
from tests.compatibility.surface import public_surface

pytestmark = pytest.mark.parametrize("release", sorted(HERE.glob("v*")), ids=lambda path: path.name)


@pytest.fixture
def store(release, tmp_path, home, monkeypatch):
    monkeypatch.setenv("GITMEM_NOW", NOW)
    return unpack(release, tmp_path / "repo", home)


def lost_from(file, today):
    """Of the recorded names and their parts."""
    lines = (line.partition(" ->") for line in file.read_text(encoding="utf-8").splitlines())
    recorded = {(name, part) for name, _, parts in lines for part in ("", *parts.split())}
    assert len(recorded) > 500
    return sorted(recorded - {(name, p) for name, parts in today.items() for p in ("", *parts)})


def as_far_as(recorded, found):
    """Without the fields that later versions have added."""
    if isinstance(recorded, dict) and isinstance(found, dict):
        return {key: as_far_as(recorded[key], found[key]) for key in recorded if key in found}
    if isinstance(recorded, list) and isinstance(found, list) and len(recorded) == len(found):
        return list(map(as_far_as, recorded, found))
    return found


def test_the_store_opens_whole(release, store):
    recorded = json.loads((release / "contents.json").read_bytes())
    before = store.status()
    assert as_far_as(recorded, contents(store)) == recorded
    assert store.status() == before


def test_what_it_generated_is_not_taken_for_a_persons_edit(release, store):
    memory = store.memory
    assert memory.validate().ok and memory.check_promoted().findings == ()
    assert memory.verify().findings == () and memory.scan(dry_run=True).warnings == ()
    [wal] = memory.recent(tags=["tests"])
    memory.update(wal.entry.id, summary="Turn on the write-ahead log")
    memory.wiki.sync()
    body = memory.wiki.page("sqlite").body
    assert "write-ahead log" in body and wal.entry.summary not in body


def test_the_clones_token_and_pending_file_still_work(release, store):
    token = "gmt_" + (release / "token.txt").read_text(encoding="utf-8").strip()
    assert Memory.open(store.root, token=token).learn("Written with a token").committed
    store.memory.commit()
    assert store.status() == []


def test_the_script_gets_every_key_that_it_got(release, store):
    assert lost_from(release / "replies.txt", run_script(store)) == []


def test_the_public_surface_has_lost_nothing(release):
    assert lost_from(release / "surface.txt", public_surface()) == []
