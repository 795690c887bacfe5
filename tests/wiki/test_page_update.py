"""What people, formatters and agents do to a page, and what synthesis makes of it."""

import re
from pathlib import Path

import pytest

from gitmem import GitmemError
from gitmem.wiki.page_text import PageText
from tests.wiki.test_pages import PATH, rewrite

DEPLOY = ".trw/wiki/deploy.md"


def slugs(repo):
    return [page.slug for page in repo.memory.wiki.pages()]


def told(repo):
    """What a sync says."""
    return repo.cli("wiki", "sync").err


@pytest.fixture
def promoted(repo, paged):
    for id in (*paged["sqlite"], *paged["deploy"]):
        repo.memory.wiki.promote(id)
    return paged


@pytest.mark.parametrize(
    ("old", "new", "why"),
    [
        ("topic: ", "topic: [", "sqlite.md:"),
        ("# SQLite\n", "# SQLite\n<<<<<<< a\n=======\n>>>>>>> b\n", "unresolved merge conflict"),
    ],
)
def test_an_unreadable_page_keeps_its_learnings(repo, promoted, old, new, why):
    rewrite(repo, old, new)
    later = repo.memory.learn("Set auto_vacuum", wiki="source").id
    repo.memory.update(promoted["sqlite"][2], superseded_by=later)
    fresh = repo.memory.learn("SQLite locks the database on a write", tags=["sqlite"]).id
    repo.memory.wiki.promote(fresh)
    wiki, head = repo.memory.wiki, repo.head()
    assert f"The sources of {PATH} wait" in told(repo)
    assert (repo.head(), repo.status(), wiki.emerging()) == (head, [], [])
    for ask in (wiki.page, wiki.synthesize, wiki.review):
        with pytest.raises(GitmemError, match=f"the wiki page sqlite is unreadable: .*{why}"):
            ask("SQLite")
    rewrite(repo, new, old)
    assert wiki.sync().paths == (PATH,)
    assert set(wiki.page("sqlite").sources) == {*promoted["sqlite"][:2], later, fresh}


@pytest.mark.parametrize(
    ("old", "new"), [('"\\d"', '"\\\\d"'), ("    run()", "run()"), ("`a\\b`", "`a\\\\b`")]
)
def test_an_edit_in_code_is_an_edit(repo, paged, old, new):
    wal = paged["sqlite"][0]
    repo.memory.update(wal, detail='See `a\\b`.\n\n```py\nif x:\n    run()\nsplit("\\d")\n```')
    repo.memory.wiki.sync()
    rewrite(repo, old, new)
    body = repo.memory.wiki.page("sqlite").body
    repo.memory.update(wal, summary="Always enable WAL")
    assert f"a person's text on {wal}" in told(repo)
    assert repo.memory.wiki.page("sqlite").body == body


def test_a_persons_link_definitions_stay(repo, paged):
    wal, timeout, _ = paged["sqlite"]
    own = f"[{paged['deploy'][0]}]: https://example.com/adr-7\n[docs]: https://sqlite.org\n"
    repo.commit_file(PATH, repo.read(PATH) + own)
    assert not repo.memory.wiki.sync().committed
    assert repo.memory.wiki.page("sqlite").body.endswith(f"\n\n{own.strip()}")
    repo.memory.update(timeout, status="obsolete")
    repo.memory.wiki.sync()
    text = repo.read(PATH)
    assert own in text and (text.count(f"[{wal}]: "), text.count(f"[{timeout}]")) == (1, 0)


def test_a_formatter_causes_no_commit(repo, paged):
    text, _, links = repo.read(PATH).rpartition("\n\n")
    links = "\n".join(sorted(links.replace("[L-", "[l-").splitlines(), reverse=True))
    repo.commit_file(PATH, text.replace("[[deploy]]", "\\[[deploy]\\]") + f"\n\n{links}\n")
    assert not repo.memory.wiki.sync().committed
    assert repo.memory.wiki.page("sqlite").related == ("deploy",)
    repo.memory.update(paged["sqlite"][0], detail="New.")
    assert repo.memory.wiki.sync().committed and repo.read(PATH).endswith(f"\n\n{links}\n")


