import pytest

from esrec.errors import InvalidRequest
from esrec.formats.articles import clean_article


def cleaned(key, value):
    return clean_article({"title": "Ferries", key: value}).get(key)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("H<sub>2</sub>O in <i>Salix</i>", "H2O in Salix"),
        ("<p>One.</p><p>Two.</p>", "One. Two."),
        ("&lt;i&gt;Salix&lt;/i&gt; &amp;amp; R&D &notes;", "Salix & R&D &notes;"),
        (r"Sch\"{o}n \textit{et al.} find 5\% of $\alpha$ rays", "Schön et al. find 5% of α rays"),
        ("an $R^{2}$ of 1", "an R^2 of 1"),
        ("10 m/sup 2/ of /spl alpha/ rays.<>", "10 m2 of α rays."),
        ("Abstract: We counted.", "We counted."),
        ("Abstract(#br)We counted.", "We counted."),
        ("<正>本文", "本文"),
        ("Ask us. Electronic address: a.b@example.org.", "Ask us."),
        ("Ask {ann, bo}@example.org now", "Ask now"),
        ("two\xa0 spaces\tand\x00 more", "two spaces and more"),
        ("[No abstract available]", None),
    ],
)
def test_markup_becomes_plain_text(text, expected):
    assert cleaned("abstract", text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "if a<b and c>d, 50% pass",
        "the <unk> token",
        "costs $5 or $10",
        r"in C:\data, for {1, 2}",
        "P@10 and mAP@0.5",
        "Abstract Meaning Representation is a graph.",
    ],
)
def test_real_signs_survive(text):
    assert cleaned("abstract", text) == text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Rao, Kiran", ["Rao, Kiran"]),
        ("de Wit, Peter Jan", ["de Wit, Peter Jan"]),
        ("Kiran Rao, Sara Lind", ["Kiran Rao", "Sara Lind"]),
        ("Kiran Rao, Sara Lind, and Bo Ek", ["Kiran Rao", "Sara Lind", "Bo Ek"]),
        ("Rao, K. and Lind, S.", ["Rao, K.", "Lind, S."]),
        ("Rao KV, Lind S.", ["Rao KV", "Lind S"]),
        ("Rao, K., Ek, Jr., B., Lind, S.-M.", ["Rao, K.", "Ek Jr., B.", "Lind, S.-M."]),
        ("Ruiz Vega, Ana, Paz Soto, Eva", ["Ruiz Vega, Ana", "Paz Soto, Eva"]),
        ("Rao, K., Lind, S., Ferry Group", ["Rao, K.", "Lind, S.", "Ferry Group"]),
        ("Rao, Kiran (57200000001); Lind, Sara (57200000002)", ["Rao, Kiran", "Lind, Sara"]),
        ("Food and Water Agency", ["Food and Water Agency"]),
        ("Sant&#039;Ana, M.; Ek, B.", ["Sant'Ana, M.", "Ek, B."]),
        ("王岚，李沐阳 赵禾", ["王岚", "李沐阳", "赵禾"]),
        ("['Kiran Rao', 'Sara Lind']", ["Kiran Rao", "Sara Lind"]),
        (["K. Rao", "K. Rao", "S. Lind", "S. Lind"], ["K. Rao", "S. Lind"]),
        (["Wang, Y.", "Ek, B.", "Wang, Y."], ["Wang, Y.", "Ek, B.", "Wang, Y."]),
        (["[Anonymous]"], None),
    ],
)
def test_authors(text, expected):
    assert cleaned("authors", text) == expected


