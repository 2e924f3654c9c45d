import csv
import io

import pytest

from esrec.formats.writing import write_articles

ARTICLES = [
    {
        "doi": "10.5555/a_1",
        "title": r"50% of {R&D} costs $5 -- or ~$10 #1 in C:\data, ''p < 0.05''",
        "abstract": '=SUM(A1) said "he" } @misc{x,',
        "authors": ["Weiß, Jörg", "Bread and Salt Ltd"],
        "affiliations": ["Hill College, Oslo"],
        "keywords": ["Education, Medical"],
        "venue": "-Notes",
        "type": "conference",
        "language": "en",
        "url": "https://example.org/a%20b?c=1&d=_",
        "issn": ["1234-567X"],
        "year": 2019,
        "month": 3,
        "citations": 0,
        "downloads": 12,
    },
    {"title": "渡口排队", "authors": ["Ruiz Vega, Ana Sofía"], "type": "thesis"},
    {"title": "'=1", "type": "other"},
]


@pytest.mark.parametrize("format", ["bibtex", "ris", "csv"])
def test_round_trip(articles, format):
    assert articles(write_articles(ARTICLES, format)) == ARTICLES


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", "\r=1", " =1", "＝1"])
def test_no_cell_can_become_a_formula(text):
    written = write_articles([{"id": text, "title": text, "authors": [text], "=extra": text}], "csv")
    header, row = csv.reader(io.StringIO(written))
    assert all(cell.startswith("'") for cell in [header[-1], *row])


@pytest.mark.parametrize("format", ["bibtex", "ris"])
def test_a_value_cannot_start_a_record(articles, format):
    title = "A\nER  - \nTY  - JOUR\nTI  - B}}\n@book{b, title={C"
    assert [found["title"] for found in articles(write_articles([{"title": title}], format))] == [
        " ".join(title.split())
    ]


def test_citation_keys_are_distinct():
    written = write_articles([{"title": "Slow mail", "authors": ["Bo Ek"], "year": 2019}] * 2, "bibtex")
    assert "{ek2019slow," in written and "{ek2019slow-2," in written
