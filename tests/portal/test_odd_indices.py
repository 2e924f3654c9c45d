import pytest

from esrec import Recommender, personalize
from esrec.errors import UnknownArticle

YEARS = {"AB1": 2010, "AB2": 2015, "AB3": 2020}


@pytest.fixture
def portal(engine_url, new_index):
    def portal(date_of=str, date_type="keyword", ids=tuple(YEARS), id_type=None):
        fields = {"id": "id", "title": "title", "date": "published"}
        recommender = Recommender(engine_url, new_index, fields=fields, visibility={"term": {"public": True}})
        id_field = {"type": id_type} if id_type else {"type": "keyword", "normalizer": "lowercase"}
        properties = {"id": id_field, "published": {"type": date_type}}
        recommender.connection.request("PUT", f"/{new_index}", {"mappings": {"properties": properties}})
        for id, year in zip(ids, YEARS.values(), strict=True):
            record = {"id": id, "title": f"Okapi tracks of {year}", "published": date_of(year), "public": True}
            recommender.connection.request("PUT", f"/{new_index}/_doc/{year}", record, refresh="true")
        return recommender

    return portal


@pytest.mark.parametrize(
    ("date_of", "date_type"),
    [
        (lambda year: (year - 1970) * 31_557_600 + 9_000_000, "long"),
        (lambda year: (year - 1970) * 31_557_600_000 + 9_000_000_000, "long"),
        (lambda year: year * 10_000 + 415, "integer"),
        (lambda year: (year - 1970) * 31_557_600 + 9_000_000, "integer"),
        (lambda year: str((year - 1970) * 31_557_600 + 9_000_000), "keyword"),
        (lambda year: str((year - 1970) * 31_557_600_000 + 9_000_000_000), "keyword"),
        (lambda year: f"15 April {year}", "keyword"),
        (lambda year: year, "short"),
        (lambda year: f"{year}-04~/{year + 1}", "keyword"),
    ],
)
def test_dates_in_any_form_and_ids_with_a_normalizer(portal, date_of, date_type):
    recommender = portal(date_of, date_type)
    hits = recommender.search("okapi", weights="recentness=1", years=(2012, 2020)).hits
    assert [(hit.id, hit.article["year"]) for hit in hits] == [("AB3", 2020), ("AB2", 2015)]
    assert not any(recommender.search("okapi", years=years).hits for years in ((None, 1), (1960, 1961), (9999, None)))
    since = {day: {hit.id for hit in recommender.search("okapi", since=day).hits} for day in ("2015-02", "2015-09-01")}
    assert since == {"2015-02": {"AB2", "AB3"}, "2015-09-01": {"AB3"}}
    assert {hit.id for hit in recommender.recommend("AB1").hits} == {"AB2", "AB3"}


@pytest.mark.parametrize(("id_type", "bits"), [("byte", 8), ("short", 16), ("integer", 32), ("long", 64)])
def test_numeric_ids_work_to_the_ends_of_their_type(portal, client, new_index, id_type, bits):
    least, largest = -(2 ** (bits - 1)), 2 ** (bits - 1) - 1
    recommender = portal(ids=(least, largest - 1, largest), id_type=id_type)
    assert {hit.id for hit in recommender.recommend(str(largest)).hits} == {str(least), str(largest - 1)}
    for unknown in (str(largest + 1), str(least - 1), "okapi", "9" * 400):
        with pytest.raises(UnknownArticle):
            recommender.recommend(unknown)
    wrapper = personalize(client, recommender.settings)
    reply = wrapper.search(index=new_index, body={"query": {"match": {"title": "okapi"}}}, weights="recentness=1")
    assert [hit["_source"]["id"] for hit in reply["hits"]["hits"]] == [largest, largest - 1, least]


def test_a_profile_forgets_the_words_of_a_record_that_is_hidden_later(portal, new_index, monkeypatch):
    recommender = portal()
    recommender.record("ann", "AB1")
    assert "okapi" in recommender.profile("ann").terms[0]
    recommender.connection.request("POST", f"/{new_index}/_update/2010", {"doc": {"public": False}}, refresh="true")
    assert recommender.profile("ann").terms == []


def test_a_search_with_no_hits_still_gets_the_engines_error(portal, client, new_index):
    wrapper = personalize(client, portal().settings)
    assert wrapper.search(index=new_index, user=123, esrec_explain=True)["esrec"]["reranked"]
    with pytest.raises(Exception, match="highlight"):
        wrapper.search(index=new_index, body={"query": {"match_none": {}}, "highlight": {"bad": 1}}, weights="latest")