@pytest.mark.parametrize(
    ("key", "value", "expected"),
    [
        ("doi", "https://doi.org/10.5555/AB.1", "10.5555/ab.1"),
        ("doi", "10.5555／ab.1", "10.5555/ab.1"),
        ("id", 7.0, "7"),
        ("id", "007", "007"),
        ("keywords", "mail, ships", ["mail", "ships"]),
        ("keywords", "Education, Medical;;ships", ["Education, Medical", "ships"]),
        ("affiliations", "[Rao, K; Ek, B] Hill Univ; [Lind, S] Hill Univ", ["Hill Univ"]),
        ("affiliations", "1.示例大学!讲师；2.示例学院", ["示例大学", "示例学院"]),
        ("references", ["a2", "DOI:10.5555/AB", "Ek B, 2001, DOI [10.5555/c, x]"], ["a2", "10.5555/ab", "10.5555/c"]),
        ("references", "10.5555/(sici)1<2::a>3.0.CO;2-X;a2", ["10.5555/(sici)1<2::a>3.0.co;2-x", "a2"]),
        ("issn", "1234567x (Print); 978-1-2345-6789-0", ["1234-567X"]),
        ("issn", 280836, ["0028-0836"]),
        ("language", "eng", "en"),
        ("language", "pt-BR", "pt"),
        ("type", "IEEE Conferences", "conference"),
        ("type", ["Comparative Study", "Journal Article"], "article"),
        ("type", "Poster", "Poster"),
        ("month", "17-20 June", 6),
        ("month", "3.0", 3),
        ("citations", "1 234", 1234),
        ("citations", float("nan"), None),
    ],
)
def test_fields(key, value, expected):
    assert cleaned(key, value) == expected


@pytest.mark.parametrize(
    "date",
    [
        "Sept. 1994",
        "1994年9月",
        "1994-09-30 10:00",
        "1994/09//",
        "30/09/1994",
        "9/30/94",
        "01.09.1994",
        "Sep-94",
        "34600",
    ],
)
@pytest.mark.parametrize("column", ["date", "year"])
def test_dates(articles, column, date):
    assert articles(f"title,{column}\nFerries,{date}\n") == [{"title": "Ferries", "year": 1994, "month": 9}]


def test_the_month_of_another_year_is_not_used(articles):
    assert articles("title,year,date\nFerries,2023,Jan. 2024\n") == [{"title": "Ferries", "year": 2023}]


@pytest.mark.parametrize("year", ['"0001"', "1", "9999", '"in press"'])
def test_an_implausible_year_is_left_out_with_a_remark(read, year):
    found, [remark] = read(f'{{"title": "Ferries", "year": {year}}}')
    assert (found, remark.dropped) == ([{"title": "Ferries"}], False)


def test_an_ambiguous_date_names_the_column_and_the_option(read, articles):
    text = "title,Published\nFerries,03/04/2019\n"
    found, [remark] = read(text)
    assert found == [{"title": "Ferries", "year": 2019}]
    assert "Published" in remark.message and "--date-order" in remark.message
    assert articles(text, date_order="mdy")[0]["month"] == 3
    assert articles(text + "Tolls,25/04/2019\n")[0]["month"] == 4


def test_an_ambiguous_number_names_the_column_and_the_option(read, articles):
    text = "title;impact\nFerries;1,234\n"
    found, [remark] = read(text, extras=["impact"])
    assert found == [{"title": "Ferries"}]
    assert "impact" in remark.message and "--decimal" in remark.message
    assert articles(text, extras=["impact"], decimal=".")[0]["impact"] == 1234
    assert articles(text + "Tolls;0,5\n", extras=["impact"])[0]["impact"] == 1.234


def test_an_id_that_is_a_doi_is_normalised():
    assert clean_article({"id": "doi:10.5555/AB", "citations": 3}) == {
        "id": "10.5555/ab",
        "doi": "10.5555/ab",
        "citations": 3,
    }


@pytest.mark.parametrize(
    "raw",
    [{}, {"id": "a"}, {"year": 2020}, {"title": "A", "id": "x" * 600}, {"title": "A", "citations": -1}, ["title"]],
)
def test_an_invalid_dict_is_refused(raw):
    with pytest.raises(InvalidRequest):
        clean_article(raw)
