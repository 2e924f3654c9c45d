"""Test how readers steer their lists: saved searches, muted topics, projects, and what is new."""

import json
from collections import Counter
from datetime import UTC, datetime, timedelta

import pytest
from click.testing import CliRunner

from esrec import Event, Recommender
from esrec.cli.main import main
from esrec.errors import InvalidRequest
from tests import catalogue
from tests.catalogue import ids, topics
from tests.paths import ROOT


def saves(topic, numbers, **more):
    return [Event("ann", f"{topic}-{number}", **more) for number in numbers]


@pytest.fixture
def two_topics(fresh):
    fresh.import_events(catalogue.events() + saves("coral", range(10)) + saves("opera", range(6)))
    return fresh


def test_each_of_three_topics_gets_two_thirds_of_its_share(fresh):
    fresh.import_events(saves("coral", range(18)) + saves("graph", range(12)) + saves("opera", range(6)))
    got = Counter(topics(fresh.recommend(user="ann", k=30)))
    assert got["coral"] >= 10 and got["graph"] >= 7 and got["opera"] >= 4


def test_a_shared_author_does_not_lift_an_article_off_the_topic(fresh):
    fresh.index([{"id": "aside-1", "title": "Tax law", "authors": ["Writer coral1"], "year": 2025, "citations": 900}])
    fresh.import_events(saves("coral", (1, 21, 41, 61)))
    assert "aside-1" not in ids(fresh.recommend(user="ann", k=30))


def test_one_book_does_not_fill_a_list(empty):
    empty.index(ROOT / "tests/cases/one-book-floods.jsonl")
    assert sum(id.startswith("o") for id in ids(empty.recommend("seed"))) >= 3


def test_an_interest_follows_an_author(fresh):
    theirs = {f"graph-{number}" for number in (3, 23, 43, 63)}
    fresh.set_profile("ann", interests=['author:"Writer graph3"'])
    assert theirs <= set(ids(fresh.recommend(user="ann", k=4)))
    fresh.import_events(saves("coral", range(10)))
    result = fresh.recommend(user="ann")
    assert {id for id in ids(result) if not id.startswith("coral")} == theirs
    assert all('Matches your interest “author:"Writer graph3"”' in hit.reasons for hit in result if hit.id in theirs)


@pytest.mark.parametrize("interest", ['author:"Ida Obscure"', "venue:Tidings", "hedgerow"])
def test_an_interests_only_match_comes_before_the_leading_articles(fresh, interest):
    fresh.index([{"id": "lone", "title": "Hedgerow", "authors": ["Ida Obscure"], "venue": "Tidings", "year": 1950}])
    fresh.set_profile("ann", interests=[interest])
    result = fresh.recommend(user="ann")
    assert (ids(result)[0], len(result), result.based_on) == ("lone", 10, ["interests", "leading"])
    assert result[0].reasons == [f"Matches your interest “{interest}”"]


def test_a_word_that_names_no_topic_is_in_no_label(empty):
    empty.index({"id": n, "title": f"Using kelp, based on paper {n}x"} for n in range(3))
    empty.record("ann", "0")
    [topic] = empty.profile("ann").topics
    assert "kelp" in topic.words and {"using", "based", "paper"}.isdisjoint(topic.words)


def test_a_left_out_word_binds_its_own_interest(fresh):
    fresh.set_profile("ann", interests=["baroque opera -soprano"])
    found = fresh.recommend(user="ann", k=3).hits
    assert topics(fresh.recommend(user="ann", k=3)) == ["opera"] * 3
    assert not any("soprano" in f"{hit.title} {hit.article['abstract']}".lower() for hit in found)


def test_a_muted_word_is_in_no_list_but_can_be_searched_for(two_topics):
    two_topics.set_profile("ann", interests=["-lagoon"])
    result = two_topics.recommend(user="ann", k=30)
    assert not any("lagoon" in f"{hit.title} {hit.article['abstract']}".lower() for hit in result)
    assert "opera" in topics(result) and not any("matches no" in note for note in result.notes)
    assert topics(two_topics.search("lagoon", user="ann")) == ["coral"] * 10


def test_a_learned_topic_is_switched_off_and_on_again(two_topics):
    assert set(topics(two_topics.recommend(user="ann"))) == {"coral", "opera"}
    two_topics.set_profile("ann", mute_topics=[1])
    two_topics.record("ann", "coral-40")
    summary = two_topics.profile("ann")
    assert [topic.share for topic in summary.topics] == [0, 1]
    assert topics(two_topics.recommend(user="ann", k=30)) == ["opera"] * 30
    two_topics.set_profile("ann", remove_interests=summary.stated_interests)
    assert set(topics(two_topics.recommend(user="ann"))) == {"coral", "opera"}
    with pytest.raises(InvalidRequest, match="no learned topic number 7"):
        two_topics.set_profile("ann", mute_topics=[7])


def test_the_command_line_adds_and_removes_interests_and_says_what_it_replaced(fresh, cli):
    cli("profile", "set", "ann", "--interest", "reefs")
    assert "Stated interests: reefs; -opera" in cli("profile", "set", "ann", "--add-interest", "-opera").output
    assert "Removed: reefs" in cli("profile", "set", "ann", "--remove-interest", "reefs").output
    assert "no interest 'reefs'" in cli("profile", "set", "ann", "--remove-interest", "reefs", status=2).output
    assert "Replaced: -opera" in cli("profile", "set", "ann", "--interest", "graphs").output


