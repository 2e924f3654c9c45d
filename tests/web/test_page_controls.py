"""The page's controls for searching, steering and citing, and what must survive their use."""

import re

import pytest
from playwright.sync_api import expect

from tests.web.browsing import button, card, import_file, open_as, search, settled, titles, turn
from tests.web.serving import ids_of

pytestmark = pytest.mark.browser


def tab(page, name):
    page.get_by_role("navigation", name="Lists").get_by_role("link", name=name).click()
    return settled(page)


def downloaded(page, name):
    with page.expect_download() as download:
        button(page, name).click()
    return download.value.path().read_text()


def test_a_search_shows_its_total_highlights_and_facets_above_the_fold(page, local):
    expected = local.get("/v1/search", query="neural networks")
    page.goto(f"{local.url}/#view=search&query=neural+networks")
    expect(page.locator("#summary")).to_contain_text(f"{expected['total']} articles found")
    expect(page.locator(".card h2 mark").first).to_have_text(re.compile("neural|network", re.IGNORECASE))
    expect(page.get_by_role("slider")).to_have_count(4)
    venue, count = next(iter(expected["facets"]["venue"].items()))
    choice = button(page, f"{venue} {count}")
    expect(choice).to_be_in_viewport()
    choice.click()
    expect(page.locator("#summary")).to_contain_text(f"{count} articles found")
    expect(choice).to_be_focused()
    page.get_by_text("More criteria").click()
    expect(page.get_by_role("slider")).to_have_count(9)
    button(page, "Tips").click()
    expect(page.get_by_role("dialog")).to_contain_text("year:2015-2020")


def test_a_bar_stands_beside_a_fact_and_a_foreign_title_has_its_language(page, local):
    page.goto(f"{local.url}/#view=search&query=he-2016")
    expect(page.locator(".card .bar .figure").nth(1)).to_have_text(re.compile(r"\d+K citations"))
    search(page, "yangtze")
    expect(titles(page)).to_have_attribute("lang", "zh")


def test_a_strict_query_that_finds_nothing_is_relaxed_until_the_reader_objects(page, local):
    page.goto(f"{local.url}/#view=search&query=%22networks+neural%22")
    expect(titles(page)).to_have_count(10)
    page.get_by_role("link", name="Search strictly").click()
    expect(page.get_by_text("No articles found")).to_be_visible()


def test_the_syntax_of_another_database_is_pointed_out(page, local):
    page.goto(f"{local.url}/#view=search&query=au%3AHinton+networks")
    expect(page.locator("#remarks")).to_contain_text("“au:” was read as plain words")


def test_moving_a_slider_changes_that_weight_alone(page, local):
    page.goto(f"{local.url}/#view=search&query=neural+networks")
    settled(page)
    with page.expect_response("**/v1/rank") as reply:
        page.get_by_role("slider", name="Recency").fill("15")
    before, after = local.get("/v1/search", query="neural networks"), reply.value.json()
    years = [sum(hit["article"]["year"] for hit in result["hits"]) for result in (before, after)]
    assert after["v"] == before["v"] and years[1] >= years[0]


def test_what_is_being_typed_stays(page, local):
    page.goto(f"{local.url}/#view=draft&text=neural+networks")
    settled(page)
    draft = page.get_by_label("Your draft")
    draft.fill("neural networks for maps")
    turn(page)
    settled(page)
    expect(draft).to_have_value("neural networks for maps")
    search(page, "neural")
    page.get_by_role("searchbox").fill("neural codes")
    page.get_by_role("slider", name="Recency").press("End")
    expect(page).to_have_url(re.compile("recentness%3D100"))
    expect(page.get_by_role("searchbox")).to_have_value("neural codes")


def test_an_address_that_fails_shows_the_controls_that_mend_it(page, local):
    page.goto(f"{local.url}/#year_from=2015&year_to=2010&weights=fame%3D1")
    page.get_by_label("To year").fill("2020")
    page.keyboard.press("Tab")
    expect(page.get_by_text("Press Reset")).to_be_visible()
    button(page, "Reset").click()
    expect(titles(page)).to_have_count(10)


