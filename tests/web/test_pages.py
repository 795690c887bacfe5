"""What the pages hold, as far as that needs no browser."""

import re

import psutil

from gitmem.git.repository import Repository
from gitmem.web.pages.markdown import to_html, to_plain


def test_half_typed_filters(repo, owner):
    repo.memory.learn("Cents", type="convention", tags=["payments", "big money"], category="api")
    repo.memory.learn("Rounding", type="bug", tags=["payroll"])
    repo.memory.learn("Canary", type="decision", tags=["deploy"])
    everything = {"Cents", "Rounding", "Canary"}
    for query, wanted in {
        "type:": everything,
        "since:7": everything,
        "type:conv": {"Cents"},
        "type:bug,": {"Rounding"},
        "type:bug,dec": {"Rounding", "Canary"},
        "tag:pay": {"Cents", "Rounding"},
        "type:bug tag:pay": {"Rounding"},
        'tag:"big m': {"Cents"},
        "category:a": {"Cents"},
        "canary tag:": {"Canary"},
        "tag:zz": set(),
    }.items():
        text = owner.get("/memory", params={"q": query, "part": "list"}).text
        assert set(re.findall(r'class="summary">(\w+)', text)) == wanted, query
    assert "Use one of: " in owner.get("/memory?q=type:zz").text


def test_a_relative_link_shows_its_text():
    text = "[ADR](../../docs/adr.md), [web](https://a.invalid), [other](//a.invalid)"
    assert to_html(text, lambda *_: None, inline=True) == (
        '<span title="../../docs/adr.md">ADR</span>, '
        '<a href="https://a.invalid" rel="noopener noreferrer nofollow">web</a>, '
        '<span title="//a.invalid">other</span>'
    )
    assert to_plain(text) == "ADR, web, other"


def test_the_inspector_says_that_the_code_has_changed(repo, owner):
    id = repo.memory.learn("The greeting is parsed", anchors=["app.py:1"]).id
    repo.commit_file("app.py", "print('hello', end='')\n")
    assert "Matching code: its anchor is stale" in owner.get(f"/memory?id={id}").text


def test_a_slug_wins_over_a_title(repo, paged, owner):
    wiki = repo.memory.wiki
    wiki.edit("deploy", title="Shipping")
    wiki.edit("sqlite", title="Deploy", body="See [[Deploy]].")
    assert wiki.page("sqlite").related == ("deploy",)
    links = re.findall(r'class="wikilink" href="([^"]+)"', owner.get("/wiki/sqlite").text)
    assert links == ["/wiki/deploy"]
    wiki.edit("deploy", title="SQLite")
    assert wiki.page("SQLite").slug == "sqlite"


def test_pages_and_their_sources_lead_to_each_other(paged, owner):
    assert 'href="/wiki/deploy"' in owner.get("/wiki/sqlite").text
    inspector = owner.get(f"/memory?part=inspector&id={paged['sqlite'][0]}").text
    assert re.findall(r'href="/wiki/(\w+)"', inspector) == ["sqlite"]


def test_requests_open_no_repository_and_leave_no_file_open(shop, owner, monkeypatch):
    def search():
        assert "L-" in owner.get("/memory", params={"q": "payment webhook"}).text
        return len(psutil.Process().open_files())

    open_files = search()
    monkeypatch.delattr(Repository, "__init__")
    assert max(search() for _ in range(5)) <= open_files
