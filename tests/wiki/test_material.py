"""The wiki score, source material, and themes."""

import pytest

from gitmem import GitmemError
from tests.repos import on_day, session


def score(repo, id):
    return repo.memory.why(id).wiki_score


def test_references_raise_the_score_by_type_and_days_lower_it(repo):
    decision, task = (
        repo.memory.learn(f"A {t} on queues", type=t).id for t in ("decision", "task")
    )
    assert (score(repo, decision), score(repo, task)) == (24, 8)
    for number in range(9):
        with session(f"s{number}"):
            repo.memory.recall("queues")
    assert (score(repo, decision), score(repo, task)) == (94, 56)
    assert repo.found(type="wiki") == repo.found("type:wiki queues") == ["A decision on queues"]
    assert repo.found(type="decision") == ["A decision on queues"]
    assert repo.memory.overview().by_type == {"decision": 1, "task": 1, "wiki": 1}
    repo.memory.learn("Zebras")
    for day in range(1, 31):
        with on_day(day):
            repo.memory.recall("zebras")
    with on_day(30):
        # Eleven references by now, each worth half.
        assert score(repo, decision) == 78 and repo.found("queues", type="wiki") == []


def test_material_comes_by_score_or_by_hand(repo, ids):
    assert not repo.memory.wiki.sync().committed
    repo.confirm(ids["sqlite"][0])
    assert repo.cli("wiki", "promote", ids["sqlite"][1][:8]).code == 0
    assert len(repo.found(type="wiki")) == 2
    [slug] = repo.memory.wiki.sync().created
    assert set(repo.memory.wiki.page(slug).sources) == set(ids["sqlite"][:2])
    repo.memory.wiki.promote(ids["sqlite"][1], undo=True)
    assert len(repo.found(type="wiki")) == 1 and not repo.memory.wiki.sync().committed


def test_the_threshold_and_the_folder_are_the_teams(repo, ids, either_search):
    repo.configure(wiki_threshold=0, wiki_folder="docs/wiki/")
    repo.git("add", repo.write("staged.py", "x"))
    result = repo.memory.wiki.sync()
    assert repo.files_in() == sorted(result.paths) == ["docs/wiki/deploy.md", "docs/wiki/sqlite.md"]
    assert {p.slug: set(p.sources) for p in repo.memory.wiki.pages()} == {
        subject: set(own) for subject, own in ids.items()
    }
    assert repo.status() == ["A  staged.py"]


@pytest.mark.parametrize(
    "folder", ["../x", "/tmp", ".git/hooks", ".claude/rules", ".", "a/../..", ".trw/workspace"]
)
def test_the_folder_stays_where_it_can_do_no_harm(repo, folder):
    repo.configure(wiki_folder=folder)
    with pytest.raises(GitmemError, match="wiki_folder"):
        repo.memory.wiki.sync()


def test_themes_emerge_until_they_have_a_page(repo, ids, either_search):
    repo.memory.learn("The office has a blue door")
    themes = {theme.slug: theme for theme in repo.memory.wiki.emerging()}
    assert {slug: set(theme.sources) for slug, theme in themes.items()} == {
        subject: set(own) for subject, own in ids.items()
    }
    assert (themes["sqlite"].title, themes["deploy"].topic) == ("SQLite", "Process")
    assert "Created sqlite: SQLite" in repo.cli("wiki", "sync", "SQLite").out
    assert [theme.slug for theme in repo.memory.wiki.emerging()] == ["deploy"]
    assert "emerging" in repo.cli("wiki", "sync", "nothing").err


def test_slugs_are_safe_and_distinct(repo):
    for summary in ("CLAUDE", "决定使用队列", "Tabs: yes", "Tabs: no, spaces"):
        repo.memory.wiki.promote(repo.memory.learn(summary, partition=summary).id)
    repo.write(".trw/wiki/tabs.md", b"\0\0\0\1")
    slugs = sorted(repo.memory.wiki.sync().created)
    assert slugs[0] == "claude-notes" and slugs[1].startswith("concept-")
    assert slugs[2:] == ["tabs-2", "tabs-3"] and repo.read(".trw/wiki/tabs.md") == "\0\0\0\1"


def test_the_themes_of_real_learnings_have_names(repo, real_learnings, model):
    repo.fill(*(one for one in real_learnings if one["tags"][0] in ("git", "vim")), commit=False)
    titles = [theme.title for theme in repo.memory.wiki.emerging()]
    assert "Git: stash" in titles and all(len(title) < 50 for title in titles)


@pytest.mark.parametrize(
    ("summary", "tags", "title"),
    [
        ("Check the {} of the types", ["typescript"] * 4, "TypeScript types"),
        ("Always count the {}", ["postgres", "rails"] * 2, "Count in Postgres and Rails"),
    ],
)
def test_one_common_word_is_no_title(repo, summary, tags, title):
    repo.fill(
        *(
            {"summary": summary.format(word), "detail": "As in TypeScript.", "tags": [tag]}
            for word, tag in zip(("first", "last", "new", "old"), tags, strict=True)
        )
    )
    assert [theme.title for theme in repo.memory.wiki.emerging()] == [title]


def test_names_that_differ_in_their_signs_are_different_concepts(repo):
    wiki, titles = repo.memory.wiki, ("C++", "C#", "🙂", "🔥")
    texts = ("templates bloat binaries", "await needs a context", "smile", "burning servers")
    for title, text in zip(titles, texts, strict=True):
        wiki.promote(repo.memory.learn(f"{title}: {text}").id)
        assert len(wiki.sync().created) == 1
    assert tuple(wiki.page(title).title for title in titles) == titles
    with pytest.raises(GitmemError, match="no wiki page"):
        wiki.page("???")


def test_a_tag_that_all_have_is_in_no_title(repo):
    others = ({"summary": f"Filler{n}x", "tags": ["til"]} for n in range(40))
    detail = "In JavaScript:\n\n" + "```javascript\nx\n```\n" * 3
    repo.fill(
        *others,
        *({"summary": f"Rotate the {w} signing keys", "tags": ["til"]} for w in ("old", "new")),
        *(
            {"summary": f"Check the {w} promises", "detail": detail, "tags": ["til", "javascript"]}
            for w in ("first", "last")
        ),
    )
    titles = {theme.title for theme in repo.memory.wiki.emerging()}
    assert titles == {"Signing keys", "JavaScript promises"}


def test_promoting_a_retired_learning_promises_no_page(repo):
    id = repo.memory.learn("No longer true").id
    repo.memory.update(id, status="obsolete")
    said = repo.cli("wiki", "promote", id).out
    assert f"{id} is retired" in said and "wiki sync" not in said