def test_a_swipe_that_starts_on_a_slider_only_scrolls(browser, local):
    with browser.new_context(viewport={"width": 360, "height": 640}, has_touch=True, is_mobile=True) as phone:
        page = phone.new_page()
        page.goto(f"{local.url}/#view=search&query=neural")
        settled(page)
        page.locator("#ranking > summary").click()
        slider = page.get_by_role("slider", name="Relevance")
        slider.scroll_into_view_if_needed()
        before, box = slider.input_value(), slider.bounding_box()
        fingers = phone.new_cdp_session(page)

        def drag(x, y, across, down):
            for step, kind in enumerate(["touchStart", *["touchMove"] * 8]):
                points = [{"x": x + step * across, "y": y + step * down}]
                fingers.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
            fingers.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})

        drag(box["x"] + 30, box["y"] + box["height"] / 2, 0, -8)
        page.wait_for_timeout(600)
        assert slider.bounding_box()["y"] < box["y"] and slider.input_value() == before and "weights" not in page.url
        slider.scroll_into_view_if_needed()
        box = slider.bounding_box()
        drag(box["x"] + 30, box["y"] + box["height"] / 2, 8, 0)
        expect(page).to_have_url(re.compile("weights="))


def test_page_two_is_the_same_after_a_save_and_a_reload(page, local, reader):
    local.record(reader, "he-2016")
    open_as(page, local, reader)
    expect(page.locator("#library-size")).to_have_text("1")
    settled(page)
    for number in range(3):
        button(page.locator(".card").nth(number), "Save").click()
    turn(page)
    expect(page.locator(".place b").first).to_have_text("11")
    second = settled(page)
    page.reload()
    assert settled(page) == second


@pytest.mark.parametrize(("view", "name"), [("search&query", "Results"), ("draft&text", "Draft")])
def test_a_tab_leads_back_to_the_same_list_and_place(page, local, view, name):
    page.goto(f"{local.url}/#view={view}=neural+networks")
    settled(page)
    turn(page)
    expect(page.locator(".place b").first).to_have_text("11")
    second = settled(page)
    tab(page, "Library")
    assert tab(page, name) == second


def test_a_preset_brings_the_new_top_hits_into_view(page, local):
    page.goto(local.url)
    settled(page)
    page.locator(".card").last.scroll_into_view_if_needed()
    button(page, "Classics").click()
    expect(titles(page).first).to_be_in_viewport()


def test_the_library_skips_nothing_and_an_entry_of_ones_own_comes_back(page, local, reader):
    open_as(page, local, reader)
    tab(page, "Library")
    import_file(page, [f"@book{{k{n}, title={{Moss {n}}}, author={{Berg, Tove}}, year=1999}}" for n in range(1201)])
    expect(page.locator("#import-report")).to_contain_text("1,201 not in the catalogue yet")
    expect(titles(page)).to_have_count(50)
    expected = [entry["id"] for entry in local.get("/v1/library", user=reader, k=100)["entries"]]
    first = page.locator(".card").first
    expect(first).to_contain_text(re.compile("Berg, Tove.*1999"))
    for number in range(4):
        button(page.locator(".card").nth(number), "Saved").click()
    button(first, "Save").click()
    settled(page)
    turn(page)
    expect(page.locator(".pages span").first).to_contain_text("Page 2")
    assert settled(page) == expected[50:]
    exported = local.call("GET", "/v1/library/export", user=reader).data.decode()
    assert exported.count("@book{k") == 1198
    assert local.get("/v1/feedback", user=reader, article=expected[0])["saved"]


def test_the_library_has_projects_and_a_search_box(page, local, reader):
    local.record(reader, "vaswani-2017")
    open_as(page, local, reader)
    search(page, "he-2016")
    button(page, "Add to project").first.click()
    page.get_by_label("Project name").fill("thesis")
    page.keyboard.press("Enter")
    expect(page.locator("#library-size")).to_have_text("2")
    tab(page, "Library")
    page.get_by_label("Search your library").fill("atten vasw")
    page.keyboard.press("Enter")
    expect(titles(page)).to_have_text([re.compile("Attention")])
    page.get_by_label("Search your library").fill("")
    page.get_by_label("Project", exact=True).select_option("thesis")
    expect(titles(page)).to_have_text([re.compile("Deep Residual")])
    page.get_by_role("link", name="Recommend for this project").click()
    expect(page.locator("#summary")).to_have_text("Based on this project.")
    assert settled(page) == ids_of(local.get("/v1/recommendations", user=reader, library="thesis"))
    page.go_back()
    button(page, "Remove from project").click()
    expect(titles(page)).to_have_count(2)
    assert local.get("/v1/libraries", user=reader) == {}


