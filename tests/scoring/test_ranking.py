"""Impact in recall, and `why`."""

import pytest

from tests.repos import session


def test_impact_breaks_a_near_tie(repo, either_search):
    repo.fill(
        "Retry the upload when the proxy resets it", "Retry the upload if the proxy drops out"
    )
    first, second = repo.memory.recall("retry upload proxy", record=False)
    repo.confirm(second.entry.id), repo.confirm(first.entry.id, 2, helpful=False)
    [best] = repo.memory.recall("retry upload proxy", limit=1)
    assert (best.entry, best.relevance) == (second.entry, second.relevance)


def test_impact_never_lifts_the_irrelevant(shop, either_search):
    query = "payment webhook delivered twice"
    best, *others = shop.memory.recall(f"{query} database", min_score=0, record=False)
    shop.confirm(best.entry.id, 4, helpful=False)
    for hit in others[:2]:
        shop.confirm(hit.entry.id, 5)
    assert others and shop.found(f"{query} database", min_score=0)[0] == best.entry.summary
    assert shop.found(query) == [best.entry.summary]


def test_filters_by_impact_look_past_the_limit(repo):
    repo.fill(*(f"Cache rule number {number}" for number in range(60)))
    high, low = repo.specific("A long rule that is also about the cache"), repo.specific("Cache")
    repo.confirm(high), repo.confirm(low, 2, helpful=False)

    def ids(*options):
        return [hit["id"] for hit in repo.json("recall", *options, "-n", "2")["results"]]

    assert ids("cache", "--min-impact", "0.7") == ids("--impact-tier", "high") == [high]
    assert ids("cache", "--impact-tier", "low") == [low]
    assert len(set(ids("cache", "--impact-tier", "medium")) - {high, low}) == 2


def test_why_shows_the_factors_the_commits_and_the_course(repo):
    id = repo.specific()
    with session("a"):
        repo.cli("recall", "WAL")
    batch = repo.memory.feedback(id, True).events_commit
    why = repo.json("why", id)
    assert list(why["factors"]) == ["utility", "recency", "frequency", "specificity"]
    total = sum(factor["value"] * factor["weight"] for factor in why["factors"].values())
    assert total == pytest.approx(why["impact"], abs=0.001) and why["impact"] == repo.impact(id)
    assert [(s["kind"], s["recorded_in"]) for s in why["course"]] == [
        *(("recalled", batch), ("helpful", batch))
    ]
    assert why["start"] < why["course"][0]["impact"] < why["course"][1]["impact"]


def test_why_names_what_is_missing_until_nothing_is(repo):
    def missing():
        return " ".join(repo.memory.why(id).missing)

    repo.git("switch", "-c", "work")
    id = repo.specific(promotion="never")
    assert all(part in missing() for part in ("kept out", "3 more sessions", "not on main"))
    repo.confirm(id, 2)
    assert "1 more session " in missing()
    repo.confirm(id, 1), repo.memory.update(id, promotion="auto")
    repo.git("switch", "main"), repo.git("merge", "work")
    assert missing() == "A run of `gitmem promote`."
    repo.memory.promote()
    assert missing() == "" and repo.cli("why", id).out.endswith("It is promoted.\n")


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"promote_at": 0.4}, "promote_at: is under demote_below"),
        ({"weight_utility": -1}, "minimum"),
        ({"fsync_on_append": "sometimes"}, "must be true or false"),
        ({f"weight_{n}": 0 for n in ("utility", "recency", "frequency", "specificity")}, "all 0"),
    ],
)
def test_settings_that_make_no_sense(repo, settings, cause):
    repo.configure(**settings)
    assert cause in repo.json("recall", "x", code=1)["error"]["message"]
