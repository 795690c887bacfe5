"""The main paths in the system's Firefox, which Playwright drives through WebDriver BiDi."""

import shutil

import pytest
from playwright.sync_api import expect

from tests.conversations import fixed_in
from tests.repos import unavailable
from tests.web.browser import agree, done, press


@pytest.fixture(scope="module")
def browser(playwright):
    if not (program := shutil.which("firefox-esr") or shutil.which("firefox")):
        unavailable("Firefox is not installed")
    launched = playwright.firefox.launch(channel="moz-firefox", executable_path=program)
    yield launched
    launched.close()


def test_add_search_edit_and_retire(repo, page):
    page.keyboard.press("n")
    page.locator("#add").get_by_label("Summary").fill("Never rebase a shared branch")
    page.keyboard.press("Control+Enter")
    done(page, "Recorded")
    page.locator("#search").fill("reba")
    expect(page.locator("#list .row")).to_have_count(1)
    press(page, "Edit")
    page.locator("#edit [name=detail]").fill("Others lose their work.")
    page.keyboard.press("Escape")
    press(page, "Edit")
    press(page, "Save")
    done(page, "Saved")
    assert repo.memory.recent()[0].entry.detail == "Others lose their work."
    press(page, "Retire")
    done(page, "Retired")
    press(page, "Undo")
    done(page, "Undone")
    assert len(repo.found()) == 1


def test_inbox_report_health_and_wiki(repo, ids, server, page):
    fixed_in(repo)
    repo.confirm(ids["sqlite"][0], sessions=4)
    page.goto(f"{server.url}/inbox")
    page.keyboard.press("a")
    done(page, "Accepted")
    page.get_by_role("link", name="Report").click()
    expect(page.locator("#failures .bar-row")).to_have_count(1)
    page.goto(f"{server.url}/health")
    press(page, "Promote now")
    agree(page)
    done(page, "up to date")
    page.goto(f"{server.url}/wiki")
    press(page, "Synthesize page")
    expect(page.locator("#graph circle")).to_have_count(1)
    page.locator(".theme a").click()
    expect(page.locator(".sources li").first).to_be_visible()
