import numpy as np
import pytest

from esrec.config import Settings
from esrec.errors import InvalidRequest
from esrec.ranking.content import blended
from esrec.ranking.scaling import AttributeScale, Span, date_span, fill_missing, months
from esrec.ranking.weights import PRESETS
from esrec.types.auvector import normalised, parse_weights
from esrec.types.languages import is_english
from esrec.types.text import word_for

CRITERIA = ["similarity", "authority", "recentness"]


def attribute(name, indicator, span, *values):
    scale = AttributeScale(Settings(scale="linear"), {indicator: span})
    return scale.known({indicator: np.array(values, float)})[name].tolist()


def test_wang_2015_worked_figures():
    assert attribute("authority", "citations", Span(0, 20_000), 15_880) == pytest.approx([0.794])
    dates = Span(months(1990, 1), months(2014, 7))
    assert attribute("recentness", "date", dates, months(1994, 9)) == pytest.approx([0.190], abs=5e-4)


def test_a_value_newer_than_the_statistics_stays_within_range():
    assert attribute("authority", "citations", Span(0, 100), 50, 200) == [0.25, 1]


@pytest.mark.parametrize("known", [[0.2, 0.8], [0.8, 0.8, 0.1], [0.6], [0.0, 1.0]])
@pytest.mark.parametrize("weight", [1, -1])
def test_a_missing_value_is_neither_zero_nor_the_best(known, weight):
    filled = fill_missing(np.array([np.nan, *known]), weight)
    assert filled[0] > 0
    assert (filled[0] * weight) < (filled[1:] * weight).max()


def test_a_stray_old_date_does_not_set_the_scale():
    sample = np.array([months(year, 1) for year in (1900, *range(2010, 2025))], float)
    assert date_span(sample.min(), sample.max(), sample).low == months(2010, 1)


def test_weights_from_text_presets_and_mappings():
    assert normalised(parse_weights(" similarity = 3, recentness=-1 ", CRITERIA, {})) == {
        "similarity": 0.75,
        "recentness": -0.25,
    }
    assert parse_weights("classics", CRITERIA, PRESETS)["recentness"] < 0


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        ("recentnes=1", "Did you mean 'recentness'"),
        ("similarity=0", "All weights are 0"),
        ({}, "All weights are 0"),
        ("similarity=nan", "finite"),
        ({"similarity": float("inf")}, "finite"),
        ({"similarity": "1"}, "finite"),
        ("similarity=0,5", "Cannot read '5'"),
        ("similarity=1,similarity=2", "twice"),
    ],
)
def test_bad_weights_name_the_cause(weights, message):
    with pytest.raises(InvalidRequest, match=message):
        parse_weights(weights, CRITERIA, PRESETS)


def test_a_missing_meaning_follows_the_words():
    words, meaning = np.array([0.0, 5, 5, 10, 20]), np.array([0.1, 0.5, np.nan, 0.6, np.nan])
    values = blended(words, meaning, lexical_share=0.4)
    assert values[2] == values[1] and values.argmax() == 4


@pytest.mark.parametrize(
    ("text", "language", "expected"),
    [
        ("BERT", None, True),
        ("Spin glasses in the van der Waals limit", "de", True),
        ("Segmentierung", "de", False),
        ("Vers une solution légère pour la traduction", None, False),
        ("高校图书馆 RFID 管理研究", None, False),
    ],
)
def test_what_an_english_model_knows(text, language, expected):
    assert is_english(text, language) is expected


def test_words_for_stems():
    text = "Hierarchies of a hierarchy, for visualisation and using graphs"
    assert [word_for(stem, text) for stem in ("hierarchi", "visualis", "graph", "raph")] == [
        "hierarchy",
        "visualisation",
        "graphs",
        None,
    ]
