"""No edit is lost or goes to another learning, and every message is true."""

import json
import re

import pytest
from playwright.sync_api import expect

from tests.web.browser import DROP, agree, done, press

LESSON = {"Trigger": "Pushing", "Impact": "No styles", "Prevention": "Build first"}
TERMINAL_WORDS = re.compile(r"L-\w{10}|--\w|`gitmem")


def test_a_lesson_has_its_fields_when_added_and_when_edited(repo, page):
    page.keyboard.press("n")
    form = page.locator("#add")
    form.get_by_label("Summary").fill("Build assets before a push")
    expect(form.get_by_label("Trigger")).to_be_hidden()
    form.get_by_label("Type").select_option("lesson")
    press(page, "Add", "#add")
    expect(form.get_by_label("Trigger")).to_be_focused()
    for label, text in (LESSON | {"Commands": "git push*\nmake a,b"}).items():
        form.get_by_label(label).fill(text)
    press(page, "Add", "#add")
    done(page, "Recorded")
    entry = repo.memory.recent()[0].entry
    assert (entry.lesson.severity, entry.commands) == ("medium", ("git push*", "make a,b"))
    id = repo.memory.learn("Deploy on Mondays").id
    page.goto(f"/memory?id={id}")
    press(page, "Edit")
    form = page.locator("#edit")
    form.get_by_label("Type").select_option("lesson")
    form.get_by_label("Severity").select_option("high")
    for label, text in LESSON.items():
        form.get_by_label(label).fill(text)
    press(page, "Save")
    done(page, "Saved")
    lesson = repo.memory.show(id).entry.lesson
    assert (lesson.severity, lesson.prevention) == ("high", "Build first")


def test_an_imports_result_stays_with_every_bad_record(page):
    page.clock.install()
    records = [{"summary": f"Note {n}", "type": f"odd{n}", "created": "never"} for n in range(6)]
    page.evaluate(DROP, [["a.jsonl", "\n".join(map(json.dumps, records))]])
    result = page.locator("#imported")
    expect(result).to_contain_text("6 failed")
    page.clock.fast_forward(60_000)
    for line in range(1, 7):
        expect(result.locator("li", has_text=f"a.jsonl:{line}: created").first).to_be_visible()
    press(page, "Close", "#imported")
    expect(result).to_be_hidden()


def test_keys_act_on_the_highlighted_learning_while_it_still_loads(repo, page):
    repo.fill("Alpha holds", "Bravo holds")
    page.reload()
    first, second = page.locator("#list .summary").all_inner_texts()
    page.locator("#list .row").first.click()
    expect(page.locator("#inspector h2").first).to_have_text(first)
    held = []
    page.route("**/*part=inspector*", lambda route, _: held.append(route))
    with page.expect_request("**/*part=inspector*"):
        page.keyboard.press("j")
    page.keyboard.press("e")
    expect(page.locator("#edit")).to_be_hidden()
    held[0].continue_()
    expect(page.locator("#edit[open] [name=summary]")).to_have_value(second)
    page.keyboard.press("Escape")
    press(page, "Retire")
    done(page, "Retired")
    assert repo.found() == [first]


@pytest.mark.parametrize("action", ["Edit", "Retire"])
def test_the_instruction_file_can_follow_a_pinned_learning(repo, page, action):
    id = repo.specific("Use the old queue")
    repo.memory.promote(id)
    page.goto(f"/memory?id={id}")
    press(page, action)
    if action == "Edit":
        page.locator("#edit [name=summary]").fill("Use the new queue")
        press(page, "Save")
    expect(page.locator("#inspector .notice")).to_contain_text("still give its old advice")
    expect(page.get_by_role("button", name="Unpin")).to_be_visible()
    expect(page.locator("#toast")).not_to_contain_text(TERMINAL_WORDS)
    press(page, "Update them")
    agree(page)
    expect(page.locator("#inspector .notice")).to_have_count(0)
    assert "old queue" not in "".join(file.read_text() for file in repo.root.glob("*.md"))


@pytest.mark.parametrize(
    ("path", "key"), [("/memory", "n"), ("/memory?id=ID", "e"), ("/wiki/sqlite", "e")]
)
def test_esc_keeps_what_was_typed(paged, page, path, key):
    page.goto(path.replace("ID", paged["sqlite"][0]))
    page.keyboard.press(key)
    field = (
        page.locator("dialog[open] textarea").last
        if "wiki" in path
        else page.locator("dialog[open] [name=detail]")
    )
    field.fill("An hour of thought")
    page.keyboard.press("Escape")
    page.reload()
    page.keyboard.press(key)
    expect(field).to_have_value("An hour of thought")
    press(page, "Cancel", "dialog[open]")
    page.reload()
    page.keyboard.press(key)
    expect(field).not_to_have_value("An hour of thought")


