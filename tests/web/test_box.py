from urllib.parse import unquote

import pytest
from playwright.sync_api import expect

from esrec import Recommender
from tests import catalogue
from tests.harvest.services import Service
from tests.web.serving import SECRET, fault_of, ids_of, serving

HOSTILE = "Coral reef <img src=x onerror='window.pwned = 1'>"
IN_ENGLISH = '{"term": {"language": "en"}}'


def is_hidden(id):
    return "-" in id and int(id.split("-")[1]) % 5 == 0


@pytest.fixture(scope="module")
def site():
    with Service() as server:
        yield server


@pytest.fixture(scope="module")
def keeper(engine_url, index_names):
    keeper = Recommender(engine_url, index_names())
    keeper.index(catalogue.articles())
    crowded = {"five": ("Moss on roofs", "ABCDE"), "six": ("Roofs under moss", "ABCDEF")}
    keeper.index(
        {"id": id, "title": title, "authors": list(names), "language": "en"} for id, (title, names) in crowded.items()
    )
    hostile = catalogue.articles()[81] | {"id": "hostile/1", "title": HOSTILE, "url": "javascript:pwned=1"}
    hostile["abstract"] += " part1" * 3  # the word that only coral-1 has, which makes this its best match
    keeper.connection.request("PUT", f"/{keeper.settings.index}/_doc/hostile%2F1", hostile, refresh="true")
    keeper.experiments.start("box")
    return keeper


@pytest.fixture(scope="module", params=[{}, {"secret": SECRET}], ids=["local", "secret"])
def server(request, engine_url, keeper, site, web_home):
    settings = {"box_origins": f'["{site.url}/"]', "visibility": IN_ENGLISH, **request.param}
    with serving(engine_url, keeper, web_home, **settings) as server:
        yield server


def show(page, site, server, article, count=20):
    html = f"""<!doctype html><html lang="en"><title>A record</title><style>a {{ color: rgb(1, 2, 3) }}</style>
        <main><h1>A record</h1>
        <esrec-related article="{article}" count="{count}" link="/records/{{id}}"></esrec-related></main>
        <script async src="{server.url}/box.js"></script>"""
    site.fault = lambda query: (200, {"content-type": "text/html"}, html.encode())
    page.goto(site.url, wait_until="networkidle")


@pytest.mark.browser
def test_a_click_in_the_box_on_another_site_is_in_the_report(page, site, server, keeper):
    before = sum(keeper.experiments.report("box").clicks.values())
    show(page, site, server, "coral-1")
    links = page.get_by_role("region", name="Related articles").get_by_role("link")
    expect(links).to_have_count(20)
    shown = [unquote(link.get_attribute("href").removeprefix("/records/")) for link in links.all()]
    assert not any(map(is_hidden, shown)) and HOSTILE in links.all_inner_texts() and not page.evaluate("window.pwned")
    expect(links.first).to_have_css("color", "rgb(1, 2, 3)")
    links.nth(1).click()
    page.wait_for_url("**/records/**")
    for _ in range(50):
        if (report := keeper.experiments.report("box")) and sum(report.clicks.values()) > before:
            break
        page.wait_for_timeout(100)
    assert sum(row.clicks for row in report.positions if row.position == 2) == before + 1
    assert page.context.cookies() == [] and keeper.stores.events.users() == {}


@pytest.mark.browser
@pytest.mark.parametrize(
    ("article", "count", "cause"),
    [("coral-5", 5, "No article has"), ("unknown", 5, "No article has"), ("coral-1", 25, "from 1 to 20")],
)
def test_it_stays_empty_and_the_console_has_the_cause(page, site, server, article, count, cause):
    messages = []
    page.on("console", lambda message: messages.append(message.text))
    show(page, site, server, article, count)
    expect(page.locator("main")).to_have_text("A record")
    assert cause in " ".join(messages) and "CORS" not in " ".join(messages)


@pytest.mark.browser
def test_a_list_of_authors_is_whole_or_says_that_it_is_not(page, site, server):
    show(page, site, server, "five")
    expect(page.locator(".esrec-facts").first).to_have_text("A; B; C; D; E et al.")
    show(page, site, server, "six")
    expect(page.locator(".esrec-facts").first).to_have_text("A; B; C; D; E")


def test_its_route_is_for_listed_sites_and_gives_nothing_of_readers(server, site):
    def ask(origin=site.url, **query):
        return server.with_token(None).call(
            "GET", "/box/related", headers={"Origin": origin} if origin else {}, **query
        )

    assert [ask(origin, like="coral-1").status for origin in ("http://other.example", None)] == [403, 403]
    assert ask(like="coral-5", restricted="true").data == ask(like="unknown").data
    [first, *_] = ask(like="coral-1", user="ann").json()["articles"]
    assert first.keys() == {"id", "title", "authors", "et_al", "year", "venue", "link"}


def test_a_restricted_records_page_gets_visible_articles_by_the_service_token(server):
    assert server.call("GET", "/v1/related", like="coral-5").status == 404
    related = ids_of(server.get("/v1/related", like="coral-5", restricted="true", k=40))
    assert len(related) == 40 and not any(map(is_hidden, related))
    if server.token:
        refused = server.as_reader("ann").call("GET", "/v1/related", like="coral-5", restricted="true")
        assert fault_of(refused) == (403, "restricted")


def test_one_visitor_has_one_vote_however_often_they_reload(engine_url, index_names, site, web_home):
    keeper = Recommender(engine_url, index_names())
    keeper.index(catalogue.articles())
    keeper.experiments.start("box")
    with serving(engine_url, keeper, web_home, box_origins=f'["{site.url}/"]') as server:
        for browser in ["one"] * 12 + ["another"]:
            headers = {"Origin": site.url, "User-Agent": browser}
            box = server.call("GET", "/box/related", headers=headers, like="coral-2").json()
            server.call("POST", "/box/click", headers=headers, request=box["request"], article=box["articles"][0]["id"])
    report = keeper.experiments.report("box")
    assert (report.readers, report.lists, report.winner) == (2, 13, None)
