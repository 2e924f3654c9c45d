import gzip
import json

import pytest

from esrec.errors import BadFile, InvalidRequest
from esrec.formats.articles import ArticleFile
from esrec.types.article import ARTICLE_KEYS
from tests.paths import ROOT

CLEAN = "title,authors,year,citations\nCafé queues at the ferry,Jörg Weiß,2019,1234\nTolls,Sara Lind,2021,0\n"
EXPECTED = [
    {"title": "Café queues at the ferry", "authors": ["Jörg Weiß"], "year": 2019, "citations": 1234},
    {"title": "Tolls", "authors": ["Sara Lind"], "year": 2021, "citations": 0},
]
SAVED_AS = {
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "separator line": "sep=;\n" + CLEAN.replace(",", ";"),
    "carriage returns": CLEAN.replace("\n", "\r"),
    "byte order mark": "\ufeff" + CLEAN,
    "utf-16": CLEAN.encode("utf-16"),
    "windows": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "gzip": gzip.compress(CLEAN.encode(), mtime=0),
    "title above": "My reading list, spring\n\n" + CLEAN,
    "empty rows": CLEAN.replace("\n", "\n,,,\n\n"),
    "header case": CLEAN.replace("title,authors", " TITLE , Author(s)"),
    "thousands": CLEAN.replace("1234", '"1,234"'),
    "european thousands": CLEAN.replace("1234", "1.234"),
    "floats": CLEAN.replace("1234", "1234.0").replace("2019", "2019.0"),
    "joined files": CLEAN.replace("Tolls", "\ufefftitle,authors,year,citations\nTolls"),
    "html": "<html><table>"
    + "".join(f"<tr><td>{row.replace(',', '</td><td class=x>')}</td></tr>" for row in CLEAN.splitlines()),
}


@pytest.mark.parametrize("way", SAVED_AS)
def test_files_as_people_save_them(articles, way):
    assert articles(SAVED_AS[way]) == EXPECTED


@pytest.mark.parametrize("title", ["Zoë Gîgâ-Toçmädö", "Müller 👩‍🔧 ✅", "图书馆", "Ø"])
def test_short_utf8_is_not_taken_for_a_code_page(articles, title):
    assert articles(f"title,year\n{title},2020\n")[0]["title"] == title


def test_valid_utf8_beats_a_better_scoring_code_page(articles):
    text = (
        "user,article,title,time\nann,1,Dië Gémé-Baçbäfî,2024-03-25\nbob,2,view,2024-04-30\nann,3,download,2024-05-14\n"
    )
    assert articles(text)[0]["title"] == "Dië Gémé-Baçbäfî"


@pytest.mark.parametrize("count", ["1.234E+03", "1,234E+03"])
def test_scientific_notation_has_no_thousands(articles, count):
    assert articles(f'title,citations\nPorts,"{count}"\n')[0]["citations"] == 1234


@pytest.mark.parametrize("encoding", ["utf-8", "gb18030", "utf-16", "utf-16-be"])
@pytest.mark.parametrize("shift", range(3))
def test_a_large_file_is_not_misjudged_for_where_its_sample_ends(articles, encoding, shift):
    title = "高校图书馆的学科服务与读者需求研究" * 20
    found = articles(("title,year" + " " * shift + f"\n{title},2020" * 1600).encode(encoding))
    assert {article["title"] for article in found} == {title}


def test_a_stated_encoding_is_used(articles):
    assert articles("title\nПаромы\n".encode("cp1251"), encoding="cp1251") == [{"title": "Паромы"}]


def test_a_wrong_encoding_is_pointed_out(read):
    _, [problem] = read("title\nFerries\nCafé\n".encode("cp1252"), encoding="utf-8")
    assert (problem.place, problem.dropped) == ("line 3", False)
    assert "--encoding" in problem.message


