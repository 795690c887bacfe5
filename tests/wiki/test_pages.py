"""Pages, and how they follow their sources and keep what people wrote."""

import re
from dataclasses import replace

import pytest

from gitmem import GitmemError, Memory
from gitmem.formats.markdown import outside_code
from gitmem.wiki.page_text import cited_in
from tests.repos import posix_only
from tests.servers import in_process

PATH = ".trw/wiki/sqlite.md"


def rewrite(repo, old, new):
    assert old in repo.read(PATH)
    repo.commit_file(PATH, repo.read(PATH).replace(old, new))


def test_a_page(repo, paged):
    page = repo.memory.wiki.page("SQLite")
    assert cited_in(page.body) == list(page.sources)
    assert f"[{paged['sqlite'][1]}]\n\nWriters wait for the lock.\n\n```SQL\nPRAGMA x;" in page.body
    assert page.sources[0] in page.tldr and page.review == "none"
    assert (page.related, page.backlinks) == (("deploy",), ("deploy",))
    links = re.findall(r"(?m)^\[L-\w+\]: (.+)", repo.read(PATH))
    assert len(links) == 3 and all((repo.root / ".trw/wiki" / link).is_file() for link in links)
    assert (
        "[[deploy]]" in repo.read(PATH)
        and "Linked from: deploy" in repo.cli("wiki", "show", "sqlite").out
    )


def test_nothing_new_makes_no_commit(repo, paged):
    repo.memory.learn("Unrelated, and no source")
    repo.confirm(paged["sqlite"][2])
    head = repo.head()
    assert repo.memory.wiki.sync().paths == repo.memory.wiki.synthesize("sqlite").paths == ()
    assert (repo.head(), repo.status()) == (head, [])


def test_a_page_follows_its_sources_under_the_same_slug(repo, paged):
    wal, timeout, vacuum = paged["sqlite"]
    repo.memory.update(wal, detail="It is the default now.")
    repo.memory.update(timeout, status="obsolete")
    better = repo.memory.learn("Set auto_vacuum").id
    repo.memory.update(vacuum, superseded_by=better)
    new = repo.memory.learn("SQLite locks the whole database on a write", tags=["sqlite"]).id
    repo.memory.wiki.promote(new)
    head = repo.head()
    assert repo.memory.wiki.sync(dry_run=True).updated == ("sqlite",) and repo.head() == head
    assert repo.memory.overview().drafts == {"sqlite": "SQLite"}
    assert repo.memory.wiki.sync().paths == (PATH,) and repo.memory.overview().drafts == {}
    assert set(repo.memory.wiki.page("sqlite").sources) == {wal, better, new}
    text = repo.read(PATH).partition("\n---\n")[2]
    assert "default now" in text and not re.search(f"deadlock|PRAGMA|{timeout}|{vacuum}", text)


def test_a_persons_edits_survive(repo, paged):
    wal, timeout, vacuum = paged["sqlite"]
    rewrite(repo, "# SQLite", "# Our database")
    rewrite(repo, "Two workers deadlock", "As we found, workers deadlock")
    rewrite(repo, "schema: 1\n", "schema: 1\nowner: platform  # ask them\n")
    statement = re.search(r"\*\*Vacuum.*\n\n", repo.read(PATH))[0]
    rewrite(repo, statement, "")
    repo.commit_file(PATH, (repo.read(PATH) + "\n## More\n\nBy hand.\n").replace("\n", "\r\n"))
    assert not repo.memory.wiki.sync().committed
    for id in paged["sqlite"]:
        repo.memory.update(id, detail=f"New text of {id}.")
    assert repo.memory.wiki.sync().committed and wal in repo.notices[-1]
    text = repo.read(PATH)
    for kept in ("# Our database", "As we found", "owner: platform  # ask them", "By hand."):
        assert kept in text
    assert [id for id in (wal, timeout, vacuum) if f"New text of {id}" in text] == [timeout]
    assert text.count("\n") == text.count("\r\n") and not repo.memory.wiki.sync().committed


