"""The page keeps the reader's place, and loses nothing that they did."""

import re
import subprocess
import threading
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

from tests.forwarder import Forwarder
from tests.web.browsing import button, card, import_file, open_as, search, settled, titles, turn
from tests.web.serving import serving

pytestmark = pytest.mark.browser


@pytest.fixture(scope="module")
def slow(engine_url, library, web_home):
    """A server, and a way to hold the engine's requests that have some text in them."""
    with Forwarder(engine_url) as wire, serving(wire.url, library, web_home) as server:

        @contextmanager
        def holding(text):
            released = threading.Event()
            wire.fault = lambda call, forward: (
                released.wait(30) and None if text in call.path.encode() + call.body else None
            )
            try:
                yield
            finally:
                released.set()

        yield server, holding


@pytest.fixture(scope="module")
def axe(tmp_path_factory):
    folder = tmp_path_factory.mktemp("axe")
    subprocess.run(["npm", "install", "--no-audit", "--prefix", folder, "axe-core@4"], check=True, capture_output=True)
    return (folder / "node_modules/axe-core/axe.min.js").read_text()


def add_interest(page, text):
    page.get_by_label("A new interest").fill(text)
    button(page, "Add").click()


def test_back_and_reload_give_the_same_list_and_place(page, local):
    page.goto(local.url)
    settled(page)
    page.get_by_role("slider", name="Recency").press("Home")
    expect(page).to_have_url(re.compile("recentness%3D-100"))
    page.get_by_label("To year").fill("2020")
    page.keyboard.press("Tab")
    for _ in range(2):
        settled(page)
        turn(page)
    third = settled(page)
    link = page.locator(".card").nth(8).get_by_role("link", name="Related")
    link.scroll_into_view_if_needed()
    scroll = page.evaluate("scrollY")
    link.click()
    expect(page).to_have_title(re.compile("^Related to"))
    page.go_back()
    expect(page).to_have_title("For you · esrec")
    assert (settled(page), page.evaluate("scrollY")) == (third, scroll) and scroll > 0
    page.reload()
    expect(page.locator(".place b").first).to_have_text("21")
    assert settled(page) == third
    expect(page.get_by_label("To year")).to_have_value("2020")
    expect(page.get_by_role("slider", name="Recency")).to_have_value("-100")


def test_feedback_leaves_the_list_on_show_alone_and_can_be_undone(page, local, reader):
    local.record(reader, "he-2016")
    expected = [hit["id"] for hit in local.get("/v1/recommendations", user=reader, k=20)["hits"]]
    open_as(page, local, reader)
    expect(page.locator("#library-size")).to_have_text("1")
    first, second = (page.locator(".card").nth(n) for n in (0, 1))
    button(first, "Save").click()
    first.get_by_role("button", name="Fair").click()
    button(second, "Dismiss").click()
    assert settled(page) == expected[:10]
    turn(page)
    expect(page.locator(".place b").first).to_have_text("11")
    assert settled(page) == expected[10:]
    turn(page, "Previous")
    button(first, "Saved").click()
    button(second, "Dismissed").click()
    settled(page)
    held = {
        entry["id"]: (entry["saved"], entry["rating"]) for entry in local.get("/v1/library", user=reader)["entries"]
    }
    assert held == {"he-2016": (True, None), expected[0]: (False, 2)}


def test_a_new_readers_default_weights_keep_relevance_and_reset_keeps_the_focus(page, local, reader):
    open_as(page, local, reader)
    settled(page)
    page.get_by_role("slider", name="Recency").press("End")
    button(page, "Make these my default").click()
    expect(page.locator("#weights-source")).to_contain_text("made your default")
    expect(page.locator("#weights-heading")).to_be_focused()
    page.get_by_role("link", name="Library").click()
    add_interest(page, "black holes")
    expect(page.locator("#stated")).to_contain_text("black holes")
    page.get_by_role("link", name="For you").click()
    expect(page.locator(".card").first).to_contain_text("your interest “black holes”")


def test_interests_survive_a_second_tab_and_a_rating(page, local, reader):
    local.record(reader, "he-2016")
    open_as(page, local, reader)
    other = page.context.new_page()
    for tab in (page, other):
        tab.goto(f"{local.url}/#view=library")
        settled(tab)
    page.get_by_label("A new interest").fill("genomes")
    add_interest(other, "black holes")
    page.get_by_role("button", name="Good").click()
    settled(other), settled(page)
    button(page, "Add").click()
    expect(page.locator("#stated span")).to_have_text(["black holes", "genomes"])


