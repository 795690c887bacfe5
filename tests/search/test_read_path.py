"""Recall does without the heavy libraries, and still gives what they would."""

import random
import subprocess
import sys

import bm25s
import numpy as np
import pytest
from model2vec import StaticModel
from tokenizers import Tokenizer

from gitmem.search.embedding import models
from gitmem.search.embedding.calibration import PAIRS
from gitmem.search.embedding.static import StaticEmbedder
from gitmem.search.keyword_index import K1, B, terms_of
from gitmem.search.words import term

SENTENCES = [text for pair in PAIRS for text in pair]
HEAVY = {"click"} | {
    "bm25s",
    "model2vec",
    "jsonschema",
    "ruamel",
    "pygit2",
    "huggingface_hub",
    "ssl",
    "tqdm",
}


def records(count):
    chance = random.Random(count)
    return [
        {
            "summary": f"{chance.choice(SENTENCES)} ({count}.{number})",
            "detail": ". ".join(chance.sample(SENTENCES, chance.randrange(4))),
        }
        for number in range(count)
    ]


@pytest.fixture
def grown(repo, model):
    """A base built by bm25s, a delta, an edit and a deletion."""
    repo.fill(*records(230), commit=False)
    repo.fill(*records(20), commit=False)
    edited, deleted = repo.memory.recall("database", limit=2)
    repo.memory.update(edited.entry.id, detail="cache " * 9, commit=False)
    (repo.root / deleted.entry.path).unlink()
    return repo


@pytest.mark.parametrize("is_rebuilt", [True, False])
def test_keyword_scores_are_those_of_bm25s(grown, is_rebuilt):
    """An updated index has weights from before the mean length changed, so it is only near."""
    if is_rebuilt:
        grown.index_file.unlink()
    query = ["database", "cache", "release"]
    entries = [hit.entry for hit in grown.memory.recent(limit=999)]
    corpus = [terms_of(entry) for entry in entries]
    reference = bm25s.BM25(k1=K1, b=B, method="lucene")
    reference.index(corpus, show_progress=False)
    expected = reference.get_scores([term(word) for word in query])
    hits = grown.memory.recall(" ".join(query), limit=999, min_score=0)
    scores = {hit.entry.id: hit.explanation["keywords"] for hit in hits}
    ours = np.array([scores[entry.id] for entry in entries])
    frequencies = np.array([sum(term(word) in terms for terms in corpus) for word in query])
    ceiling = np.log(1 + (len(corpus) - frequencies + 0.5) / (frequencies + 0.5)).sum()
    assert np.count_nonzero(expected) > 20
    assert ours == pytest.approx(expected / ceiling, abs=1e-4 if is_rebuilt else 1e-2)


def test_an_updated_index_scores_like_a_new_one(grown):
    def scores():
        hits = grown.memory.recall("roll back the database cache", limit=999, min_score=0)
        return {hit.entry.id: hit.relevance for hit in hits}

    updated = scores()
    grown.index_file.unlink()
    assert len(updated) == 249 and scores() == pytest.approx(updated, abs=2e-3)


def test_vectors_are_those_of_model2vec(model):
    installed = next(filter(None, map(models.installed, models.DEFAULT_MODELS)))
    table = np.load(installed.folder / "table.npy").astype(np.float32)
    tokenizer = Tokenizer.from_file(str(installed.folder / "tokenizer.json"))
    reference, embedder = StaticModel(table, tokenizer, normalize=True), StaticEmbedder(*installed)
    for text in ("database connections", "c++ 2048", "kubectl xyzzyplugh idempotent"):
        vector = embedder.embed_query(text, {}).vector
        assert vector == pytest.approx(reference.encode(text), abs=1e-3)


@pytest.mark.parametrize(
    ("command", "unwanted"),
    [
        (["recall", "payment webhook"], HEAVY | {"tokenizers"}),
        (["recall", "-f", "src/billing/a.py"], HEAVY | {"numpy"}),
        (["learn", "One more"], {"bm25s", "model2vec", "pygit2", "huggingface_hub"}),
    ],
)
@pytest.mark.parametrize("has_wiki", [False, True])
def test_heavy_libraries_stay_unloaded(shop, model, command, unwanted, has_wiki):
    if has_wiki:
        shop.commit_file(".trw/wiki/webhooks.md", "# Payment webhook\n\nIt may come twice.\n")
        shop.cli("recall", "payment webhook")
    shop.memory.init()
    shop.memory.recall("warm")
    script = (
        "import os, sys; from gitmem.cli.start import main; "
        "os._exit = lambda _: sys.exit(print(*sys.modules)); main()"
    )
    done = subprocess.run(
        [sys.executable, "-c", script, *command], cwd=shop.root, capture_output=True, check=True
    )
    *said, modules = done.stdout.decode().splitlines()
    assert "L-" in said[0] and unwanted.isdisjoint(modules.split())
