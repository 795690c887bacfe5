"""Stores of a thousand learnings and more."""

import itertools
import random


def test_a_plain_question_gets_a_few_results(repo, either_search):
    things = [
        "cache",
        "queue",
        "proxy",
        "parser",
        "router",
        "linter",
        "bundler",
        "worker",
        "logger",
        "scheduler",
    ]
    verbs = [
        "retries",
        "drops",
        "sorts",
        "batches",
        "rejects",
        "delays",
        "compresses",
        "signs",
        "counts",
        "mirrors",
    ]
    objects = [
        "invoices",
        "uploads",
        "sessions",
        "emails",
        "images",
        "tokens",
        "reports",
        "orders",
        "events",
        "jobs",
    ]
    repo.fill(
        *(
            f"How the {a} {b} the {c} in it"
            for a, b, c in itertools.product(things, verbs, objects)
        ),
        "The test database is reset with make reset-db",
        commit=False,
    )
    found = repo.found("how do I reset the test database here", limit=1000)
    assert found == ["The test database is reset with make reset-db"]


def test_a_plain_question_on_real_learnings(repo, model, real_learnings):
    sample = random.Random(0).sample(real_learnings, 1000)
    repo.fill(*sample, commit=False, allow_duplicate=True)
    found = repo.found("how do I see what a commit changed", limit=1000)
    assert 1 <= len(found) <= 50 and all("commit" in text.lower() for text in found[:3])


def test_real_learnings_import_and_a_plain_clone_finds_them(repo, model, real_learnings):
    repo.fill(*real_learnings)
    assert len(repo.files_in()) == len(real_learnings)
    hits = repo.clone("clone").memory.recall("undo my last git commit but keep the changes")
    best = hits[0]
    assert "undo" in best.entry.summary.lower() and "git" in best.entry.tags
    assert best.explanation["keywords"] > 0.3 and best.explanation["meaning"] > 0.3
    assert sum("commit" in hit.entry.detail for hit in hits) > len(hits) / 2