def test_a_source_that_a_person_takes_off_stays_off(repo, paged):
    vacuum = paged["sqlite"][2]
    repo.memory.wiki.promote(vacuum)
    rewrite(repo, f"  - {vacuum}\n", "")
    assert repo.memory.wiki.sync().paths == (PATH,) and "shrink" not in repo.read(PATH)
    assert not repo.memory.wiki.sync().committed


def test_nothing_uncommitted_gets_into_a_commit(repo, paged):
    repo.memory.update(paged["sqlite"][0], detail="A private draft.", commit=False)
    repo.memory.learn("Another draft", wiki="source", commit=False)
    assert not repo.memory.wiki.sync().committed and "waits for 2" in repo.notices[-1]
    repo.write(PATH, repo.read(PATH) + "\nUnsaved.\n")
    for id in (paged["sqlite"][1], paged["deploy"][0]):
        repo.memory.update(id, detail="Changed.")
    repo.memory.wiki.sync()
    assert repo.files_in() == [".trw/wiki/deploy.md"]
    assert "Unsaved." in repo.read(PATH) and "Changed." in repo.read(PATH)


def test_a_reviewed_page_is_flagged_when_its_sources_change(repo, paged):
    def review():
        return repo.memory.wiki.page("sqlite").review

    assert repo.cli("wiki", "review", "sqlite").code == 0
    repo.memory.update(paged["sqlite"][0], add_tags=["db"])
    assert review() == "reviewed"
    repo.memory.update(paged["sqlite"][0], detail="Other.")
    assert review() == "flagged"
    repo.memory.wiki.sync()
    assert review() == "flagged" and "flagged" in repo.cli("wiki", "list").out
    assert repo.memory.wiki.review("sqlite").page.review == "reviewed"
    repo.memory.update(paged["sqlite"][1], status="resolved")
    assert review() == "flagged"


def test_recall_finds_pages(repo, paged, either_search):
    assert [page["slug"] for page in repo.json("recall", "canary")["pages"]] == ["deploy"]
    assert "wiki sqlite" in repo.cli("recall", "busy timeout", "--type", "wiki").out
    assert "pages" not in repo.json("recall", "the canary's favourite kind of seed")


def test_a_page_by_hand_is_read_and_left_alone(repo, paged):
    text = "---\ntitle: Voice\ntopic: brand\n---\nSee [[SQLite|it]], `[[deploy]]` and [[none]].\n"
    repo.write(".trw/wiki/Tone.md", text.encode("utf-16"))
    repo.write(".trw/wiki/torn.md", "<<<<<<< ours\na\n=======\nb\n>>>>>>> theirs\n")
    page = repo.memory.wiki.page("tone")
    assert (page.title, page.topic, page.related) == ("Voice", "Brand", ("sqlite",))
    assert "Tone" in repo.memory.wiki.page("sqlite").backlinks and "torn.md:1" in repo.notices[0]
    assert repo.memory.wiki.sync().paths == ()


def test_a_sources_text_stays_text(repo):
    summary = "**a** [[deploy]] [L-0000000000] <script>x</script> @file"
    detail = "# Heading\n\nRelated: [[x]] ![a](http://b.invalid)\n\n````\n```\n[L-1]: x\n````"
    id = repo.memory.learn(summary, detail, wiki="source").id
    [slug] = repo.memory.wiki.sync().created
    page = repo.memory.wiki.page(slug)
    prose = outside_code(page.body)
    assert not re.search(r"(?<!\\)(<script|\[\[|\[L-0{10}| @file)|^#|http:", prose, re.M)
    assert cited_in(page.body) == [id] and not repo.memory.wiki.sync().committed


@posix_only
def test_no_link_is_followed(repo, ids, tmp_path):
    (repo.root / ".trw/wiki").symlink_to(tmp_path / "tmp")
    repo.memory.learn("Zebras graze")
    found = repo.cli("recall", "zebras")
    assert found.code == 0 and "Zebras graze" in found.out and "Skipped the wiki" in found.err
    with pytest.raises(GitmemError, match="link"):
        repo.memory.wiki.synthesize("sqlite")
    assert list((tmp_path / "tmp").glob("*.md")) == []


