"""The shortcuts that find what is worth comparing, against trying every pair."""

import random
from itertools import combinations

import numpy as np

from gitmem.consolidation.conflicts import find_conflicts
from gitmem.consolidation.pairs import nearest_pairs, sharing_rare_terms
from gitmem.learnings.compare import jaccard
from gitmem.model.entry import MemoryEntry
from gitmem.search.embedding.embedder import unit


def entry(number, summary):
    return MemoryEntry(id=f"L-{number:010}", summary=summary)


def test_texts_with_half_their_terms_in_common_are_all_paired():
    chance, vocabulary = random.Random(0), [f"w{number}" for number in range(3000)]
    texts = [set(chance.sample(vocabulary, chance.randint(0, 30))) for _ in range(200)]
    for text in texts * 2:
        kept = (term for term in sorted(text) if chance.random() < 0.8)
        texts.append({*kept, *chance.sample(vocabulary, chance.randint(0, 3))})
    found = sharing_rare_terms(texts)
    every = list(combinations(range(len(texts)), 2))
    wanted = {(i, j) for i, j in every if jaccard(texts[i], texts[j]) >= 0.5}
    assert len(wanted) > 300
    assert wanted <= set(found)
    assert found == sorted(set(found))
    assert len(found) < len(every) / 100


def test_a_crowd_gives_each_text_a_bounded_number_of_partners():
    assert 2000 <= len(sharing_rare_terms([{"same", "words"}] * 2000)) <= 2000 * 30


def test_nothing_and_one_give_no_pairs():
    assert sharing_rare_terms([]) == sharing_rare_terms([{"alone"}]) == []
    assert nearest_pairs(np.ones((0, 4), np.float32), 0.5) == []


def test_each_vector_is_paired_with_its_five_nearest_above_the_floor():
    vectors = unit(np.random.default_rng(0).normal(size=(300, 8)).astype(np.float32))
    wanted = set()
    for row, cosines in enumerate(vectors @ vectors.T):
        nearest = (other for other in np.argsort(-cosines)[1:6].tolist() if cosines[other] >= 0.75)
        wanted |= {(min(row, other), max(row, other)) for other in nearest}
    assert len(wanted) > 300
    assert nearest_pairs(vectors, 0.75) == sorted(wanted)


def conflicts(new, known):
    return [conflict for _, conflict in find_conflicts([new], known, lambda *_: False)]


def test_a_new_learning_meets_its_opposite_among_many_that_share_a_word():
    known = [entry(0, "Run the migrations before the deploy")]
    known += (entry(n, f"Migrations of table{n} in shard{n} hold lock{n}") for n in range(1, 200))
    [clash] = conflicts(entry(999, "Run the migrations after the deploy"), known)
    assert (clash.entry, clash.reason) == (known[0], "one says 'before', and the other 'after'")


def test_opposites_and_numbers_do_not_keep_two_apart():
    one, other = "Enable the cache on 5 or 10 workers", "Disable the cache on 5 or 20 workers"
    [clash] = conflicts(entry(1, one), [entry(0, other)])
    assert clash.reason == "one says 'Disable', and the other 'Enable'"


def test_a_text_keeps_its_closest_partners_and_all_its_copies():
    texts = [set("abcdefgh"), set("abcdefxy"), set("abcdefgz"), *[set("abcdefghi")] * 3]
    assert (1, 3) in sharing_rare_terms(texts)
    found = sharing_rare_terms(texts, closest=1)
    assert [pair for pair in found if pair[1] >= 3] == [(0, 3), (3, 4), (3, 5), (4, 5)]