def test_a_wrong_id_stays_in_sources(repo, paged):
    short = paged["deploy"][0][:6]
    rewrite(repo, "sources:\n", f"sources:\n  - L-0000000000\n  - {short}\n")
    assert not repo.memory.wiki.sync().committed
    repo.memory.update(paged["sqlite"][0], status="obsolete")
    said = told(repo)
    assert f"lists {short} as a source" in said and "lists L-0000000000 as a source" in said
    listed = PageText(repo.read(PATH).encode()).listed
    assert listed[:2] == ["L-0000000000", short] and set(listed[2:]) == set(paged["sqlite"][1:])


@pytest.mark.parametrize("change", [{"status": "obsolete"}, {"partition": "hr"}, None])
def test_a_source_leaves_only_once_git_has_that(repo, paged, change):
    timeout = paged["sqlite"][1]
    if change:
        repo.memory.update(timeout, commit=False, **change)
    else:
        (repo.root / repo.memory.show(timeout).entry.path).unlink()
    text = repo.read(PATH)
    assert "waits for 1 learning" in told(repo) and repo.read(PATH) == text
    repo.git("commit", "-am", "Retire it")
    assert repo.memory.wiki.sync().paths == (PATH,) and "busy timeout" not in repo.read(PATH)


def test_a_restored_source_returns_to_its_page(repo, promoted):
    before = repo.memory.wiki.page("deploy")
    for status, sources in (("obsolete", ()), ("active", before.sources)):
        for id in promoted["deploy"]:
            repo.memory.update(id, status=status)
        assert repo.memory.wiki.sync().paths == (DEPLOY,) and not repo.memory.wiki.sync().committed
        assert repo.memory.wiki.page("deploy").sources == sources
    after = repo.memory.wiki.page("deploy")
    assert (after.tldr, after.body, slugs(repo)) == (before.tldr, before.body, ["deploy", "sqlite"])


@pytest.mark.parametrize("part", ["tldr", "body"])
@pytest.mark.parametrize("remedy", ["edit", "review"])
def test_retired_advice_is_flagged_until_a_person_deals_with_it(repo, paged, part, remedy):
    wiki = repo.memory.wiki
    page = wiki.page("sqlite")
    first = page.sources[0]
    wiki.edit("sqlite", **{part: f"Mind: {getattr(page, part)}"})
    repo.memory.update(first, status="obsolete")
    for _ in range(2):
        assert f"{PATH} still cites retired advice: {first}." in told(repo)
    assert (wiki.page("sqlite").review, wiki.page("sqlite").retired) == ("flagged", (first,))
    assert f"flagged: cites retired {first}" in repo.cli("wiki", "list").out
    assert f"[{first}]: ../learnings/" in repo.read(PATH)
    done = wiki.review("sqlite") if remedy == "review" else wiki.edit("sqlite", **{part: "Gone."})
    assert done.page.review == {"review": "reviewed", "edit": "none"}[remedy]
    assert done.page.retired == () and "retired" not in told(repo)


def test_a_paragraph_that_starts_like_the_related_line_is_body(repo, paged):
    paragraph = "Related: [SQLite docs](https://sqlite.org) explain more."
    rewrite(repo, "Related: [[", f"{paragraph}\n\nRelated: [[")
    body = repo.memory.wiki.page("sqlite").body
    assert body.endswith(paragraph) and "[[deploy]]" not in body


@pytest.mark.parametrize(
    "title", ["Our database\n====\n\n", "# Our database\n", "# Our database #\n\n"]
)
def test_a_title_in_any_form(repo, paged, title):
    rewrite(repo, "# SQLite\n\n", title)
    page = repo.memory.wiki.page("sqlite")
    assert page.title == "Our database" and not repo.memory.wiki.sync().committed
    repo.memory.update(page.sources[0], summary="Something else")
    repo.memory.wiki.sync()
    assert "Something else [" in repo.memory.wiki.page("sqlite").tldr
    repo.memory.wiki.edit("sqlite", body="Short.")
    assert f"---\n\n{title.strip()}\n\n**TL;DR:**" in repo.read(PATH)