def test_an_agent_writes_a_better_body(repo, ids):
    wal, other = ids["sqlite"][0], ids["deploy"][0]
    with in_process(repo) as agent:
        assert agent.call("trw_wiki_list")["emerging"][0] == {"slug": "sqlite", "title": "SQLite"}
        agent.call("trw_wiki_sync", slug="sqlite")
        page = agent.call("trw_wiki_read", slug="sqlite")
        assert [one["id"] for one in page["learnings"]] == page["sources"]
        for body in ("No citation.", "Made up. [L-0000000000]", f"AKIA{'Q' * 16} [{wal}]"):
            change = {"slug": "sqlite", "body": body, "version": page["version"]}
            assert agent.refused("trw_wiki_write", **change)["message"].startswith("body: ")
        unversioned = agent.refused("trw_wiki_write", slug="sqlite", body=f"Use WAL. [{wal}]")
        assert "version" in unversioned["message"]
        body = f"## Locking\n\nUse WAL. [{wal}]\n\nTry it on a canary. [{other}]"
        change = {"slug": "sqlite", "body": body, "version": page["version"]}
        assert agent.call("trw_wiki_write", **change)["committed"]
        assert agent.refused("trw_wiki_write", **change)["code"] == "conflict"
        assert agent.call("trw_recall", query="locking")["pages"][0]["slug"] == "sqlite"
    repo.memory.wiki.sync()
    assert repo.memory.wiki.page("sqlite").body == body
    assert other in repo.memory.wiki.page("sqlite").sources


def test_pages_stay_behind_the_gate(repo, paged):
    def reader(*partitions):
        secret = repo.memory.create_token("-".join(partitions), partitions=partitions, write=True)
        return Memory.open(repo.root, token=secret.secret).wiki

    for summary in ("Zebra SQLite holds the payroll", "Zebra SQLite is backed up hourly"):
        repo.memory.learn(summary, tags=["sqlite"], partition="hr", wiki="source")
    [slug] = repo.memory.wiki.sync().created
    general, hr = reader("default"), reader("hr")
    assert [page.slug for page in hr.pages()] == [slug] and hr.emerging() == []
    assert general.pages(slugs=[slug]) == general.pages(source=hr.page(slug).sources[0]) == []
    assert "zebra" not in repr([general.pages(), general.search("zebra payroll")]).lower()
    for ask in (lambda: general.page(slug), lambda: general.edit(slug, body="x"), general.sync):
        with pytest.raises(GitmemError) as error:
            ask()
        assert error.value.code in ("not_found", "denied")
    repo.memory.update(paged["deploy"][0], partition="hr")
    assert [(page.slug, page.related) for page in general.pages()] == [("sqlite", ())]
    repo.memory.wiki.sync()
    assert "canary" not in repr(general.page("deploy"))


def test_a_page_that_is_found_is_the_page_that_is_listed(repo, paged):
    def found_and_listed():
        [found, *_] = repo.memory.wiki.search("sqlite")
        listed = {page.slug: page for page in repo.memory.wiki.pages()}
        assert repo.memory.wiki.page(found.slug) == listed[found.slug]
        return replace(found, relevance=None), listed[found.slug]

    found, listed = found_and_listed()
    assert found == listed
    repo.commit_file(".trw/wiki/backups.md", f"# Backups\n\nSee [[{found.slug}]].\n")
    found, listed = found_and_listed()
    assert found == listed and "backups" in found.backlinks


def test_some_of_the_pages(repo, paged):
    repo.commit_file(".trw/wiki/Loud.MD", "# Shouting\n")
    wiki = repo.memory.wiki
    loud, deploy, sqlite = wiki.pages()
    assert wiki.pages(slugs=["sqlite", "Loud", "other"]) == [loud, sqlite]
    assert wiki.pages(source=paged["deploy"][0]) == [deploy] and wiki.pages(slugs=[]) == []
    assert wiki.page("Loud") == wiki.page(loud.path) == wiki.page("shouting") == loud


def test_one_page_is_read_without_weighing_the_others(repo, paged, monkeypatch):
    weighed = set()
    monkeypatch.setattr(
        "gitmem.wiki.pages.retired_in", lambda _, page: weighed.add(page.slug) or ()
    )
    wiki = repo.memory.wiki
    for read in (wiki.page, wiki.sources, wiki.review, wiki.synthesize):
        read("sqlite")
    assert weighed == {"sqlite"}
