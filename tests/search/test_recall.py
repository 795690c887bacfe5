"""What a query finds, and what it does not."""

import json

import pytest

from gitmem import GitmemError
from tests.conftest import SECOND_MODEL

THREE = (
    "Enable WAL before running SQLite tests in parallel",
    "Large photos make the catalogue slow on phones",
    "Payments are retried three times before an order is cancelled",
)


@pytest.fixture(params=["", SECOND_MODEL, "none"], ids=["default", "second", "none"])
def any_model(request, model, monkeypatch):
    monkeypatch.setenv("GITMEM_MODEL", request.param)


def test_the_floor_holds_in_a_store_of_three(repo, any_model):
    repo.fill(*THREE)
    queries = ("sqlite tests hang in parallel", "why is the catalogue slow", "payment")
    assert [repo.found(query) for query in queries] == [[summary] for summary in THREE]
    for query in ("kubernetes ingress certificate", "a recipe for banana bread", "zxqv wplk"):
        assert repo.found(query) == []


@pytest.mark.parametrize("name", ["", SECOND_MODEL])
def test_a_paraphrase_is_found_by_meaning_alone(repo, model, monkeypatch, name):
    monkeypatch.setenv("GITMEM_MODEL", name)
    repo.fill(*THREE)
    [hit] = repo.memory.recall("big pictures load slowly on mobile")
    assert hit.entry.summary == THREE[1] and hit.explanation["keywords"] == 0
    monkeypatch.setenv("GITMEM_MODEL", "none")
    assert repo.found("big pictures load slowly on mobile", min_score=0) == []


def test_relevance_is_absolute(shop, either_search):
    close, loose = (
        shop.memory.recall(query, min_score=0)[0]
        for query in ("integer cents prices", "prices of kubernetes ingress controllers")
    )
    assert close.entry == loose.entry and 0 < loose.relevance < close.relevance < 1
    # The worst result does not rise when the better ones are filtered out.
    last = shop.memory.recall("queue column", min_score=0, type=["lesson", "decision"])[1]
    alone = shop.memory.recall("queue column", min_score=0, type=last.entry.type)
    assert last in alone


@pytest.mark.parametrize(
    "query",
    [
        *("--force-with-lease", '"unclosed', "it's", "C++", "AND", "a OR b NOT c", "NEAR(a b)"),
        *("src/a-b/c.py:12", "../../etc", "/", "C:\\Users", "*", "[", "%", "\\", "\x00", "\ud800"),
        *("the of and", "?!", "tag:", "type:", "status:500", 'tag:"', "since:never", "x" * 60000),
        "Traceback (most recent call last):\n  File \"a.py\", line 3\nKeyError: 'id'",
        *(
            "\u0301",
            "_",
            "___ __",
            "½ ﬁ ㈱",
            "'; DROP TABLE items; --",
            "since:999y until:0001-01-01",
        ),
    ],
    ids=lambda query: ascii(query[:20]),
)
def test_no_query_is_an_error(repo, model, query):
    repo.fill(*THREE)
    assert all(0 <= hit.relevance <= 1 for hit in repo.memory.recall(query, min_score=0))
    assert repo.found("payment") == [THREE[2]]


def test_an_oversized_query_names_the_limit(repo):
    with pytest.raises(GitmemError, match="64 KiB"):
        repo.memory.recall("x " * 40000)


def test_any_language(repo, either_search):
    wanted = {
        "数据库连接池需要设置超时": ["超时", "连接池", "池"],
        "Миграции базы данных запускаются вручную": ["миграция", "БАЗА ДАННЫХ"],
        "调用getUserById之前检查权限": ["getUserById", "get_user_by_id", "权限"],
        "Refunds of payments take a day": ["payment", "REFUND"],
        "Le café est fermé à Straße": ["cafe", "CAFE\u0301", "strasse", "ｃａｆｅ"],
        "キャッシュを削除してください": ["キャッシュ", "ｷｬｯｼｭ", "削除"],
        "데이터베이스를 백업하세요": ["백업", "데이터베이스"],
        "ต้องสำรองข้อมูลก่อน": ["ข้อมูล"],
        "डेटाबेस का बैकअप लें": ["बैकअप"],
        "Templates in C++ are slow": ["C++"],
        "Records in C# are immutable": ["c#"],
        "Node 1.10 broke --max-old-space": ["1.10", "max-old-space"],
    }
    repo.fill(*wanted)
    found = {query: repo.found(query) for queries in wanted.values() for query in queries}
    assert found == {query: [text] for text, queries in wanted.items() for query in queries}


def test_function_words_of_other_languages_find_nothing(repo):
    bar, cache = "La barra de progreso no está en la salida", "Wie das Lager wird der Cache geleert"
    repo.fill(bar, cache, *THREE)
    assert repo.found("¿Dónde está la biblioteca?") == repo.found("Wie wird das Wetter?") == []
    assert repo.found("¿Dónde está la barra?") == [bar]


def test_every_field_is_searched(repo, either_search):
    lesson = {"trigger": "walrus", "impact": "zebra", "prevention": "otter"}
    fields = {"detail": "heron " + "other words " * 300, "tags": ["lemur"], "keywords": ["bison"]}
    repo.fill({"summary": "Wanted", "lesson": lesson} | fields, *THREE)
    for word in ("walrus", "zebra", "otter", "heron", "lemur", "bison"):
        assert repo.found(word) == ["Wanted"]