def test_an_agents_rewrite_is_not_reviewed(repo, paged):
    wiki, body = repo.memory.wiki, f"Never use WAL. [{paged['sqlite'][0]}]"
    wiki.review("sqlite")
    assert wiki.edit("sqlite", topic="Design").page.review == "reviewed"
    page = wiki.edit("sqlite", body=f"# SQLite\n**TL;DR:** No.\n\n{body}", must_cite=True).page
    assert (page.review, page.title, page.tldr, page.body) == ("none", "SQLite", "No.", body)


@pytest.mark.parametrize(
    ("field", "text", "code"),
    [
        ("tldr", "Made up [L-0000000000]", "schema"),
        ("tldr", "long " * 300_000, "limit"),
        ("body", "<<<<<<< a", "schema"),
    ],
    ids=["citation", "size", "marker"],
)
def test_a_refusal_names_its_field(repo, paged, field, text, code):
    changes = {"body": f"Use WAL. [{paged['sqlite'][0]}]", field: text}
    with pytest.raises(GitmemError) as error:
        repo.memory.wiki.edit("sqlite", must_cite=field == "tldr", **changes)
    assert (error.value.code, error.value.findings[0].field) == (code, field)


@pytest.mark.parametrize(("field", "row", "count"), [("sources", "{}", 5), ("drawn", "{} -", 3)])
def test_a_page_that_is_merged_or_dropped_stays_away(repo, promoted, field, row, count):
    rows = "".join(f"  - {row.format(id)}\n" for id in promoted["deploy"])
    rewrite(repo, f"{field}:\n", f"{field}:\n{rows}")
    repo.git("rm", DEPLOY)
    repo.git("commit", "-m", "Drop it")
    repo.memory.wiki.sync()
    assert slugs(repo) == ["sqlite"] and len(repo.memory.wiki.page("sqlite").sources) == count


def test_the_documented_page_has_the_rows_of_a_real_one(repo, paged):
    docs = (Path(__file__).parents[2] / "docs/wiki.md").read_text(encoding="utf-8")
    sample = re.search(r"(?s)```markdown\n(.*?)```", docs)[1]
    for text in (sample, repo.read(PATH)):
        rows = {name.partition("-")[0] for name in PageText(text.encode()).drawn}
        assert rows == {"L", "tldr", "related"}


def test_a_theme_with_a_pages_name_joins_it(repo, ids):
    repo.commit_file(PATH, "# SQLite\n\nBy hand.\n")
    assert [theme.slug for theme in repo.memory.wiki.emerging()] == ["deploy"]
    assert repo.memory.wiki.synthesize("sqlite").updated == ("sqlite",)
    assert set(repo.memory.wiki.page("sqlite").sources) == set(ids["sqlite"])
    repo.commit_file(DEPLOY, "# Deploy\n")
    for id in ids["deploy"]:
        repo.memory.wiki.promote(id)
    assert repo.memory.wiki.sync().created == ()
    assert set(repo.memory.wiki.page("deploy").sources) == set(ids["deploy"])


@pytest.mark.parametrize("form", ["\n---\n{}\n---\n", "---\n{}\n...\n", "--- \r\n{}\r\n--- \r\n"])
def test_front_matter_in_any_form(repo, form):
    repo.commit_file(PATH, form.format("topic: Design") + "# Forms\n\nOne\n\n---\n\nTwo\n")
    page = repo.memory.wiki.review("sqlite").page
    assert (page.title, page.topic, page.body) == ("Forms", "Design", "One\n\n---\n\nTwo")


def test_prose_between_two_rules_is_no_front_matter(repo):
    repo.commit_file(PATH, "\n---\nRead this: first, and then: that\n\n---\n\nMore\n")
    assert "Read this: first, and then: that" in repo.memory.wiki.page("sqlite").body