def test_an_unclosed_quote_spoils_only_its_row(read):
    found, [problem] = read('title,venue,year\nA,"Open, 2019,x,y\nB,Notes,2020\n"C, D",Notes,2021\n')
    assert [article["title"] for article in found] == ["B", "C, D"]
    assert problem.place == "line 2"


def test_unescaped_quotes_within_a_cell(articles):
    assert articles('"title","year"\n"The "slow" mail, again","2019"\n')[0]["title"] == 'The "slow" mail, again'


def test_a_shifted_row_is_reported_with_its_line(read):
    found, [problem] = read('title,year\n"Two\nlines",2019\nFerries, tolls,2020\n')
    assert found == [{"title": "Two lines", "year": 2019}]
    assert (problem.place, problem.dropped) == ("line 4", True)


def test_commas_under_a_single_column_are_text(articles):
    assert articles("title\nFerries, tolls\nMail; ships\n") == [{"title": "Ferries, tolls"}, {"title": "Mail; ships"}]


def test_a_row_of_totals_is_no_article(read):
    found, [problem] = read("title,citations\nFerries,2\nTotal,2\n")
    assert (len(found), problem.message) == (1, "a row of totals")


def test_a_markdown_fence_is_no_article(articles):
    assert [article["title"] for article in articles("```csv\ntitle,citations\nFerries,2\n```\n")] == ["Ferries"]


def test_web_of_science_id_is_keywords_and_quotes_are_text(articles):
    first, second = articles('PT\tTI\tID\tU2\nJ\t"Open\tMAIL; SHIPS\t3\t\nJ\tShut"\t\t4\t\n')
    assert first == {"title": '"Open', "keywords": ["MAIL", "SHIPS"], "type": "article", "downloads": 3}
    assert second["title"] == 'Shut"'


def test_blank_citations_are_zero_only_where_the_exporter_means_so(articles):
    assert articles("Title,Cited by,EID,Source\nFerries,,2-s2.0-1,Scopus\n") == [{"title": "Ferries", "citations": 0}]
    assert articles("Title,Cited by\nFerries,\n") == [{"title": "Ferries"}]


def test_zotero_author_with_two_family_names(articles):
    (article,) = articles('Key,Item Type,Title,Author,Extra\nK1,book,Ferries,"Ruiz Vega, Ana Sofía",Cited by: 4\n')
    assert article == {"title": "Ferries", "authors": ["Ruiz Vega, Ana Sofía"], "type": "book", "citations": 4}


def test_pubmed_month_is_not_taken_from_the_journal(articles):
    (article,) = articles("PMID,Title,Citation,Journal/Book\n1,Kelp,Mar Notes. 2020 Feb;18(2):9.,Mar Notes\n")
    assert (article["year"], article["month"]) == (2020, 2)


@pytest.mark.parametrize("pmid", ["31978945.0", "31,978,945", "31 978 945", "３１９７８９４５", "PMID: 31978945"])
def test_a_pmid_that_was_saved_as_a_number(articles, pmid):
    assert articles(f'Title,PMID\nKelp,"{pmid}"\n')[0]["identifiers"] == ["pmid:31978945"]


@pytest.mark.parametrize("isbn", ["9780262033848.0", "9,780,262,033,848", "262033844", "0262033844", "0-262-03384-4"])
def test_an_isbn_that_was_saved_as_a_number(articles, isbn):
    assert articles(f'Title,ISBN\nKelp,"{isbn}"\n')[0]["identifiers"] == ["isbn:9780262033848"]


@pytest.mark.parametrize(
    ("column", "value", "cause"),
    [
        ("ISBN", "9.78026E+12", "has lost digits"),
        ("PMID", "about 31978945", "is not a PMID"),
        ("PMCID", "NIHMS1502", "is not a PMCID"),
    ],
)
def test_a_spoiled_identifier_is_reported_and_not_kept(read, column, value, cause):
    [article], [problem] = read(f"Title,{column}\nKelp,{value}\n")
    assert "identifiers" not in article and cause in problem.message


