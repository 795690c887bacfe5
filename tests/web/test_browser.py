"""The pages, in a real browser."""

import re

import pytest
from playwright.sync_api import expect

from tests.web.browser import DROP, agree, done, press


def test_add_and_drop(repo, page):
    expect(page.locator("#list")).to_contain_text("Nothing has been learned here yet")
    page.keyboard.press("n")
    page.keyboard.type("  ")
    press(page, "Add", "#add")
    expect(page.locator("#add .fault")).to_have_text("Summary: is empty. Write some text.")
    page.get_by_label("Summary").fill("Use WAL")
    page.get_by_label("Tags").fill("sqlite, db")
    page.get_by_label("Detail").fill("AKIA" + "Q" * 16)
    press(page, "Add", "#add")
    expect(page.locator("#add .fault")).to_contain_text("Detail: holds what looks like an AWS")
    page.get_by_label("Detail").fill("Workers deadlock.")
    page.keyboard.press("Control+Enter")
    done(page, "Recorded. Committed as")
    expect(page.locator("#inspector h2").first).to_have_text("Use WAL")
    assert repo.memory.recent()[0].entry.tags == ("sqlite", "db")

    page.evaluate(DROP, [["a.md", "One"], ["b.txt", "Two"], ["c.json", '["Three", "Four"]']])
    done(page, "Imported 4")
    expect(page.locator("#list .row")).to_have_count(5)
    expect(page.locator("#counts")).to_contain_text("insight 5")
    expect(page.locator("#status")).to_contain_text("5 learnings")
    expect(page.locator("#streak")).to_have_text("1-day streak")
    page.evaluate(DROP, [["photo.png", "x"]])
    done(page, "Nothing was imported")
    files = {"a.csv": "summary,type\nFive,bug", "b.yaml": "- summary: Six", "c.mdc": "- Seven"}
    page.evaluate(DROP, [*map(list, files.items()), ["d.jsonl", '{"summary": "8"}'], ["e.md", ""]])
    expect(page.locator("#imported")).to_contain_text("Imported 4; 0 known already, 0 failed.")
    expect(page.locator("#imported li")).to_have_text("e.md was passed over: it is empty.")


def test_search_and_filters_record_no_use(shop, page):
    rows = page.locator("#list .row")
    page.reload()
    page.keyboard.press("/")
    page.keyboard.type("webho")
    expect(rows).to_have_text([re.compile("same webhook")])
    page.locator("#search").fill("type:decision tag:queue")
    expect(rows).to_have_text([re.compile("outbox")])
    page.locator("#search").fill("")
    for name in ("decision", "bug"):
        page.locator(f"#counts input[value={name}]").check()
    expect(rows).to_have_count(3)
    page.reload()
    page.get_by_label("Time window").select_option("7d")
    expect(rows).to_have_count(3)
    page.get_by_label("Tier").select_option("user")
    expect(page.locator("#list")).to_contain_text("No learning matches")
    page.get_by_label("Tier").select_option("project")
    rows.first.click()
    expect(page.locator("#inspector")).to_be_visible()
    assert shop.kinds() == []


def test_inspect_and_act(repo, page):
    id = repo.confirm(repo.specific(anchors=["app.py:1"]), sessions=1)
    page.reload()
    wide = page.locator("#list").bounding_box()["width"]
    page.keyboard.press("j")
    page.keyboard.press("Enter")
    inspector = page.locator("#inspector")
    for text in ("two workers deadlock", "app.py:1-1", "Utility", "Created", "Tester"):
        expect(inspector).to_contain_text(text)
    assert inspector.bounding_box()["width"] == wide - page.locator("#list").bounding_box()["width"]
    assert inspector.bounding_box()["width"] == 480
    expect(inspector.locator(".chart circle")).to_have_count(3)
    expect(inspector.locator(".chart")).to_contain_text("0.7")
    steps = {
        "Helpful": "Counted",
        "Pin": "Pinned",
        "Promote to wiki": "synthesis",
        "Unpin": "Unpinned",
    }
    for button, said in (steps | {"Retire": "Retired"}).items():
        press(page, button)
        done(page, said)
        assert button != "Pin" or id in repo.read("AGENTS.md")
    entry = repo.memory.show(id).entry
    assert (entry.wiki, entry.status, repo.kinds(id).count("helpful")) == ("source", "obsolete", 2)
    page.keyboard.press("Escape")
    expect(inspector).to_be_hidden()


