"""The inbox, the report, and the health page's decisions."""

from playwright.sync_api import expect

from tests.conversations import WRAPPER_ERROR, fixed_in
from tests.hook_calls import Hooks
from tests.web.browser import agree, done, press

RULE = "Run the database migrations before the integration tests"
FIXES = (
    ("git log --nice", "git log", "fatal: unrecognized argument: --nice"),
    ("npm test --fast", "npm test", "error: unknown option --fast"),
)


def three_drafts(repo):
    fixed_in(repo, 4)
    fixed_in(repo, 3, *FIXES[0])
    return fixed_in(repo, 2, *FIXES[1])


def test_the_inbox_is_cleared_by_key_and_every_decision_can_be_undone(repo, page):
    keys = [draft.key for draft in three_drafts(repo)]
    page.reload()
    page.get_by_role("link", name="Inbox 3").click()
    page.wait_for_load_state()
    expect(page.locator(".draft .evidence").first).to_contain_text(WRAPPER_ERROR)
    for key in "ade":
        page.keyboard.press(key)
    page.locator("dialog[open] [name=summary]").fill("npm test has no fast mode")
    page.keyboard.press("Control+Enter")
    expect(page.locator("#clear")).to_be_visible()
    page.wait_for_load_state("networkidle")
    expect(page.locator("#status")).to_contain_text("2 learnings")
    assert "npm test has no fast mode" in repo.found()
    for key in "uuu":
        page.keyboard.press(key)
    expect(page.locator("#status")).to_contain_text("0 learnings")
    expect(page.locator(".draft:visible")).to_have_count(3)
    assert [draft.key for draft in repo.memory.inbox()] == keys and repo.status() == []
    press(page, "Accept")
    expect(page.locator("#status")).to_contain_text("1 learning")
    expect(page.locator("#inbox-count")).to_have_text("2")


def test_a_decision_that_fails_brings_its_draft_back(repo, page):
    fixed_in(repo)
    page.goto("/inbox")
    page.route("**/api/**", lambda route: route.abort())
    press(page, "Dismiss")
    done(page, "does not answer")
    expect(page.locator(".draft")).to_be_visible()


def test_the_inbox_shows_what_waits_elsewhere(repo, page):
    repo.memory.learn("Made for a branch", branch="side")
    repo.configure(commit="propose")
    repo.memory.learn("Made for a proposal")
    page.goto("/inbox")
    expect(page.locator("section", has_text="On other branches")).to_contain_text("for a branch")
    page.locator("section", has_text="Waiting to be proposed").get_by_role("link").click()
    expect(page.locator("#inspector h2").first).to_have_text("Made for a proposal")


def test_the_reports_charts_lead_to_their_learnings(repo, page):
    page.goto("/report")
    expect(page.locator("main")).to_contain_text("No session is on record")
    repo.memory.learn("Seed the tax tables first", "Run `make seed`.")
    unused = repo.memory.learn("The resizer drops EXIF data").id
    for number in range(5):
        hooks = Hooks(repo)
        hooks.prompt("Seed the tax tables")
        hooks.prompt("resizer and EXIF")
        hooks.run("make seed" if number < 2 else "make test")
    [draft] = fixed_in(repo)
    page.reload()
    expect(page.locator("#used .bar-row")).to_contain_text("Used in 2 of 5")
    told, taken = (bar.bounding_box()["width"] for bar in page.locator("#used rect").all())
    assert round(taken / told, 1) == 0.4
    assert page.locator("#unused .bar-row").get_attribute("href") == f"/memory?id={unused}"
    page.locator("#failures .bar-row").click()
    expect(page.locator(f".draft[data-key='{draft.key}']")).to_be_focused()


def test_both_hold_and_the_choice_of_which_stays(repo, page):
    ids = [repo.memory.learn(text, allow_duplicate=True).id for text in (RULE, f"{RULE} start")]
    page.goto("/health")
    press(page, "Both hold")
    expect(page.locator("#duplicates")).to_contain_text("Nothing is plainly said twice")
    press(page, "Undo")
    done(page, "Undone")
    repo.memory.update(ids[0], detail="On CI.")
    for said in ("has changed since they were listed", "Merged"):
        press(page, "Keep this", f"#duplicates .finding:has([href$={ids[1]}])")
        agree(page)
        done(page, said)
    assert repo.found() == [f"{RULE} start"]


def test_junk_what_is_kept_out_and_the_budget(repo, page):
    repo.fill(*(f"Agent build-{n} stopped: process {81000 + n} was not found" for n in range(5)))
    repo.confirm(repo.specific(promotion="never"))
    page.goto("/health")
    press(page, "Retire all")
    agree(page)
    done(page, "Retired 5.")
    press(page, "Let in", "#kept-out")
    planned = page.locator(".budget small")
    expect(planned).to_contain_text("after promoting")
    promised = planned.inner_text().split("and ")[1].split()[0]
    press(page, "Promote now")
    agree(page)
    expect(planned).to_contain_text(f"{promised} of")
