"""Boolean queries, and what a search gives beside its hits."""

import pytest

from esrec import Recommender
from esrec.config import DEFAULT_MODEL
from esrec.errors import InvalidRequest
from tests.catalogue import ids
from tests.paths import CASES

MORE = [
    {"id": "c1", "title": "Computational therapy", "venue": "Proceedings of CHI 2001", "type": "conference"},
    {"id": "c2", "title": "Computer chips", "venue": "Machines", "type": "article", "abstract": "A café's therapies."},
    {"id": "c3", "title": "WAR AND PEACE NOT WON", "venue": "Machines", "type": "article"},
]


@pytest.fixture(scope="module")
def tidal(engine_url, index_names):
    recommender = Recommender(engine_url, index_names(), embedding_model=DEFAULT_MODEL)
    recommender.index([CASES / "boolean.jsonl", *MORE])
    recommender.record("ann", "b6")
    return recommender


@pytest.fixture(params=["own", "attached"])
def either(tidal, request):
    fields = {role: role for role in ("title", "abstract", "venue", "type", "year")}
    if request.param == "own":
        return tidal
    index = f"{tidal.settings.index}-portal"
    for id in ids(tidal.search("NOT xylophone")):
        tidal.connection.request("PUT", f"/{index}/_doc/{id}", tidal.article(id), refresh="true")
    return Recommender(
        config=tidal.settings, index=index, fields=fields | {"venue": "venue.keyword"}, visibility="public"
    )


FOUND = {
    '"tidal turbines" OR "wave energy"': "b1 b2 b3 b4",
    "turbines NOT seal": "b2 b3",
    "midwi*": "b5",
    "(seal OR salmon) AND tidal": "b1 b2",
    "seal NOT (tidal OR wave)": "b6",
    "title:blade OR title:salmon": "b3",
    "turbines AND year:2020-": "b1 b2",
    "year:<2019": "b5 b6",
    "venue:chi": "c1",
    "venue:mach* NOT war": "c2",
    "pups OR venue:CHI": "b6 c1",
    "computat*": "c1",
    "title:therap*": "c1",
    "WAR AND PEACE NOT WON": "c3",
}


def test_a_condition_binds_every_retriever(either):
    assert {query: " ".join(sorted(ids(either.search(query, user="ann")))) for query in FOUND} == FOUND


def test_a_saved_interest_has_the_same_grammar(tidal):
    tidal.set_profile("bo", interests=["(turbines NOT seal) OR midwi*"])
    assert sorted(ids(tidal.recommend(user="bo", k=3))) == ["b2", "b3", "b5"]
    tidal.set_profile("bo", add_interests=["-year:2021", "NOT (blad* OR chips)"])
    assert {"b2", "b3", "c2"}.isdisjoint(ids(tidal.recommend(user="bo")))


def test_a_pasted_question_is_not_held_to_its_quote(tidal):
    result = tidal.search('Which animals keep away from "working marine turbines" when the tide is running?')
    assert (ids(result)[0], result.relaxed) == ("b1", False)


def test_strictness_that_leaves_nothing_is_relaxed_and_the_filters_stay(tidal):
    result = tidal.search('"turbines tidal" -seal year:2021')
    assert (ids(result), result.relaxed) == (["b2"], True)
    assert "No article meets the query's phrases and operators, so they were read as words." in result.notes
    assert not tidal.search('"turbines tidal"', as_typed=True).hits
    assert not tidal.search("turbines year:1900").hits


def test_a_malformed_query_is_words_and_says_so(tidal):
    result = tidal.search("(midwifery OR")
    assert ids(result)[0] == "b5" and "do not fit together" in " ".join(result.notes)


@pytest.mark.parametrize(
    ("query", "syntax"),
    [
        ("au:Lind turbines", "au:"),
        ("TITLE-ABS-KEY(turbines)", "TITLE-ABS-KEY"),
        ("turbines[tiab]", "[tiab]"),
        ("tidal NEAR/3 turbines", "NEAR/3"),
        ("turb?nes", "turb?nes"),
        ('"tidal turbines" not seal', "not"),
        ("why are seals not near turbines?", None),
        ("title:turbines NOT seal", None),
    ],
)
def test_the_syntax_of_other_databases_is_pointed_out(tidal, query, syntax):
    result = tidal.search(query)
    assert result.unknown_syntax == syntax
    assert any(note.startswith(f"“{syntax}” was read as plain words") for note in result.notes) == bool(syntax)


def test_an_empty_search_blames_no_filter_that_was_not_given(tidal):
    assert tidal.search("author:Nobody").notes[-1] == "No article was found for the query."


@pytest.mark.parametrize(
    ("query", "reason"), [("(" * 9 + "a OR b" + ")" * 9, "8 deep"), (" OR ".join(["abc*"] * 31), "At most 30")]
)
def test_limits(tidal, query, reason):
    with pytest.raises(InvalidRequest, match=reason):
        tidal.search(query)
    with pytest.raises(InvalidRequest, match=reason):
        tidal.set_profile("cy", add_interests=[query])


def test_the_deepest_and_the_widest_query_run(either):
    assert ids(either.search("seal NOT (" * 8 + "seal NOT tid*" + ")" * 8)) == ["b6"]
    assert ids(either.search(" OR ".join(["midwi*", *(f"zz{n}abcdefgh*" for n in range(29))]))) == ["b5"]


def test_the_total_and_the_facets_count_beyond_the_candidates(either):
    result = either.search("turbines OR midwifery OR venue:machines", k=2, t=2)
    assert (result.total, result.facets["venue"]) == (6, {"Machines": 2})
    assert result.facets["year"] == {"2018": 1, "2019": 1, "2020": 1, "2021": 1}
    spared = either.search("turbines", facets=False)
    assert (spared.total, spared.facets) == (None, {})


def test_hidden_records_are_not_counted(tidal):
    result = Recommender(config=tidal.settings, visibility={"term": {"year": 2019}}).search("turbines")
    assert (result.total, result.facets["year"]) == (1, {"2019": 1})


@pytest.mark.analysis
def test_highlights_mark_every_form_of_the_words(tidal):
    [hit] = tidal.search("chips AND (cafe OR therapy) AND comput* NOT turbines").hits
    marked = {field: [hit.article[field][start:end] for start, end in spans] for field, spans in hit.highlights.items()}
    assert marked == {"title": ["Computer", "chips"], "abstract": ["café", "therapies"]}
