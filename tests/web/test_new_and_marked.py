import feedparser
import pytest
from playwright.sync_api import expect

from esrec import Recommender
from tests import catalogue
from tests.paths import ROOT
from tests.web.browsing import card, open_as, search, titles
from tests.web.serving import ids_of, serving

MATCH = {"id": "match", "title": "Coral reef bleaching in an atoll lagoon", "year": 1990}


@pytest.fixture(scope="module")
def server(engine_url, index_names, web_home):
    keeper = Recommender(engine_url, index_names())
    keeper.index([*catalogue.articles(), ROOT / "tests/cases/retracted.nbib", ROOT / "tests/cases/twins.csv"])
    keeper.record("ann", "coral-1")
    keeper.index([MATCH, *({"title": f"Tax law of county {n}", "year": 2024} for n in range(550))])
    with serving(engine_url, keeper, web_home) as server:
        yield server


def test_an_old_paper_that_has_just_arrived_leads_the_feed(server):
    path = server.get("/v1/profile/feed", user="ann")["path"]
    assert feedparser.parse(server.call("GET", path).data).entries[0].title == MATCH["title"]
    assert feedparser.parse(server.call("GET", path, new="2999").data).entries == []
    assert ids_of(server.get("/v1/recommendations", user="ann", new="true"))[0] == "match"


@pytest.mark.browser
def test_the_page_shows_what_is_new_retracted_or_a_version(server, page):
    open_as(page, server, "ann")
    page.get_by_role("link", name="New", exact=True).click()
    expect(titles(page).first).to_have_text(MATCH["title"])
    expect(page.locator("#summary")).to_contain_text("The good matches end after hit")
    search(page, "sea sickness ferry queues")
    expect(page.locator(".marked")).to_have_count(3)
    card(page, "Predicting ferry queues").get_by_role("link", name="Another version").click()
    expect(page.locator(".card").first).to_contain_text("arXiv")


@pytest.mark.browser
def test_a_learned_topic_is_switched_off_on_the_page(server, page):
    server.record("bo", "opera-1")
    open_as(page, server, "bo")
    page.goto(f"{server.url}/#view=library")
    page.get_by_role("button", name="Switch off").click()
    expect(page.locator("#learned li")).to_have_count(0)
    expect(page.locator("#stated span")).to_have_text(server.get("/v1/profile", user="bo")["stated_interests"])
    assert not any(id.startswith("opera") for id in ids_of(server.get("/v1/recommendations", user="bo")))
