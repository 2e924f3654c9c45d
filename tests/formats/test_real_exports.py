"""Real exports, against the counts and first records in their manifest."""

import json
from collections import Counter

import pytest

from esrec.formats.level_matching import venue_level
from esrec.formats.level_tables import read_levels
from tests.paths import SHARED

pytestmark = pytest.mark.shared

EXPORTS = SHARED / "exports"
MANIFEST = json.loads((EXPORTS / "manifest.json").read_bytes()) if EXPORTS.is_dir() else []
VENUE_TABLES = [entry for entry in MANIFEST if entry["format"] in ("scimago", "core")]


@pytest.fixture
def case(convert):
    return lambda number: convert(next(EXPORTS.glob(f"cases/{number}-*")))[1]


@pytest.mark.parametrize("entry", [e for e in MANIFEST if e not in VENUE_TABLES], ids=lambda entry: entry["path"])
def test_count_and_first_record(convert, entry):
    result, articles = convert(EXPORTS / entry["path"])
    assert (result.exit_code, len(articles)) == (0, entry["records"])
    for key, value in entry["first"].items():
        assert articles[0]["downloads" if key == "usage" else key] == (value.lower() if key == "doi" else value)


def test_byte_order_mark(case):
    assert case("01")[0]["type"] == "article"


def test_endnote_named_ris(case):
    assert case("02")[0]["keywords"] == ["barley", "fibre"]


def test_scopus_authors_and_placeholders(case):
    articles = case("03")
    assert [len(article["authors"]) for article in articles] == [3, 2, 2]
    assert articles[1].keys().isdisjoint({"abstract", "doi"})


def test_huge_cell(case):
    assert len(case("04")[0]["references"]) == 2000


def test_repeated_citation_key(case):
    articles = case("05")
    assert [article["citations"] for article in articles] == [7, 2]
    assert articles[0]["id"] != articles[1]["id"]


def test_dimensions_venue_of_a_chapter(case):
    assert case("07a")[1]["venue"] == "Stone Habitats"


def test_web_of_science_quote_marks(case):
    first = case("08")[0]
    assert first["abstract"].startswith('"Late')
    assert first["references"] == ["10.5555/pr.2"]


def test_inverted_abstract(case):
    first, second = case("11")
    assert first["abstract"] == "Road salt & ice: $n=4$ vs. salt"
    assert "abstract" not in second
    assert not any("inverted" in key for key in first)


def test_jats(case):
    assert case("12")[0]["abstract"] == "Aim To plant willow. Result It grew (p < 0.05)."


def test_refworks_in_gbk(case):
    (article,) = case("13")
    assert (len(article["authors"]), len(article["keywords"]), article["language"]) == (3, 2, "zh")


def test_citations_in_ris_notes(convert):
    _, articles = convert(EXPORTS / "ris/scopus-citesource.ris")
    assert sum("citations" in article for article in articles) == 209


def test_vispubdata_needs_no_options(convert):
    result, articles = convert(SHARED / "data/vispubdata.csv")
    have = Counter(key for article in articles for key in article)
    assert result.exit_code == 0
    assert {have[key] for key in ("id", "title", "venue", "year", "citations", "downloads")} == {3752}
    assert min(have[key] for key in ("authors", "affiliations", "keywords", "abstract")) > 3650
    assert have["references"] == 3016
    assert have["month"] > 2600
    assert "authors <- AuthorNames-Deduped" in result.stderr


@pytest.mark.parametrize(
    "name", ["data/csl-chinese.jsonl", "relevance/vis/articles.jsonl", "relevance/citeulike-a/articles.jsonl"]
)
def test_corpora_lose_nothing(convert, name):
    result, articles = convert(SHARED / name)
    assert (result.exit_code, len(articles)) == (0, (SHARED / name).read_bytes().count(b"\n"))


def test_every_cnki_paper_gets_a_level(convert):
    result, articles = convert(SHARED / "data/cnki-papers.csv")
    table, problems = read_levels(SHARED / "data/cnki-journals.csv", "venue")
    assert (result.exit_code, len(articles), problems) == (0, 14134, [])
    assert {venue_level(table, article["venue"], []) for article in articles} == {3, 4}


@pytest.mark.parametrize("entry", VENUE_TABLES, ids=lambda entry: entry["path"])
def test_venue_tables(entry):
    table, problems = read_levels(EXPORTS / entry["path"], "venue")
    assert problems == []
    assert len(table.by_name) > 0.8 * entry["records"]  # the yearly volumes of a conference share a name
    assert venue_level(table, entry["first"]["title"], []) == (4 if entry["format"] == "scimago" else 2)
