import numpy as np

from gitmem.search.embedding.embedder import unit
from gitmem.search.nearest import Nearby


def vectors(number, seed):
    return unit(np.random.default_rng(seed).standard_normal((number, 64), np.float32))


def test_a_few_are_all_compared():
    known = vectors(30, 0)
    rows, cosines = Nearby(known, leaf=30, trees=3).around(known[7])
    assert rows.tolist() == list(range(30)) and np.allclose(cosines, known @ known[7])


def test_among_many_a_bounded_number_is_compared_and_the_close_one_is_mostly_there():
    known = vectors(4000, 0)
    nearby, found = Nearby(known, leaf=250, trees=3), 0
    for row, vector in enumerate(unit(known[:200] + 0.4 * vectors(200, 1))):
        rows, cosines = nearby.around(vector)
        assert len(rows) <= 750
        found += rows[cosines.argmax()] == row
    assert found > 170