def test_edit_and_a_conflict(repo, page):
    id = repo.memory.learn("Use WAL", "\nKept\r\nexactly ", tags=["a, b"]).id
    page.goto(f"/memory?id={id}")
    press(page, "Edit")
    page.locator("#edit [name=summary]").fill("Abandoned")
    press(page, "Cancel", "#edit")
    expect(page.locator("#edit [name=summary]")).to_have_value("Use WAL")
    page.keyboard.press("e")
    page.locator("#edit [name=summary]").fill("Use WAL always")
    press(page, "Save")
    done(page, "Saved")
    entry = repo.memory.show(id).entry
    assert (entry.summary, entry.detail) == ("Use WAL always", "\nKept\r\nexactly ")
    press(page, "Edit")
    repo.memory.update(id, summary="Theirs")
    page.locator("#edit [name=summary]").fill("Mine")
    press(page, "Save")
    expect(page.locator("#edit .fault")).to_contain_text("Someone has changed this")
    expect(page.locator("#edit [name=summary]")).to_have_value("Mine")
    press(page, "Cancel", "#edit")
    expect(page.locator("#inspector h2").first).to_have_text("Theirs")


def test_synthesise_edit_and_review(repo, ids, page):
    page.goto("/wiki")
    expect(page.locator("main")).to_contain_text("No pages yet")
    press(page, "Synthesize page")
    done(page, "Wrote the page")
    repo.memory.wiki.promote(ids["deploy"][1])
    press(page, "Synthesize now")
    expect(page.locator(".strip .card")).to_have_count(2)
    expect(page.get_by_label("Updated this week").locator("li")).to_have_count(2)
    page.get_by_label("By Topic").get_by_role("link", name="SQLite").click()
    expect(page.locator(".sources li")).to_have_count(3)
    # The list shows before the script that listens for keys has loaded.
    page.wait_for_load_state()
    page.keyboard.press("e")
    body = page.get_by_label("Body")
    body.fill(body.input_value() + "\n\nSee [[Never deploy on a Friday]].")
    press(page, "Save")
    expect(page.locator("article a.wikilink")).to_have_text("Never deploy on a Friday")
    press(page, "Mark reviewed")
    done(page, "Marked")
    repo.memory.update(ids["sqlite"][0], detail="It has changed.")
    page.reload()
    expect(page.locator(".notice")).to_contain_text("sources have changed")
    press(page, "Re-synthesize")
    expect(page.locator("article")).to_contain_text("It has changed.")
    page.locator("article a.wikilink").click()
    expect(page.locator("section", has_text="Backlinks").get_by_role("link")).to_have_text("SQLite")


def test_the_graph(paged, page):
    def view():
        return [float(value) for value in graph.get_attribute("viewBox").split()]

    page.goto("/wiki")
    graph = page.locator("#graph")
    graph.scroll_into_view_if_needed()
    expect(graph.locator("line")).to_have_count(1)
    whole, node = view(), graph.locator("a[href$=deploy] circle")
    node.hover()
    page.mouse.wheel(0, -200)
    expect(graph).not_to_have_attribute("viewBox", graph.get_attribute("data-view"))
    zoomed, place = view(), node.bounding_box()
    assert zoomed[2] < whole[2]
    page.mouse.down()
    page.mouse.move(place["x"] + 90, place["y"], steps=4)
    page.mouse.up()
    assert view()[0] < zoomed[0] and page.url.endswith("/wiki")
    graph.press("0")
    assert view() == whole
    node.click()
    expect(page.locator("h1")).to_have_text("Deploy")


def test_health_and_its_actions(repo, page):
    ready = repo.confirm(repo.specific())
    repo.memory.learn("The greeting is parsed", anchors=["app.py:1"])
    repo.commit_file("app.py", "print('hello', end='')\n")
    repo.confirm(repo.memory.learn("Restart the resizer").id, sessions=4, helpful=False)
    twins = ("The staging data is reset every Monday", "The staging data is reset on every Monday")
    clash = ("Keep the session cookie for 30 days", "Keep the session cookie for 14 days")
    for summary in (*twins, *clash):
        repo.memory.learn(summary, allow_duplicate=True)
    page.goto("/health")
    expect(page.locator(".tiles b")).to_have_text([*"111110"])
    actions = {"promotion": "Promote now", "stale": "Still holds", "fading": "Retire"}
    actions |= {"duplicates": "Keep this", "contradictions": "Keep only this"}
    for number, (section, button) in enumerate(actions.items()):
        press(page, button, f"#{section}")
        if section in ("promotion", "stale", "duplicates"):
            agree(page)
        expect(page.locator(".tiles b").nth(number)).to_have_text("0")
    assert ready in repo.read("AGENTS.md") and len(repo.found()) == 4


