"""Drive the page in Chromium."""

from playwright.sync_api import expect


def titles(page):
    return page.locator(".card h2")


def card(page, title):
    return page.locator(".card").filter(has=page.get_by_role("heading", name=title))


def open_as(page, server, reader):
    page.goto(server.url)
    page.get_by_role("button", name="Reading as").click()
    page.get_by_label("Reader name").fill(reader)
    page.keyboard.press("Enter")
    expect(page.locator("#reader-name")).to_have_text(reader)


def search(page, words):
    page.get_by_role("searchbox").fill(words)
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", level=1)).to_contain_text(words)


def turn(page, name="Next"):
    page.get_by_role("button", name=name).first.click()


def settled(page):
    """The ids on show, once nothing is loading or being saved."""
    expect(page.locator("#main")).to_have_attribute("aria-busy", "false")
    expect(page.locator("#pending")).to_be_hidden()
    return page.locator(".card").evaluate_all("cards => cards.map((card) => card.dataset.id)")


def button(place, name):
    return place.get_by_role("button", name=name, exact=True)


def import_file(page, entries):
    file = {"name": "mine.bib", "mimeType": "text/plain", "buffer": "\n".join(entries).encode()}
    page.get_by_label("Import BibTeX").set_input_files(file)
