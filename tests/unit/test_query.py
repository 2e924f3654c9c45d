"""The grammar of queries, apart from any engine."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from esrec.types.query import AllOf, AnyOf, Not, ParsedQuery, Term, parse_query, years_in

A, B, C = map(Term, ("ant", "bee", "cow"))
QUESTION = 'What methods reduce "catastrophic forgetting of old tasks" when a language model is fine-tuned?'


@pytest.mark.parametrize(
    ("query", "words", "conditions"),
    [
        ("ant bee OR cow", "ant bee cow", (AnyOf((AllOf((A, B)), C)),)),
        ("ant AND (bee OR cow)", "ant bee cow", (A, AnyOf((B, C)))),
        ("ant NOT (bee OR cow)", "ant", (A, Not(AnyOf((B, C))))),
        ("ant -bee", "ant", (Not(B),)),
        ("ant　ＡＮＤ（bee）", "ant bee", (A, B)),
        ("title:(ant OR bee)", "ant bee", (AnyOf((Term("ant", "title"), Term("bee", "title"))),)),
        ("ant year:2015-2020 -venue:CHI", "ant", (Term("2015-2020", "year"), Not(Term("CHI", "venue")))),
        ("author:Ann Lee AND ant", "Lee ant", (Term("Ann Lee", "author"), A)),
        ("author:Lee ant", "ant", (Term("Lee", "author"),)),
        ("ant midwi*", "ant", (Term("midwi", is_truncated=True),)),
    ],
)
def test_conditions(query, words, conditions):
    assert parse_query(query)[:2] == (words, conditions)


@pytest.mark.parametrize(
    "query",
    [
        QUESTION,
        "The risk was NOT raised in the treated group (OR 1.2) after a one -year wait at all",
        "ATTENTION IS NOT EXPLANATION",
        "ant and bee or cow",
        "models (LLMs) for A* search",
        "year:soon abstract:ant^2 bee~ /c.w/ _exists_:x *",
        "ant AND",
        "(ant OR bee",
    ],
)
def test_what_is_prose_or_does_not_parse_is_words(query):
    assert parse_query(query).conditions == ()


def test_fields_and_a_final_dash_still_bind_in_prose():
    parsed = parse_query(f"{QUESTION} year:2020- -survey")
    assert parsed.conditions == (Term("2020-", "year"), Not(Term("survey")))
    assert "forgetting" in parsed.words and "survey" not in parsed.words


def test_spans_of_years():
    spans = {"2019": (2019, 2019), "2015..": (2015, None), "-2000": (None, 2000), ">2015": (2016, None), "-": None}
    assert {text: years_in(text) for text in spans} == spans


PIECES = ["(", ")", " ", '"', "-", "*", "AND", "OR", "NOT", "ant", "Lee", "author:", "title:", "year:", "2020", "王"]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=2), max_size=40).map("".join))
def test_any_text_is_a_query(text):
    assert isinstance(parse_query(text).relaxed(), ParsedQuery)