def test_a_second_enter_retires_nothing_and_the_first_can_be_undone(repo, page):
    for summary in ("Restart the resizer", "Clear the cache by hand"):
        repo.confirm(repo.memory.learn(summary).id, sessions=4, helpful=False)
    page.goto("/health")
    page.get_by_role("button", name="Retire").first.press("Enter")
    done(page, "Retired")
    expect(page.locator("#fading")).to_be_focused()
    page.keyboard.press("Enter")
    assert len(repo.found()) == 1
    page.keyboard.press("u")
    done(page, "Undone")
    assert len(repo.found()) == 2


def test_keep_out_says_all_that_happened(repo, page):
    inside = repo.confirm(repo.specific())
    repo.memory.promote()
    unwanted = repo.confirm(repo.specific("Vacuum after a large delete"), sessions=4)
    ready = repo.confirm(repo.specific("Give writers a busy timeout"), sessions=4)
    page.goto("/health")
    press(page, "Keep out", f".finding:has([href$={unwanted}])")
    done(page, "Kept out. Committed")
    assert repo.memory.show(unwanted).entry.promotion == "never"
    assert ready not in repo.read("AGENTS.md")
    press(page, "Keep out", f"#promotion .finding:has([href$={inside}])")
    done(page, "Promoted: “Give writers a busy timeout”. Taken out: “Enable WAL")


def test_the_keyboard_scrolls_a_page_that_has_just_loaded(paged, page):
    page.set_viewport_size({"width": 800, "height": 300})
    for path in ("/wiki", "/wiki/sqlite", "/health"):
        page.goto(path)
        page.keyboard.press("PageDown")
        expect(page.locator("h1")).not_to_be_in_viewport()
        expect(page.locator(".masthead")).to_be_in_viewport()


def test_the_graph_is_readable_on_a_phone(paged, page):
    page.set_viewport_size({"width": 375, "height": 700})
    page.goto("/wiki")
    page.locator("#graph").scroll_into_view_if_needed()
    label = page.locator("#graph text").first
    expect(label).to_be_in_viewport()
    assert label.evaluate("text => 15 * text.getScreenCTM().a") == pytest.approx(12, abs=0.1)


def test_text_stays_text(repo, page):
    text = (
        '<img src=x onerror=alert(1)> "><script>alert(2)</script> [a](javascript:alert(3)) '
        "![b](http://127.0.0.1:9/b.png) </textarea> {{ 7 * 7 }} [c](/api/learnings)"
    )
    id = repo.memory.learn(text, f"{text}\n\n|a|\n|:-:|\n|b|", tags=[text[:30]], wiki="source").id
    [slug] = repo.memory.wiki.sync().created
    repo.memory.wiki.edit(slug, title=text, body=text, tldr=text)
    for path in (
        f"/memory?id={id}",
        f"/memory?q={text}",
        f"/wiki/{slug}",
        "/wiki",
        f"/wiki/{text}",
    ):
        page.goto(path)
        expect(
            page.locator("main :is(img, script, a[href^=javascript], a[href^='/api'])")
        ).to_have_count(0)
    page.goto(f"/memory?id={id}")
    expect(page.locator("#inspector h2").first).to_have_text(text)
    expect(page.locator("#edit [name=summary]")).to_have_value(text)


def test_themes_and_a_narrow_window(repo, paged, page):
    def background():
        return page.evaluate("getComputedStyle(document.body).backgroundColor")

    light = background()
    page.locator("#theme").click()
    page.reload()
    assert background() != light
    page.set_viewport_size({"width": 360, "height": 700})
    id = repo.memory.learn("x" * 300, "`" + "y" * 300 + "`", wiki="source").id
    repo.memory.wiki.sync()
    for path in (
        "/memory",
        f"/memory?id={id}",
        "/wiki",
        "/wiki/sqlite",
        "/health",
        "/inbox",
        "/report",
    ):
        page.goto(path)
        widths = "[...document.querySelectorAll('html, main')].map(e => e.scrollWidth)"
        assert page.evaluate(widths) == [360, 360], path
