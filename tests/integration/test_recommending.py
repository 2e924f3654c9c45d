import math
from collections import Counter
from datetime import datetime
from statistics import mean

import pytest

from esrec import Recommender
from esrec.errors import InvalidRequest, MissingIndex, UnknownArticle
from tests import catalogue
from tests.catalogue import ids, topics


def test_related_articles_explain_themselves(stocked):
    result = stocked.recommend(["coral-7"], weights={"similarity": 2, "recentness": 1})
    assert set(topics(result)) == {"coral"}
    assert result.weights == pytest.approx({"similarity": 2 / 3, "authority": 0, "popularity": 0, "recentness": 1 / 3})
    assert [hit.q for hit in result.hits] == sorted(hit.q for hit in result.hits)
    assert result.compromise[0] == result.hits[0].id
    by_content = ids(stocked.recommend("coral-7", weights="content", k=100))
    for hit in result.hits:
        regrets = [score.regret for score in hit.criteria.values()]
        assert (hit.s, hit.r) == pytest.approx((sum(regrets), max(regrets)))
        assert hit.criteria["authority"].indicators["citations"] == hit.article["citations"]
        assert hit.content_rank == by_content.index(hit.id) + 1


@pytest.mark.parametrize(
    ("criterion", "field"), [("recentness", "year"), ("authority", "citations"), ("popularity", "downloads")]
)
def test_a_weight_moves_the_list_its_way(fresh, criterion, field):
    low, plain, high = (
        mean(
            hit.article[field] for hit in fresh.recommend("coral-7", weights={"similarity": 1, criterion: weight}).hits
        )
        for weight in (-2, 0, 2)
    )
    assert low < plain < high


@pytest.mark.parametrize(
    "name", ["coral-7", "10.5555/coral.7", "https://doi.org/10.5555/CORAL.7", "doi: 10.5555/coral.7"]
)
@pytest.mark.parametrize("weights", ["balanced", "similarity=1,links=1,coread=1"])
def test_a_seed_by_any_name_never_comes_back(stocked, name, weights):
    found = ids(stocked.recommend([name, "coral-9"], weights=weights, k=100))
    assert found == ids(stocked.recommend(["coral-7", "coral-9"], weights=weights, k=100))
    assert len(found) >= 78 and not {"coral-7", "coral-9"} & set(found)


def test_links_favour_citing_and_cited_articles(stocked):
    articles = {article["id"]: article for article in catalogue.articles()}
    linked = {*articles["coral-7"]["references"], *(id for id, a in articles.items() if "coral-7" in a["references"])}
    assert set(ids(stocked.recommend("coral-7", weights={"links": 1}, k=len(linked)))) == linked


def test_pages_neither_repeat_nor_lose(stocked):
    pages = [stocked.search("coral reef", k=7, t=30, page=page) for page in range(1, 7)]
    assert [id for page in pages for id in ids(page)] == ids(stocked.search("coral reef", k=30, t=30))
    assert pages[1].hits[0].rank == 8
    assert "raise t" in pages[-1].notes[-1]


@pytest.mark.parametrize(
    "asked", [{"like": "coral-7"}, {"text": "coral reef"}, {"user": "reader-1"}, {"user": "newcomer"}]
)
def test_filters_apply_to_every_source(stocked, asked):
    filters = {"years": (2000, 2015), "venue": ["journal a", "Journal B"], "type": "article", "language": "en"}
    result = stocked.recommend(
        **asked, **filters, filter={"range": {"citations": {"gte": 5}}}, exclude=["10.5555/coral.31"], k=100
    )
    assert result.hits and "coral-31" not in ids(result)
    for article in (hit.article for hit in result.hits):
        assert 2000 <= article["year"] <= 2015 and article["venue"] != "Journal C" and article["citations"] >= 5
        assert (article["type"], article["language"]) == ("article", "en")


def test_an_exact_title_or_doi_comes_first(stocked):
    for article in catalogue.articles()[::6]:
        for query in (article["title"].upper() + ".", f"https://doi.org/{article['doi']}"):
            first = stocked.search(query, user="reader-1").hits[0]
            assert (first.id, first.exact_match) == (article["id"], True)


def test_the_engines_syntax_is_just_text(stocked):
    assert ids(stocked.search('coral +reef* year:[1 TO 2] \\ "(^~')) == ids(stocked.search("coral reef year 1 2"))


