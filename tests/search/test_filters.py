import pytest

from gitmem.model.globs import covers


@pytest.fixture
def store(repo, monkeypatch):
    monkeypatch.setenv("GITMEM_NOW", "2026-03-10T12:00:00Z")
    records = {
        "A": {"type": "decision", "tags": ["Design", "two words"], "category": "API"},
        "B": {"type": "decision", "tags": ["ops"], "files": ["src/db/**"]},
        "C": {"lesson": {"severity": "low"}, "tags": ["design"], "files": ["src/db/pool.py"]},
        "D": {"lesson": {"severity": "critical"}, "category": "workflow"},
        "E": {"status": "resolved", "files": ["src/**"]},
        "F": {"status": "obsolete"},
    }
    repo.fill(
        *(
            record | {"summary": f"Cache {name}", "created": f"2026-03-0{day}T09:00:00Z"}
            for day, (name, record) in enumerate(records.items(), 1)
        )
    )
    return repo


def letters(repo, *arguments, **options):
    return "".join(r["summary"][-1] for r in repo.json(*arguments, **options)["results"])


def test_filters_as_options_and_inside_the_query(store):
    cases = [
        ("", "", "DCBA"),
        ("--type decision", "type:decision", "BA"),
        ("--type decision --type lesson", "TYPE:decision,lesson", "DCBA"),
        ("-t design", "tag:DESIGN", "CA"),
        ("-t design --type decision", "type:decision tag:design", "A"),
        ("-t design -t ops", "tag:design tag:ops", ""),
        ("--category api", 'category:api tag:"two words"', "A"),
        ("--min-severity high", "severity:high", "D"),
        ("--min-severity low", "severity:low", "DC"),
        ("--status resolved", "status:resolved", "E"),
        ("--status retired", "status:retired", "FE"),
        ("--status all", "status:all", "FEDCBA"),
        ("--since 2026-03-02 --until 2026-03-03", "since:2026-03-02 until:2026-03-03", "CB"),
        ("--since 7d", "since:1w", "D"),
    ]
    for options, words, expected in cases:
        assert letters(store, "recent", *options.split()) == expected
        assert letters(store, "recall", words) == expected
        assert sorted(letters(store, "recall", f"cache {words}")) == sorted(expected)
    assert letters(store, "lessons") == "DC"


def test_by_file_the_closest_glob_comes_first(store):
    store.write("src/db/pool.py", "")
    assert letters(store, "recall", "-f", "src/db/pool.py") == "CB"
    assert letters(store, "recall", "src/db/pool.py") == "CB"
    assert letters(store, "recall", "-f", "pool.py", folder="src/db") == "CB"
    assert letters(store, "recall", "-f", store.root / "src/db/pool.py") == "CB"
    assert letters(store, "recall", "-f", "src/db/not_yet.py") == "B"
    assert letters(store, "recall", "cache", "-f", "src/db/pool.py", "-t", "ops") == "B"
    assert letters(store, "recall", "-f", "app.py") == ""


@pytest.mark.parametrize(
    ("patterns", "covered", "not_covered"),
    [
        (["*.py"], "a/b/c.py", "a/c.pyc"),
        (["/*.py"], "c.py", "a/c.py"),
        (["src/*.py"], "src/a.py", "src/a/b.py"),
        (["src/**/test_*.py"], "src/test_a.py", "lib/src/test_a.py"),
        (["build/"], "a/build/b.o", "builder/b.o"),
        (["Makefile"], "sub/Makefile", "Makefile.in"),
        (["src/**", "!src/gen/**"], "src/a.py", "src/gen/a.py"),
        (["*.{ts,tsx}"], "a/b.tsx", "a/b.js"),
        (["app/[id]/page.tsx"], "app/[id]/page.tsx", "app/x/page.tsx"),
        (["app/[...slug]"], "app/[...slug]/page.tsx", "app/slug/page.tsx"),
        (["#notes.md"], "a/#notes.md", "notes.md"),
        (["caf\u00e9/*.md"], "cafe\u0301/a.md", "cafe/a.md"),
        (["a[", "[z-a]"], "a[", "a"),
    ],
)
def test_globs(patterns, covered, not_covered):
    assert covers(patterns, covered) and not covers(patterns, not_covered)


def test_a_type_in_the_query_cannot_widen_lessons(shop):
    assert shop.memory.lessons("type:decision") == []