def test_each_library_gives_its_own_list(fresh, engine_url):
    other_process = Recommender(engine_url, fresh.settings.index)
    fresh.import_events(saves("coral", range(8), library="thesis") + saves("graph", range(8)))
    fresh.record("ann", "opera-1", library="hobby")
    assert fresh.libraries("ann") == {"hobby": 1, "thesis": 8}
    assert topics(other_process.recommend(user="ann", library="thesis")) == ["coral"] * 10
    hobby = other_process.recommend(user="ann", library="hobby")
    assert topics(hobby) == ["opera"] * 10 and hobby.basis == "the reader's library “hobby”"

    fresh.record("ann", hobby.hits[0].id, library="hobby")
    fresh.record("ann", hobby.hits[1].id, "dismiss")
    assert not set(ids(hobby)[:2]) & set(ids(other_process.recommend(user="ann", library="hobby", k=50)))
    assert [entry.id for entry in fresh.library("ann", library="hobby").entries] == [hobby.hits[0].id, "opera-1"]
    with pytest.raises(InvalidRequest, match="no library named 'theses'"):
        fresh.recommend(user="ann", library="theses")
    with pytest.raises(InvalidRequest, match="name the user too"):
        fresh.recommend(library="thesis")


def test_replacing_a_library_keeps_what_was_saved_into_it_by_hand(fresh, cli, tmp_path):
    file = tmp_path / "thesis.ris"
    for number in (1, 2):
        file.write_text(f"TY  - JOUR\nTI  - Reefs {number}\nDO  - 10.5555/coral.{number}\nER  - \n")
        cli("feedback", "import", file, "--user", "ann", "--library", "thesis", "--replace")
        cli("feedback", "add", "ann", "coral-9", "--library", "thesis")
    assert {entry.id for entry in fresh.library("ann").entries} == {"coral-2", "coral-9"}
    assert "Libraries: thesis (2)" in cli("profile", "show", "ann").output
    assert "library “thesis”" in cli("recommend", "--user", "ann", "--library", "thesis").output


def test_what_is_new_says_where_the_good_matches_end(fresh):
    fresh.import_events(saves("coral", range(10)))
    before = datetime.now(UTC) + timedelta(milliseconds=1)
    reefs = [
        article | {"id": f"new-{n}", "doi": f"10.5555/new.{n}"} for n, article in enumerate(catalogue.articles()[80:83])
    ]
    reefs = [{**article, "title": f"{article['title']} again", "year": 2026, "references": []} for article in reefs]
    others = [{"id": f"tax-{n}", "title": f"Tax law of province {n}", "year": 2026, "citations": 99} for n in range(5)]
    fresh.index(reefs + others)
    result = fresh.recommend(user="ann", new=before)
    assert [hit.good_match for hit in result] == [True] * 3 + [False] * 5
    assert topics(result)[:3] == ["new"] * 3
    assert "The good matches end after hit 3: the rest are only the closest of what is new." in result.notes


def test_a_draft_and_related_articles_find_the_readers_own_papers(fresh):
    fresh.record("ann", "coral-7")
    fresh.record("ann", "coral-9", "dismiss")
    for result in (
        fresh.recommend(text=fresh.article("coral-7")["abstract"], user="ann", k=80),
        fresh.recommend("coral-5", user="ann", k=79),
    ):
        assert {hit.id for hit in result if hit.feedback and hit.feedback.saved} == {"coral-7"}
        assert "coral-9" not in ids(result)


def test_a_text_comes_from_a_file_or_standard_input(fresh, cli, tmp_path, engine_url):
    text = "Soprano arias in the baroque opera"
    expected = ids(fresh.recommend(text=text))

    def found(result):
        return [hit["id"] for hit in json.loads(result.stdout)["hits"]]

    for encoding in ("utf-8", "utf-8-sig", "utf-16"):
        (tmp_path / "draft.txt").write_text(text, encoding)
        assert found(cli("recommend", "--text", "draft.txt", "--json")) == expected
    arguments = ["recommend", "--text", "-", "--json", "--url", engine_url, "--index", fresh.settings.index]
    assert found(CliRunner().invoke(main, arguments, input=text)) == expected
    (tmp_path / "draft.pdf").write_bytes(b"%PDF-1.7\n")
    assert "not plain text" in cli("recommend", "--text", "draft.pdf", status=2).output
    assert "no file drat.txt" in cli("recommend", "--text", "drat.txt", status=2).output


def test_topics_are_shown_in_whole_words_and_chinese_ones_by_keywords(empty):
    english = "The summaries and the summary of parameter-efficient tuning"
    empty.index(
        [{"id": f"en-{n}", "title": f"{english} {n}"} for n in range(4)]
        + [{"id": f"zh-{n}", "title": f"农业保险的风险研究{n}", "keywords": ["农业保险", "风险"]} for n in range(4)]
        + catalogue.articles()
    )
    empty.import_events(saves("en", range(4)) + saves("zh", range(3)))
    in_english, in_chinese = empty.profile("ann").terms
    assert sorted(in_english) == ["efficient", "parameter", "summaries", "tuning"]
    assert sorted(in_chinese) == ["农业保险", "风险"]
