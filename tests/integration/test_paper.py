"""ALVectors, AUVectors, and the method of Wang, Liu, Yang, Zheng and Wu (2015) as it was published."""

import json
import math
from collections import Counter

import pytest

from esrec import ALVector, AUVector, Event, Recommender
from esrec.errors import InvalidRequest, UnknownArticle
from tests import catalogue
from tests.catalogue import ids

EXAMPLE = (0.5, 0.1, 0.025, 0.375)


@pytest.fixture(scope="module")
def paper(stocked):
    return Recommender(config=stocked.settings, method="paper")


def cosine(one, other):
    dot = sum(weight * other.get(term, 0) for term, weight in one.items())
    return dot / math.hypot(*one.values()) / math.hypot(*other.values())


def q_by_the_papers_equations(wanted, candidates, weights):
    rows = [{"similarity": cosine(wanted, article.content), **article.attributes} for article in candidates]
    best, worst = ({name: end(row[name] for row in rows) for name in weights} for end in (max, min))
    regrets = [
        [w * (best[name] - row[name]) / (best[name] - worst[name]) for name, w in weights.items()] for row in rows
    ]
    s, r = list(map(sum, regrets)), list(map(max, regrets))
    return [
        0.5 * (own_s - min(s)) / (max(s) - min(s)) + 0.5 * (own_r - min(r)) / (max(r) - min(r))
        for own_s, own_r in zip(s, r, strict=True)
    ]


def test_wang_2015_equations_give_the_same_q_for_a_liked_article(paper):
    result = paper.recommend("coral-7", weights=EXAMPLE, k=40, t=40)
    candidates = [paper.alvector(id) for id in ids(result)]
    expected = q_by_the_papers_equations(paper.alvector("coral-7").content, candidates, AUVector(*EXAMPLE))
    assert (result.candidates, result.v) == (40, 0.5)
    assert [hit.q for hit in result.hits] == pytest.approx(expected, abs=1e-6)
    assert expected == sorted(expected)


def test_wang_2015_equations_give_the_same_q_for_a_reader(fresh):
    paper, read = Recommender(config=fresh.settings, method="paper"), ["coral-3", "coral-40", "opera-9"]
    paper.import_events([Event("ann", id) for id in read])
    library, weights = [paper.alvector(id) for id in read], paper.auvector("ann")
    means = {name: sum(article.attributes[name] for article in library) / 3 for name in library[0].attributes}
    assert dict(weights) == pytest.approx(dict(AUVector(similarity=max(1 - sum(means.values()), 0.25), **means)))

    result = paper.recommend(user="ann", k=100)
    content = sum((Counter(article.content) for article in library), Counter())
    expected = q_by_the_papers_equations(content, [paper.alvector(id) for id in ids(result)], weights)
    assert [hit.q for hit in result.hits] == pytest.approx(expected, abs=1e-6)
    assert [hit.q for hit in result.hits] == sorted(hit.q for hit in result.hits)


def test_nothing_overrides_the_order_of_q(paper, stocked):
    title = catalogue.articles()[80]["title"]
    assert ids(stocked.search(title, weights="recentness=1"))[0] == "coral-0"
    result = paper.search(title, weights="recentness=1", k=100)
    assert [hit.q for hit in result.hits] == sorted(hit.q for hit in result.hits) and ids(result)[0] != "coral-0"
    assert paper.search("coral").weights == pytest.approx(dict(AUVector(*EXAMPLE)))
    with pytest.raises(InvalidRequest, match="Unknown criterion 'coread'"):
        paper.search("coral", weights="coread=1")


def test_the_command_line_takes_the_method(paper, cli):
    printed = json.loads(
        cli("recommend", "--like", "coral-7", "--method", "paper", "--json", "--index", paper.settings.index).stdout
    )
    assert [hit["id"] for hit in printed["hits"]] == ids(paper.recommend("coral-7"))


def test_an_alvector_holds_what_ranking_uses(stocked):
    source, article = catalogue.articles()[87], stocked.alvector("https://doi.org/10.5555/CORAL.7")
    assert isinstance(article, ALVector) and article.embedding is None
    assert (article.id, article.authors, article.references) == ("coral-7", source["authors"], source["references"])
    assert len(article.content) == len(set(f"{source['title']} {source['abstract']}".lower().split()))
    assert article.content["part7"] > article.content["coral"] > 0
    assert article.indicators["citations"] == source["citations"]
    [hit] = stocked.search("10.5555/coral.7").hits
    assert article.attributes == pytest.approx({name: hit.criteria[name].value for name in article.attributes})
    assert article.attributes.keys() == {"authority", "popularity", "recentness"}
    with pytest.raises(UnknownArticle):
        stocked.alvector("nope")


def test_weights_are_an_auvector_or_the_papers_four_numbers(fresh):
    named = AUVector(similarity=0.5, authority=0.1, popularity=0.025, recentness=0.375)
    lists = [fresh.recommend("coral-7", weights=weights) for weights in (named, EXAMPLE, list(EXAMPLE), dict(named))]
    assert lists.count(lists[0]) == 4 and named == AUVector(*EXAMPLE)
    fresh.set_profile("ann", weights=(3, 0, 0, -1))
    assert (fresh.auvector("ann").similarity, fresh.auvector("ann")["recentness"]) == (0.75, -0.25)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: AUVector(1, 2, 3), "paper's four"),
        (lambda: AUVector(), "All weights are 0"),
        (lambda: AUVector(similarity=math.nan), "finite"),
        (lambda: AUVector(*EXAMPLE, authority=1), "twice"),
    ],
)
def test_a_bad_auvector_names_the_cause(make, message):
    with pytest.raises(InvalidRequest, match=message):
        make()


def test_an_unknown_reader_has_the_papers_weights(fresh):
    weights = Recommender(config=fresh.settings, method="paper").auvector("nobody")
    assert dict(weights) == pytest.approx(dict(AUVector(0.5, 0.1, 0.025, 0.375)))