def test_a_blank_pmid_and_an_issn_among_isbns_are_no_problem(read):
    [article], problems = read("Title,PMID,ISBN\nKelp,n/a,1077-2626\n")
    assert "identifiers" not in article and not problems


def test_dimensions_addresses(articles):
    (article,) = articles('Title,Authors Affiliations\nBees,"Rao, K (Verge Lab (UK); Hill College); Lind, S ()"\n')
    assert article["affiliations"] == ["Verge Lab (UK)", "Hill College"]


def test_cnki_headers_change_with_the_kind_of_publication(articles):
    text = "SrcDatabase-来源库,Title-题名,Source-文献来源\n期刊,渡口排队,交通札记\n"
    text += "SrcDatabase-来源库,Year-年,Title-题名\n硕士,2020,桥梁\n"
    assert articles(text) == [
        {"title": "渡口排队", "venue": "交通札记", "type": "article"},
        {"title": "桥梁", "type": "thesis", "year": 2020},
    ]


def test_map_overrides_and_adds_fields(articles):
    text = "title,Name,IF,Lands,fee\nDr,Ferries,2.5,NO; SE,free\n"
    mapping = {"title": "name", "impact": "IF", "country": "Lands"}
    assert articles(text, mapping=mapping, extras=["fee", "absent"]) == [
        {"title": "Ferries", "impact": 2.5, "country": ["NO", "SE"], "fee": "free"}
    ]


def test_an_extra_field_cannot_take_a_name_that_the_index_uses(articles):
    fields = json.loads((ROOT / "index_templates" / "articles.json").read_text())["mappings"]["properties"]
    for name in [*fields.keys() - set(ARTICLE_KEYS), "versions"]:
        with pytest.raises(InvalidRequest, match=f"esrec makes '{name}' itself"):
            articles("title,Land\nFerries,Peru\n", mapping={name: "Land"})


def test_columns_and_progress_are_reported(saved):
    file = ArticleFile(saved(gzip.compress(b"Article Title,Published,Neighbour\nFerries,2019-03-01,B2\n")))
    list(file)
    assert file.columns == {"title": ["Article Title"], "year": ["Published"], "month": ["Published"]}
    assert (file.format, file.unused, file.position) == ("CSV", ["Neighbour"], file.size)


def test_the_sheet_with_articles_is_found(read, workbook):
    book = workbook(
        {
            "Cover": {"A1": "Read me"},
            "Papers": {"A2": "id", "B2": "title", "A3": 1.0, "B3": 1984},
            "More": {"A1": "title", "A2": "Tolls"},
        }
    )
    found, [remark] = read(book)
    assert found == [{"id": "1", "title": "1984"}]
    assert (remark.place, remark.dropped) == ("sheet More", False)
    assert read(book, sheet="3") == ([{"title": "Tolls"}], [])


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("", {}, "is empty"),
        ("title,year\n", {}, "has no records"),
        ("Name,Neighbour\nFerries,B2\n", {}, "--map title=COLUMN"),
        ("title\nFerries\n", {"mapping": {"year": "When"}}, "no column 'When'"),
        ("<?xml version='1.0'?><records/>", {}, "is XML"),
        (b"PK\x03\x04 cut short", {}, "damaged"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-12], {}, "cannot be read"),
    ],
)
def test_a_file_that_cannot_be_read_says_why(read, content, options, message):
    with pytest.raises(BadFile, match=message):
        read(content, **options)


def test_an_accent_after_a_megabyte_of_ascii(articles):
    assert articles("title\n" + "Ferries of the north and the south\n" * 32_000 + "Café\n")[-1] == {"title": "Café"}


def test_an_empty_column_is_not_reported_as_unused(saved):
    file = ArticleFile(saved("Title,Author Keywords,Shelf\nKelp,,B2\n"))
    assert len(list(file)) == 1 and file.unused == ["Shelf"]
