"""Steps that the browser tests share."""

from playwright.sync_api import expect

DROP = """files => {
    const dataTransfer = new DataTransfer();
    for (const [name, text] of files) dataTransfer.items.add(new File([text], name));
    document.body.dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true}));
}"""
expect.set_options(timeout=30_000)


def press(page, name, within="body"):
    page.locator(within).get_by_role("button", name=name, exact=True).first.click()


def done(page, text):
    expect(page.locator("#toast")).to_contain_text(text)


def agree(page):
    page.locator("#ask .primary").click()