@pytest.mark.parametrize("is_page", [False, True])
def test_saving_over_a_newer_edit_shows_both_and_goes_on(repo, paged, page, is_page):
    id, memory = paged["sqlite"][0], repo.memory
    page.set_viewport_size({"width": 900, "height": 480})
    page.goto("/wiki/sqlite" if is_page else f"/memory?id={id}")
    press(page, "Edit")
    field = page.locator("#edit [name=tldr]" if is_page else "#edit [name=summary]")
    field.fill("Mine")
    if is_page:
        memory.wiki.edit("sqlite", tldr="Theirs")
    else:
        memory.update(id, summary="Theirs", tags=["kept"])
    page.keyboard.press("Control+Enter")
    expect(page.locator("#edit .fault")).to_be_in_viewport()
    expect(page.locator("#edit dd").first).to_have_text("Theirs")
    expect(field).to_have_value("Mine")
    press(page, "Save mine anyway")
    done(page, "Saved")
    entry = memory.show(id).entry
    assert memory.wiki.page("sqlite").tldr == "Mine" if is_page else entry.summary == "Mine"
    assert is_page or entry.tags == ("kept",)


def test_the_user_tier_is_shown_whole_and_can_be_chosen(repo, page):
    page.keyboard.press("n")
    page.get_by_label("Summary").fill("Answer in Dutch")
    page.get_by_label("Keep it for").select_option("user")
    press(page, "Add", "#add")
    expect(page.locator("#toast")).to_have_text(
        "Recorded. It is in your user tier, outside this project."
    )
    assert repo.memory.recent(tier="project") == []
    for name in ("tabs", "vim", "tea", "dark themes", "short names", "rebasing", "zsh"):
        repo.memory.learn(f"I like {name}", scope="user")
    page.reload()
    expect(page.locator("#list .row")).to_have_count(8)


def test_messages_are_true_and_a_refused_form_is_kept(repo, page):
    id = repo.specific("Use the queue")
    repo.memory.promote(id)
    page.goto(f"/memory?id={id}")
    for button, said in (
        ("Unpin", "Unpinned. Taken out: “Use the queue”. Committed"),
        ("Helpful", "Counted as helpful"),
        ("Helpful", "given this answer already"),
        ("Not helpful", "Counted as not helpful"),
        ("Retire", "Retired"),
    ):
        press(page, button)
        done(page, said)
        expect(page.locator("#toast")).not_to_contain_text(re.compile("is promoted"))
    page.keyboard.press("n")
    page.locator("#add").get_by_label("Summary").fill("Use the queue")
    press(page, "Add", "#add")
    expect(page.locator("#add .fault")).to_contain_text("has been retired, so nothing was added")
    expect(page.locator("#add").get_by_label("Summary")).to_have_value("Use the queue")
    press(page, "Cancel", "#add")
    press(page, "Restore")
    words = ["Restored", "Retired", "Unpinned", "Pinned", "Created"]
    expect(page.locator(".history b")).to_have_text(words)


def test_a_summary_may_start_with_a_hash(repo, page):
    page.keyboard.press("n")
    page.keyboard.type("# starts a comment in .env files")
    press(page, "Add", "#add")
    done(page, "Recorded")
    assert repo.found() == ["# starts a comment in .env files"]


def test_forget_asks_first(repo, page):
    id = repo.memory.learn("The customer is called Acme").id
    page.goto(f"/memory?id={id}")
    press(page, "Forget")
    page.keyboard.press("Enter")
    expect(page.locator("#ask")).to_be_hidden()
    assert len(repo.found()) == 1
    press(page, "Forget")
    agree(page)
    done(page, "Forgotten. Git's history still has its text")
    expect(page.locator("#inspector")).to_be_hidden()
    assert repo.found(status="all") == []


def test_a_tab_says_what_to_do_after_a_restart_a_stop_or_anothers_change(repo, server, page):
    id = repo.memory.learn("Use WAL").id
    page.goto(f"/memory?id={id}")
    repo.memory.update(id, summary="Use WAL always")
    press(page, "Retire")
    done(page, "Nothing was done, and the page now shows how things are")
    expect(page.locator("#toast")).not_to_contain_text(TERMINAL_WORDS)
    expect(page.locator("#inspector h2").first).to_have_text("Use WAL always")
    page.route("**/*", lambda route: route.abort())
    page.locator("#search").fill("wal")
    done(page, "Start gitmem serve again")
    page.unroute("**/*")
    server.site.cookie, server.site.key = "new", "newer"
    press(page, "Retire")
    done(page, "has been restarted. Open the link")
    page.context.new_page().goto(server.sign_in)
    press(page, "Retire")
    done(page, "Retired")
