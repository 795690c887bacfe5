"""The main paths in the system's Firefox. Playwright cannot drive that one, so Marionette does."""

import shutil

import pytest
from marionette_driver import By, Wait, errors
from marionette_driver.keys import Keys
from marionette_driver.marionette import Marionette

from tests.conversations import fixed_in
from tests.repos import unavailable

# Whatever is not for loopback goes to a port where nothing listens.
OFFLINE = {"network.proxy.type": 1} | {
    f"network.proxy.{name}": value
    for scheme in ("http", "ssl")
    for name, value in ((scheme, "127.0.0.1"), (f"{scheme}_port", 9))
}
# A region may be replaced between finding an element and using it.
NOT_YET = (
    errors.NoSuchElementException,
    errors.StaleElementException,
    errors.ElementNotInteractableException,
    errors.ElementClickInterceptedException,
)


class Firefox:
    def __init__(self, driver):
        self.driver = driver

    def until(self, condition):
        Wait(self.driver, timeout=30, ignored_exceptions=NOT_YET).until(lambda _: condition())

    def all(self, selector):
        return self.driver.find_elements(By.CSS_SELECTOR, selector)

    def one(self, selector):
        return self.driver.find_element(By.CSS_SELECTOR, selector)

    def type(self, selector, *keys):
        self.until(lambda: self.one(selector).send_keys(*keys) is None)

    def click(self, selector, text=""):
        def clicked():
            shown = [one for one in self.all(selector) if one.is_displayed() and text in one.text]
            return shown and shown[0].click() is None

        self.until(clicked)

    def done(self, text):
        self.until(lambda: text in self.one("#toast").text)


@pytest.fixture
def firefox(server, tmp_path):
    if not (program := shutil.which("firefox-esr") or shutil.which("firefox")):
        unavailable("Firefox is not installed")
    log, workspace = str(tmp_path / "gecko.log"), str(tmp_path)
    driver = Marionette(
        bin=program, port=0, headless=True, prefs=OFFLINE, gecko_log=log, workspace=workspace
    )
    driver.start_session()
    driver.set_window_rect(width=1400, height=900)
    driver.navigate(server.sign_in)
    yield Firefox(driver)
    driver.quit(in_app=False)
    driver.cleanup()


def test_add_search_edit_and_retire(repo, firefox):
    firefox.type("body", "n")
    firefox.type("#add [name=content]", "Never rebase a shared branch", Keys.CONTROL, Keys.ENTER)
    firefox.done("Recorded")
    firefox.type("#search", "reba")
    firefox.until(lambda: len(firefox.all("#list .row")) == 1)
    firefox.click("button", "Edit")
    firefox.type("#edit [name=detail]", "Others lose their work.", Keys.ESCAPE)
    firefox.click("button", "Edit")
    firefox.click("#edit .primary")
    firefox.done("Saved")
    assert repo.memory.recent()[0].entry.detail == "Others lose their work."
    firefox.click("button", "Retire")
    firefox.done("Retired")
    firefox.click("button", "Undo")
    firefox.done("Undone")
    assert len(repo.found()) == 1


def test_inbox_report_health_and_wiki(repo, ids, server, firefox):
    fixed_in(repo)
    repo.confirm(ids["sqlite"][0], sessions=4)
    firefox.driver.navigate(f"{server.url}/inbox")
    firefox.type("body", "a")
    firefox.done("Accepted")
    firefox.click("a", "Report")
    firefox.until(lambda: len(firefox.all("#failures .bar-row")) == 1)
    firefox.driver.navigate(f"{server.url}/health")
    firefox.click("button", "Promote now")
    firefox.click("#ask .primary")
    firefox.done("up to date")
    firefox.driver.navigate(f"{server.url}/wiki")
    firefox.click("button", "Synthesize page")
    firefox.until(lambda: len(firefox.all("#graph circle")) == 1)
    firefox.click(".theme a")
    firefox.until(lambda: firefox.all(".sources li"))