def test_an_author_is_a_link_and_can_be_followed(page, local, reader):
    open_as(page, local, reader)
    search(page, "he-2016")
    page.get_by_role("link", name="Kaiming He").first.click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Articles by Kaiming He")
    button(page, "Follow this author").click()
    expect(button(page, "Following")).to_be_visible()
    tab(page, "For you")
    expect(card(page, "Deep Residual")).to_contain_text("Kaiming He")
    assert local.get("/v1/profile", user=reader)["stated_interests"] == ['author:"Kaiming He"']


def test_a_topic_is_muted_from_a_card(page, local, reader):
    for query in ("genome sequencing", "quantum entanglement"):
        for id in ids_of(local.get("/v1/search", query=query, weights="content", k=2)):
            local.record(reader, id)
    open_as(page, local, reader)
    expect(page.locator("#library-size")).to_have_text("4")
    on_topic = page.locator(".card").filter(has=button(page, "Mute topic")).first
    id = on_topic.get_attribute("data-id")
    button(on_topic, "Mute topic").click()
    expect(page.locator("#toast")).to_contain_text("Muted")
    expect(page.locator(f".card[data-id='{id}']")).to_have_count(0)
    assert id not in settled(page) and local.get("/v1/profile", user=reader)["stated_interests"][0].startswith("-")


def test_a_hit_is_cited_and_a_list_exported(page, local):
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.goto(f"{local.url}/#view=search&query=he-2016")
    button(page, "Cite").first.click()
    button(page, "Copy citation").click()
    expect(page.locator("#toast")).to_have_text("Copied.")
    assert re.match(r"Kaiming He; .* \(2016\)\. Deep Residual", page.evaluate("navigator.clipboard.readText()"))
    button(page, "Cite").first.click()
    assert "he2016deep" in downloaded(page, "BibTeX")
    search(page, "neural networks")
    settled(page)
    button(page, "Export this list").click()
    assert downloaded(page, "RIS").count("TI  - ") == local.get("/v1/search", query="neural networks")["candidates"]


def test_another_tab_follows_a_save_an_import_and_an_erasure(page, local, reader):
    open_as(page, local, reader)
    search(page, "he-2016")
    other = page.context.new_page()
    other.goto(page.url)
    button(other.locator(".card").first, "Save").click()
    expect(button(page, "Saved")).to_be_visible()
    tab(page, "Library"), tab(other, "Library")
    import_file(page, ["@book{k, title={Moss roofs}}"])
    expect(other.locator("#library-size")).to_have_text("2")
    expect(page.locator("#import-report")).to_contain_text("1 not in")
    button(other, "Erase and start again").click()
    button(other, "Erase").click()
    expect(page.locator("#import-report")).to_be_empty()
    expect(titles(page)).to_have_count(0)
    tab(page, "Results")
    expect(button(page, "Saved")).to_have_count(0)


def test_a_long_draft_is_kept_whole_and_the_page_says_how_much_counts(page, local):
    page.goto(f"{local.url}/#view=draft")
    draft = page.get_by_label("Your draft")
    draft.focus()
    page.keyboard.insert_text("moss " * 2000 + "CRISPR genome")
    button(page, "Find papers").click()
    expect(card(page, re.compile("CRISPR|Cas9")).first).to_be_visible()
    draft.fill("genome " * 3000)
    button(page, "Find papers").click()
    expect(page.locator("#remarks")).to_contain_text("first 20,000 characters")


def test_the_library_and_the_sliders_agree_on_a_default_and_a_blank_interest_is_refused(page, local, reader):
    local.call("PATCH", "/v1/profile", {"user": reader, "weights": "similarity=2,recentness=1,coread=1"})
    open_as(page, local, reader)
    search(page, "neural")
    expect(page.locator(".slider", has_text="Relevance")).to_contain_text("50%")
    tab(page, "Library")
    expect(page.locator("#own-weights .figure")).to_have_text(["50%", "25%", "25%"])
    page.get_by_label("A new interest").fill("   ")
    button(page, "Add").click()
    settled(page)
    expect(page.locator("#toast")).to_be_empty()
