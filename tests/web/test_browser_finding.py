"""Searching, filtering and moving about."""

import re

from playwright.sync_api import expect

from tests.web.browser import done, press


def test_typed_words_and_filters_narrow(repo, page):
    repo.fill(
        {"summary": "Never rebase a shared branch", "type": "decision"},
        {"summary": "The foo parser leaks", "type": "bug"},
        {"summary": "Prices are in cents", "type": "convention"},
    )
    page.reload()
    rows, search = page.locator("#list .row"), page.locator("#search")
    search.fill("reba")
    expect(rows).to_have_text([re.compile("rebase")])
    search.fill("type:foo")
    expect(page.locator("#list")).to_contain_text("'foo' is not allowed")
    expect(rows).to_have_count(0)
    page.goto("/memory?type=bug&type=decision")
    search.fill("type:decision")
    expect(rows).to_have_text([re.compile("rebase")])
    search.fill("type:convention")
    expect(page.locator("#list")).to_contain_text("No learning matches")


def test_counts_pages_and_menus_follow_the_filters(repo, paged, page):
    repo.memory.update(paged["sqlite"][0], status="obsolete")
    page.goto("/memory?q=sqlite")
    wiki_rows = page.locator("#list .row[href^='/wiki']")
    expect(wiki_rows).not_to_have_count(0)
    expect(page.locator("#counts")).to_contain_text("insight 4")
    page.get_by_label("Status").select_option("retired")
    expect(page.locator("#counts")).to_contain_text("insight 1")
    expect(wiki_rows).to_have_count(0)
    page.goto("/memory?q=sqlite&tier=user&since=2w&status=obsolete")
    expect(page.locator("#counts .chip")).to_have_count(0)
    for label, value in (("Tier", "user"), ("Time window", "2w"), ("Status", "obsolete")):
        expect(page.get_by_label(label)).to_have_value(value)


def test_back_on_a_phone_returns_to_the_list(shop, page):
    page.set_viewport_size({"width": 375, "height": 700})
    page.reload()
    for leave in (page.go_back, page.get_by_label("Close the inspector").click):
        page.locator("#list .row").first.click()
        expect(page.locator("#list")).to_be_hidden()
        leave()
        expect(page.locator("#list")).to_be_visible()
        assert page.url.endswith("/memory")


def test_the_focus_follows_a_row_that_is_opened_and_a_page_that_is_written(ids, page):
    page.reload()
    page.keyboard.press("j")
    page.keyboard.press("Enter")
    expect(page.locator("#inspector")).to_be_focused()
    page.keyboard.press("Escape")
    expect(page.locator("#list .row").first).to_be_focused()
    page.goto("/wiki")
    title = page.locator(".theme b").nth(1).inner_text()
    page.get_by_role("button", name="Synthesize page").nth(1).press("Enter")
    link = page.locator(".theme").nth(1).get_by_role("link", name=title)
    expect(link).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_have_text(title)


def test_the_wiki_says_only_what_happened(repo, ids, page):
    page.goto("/wiki")
    press(page, "Synthesize now")
    done(page, "There is no source material yet. Start with one of the emerging themes.")
    repo.memory.wiki.synthesize("sqlite")
    page.goto("/wiki/sqlite")
    press(page, "Re-synthesize")
    done(page, "No page changed.")
    repo.write(".trw/wiki/sqlite.md", "# SQLite\n\n<<<<<<< HEAD\n")
    page.goto("/wiki")
    expect(page.locator(".notice")).to_contain_text("broken SQLite: the page has an unresolved")


def test_signing_in_leads_to_the_shared_address(shop, server, page):
    page.context.clear_cookies()
    shared = f"{server.url}/memory?q=payment+webhook&type=bug"
    page.goto(shared)
    expect(page.locator("h1")).to_have_text("Sign in")
    page.goto(server.sign_in)
    assert page.url == shared
    name = f"gitmem-{server.url.rpartition(':')[2]}-next"
    page.context.add_cookies([{"name": name, "value": "%2F%2Fa.invalid", "url": server.url}])
    page.goto(server.sign_in)
    assert page.url == f"{server.url}/memory"


def test_a_pinch_zooms_the_graph_and_tab_keeps_the_node_in_view(paged, page):
    page.goto("/wiki")
    graph = page.locator("#graph")
    graph.scroll_into_view_if_needed()
    box, width = graph.bounding_box(), float(graph.get_attribute("viewBox").split()[2])
    x, y = box["x"] + 100, box["y"] + 100
    device = page.context.new_cdp_session(page)
    for kind, apart in (("touchStart", 10), ("touchMove", 30), ("touchMove", 60), ("touchEnd", 0)):
        points = [{"x": x + side * apart, "y": y} for side in (-1, 1) if apart]
        device.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    assert float(graph.get_attribute("viewBox").split()[2]) < width / 3
    graph.focus()
    for node in graph.locator("a").all():
        page.keyboard.press("Tab")
        expect(node).to_be_focused()
        expect(node.locator("circle")).to_be_in_viewport()
