"""What someone in a notebook meets: DataFrames, results on show, help, and slips of the keyboard."""

import pydoc
from datetime import datetime

import numpy as np
import pandas as pd
import pytest

from esrec import ArticleFields, AUVector, Recommender
from esrec.errors import ConfigError, InvalidRequest
from esrec.formats.options import ReadOptions
from esrec.types.article import ARTICLE_KEYS
from esrec.types.request import Options, SearchOptions
from tests.paths import SHARED


def test_a_dataframe_with_gaps_lists_and_dates(empty):
    columns = {
        "Paper": ["Moss roofs", "Ferry queues", None],
        "Authors": [np.array(["Berg, Tove", "Rao, Kiran"]), None, None],
        "Cited by": [3, np.nan, 1],
        "Downloads": pd.array([pd.NA, 7, 1], dtype="Int64"),
        "Published": [datetime(2020, 3, 4), pd.NaT, pd.NaT],
    }
    frame = pd.DataFrame(columns, index=pd.Index(["moss", "ferry", "none"], name="id"))
    report = empty.index(frame, options=ReadOptions(mapping={"title": "Paper"}))
    assert (report.added, report.dropped, report.problems[0].place) == (2, 1, "row 2")
    moss, ferry = empty.article("moss"), empty.article("ferry")
    assert (moss["authors"], moss["citations"], moss["month"]) == (["Berg, Tove", "Rao, Kiran"], 3, 3)
    assert ferry.keys() == {"id", "title", "downloads", "arrived"}


@pytest.mark.shared
def test_a_dataframe_gives_what_its_file_does(empty, tmp_path):
    frame = pd.read_csv(SHARED / "data/vispubdata.csv").iloc[::20]
    frame.to_csv(tmp_path / "part.csv", index=False, float_format="%.0f")
    assert empty.index(tmp_path / "part.csv").added == len(frame)
    assert empty.index(frame).unchanged == len(frame)


def test_a_result_is_a_sequence_with_a_short_repr_and_an_escaped_table(fresh):
    fresh.index([{"id": "<i>", "title": "Coral if a<b & c>d"}])
    result = fresh.search("Coral if a<b & c>d", k=3)
    assert (len(result), result[0].id, result[1:], list(result)) == (3, "<i>", result.hits[1:], result.hits)
    assert len(repr(result)) < 80 and len(repr(result.hits)) < 400
    table = result._repr_html_()
    assert "a&lt;b &amp; c&gt;d" in table and "<i>" not in table and table.count("<tr>") == 4


def test_a_slip_gets_a_suggestion(stocked):
    with pytest.raises(TypeError, match="Did you mean 'weights'"):
        stocked.recommend("coral-1", wieghts="latest")
    with pytest.raises(TypeError, match="Did you mean 'as_typed'"):
        stocked.search("coral", astyped=True)
    with pytest.raises(InvalidRequest, match="Did you mean 'authority'"):
        stocked.search("coral", weights={"athority": 1})
    with pytest.raises(ConfigError, match="Did you mean 'embedding_model'"):
        Recommender(config=stocked.settings, embeding_model="none")


def test_the_pages_names_for_criteria(stocked):
    usual = stocked.search("coral", weights="similarity=2,recentness=1")
    assert stocked.search("coral", weights="relevance=2,recency=1") == usual
    assert AUVector(relevance=2, recency=1) == AUVector(similarity=2, recentness=1)
    with pytest.raises(InvalidRequest, match="twice"):
        stocked.search("coral", weights="relevance=2,similarity=1")


def test_help_shows_every_option_and_the_typed_article_every_field():
    of_recommend, of_search = map(pydoc.render_doc, (Recommender.recommend, Recommender.search))
    assert [name for name in Options.__annotations__ if f"{name} (" not in of_recommend] == []
    assert [name for name in SearchOptions.__annotations__ if f"{name} (" not in of_recommend + of_search] == []
    assert set(ARTICLE_KEYS) <= ArticleFields.__annotations__.keys()