def test_an_empty_result_says_why(stocked):
    assert stocked.search("zebra").notes[-1] == "No article was found for the query."
    assert "within the filters" in stocked.search("coral", years=(1900, 1901)).notes[-1]


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"like": ["coral-1", "nope"]}, UnknownArticle, "'nope'"),
        ({"k": 20, "t": 10}, InvalidRequest, "cannot exceed"),
        ({"t": 20_000}, InvalidRequest, "max_result_window"),
        ({"k": 0}, InvalidRequest, "whole number"),
        ({"v": math.nan}, InvalidRequest, "between 0 and 1"),
        ({"years": (2020, 2010)}, InvalidRequest, "swap"),
        ({"filter": {"nope": {}}}, InvalidRequest, "Check the filter"),
        ({"text": "x" * 200_000}, InvalidRequest, "characters"),
    ],
)
def test_bad_requests(stocked, arguments, error, message):
    with pytest.raises(error, match=message):
        stocked.recommend(**{"like": "coral-1"} | arguments)


def test_a_missing_index(empty):
    with pytest.raises(MissingIndex, match="esrec index"):
        empty.search("coral")


def test_wang_2015_figures_through_the_engine(engine_url, new_index):
    recommender = Recommender(engine_url, new_index, scale="linear")
    rows = [("a", 1990, 1, 20_000), ("b", 1994, 9, 15_880), ("c", 2014, 7, 3)]
    recommender.index(
        [{"id": id, "title": f"Tides {id}x", "year": y, "month": m, "citations": c} for id, y, m, c in rows]
    )
    result = recommender.search("tides")
    [criteria] = [hit.criteria for hit in result.hits if hit.id == "b"]
    assert (round(criteria["authority"].value, 3), round(criteria["recentness"].value, 3)) == (0.794, 0.190)
    assert "popularity" not in result.weights and sum(result.weights.values()) == pytest.approx(1)
    assert "Dropped popularity" in result.notes[0]


def test_missing_and_wild_values(empty):
    years = {"old": 2010, "new": 2020, "wild": datetime.now().year + 4, "none": None}
    empty.index([{"id": id, "title": f"Tides {id}", "year": year} for id, year in years.items()])
    for weight, best in ((1, "new"), (-1, "old")):
        hits = {
            hit.id: hit.criteria["recentness"] for hit in empty.search("tides", weights={"recentness": weight}).hits
        }
        assert next(iter(hits)) == best
        assert (hits["old"].value, hits["new"].value) == (0, 1)
        assert hits["wild"].missing and hits["none"].missing and hits["none"].regret > 0


def test_extra_numeric_and_categorical_criteria(engine_url, new_index):
    criteria = {
        "impact": {"indicators": {"fwci": 1}},
        "tongue": {"field": "language", "prefer": {"de": 1}},
        "home": {"field": "country"},
    }
    recommender = Recommender(engine_url, new_index, criteria=criteria)
    recommender.index(
        a | {"fwci": n / 7, "country": "NZ" if n % 8 == 0 else "FR"} for n, a in enumerate(catalogue.articles())
    )
    assert ids(recommender.search("coral", weights={"impact": 1}, k=2)) == ["coral-79", "coral-78"]
    assert {hit.article["language"] for hit in recommender.search("coral", weights={"tongue": 1}).hits} == {"de"}
    recommender.record("ann", "graph-8")
    assert {hit.article["country"] for hit in recommender.search("coral", user="ann", weights={"home": 1}).hits} == {
        "NZ"
    }


def test_cosine_is_that_of_tf_idf_vectors(engine_url, new_index):
    titles = {"a": "reef reef coral tide", "b": "reef coral coral atoll", "c": "tide opera", "d": "aria"}
    recommender = Recommender(engine_url, new_index, similarity="cosine")
    recommender.index([{"id": id, "title": title} for id, title in titles.items()])
    holders = Counter(word for title in titles.values() for word in set(title.split()))
    vectors = {
        id: {w: n * math.log(1 + 4 / holders[w]) for w, n in Counter(t.split()).items()} for id, t in titles.items()
    }

    def cosine(one, other):
        return (
            sum(v * other.get(w, 0) for w, v in one.items()) / math.hypot(*one.values()) / math.hypot(*other.values())
        )

    found = {hit.id: hit.criteria["similarity"].indicators["score"] for hit in recommender.recommend("a").hits}
    assert found == pytest.approx({id: cosine(vectors["a"], vectors[id]) for id in "bc"})


@pytest.mark.analysis
def test_one_analyser_for_english_and_chinese(empty):
    titles = {"en": "The naïve networks of Poincaré's", "zh": "高校图书馆座位管理", "other": "书法图形的高度"}
    empty.index([{"id": id, "title": title} for id, title in titles.items()])
    assert [ids(empty.search(query)) for query in ("naive", "networking", "poincare", "图书馆", "the of")] == [
        ["en"]
    ] * 3 + [["zh"], []]


def test_three_shards_stay_sensible(engine_url, new_index):
    recommender = Recommender(engine_url, new_index, shards=3)
    recommender.index(catalogue.articles())
    recommender.import_events(catalogue.events())
    assert topics(recommender.recommend("coral-7")) == topics(recommender.recommend(user="reader-1")) == ["coral"] * 10
