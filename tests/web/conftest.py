import shutil

import pytest
from playwright.sync_api import sync_playwright

from tests.repos import unavailable
from tests.servers import site_of
from tests.wiki.conftest import ids, paged  # noqa: F401

QUIET = ("--disable-background-networking", "--disable-component-update", "--disable-quic")


@pytest.fixture
def server(repo):
    with site_of(repo) as running:
        yield running


@pytest.fixture
def owner(server):
    return server.client()


@pytest.fixture(scope="module")
def playwright():
    with sync_playwright() as started:
        yield started


@pytest.fixture(scope="module")
def browser(playwright):
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        unavailable("Chromium is not installed")
    return playwright.chromium.launch(executable_path=program, args=QUIET)


@pytest.fixture
def page(browser, server):
    """Signed in. It must ask no other host for anything, and break no rule of its own policy."""
    context = browser.new_context(base_url=server.url, viewport={"width": 1400, "height": 900})
    page, faults = context.new_page(), []
    page.on("pageerror", lambda error: faults.append(error.message))
    page.on("dialog", lambda dialog: faults.append(dialog.message) or dialog.dismiss())
    page.on("console", lambda line: "Content Security" in line.text and faults.append(line.text))
    page.on("request", lambda asked: asked.url.startswith(server.url) or faults.append(asked.url))
    page.goto(server.sign_in)
    yield page
    context.close()
    assert faults == []
