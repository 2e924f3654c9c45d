import json
import re

import pytest
from playwright.sync_api import expect

from tests.web.browsing import card, open_as, search, titles, turn
from tests.web.serving import HOSTILE

pytestmark = pytest.mark.browser


def test_a_reader_searches_moves_a_slider_rates_and_is_recommended_more(page, local, reader):
    open_as(page, local, reader)
    expect(titles(page)).to_have_count(10)
    expect(card(page, "Experimental Test of Bell")).to_have_count(0)

    search(page, "neural networks")
    before = titles(page).all_inner_texts()
    page.get_by_role("slider", name="Recency").press("Home")
    expect(titles(page)).not_to_have_text(before)
    expect(page.locator(".card .source").first).to_contain_text(re.compile(r"19[4-8]\d"))
    expect(page.locator(".card .moved.up").first).to_contain_text("from content order")
    page.get_by_role("button", name="Reset", exact=True).click()
    expect(titles(page)).to_have_text(before)

    search(page, "entanglement")
    good = card(page, "Podolsky Rosen Paradox").get_by_role("button", name="Good")
    good.press("Enter")
    expect(good).to_have_attribute("aria-pressed", "true")
    expect(good).to_be_focused()

    page.get_by_role("link", name="For you").click()
    expect(page.locator("#summary")).to_contain_text("1 article in your library")
    card(page, "Experimental Test of Bell").get_by_role("button", name="Dismiss").click()
    expect(page.locator("#library-size")).to_have_text("2")
    page.get_by_role("link", name="For you").click()
    expect(card(page, "Experimental Test of Bell")).to_have_count(0)


def test_a_hostile_article_stays_inert(page, local):
    page.goto(f"{local.url}/#view=related&like=hostile")
    expect(page.get_by_role("heading", level=1)).to_contain_text(HOSTILE["title"])
    search(page, "zebrafish")
    hostile = page.locator(".card[data-id=hostile]")
    expect(hostile.locator("h2")).to_have_text(HOSTILE["title"])
    for part in ("h2", ".source", "summary"):
        hostile.locator(part).first.click()
    expect(hostile).to_contain_text(HOSTILE["abstract"])
    expect(page.locator("body script, main img, svg, iframe, a[href^=javascript], .card h2 a")).to_have_count(0)
    assert page.evaluate("window.pwned") is None


def test_filters_related_articles_and_the_empty_state_on_a_phone(page, local):
    page.set_viewport_size({"width": 360, "height": 740})
    page.goto(f"{local.url}/#view=search&query=logical+calculus")
    first = card(page, "A Logical Calculus")
    expect(first.get_by_role("link", name="DOI")).to_have_attribute("href", "https://doi.org/10.1007/bf02478259")
    first.get_by_role("link", name="Related").click()
    turn(page)
    expect(page.locator(".place b").first).to_have_text("11")
    assert page.evaluate("document.documentElement.scrollWidth") == 360

    page.locator("#narrowing > summary").click()
    page.get_by_label("Venue").select_option("Nature")
    expect(page.locator(".source i").filter(has_not_text="Nature")).to_have_count(0)
    page.get_by_label("From year").fill("2100")
    page.keyboard.press("Tab")
    expect(page.get_by_text("No articles found")).to_be_visible()
    page.get_by_role("button", name="Clear the filters").click()
    expect(titles(page)).to_have_count(10)


def test_a_portals_reader_keeps_weights_exports_and_erases(page, portal, reader):
    portal.record(reader, "he-2016")
    page.goto(portal.url)
    expect(page.get_by_text("You are not signed in")).to_be_visible()
    page.goto(portal.call("POST", "/v1/tokens", {"user": reader}).json()["page"])
    expect(page.locator("#reader-name")).to_have_text(reader)
    assert "token" not in page.url

    page.get_by_role("button", name="Classics").click()
    page.get_by_role("button", name="Make these my default").click()
    expect(page.locator("#weights-source")).to_contain_text("made your default")
    page.get_by_role("link", name="Library").click()
    expect(titles(page)).to_have_text(["Deep Residual Learning for Image Recognition"])
    page.get_by_role("button", name="Reset to learned weights").click()
    expect(page.locator("#own-source")).to_contain_text("Learned")

    with page.expect_download() as download:
        page.get_by_role("button", name="Download").click()
    assert json.loads(download.value.path().read_bytes())["user"] == reader
    page.get_by_role("button", name="Erase and start again").click()
    page.get_by_role("button", name="Erase", exact=True).click()
    expect(page.get_by_text("your session has ended")).to_be_visible()
    assert portal.get("/v1/profile", user=reader)["events"] == 0


def test_a_lost_connection_is_explained_and_can_be_retried(page, local):
    page.goto(local.url)
    expect(titles(page)).to_have_count(10)
    page.context.set_offline(True)
    page.get_by_role("button", name="Latest").click()
    expect(page.get_by_role("alert")).to_contain_text("cannot be reached")
    page.context.set_offline(False)
    page.get_by_role("button", name="Try again").click()
    expect(page.locator("#heading")).to_be_focused()
    expect(titles(page)).to_have_count(10)