def test_a_second_readers_link_is_a_clean_visit_and_a_new_tab_is_signed_in(page, portal, reader):
    links = [portal.call("POST", "/v1/tokens", {"user": user}).json()["page"] for user in ("first", reader)]
    page.goto(links[0] + "&view=search&query=neural&year_from=2010")
    expect(page.get_by_role("searchbox")).to_have_value("neural")
    page.goto(links[1])
    expect(page.locator("#reader-name")).to_have_text(reader)
    for field in (page.get_by_role("searchbox"), page.get_by_label("From year")):
        expect(field).to_have_value("")
    expect(page.get_by_role("link", name="Results")).to_have_count(0)
    other = page.context.new_page()
    other.goto(page.get_by_role("link", name="Related").first.evaluate("link => link.href"))
    expect(other.locator("#reader-name")).to_have_text(reader)
    expect(titles(other).first).to_be_visible()


def test_the_same_search_runs_again_after_an_error(page, local):
    page.goto(local.url)
    settled(page)
    page.context.set_offline(True)
    page.get_by_role("searchbox").fill("genome")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_be_visible()
    page.context.set_offline(False)
    search(page, "genome")


def test_a_slow_engine_strands_nobody(page, slow, reader):
    server, holding = slow
    open_as(page, server, reader)
    search(page, "genome")
    last = int(page.locator(".pages span").first.inner_text().split()[-1])
    with holding(b"genome"):
        for _ in range(last + 1):
            page.locator("[data-step='1']").first.dispatch_event("click")
    expect(page.locator(".pages span").first).to_have_text(f"Page {last} of {last}")
    assert settled(page)
    page.goto(f"{server.url}/#view=search&query=genome&page=40")
    expect(page).to_have_url(re.compile(f"page={last}$" if last > 1 else "genome$"))

    with holding(b"stuck"):
        page.get_by_role("searchbox").fill("stuck")
        page.keyboard.press("Enter")
        page.get_by_role("searchbox").fill("neural")
        page.keyboard.press("Enter")
        expect(titles(page)).to_have_count(10, timeout=5000)
    with holding(b"_bulk"):
        button(page.locator(".card").first, "Save").click()
        expect(page.get_by_text("Saving…")).to_be_visible()
    settled(page)


def test_on_a_phone_a_filter_shows_and_the_list_stays_in_view(page, local):
    page.set_viewport_size({"width": 360, "height": 740})
    page.goto(f"{local.url}/#view=search&query=neural")
    page.locator("#ranking > summary").click()
    page.get_by_role("slider", name="Recency").press("End")
    expect(titles(page).first).to_be_in_viewport()
    page.locator("#narrowing > summary").click()
    page.get_by_label("From year").fill("2010")
    page.keyboard.press("Tab")
    page.locator("#narrowing > summary").click()
    expect(page.get_by_text("Only from 2010.")).to_be_in_viewport()


def test_errors_are_in_a_readers_words(page, portal, reader):
    portal.call("PATCH", "/v1/profile", {"user": reader, "interests": [f"topic {n}" for n in range(10)]})
    page.goto(portal.call("POST", "/v1/tokens", {"user": reader}).json()["page"] + "&year_from=2010&year_to=2000")
    expect(page.get_by_text("The first year is after the last. Swap them")).to_be_visible()
    page.get_by_role("link", name="Library").click()
    add_interest(page, "one more")
    expect(page.locator("#toast")).to_contain_text("Remove one to add another")
    expect(page.get_by_label("A new interest")).to_have_value("one more")
    portal.call("POST", "/v1/profile/revoke", user=reader)
    button(page, "Add").click()
    expect(page.locator("#notice")).to_contain_text("Open this page from your library's site")


