import random
import shutil
import sqlite3
from contextlib import closing

import pytest

QUERY = "duplicate payment webhook"


def garble_values(file):
    with closing(sqlite3.connect(file)) as sql, sql:
        sql.execute("UPDATE items SET value = zeroblob(8) WHERE CAST(key AS TEXT) LIKE '%/delta%'")


DAMAGE = {
    "truncated": lambda file: file.write_bytes(file.read_bytes()[:5000]),
    "overwritten": lambda file: file.write_bytes(b"not a database" * 500),
    "values garbled": garble_values,
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_it_is_set_aside_with_one_warning(shop, model, damage):
    expected, file = shop.cli("recall", QUERY).out, shop.index_file
    DAMAGE[damage](file)
    damaged = file.read_bytes()
    for sidecar in ("-wal", "-shm"):
        file.with_name(file.name + sidecar).touch()
    output = shop.cli("recall", QUERY)
    assert (output.code, output.out) == (0, expected)
    assert output.err.count("\n") == 1 and ".corrupt.bak" in output.err
    assert file.with_name(file.name + ".corrupt.bak").read_bytes() == damaged
    assert list(file.parent.glob("*sqlite3-*")) == []
    assert shop.cli("recall", QUERY) == (0, expected, "")


def test_what_is_readable_is_reused(shop, model):
    assert shop.memory.index().computed == 9
    garble_values(shop.index_file)
    shop.memory.doctor()
    state = shop.memory.index()
    assert "corrupt" in shop.notices[0] and (state.computed, state.embedded) == (0, 9)


def test_deleted_emptied_or_replaced(shop, model):
    expected, cache = shop.found(QUERY), shop.index_file.parent
    shutil.rmtree(cache.parent)
    assert shop.found(QUERY) == expected
    shop.index_file.write_bytes(b"")
    assert shop.found(QUERY) == expected and shop.notices == []
    file = shop.index_file
    file.unlink()
    file.mkdir()
    assert shop.found(QUERY) == expected and "cannot be saved" in shop.notices[0]


def test_a_write_goes_through(shop):
    shop.memory.init()
    for file in shop.index_file.parent.iterdir():
        file.write_bytes(b"garbage" * 100)
    assert shop.memory.learn("One more").committed


def test_random_damage_never_changes_an_answer(shop, model):
    def answer():
        return [(hit.entry, hit.relevance) for hit in shop.memory.recall(QUERY, min_score=0)]

    expected, file = answer(), shop.index_file
    sound, chance = file.read_bytes(), random.Random(1)
    for _ in range(150):
        data, size = bytearray(sound), chance.choice([1, 16, 512, 4096])
        start = chance.randrange(len(data) - size)
        data[start : start + size] = chance.randbytes(size)
        file.write_bytes(data)
        assert answer() == expected