def test_the_summary_counts_for_more_than_the_detail(repo, either_search):
    repo.fill({"summary": "Proxy", "detail": "Cache"}, {"summary": "Cache", "detail": "Proxy"})
    assert repo.found("cache") == ["Cache", "Proxy"]


def test_ten_by_default(repo):
    repo.fill(*(f"Queue {number}" for number in range(15)))
    assert [len(repo.found("queue", limit=limit)) for limit in (None, 3, 50)] == [10, 3, 15]


def test_explain_gives_the_parts_that_the_score_is_made_of(shop, model):
    [result] = shop.json("recall", "duplicate payment webhook", "--explain", "-n", "1")["results"]
    parts = result["explanation"]
    evidence = parts["keywords"] + parts["close_words"] + parts["company"]
    evidence += parts["meaning"] * parts["meaning_weight"]
    above = (evidence - parts["luck"]) / (1 + parts["meaning_weight"] - parts["luck"])
    assert parts["keywords"] > 0 and parts["meaning"] > 0
    assert result["relevance"] == pytest.approx(0.3 + 0.7 * above, abs=1e-3)
    assert "why: keywords 0." in shop.cli("recall", "webhook", "--explain").out


@pytest.mark.parametrize("budget", [20, 150, 300])
def test_the_budget_keeps_the_best_and_counts_the_rest(shop, budget):
    everything = shop.json("recent")["results"]
    output = shop.cli("recent", "--json", "--budget", budget).out
    kept = json.loads(output)
    assert len(output.encode()) <= budget * 3 and kept["omitted"] > 0
    assert kept["results"] == everything[: len(everything) - kept["omitted"]]
    text = shop.cli("recent", "--budget", budget)
    assert len(text.out.encode()) <= budget * 3 and "did not fit" in text.err


def test_reviewed_means_on_the_remotes_default_branch(repo):
    shared, edited = repo.memory.learn("Shared"), repo.memory.learn("Edited")
    clone = repo.clone("clone")
    clone.memory.update(edited.id, detail="Not pushed")
    local = clone.memory.learn("Local")
    assert [clone.memory.show(r.id).reviewed for r in (shared, edited, local)] == [
        True,
        False,
        False,
    ]
    clone.git("remote", "remove", "origin")
    assert clone.memory.show(local.id).reviewed


@pytest.mark.parametrize("typed", ["postg*", "slow migrati*", "Postgres*", "migr*"])
def test_a_star_completes_the_last_word(repo, typed):
    repo.fill("Postgres migrations lock the table", "Use the post queue")
    assert repo.found(typed) == ["Postgres migrations lock the table"]


@pytest.mark.parametrize("typed", ["catalouge", "catalgue", "cattalogue", "catalohue"])
def test_a_typo_is_mended_and_said_to_be(repo, either_search, typed):
    repo.fill(*THREE)
    assert repo.found(typed) == [THREE[1]]
    assert repo.notices[-1] == f"Took {typed!r} for a misspelling of 'catalogue'."


def test_no_word_is_mended_into_one_that_nobody_wrote(repo):
    repo.fill(*THREE)
    assert repo.found("slowly", min_score=0) == [] and repo.notices == []


def test_a_word_that_the_model_knows_is_no_typo(repo, model):
    repo.fill(*THREE)
    for word, is_mended in (("photon", False), ("photoz", True)):
        [best, *_] = repo.memory.recall(word, min_score=0)
        assert ("corrected" in best.explanation) == is_mended


@pytest.mark.parametrize("word", ["invert", "repro", "unset"])
def test_a_real_word_is_no_typo(repo, either_search, word):
    repo.fill("Insert rows in batches", "The repo is large", "Retries upset the queue")
    repo.found(word)
    assert repo.notices == []


@pytest.mark.parametrize("name", ["e2e", "tests", "load-tests"])
def test_a_folders_name_is_a_word_first(repo, name):
    repo.write(f"{name}/a.py", "")
    repo.fill(*({"summary": f"Rule {n}", "files": [f"{name}/**"]} for n in range(12)))
    repo.fill(best := f"The {name} suite needs Docker")
    assert repo.found(name)[0] == best and len(repo.found(name)) == 10
    assert best not in repo.found(f"{name}/", limit=20)


def test_a_typo_is_not_mended_from_a_learning_that_is_gone(repo):
    path = repo.memory.learn("The catalogue is cached").path
    repo.fill(THREE[0])
    (repo.root / path).unlink()
    assert repo.found("catalouge", min_score=0) == [] and repo.notices == []


def test_a_close_word_counts_for_less_than_the_word(repo, model):
    repo.fill("Shrink each photo", "Shrink each photograph", "Shrink each log")
    hits = repo.memory.recall("photograph", min_score=0)
    assert [hit.entry.summary.split()[-1] for hit in hits] == ["photograph", "photo", "log"]
    exact, close, far = (hit.explanation for hit in hits)
    assert exact["keywords"] > close["close_words"] > 0 == far["close_words"] == close["coverage"]


def test_words_that_are_gone_do_not_crowd_out_a_completion(repo):
    crowd = " ".join(f"postga{a}{b}x" for a in "bcdfghjklmnpqrt" for b in "bcdfghjklmnpqrt")
    gone = repo.memory.learn("Crowd", crowd).path
    repo.fill("Run the postgres migrations")
    (repo.root / gone).unlink()
    assert repo.found("postg*") == ["Run the postgres migrations"]