def test_a_bibliography_goes_in_and_out_and_a_draft_finds_papers(page, local, reader):
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    open_as(page, local, reader)
    page.get_by_role("link", name="Library").click()
    import_file(page, [f"@book{{k{n}, title={{Moss roofs, volume {n}}}}}" for n in range(60)])
    expect(page.locator("#import-report")).to_contain_text("60 not in the catalogue yet")
    expect(titles(page)).to_have_count(50)
    turn(page)
    expect(titles(page)).to_have_count(10)
    with page.expect_download() as download:
        button(page, "Export RIS").click()
    assert download.value.path().read_text().count("TI  - Moss roofs") == 60
    button(page, "Copy").click()
    expect(page.locator("#toast")).to_have_text("Copied.")
    assert page.evaluate("navigator.clipboard.readText()") == local.get("/v1/profile/feed", user=reader)["url"]

    page.get_by_role("link", name="Draft").click()
    page.get_by_label("Your draft").fill("We edit a genome with CRISPR and a guide RNA.")
    button(page, "Find papers").click()
    expect(card(page, re.compile("CRISPR|Cas9")).first).to_be_visible()


def test_a_typo_is_offered_its_spelling(page, local):
    page.goto(f"{local.url}/#view=search&query=neural+netwroks")
    page.get_by_role("link", name="Search as typed").click()
    expect(page.locator("#remarks")).to_have_text("Did you mean neural networks?")
    page.get_by_role("link", name="neural networks").first.click()
    expect(page.get_by_role("searchbox")).to_have_value("neural networks")


@pytest.mark.node
@pytest.mark.parametrize(("width", "scheme"), [(1280, "light"), (360, "dark")])
def test_axe_finds_no_serious_fault_on_any_view(page, local, reader, axe, width, scheme):
    local.record(reader, "he-2016", library="thesis")
    local.call("PATCH", "/v1/profile", {"user": reader, "interests": ["genomes"]})
    page.set_viewport_size({"width": width, "height": 900})
    page.emulate_media(color_scheme=scheme)
    open_as(page, local, reader)
    page.evaluate(axe)
    views = ["", "view=search&query=neural+netwroks&year_from=1990", "view=search&query=he-2016", "view=library"]
    views += ["view=search&query=author:%22Kaiming+He%22", "view=library&project=thesis", "weights=fame%3D1"]
    for view in [*views, "view=related&like=he-2016", "view=related&like=none", "view=draft", "view=draft&text=genome"]:
        page.goto(f"{local.url}/#{view}")
        settled(page)
        page.locator("details").evaluate_all(
            "folds => folds.forEach((fold) => Object.assign(fold, { name: '', open: true }))"
        )
        faults = [
            fault for fault in page.evaluate("axe.run()")["violations"] if fault["impact"] in ("serious", "critical")
        ]
        assert [(fault["id"], fault["nodes"][0]["html"]) for fault in faults] == [], view


def test_a_search_for_the_name_of_a_view_survives_a_reload(page, local, reader):
    open_as(page, local, reader)
    search(page, "for-you")
    page.reload()
    expect(page.get_by_role("searchbox")).to_have_value("for-you")


def test_a_queued_save_stays_with_the_reader_who_made_it(page, slow):
    server, holding = slow
    open_as(page, server, "first reader")
    search(page, "networks")
    shown = settled(page)
    with holding(b"esrec-events"):
        for number in (0, 1):
            page.locator(".card").nth(number).get_by_role("button", name="Save").click()
        page.get_by_role("button", name="Reading as").click()
        page.get_by_label("Reader name").fill("second reader")
        page.keyboard.press("Enter")
    settled(page)
    libraries = [server.get("/v1/library", user=user)["entries"] for user in ("first reader", "second reader")]
    assert [{entry["id"] for entry in entries} for entries in libraries] == [set(shown[:2]), set()]


def test_a_list_that_was_left_during_a_save_does_not_take_the_next_ones_place(page, slow, reader):
    server, holding = slow
    open_as(page, server, reader)
    search(page, "he-2016")
    with holding(b"esrec-events"):
        button(page.locator(".card").first, "Save").click()
        for name in ("For you", "Library"):
            page.get_by_role("link", name=name).click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Your library")
    assert settled(page) == ["he-2016"]


def test_feedback_fetches_no_further_page_and_the_card_shows_what_counts(page, local, reader):
    open_as(page, local, reader)
    search(page, "networks")
    settled(page)
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    save, dismiss = (page.locator(".card").first.get_by_role("button", name=name) for name in ("Save", "Dismiss"))
    for control in (save, dismiss, dismiss):
        control.click()
        settled(page)
    expect(save).to_have_attribute("aria-pressed", "true")
    assert not any("rank" in url for url in asked)
