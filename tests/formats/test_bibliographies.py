"""Tagged text, BibTeX and JSON, as their exporters write them."""

import json

import pytest

PAPER = {"title": "Queues at ferries", "authors": ["Rao, Kiran", "Lind, Sara"], "venue": "Notes", "year": 2019}
LAYOUTS = {
    "ris": "Provider: a library\n\nTY  - JOUR\rT1  - Queues at\nferries\nAU  - Rao, Kiran\nAU  - Lind, Sara\n"
    "JF  - Notes\nPY  - 2019\nID  - 7\nER  -\n",
    "medline": "PMID- 1\nDP  - 2019\nTI  - Queues at\n      ferries\nFAU - Rao, Kiran\nAU  - Rao K\nFAU - Lind, Sara\n"
    "AU  - Lind S\nPT  - Journal Article\nJT  - Notes\n\n",
    "wos": "FN Clarivate\nVR 1.0\nPT J\nAF Rao, Kiran\n   Lind, Sara\n"
    "TI Queues at\n   ferries\nSO Notes\nPY 2019\nER\nEF\n",
    "endnote": "%0 Journal Article\n%A Rao, Kiran\n%A Lind, Sara\n%T Queues at ferries\n%J Notes\n%D 2019\n",
    "refworks": "RT Journal Article\nA1 Rao, Kiran;Lind, Sara;\nT1 Queues at ferries\nJF Notes\nvo\nYR 2019\n",
    "noteexpress": "{Reference Type}: Journal Article\n{Title}: Queues at ferries\n{Author}: Rao, Kiran;Lind, Sara\n"
    "{Journal}: Notes\n{Year}: 2019\n",
    "estudy": "SrcDatabase-来源库: 期刊\nTitle-题名: Queues at ferries\nAuthor-作者: Rao, Kiran;Lind, Sara;\n"
    "Source-文献来源: Notes\nYear-年: 2019\n",
    "bibtex": '@string{n = "No"}\n@Article{same,\n Title = {{Queues} at\n  ferries},\n'
    ' author = "Rao, Kiran and Lind, Sara and others", journal = n # "tes", year = 2019, year = 2019}',
    "csl": '{"id": "key", "type": "article-journal", "title": "Queues at ferries", "container-title": "Notes",'
    ' "author": [{"family": "Rao", "given": "Kiran"}, {"literal": "Lind, Sara"}],'
    ' "issued": {"date-parts": [["2019"]]}}\n',
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_two_joined_files_give_the_same_paper_twice(articles, layout):
    pmid = {"identifiers": ["pmid:1"]} if layout == "medline" else {}
    assert articles(("\ufeff" + LAYOUTS[layout]) * 2) == [PAPER | {"type": "article"} | pmid] * 2


def test_web_of_science_references_and_usage(articles):
    text = "PT J\nTI Mail\nCR Ek B, 2001, POST, DOI 10.5555/P.2\n   Rao K, 1999, SHIPS\nTC 5\nU1 2\nU2 31\nPD SPR\nER\n"
    (article,) = articles(text)
    assert article["references"] == ["10.5555/p.2", "Rao K, 1999, SHIPS"]
    assert (article["citations"], article["downloads"], article["month"]) == (5, 31, 4)


def test_medline_doi_headings_and_addresses(articles):
    text = (
        "PMID- 1\nTI  - Kelp\nLID - S01 [pii]\nLID - 10.5555/K [doi]\nMH  - *Kelp/growth\nOT  - algae\n"
        "AD  - Shore Lab,\n      Bergen. ann@example.org.\n"
    )
    assert articles(text) == [
        {
            "title": "Kelp",
            "doi": "10.5555/k",
            "keywords": ["algae", "Kelp"],
            "affiliations": ["Shore Lab, Bergen."],
            "identifiers": ["pmid:1"],
        }
    ]


@pytest.mark.parametrize(
    "note",
    ["Cited By :12", "Times Cited in Web of Science Core Collection:  12\nTotal Times Cited:  14", "12 cites: x"],
)
def test_citations_in_notes(articles, note):
    assert articles(f"TY  - JOUR\nTI  - Mail\nN1  - {note}\nER  -\n")[0]["citations"] == 12


def test_scopus_references_in_a_note(articles):
    (article,) = articles("TY  - JOUR\nTI  - Mail\nN1  - References: Ek, B., Cited by 9 kings; Rao, K., Ships\nER  -\n")
    assert article["references"] == ["Ek, B., Cited by 9 kings", "Rao, K., Ships"]
    assert "citations" not in article


def test_a_ris_record_without_a_title_is_reported(read):
    found, [problem] = read("TY  - JOUR\nAU  - Ek, B.\nTY  - JOUR\nTI  - Mail\n")
    assert (len(found), problem.place, problem.dropped) == (1, "line 1", True)


def test_web_of_science_bibtex(articles):
    text = r"""@article{ ISI:01,
Title = {{Mail {[}slow]}},
Affiliation = {{Rao, K; Ek, B, Hill Univ, Oslo,
   Norway.}},
DOI = {{10.5555/a\_1}},
Month = {{JAN-FEB}},
Cited-References = {{Ek B, 2001, POST, DOI 10.5555/p.2.
   Rao K, 1999, SHIPS.}},
Times-Cited = {{5}},
Usage-Count-Since-2013 = {{31}},
Unique-ID = {{ISI:01}},
}"""
    assert articles(text) == [
        {
            "title": "Mail [slow]",
            "doi": "10.5555/a_1",
            "affiliations": ["Hill Univ, Oslo, Norway"],
            "type": "article",
            "month": 1,
            "references": ["10.5555/p.2", "Rao K, 1999, SHIPS."],
            "citations": 5,
            "downloads": 31,
        }
    ]


@pytest.mark.parametrize(
    ("latex", "expected"),
    [
        ("Up 50% in R&D for $5 or $10", "Up 50% in R&D for $5 or $10"),
        (r"Gei{\ss}, \c{C}a\u{g}, Mart{\'\i}n, \v Cech, {\O}re", "Geiß, Çağ, Martín, Čech, Øre"),
        (r"{\em In} \textbf{$k$-means} 1--2 and ~5", "In k-means 1–2 and ~5"),
        (r"a {\textless} b\textbackslashPath \textdegree{}C", r"a < b\Path °C"),
    ],
)
def test_latex(articles, latex, expected):
    assert articles(f"@misc{{k, title = {{{latex}}}}}")[0]["title"] == expected


@pytest.mark.parametrize(
    "text",
    [
        "@misc{Ek 2019, Funding Text 1 = {a, b}, title = {Mail}, year = 2019,,}",
        '@misc(key, title = "Mail", year = 2019)',
        "@misc{title = {Mail}, year = 2019}",
        "@misc{k,\n % one, two\n % year = 1999,\n title = {Mail} % sic\n, year = 2019 % or so\n}",
        '% @misc{old,\n%  title = {Old}}\n@comment{a, b}\n@preamble{"c"}\n@misc{k, title = {Mail}, year = 2019}',
    ],
)
def test_bibtex_as_people_type_it(articles, text):
    assert [(article["title"], article["year"]) for article in articles(text)] == [("Mail", 2019)]


@pytest.mark.parametrize("broken", ["title = {Lost} year = {2019}}", "title = {Lost{}", 'title = "Lost}'])
def test_a_broken_bibtex_entry_is_reported_and_costs_no_other(read, broken):
    found, [problem] = read(f"@misc{{a, title = {{Mail}}}}\n\n@misc{{b, {broken}\n@misc{{c, title = {{Ships}}}}")
    assert (len(found), problem.place, problem.dropped) == (2, "line 3", True)


def test_dblp_numbers_are_no_part_of_a_name(articles):
    assert articles("title,authors\nPorts,Sara Lind 0001;Kiran Rao\n")[0]["authors"] == ["Sara Lind", "Kiran Rao"]


def test_bibtex_authors(articles):
    text = (
        "@misc{a, title={A}, author={{Bread and Salt Ltd}}}\n@misc{b, title={B}, author={Paz Soto, Eva Luz,  Ek, Bo}}"
    )
    assert [article["authors"] for article in articles(text)] == [
        ["Bread and Salt Ltd"],
        ["Paz Soto, Eva Luz", "Ek, Bo"],
    ]


@pytest.mark.parametrize("broken", ["@article{b,\n title = {Open,\n}\n", "article{b,\n title = {No sign},\n}\n"])
def test_a_broken_entry_spoils_only_itself(read, broken):
    found, [problem] = read(f"@article{{a, title = {{A}}}}\n{broken}@article{{c, title = {{C}}}}\n")
    assert ([article["title"] for article in found], problem.place) == (["A", "C"], "line 2")


def test_a_sheet_with_bibtex_in_a_cell_is_a_sheet(articles):
    assert articles('title,year,entry\nMail,2019,"\n@article{a, title={Other}}"\n') == [{"title": "Mail", "year": 2019}]


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize("envelope", [lambda r: r, lambda r: {"results": r}, lambda r: {"message": {"items": r}}])
def test_json_envelopes(articles, envelope, indent):
    records = [{"id": "a", "title": "Mail"}, {"id": "b", "title": "Ships"}]
    assert articles(json.dumps(envelope(records), indent=indent)) == records


def test_broken_json_lines_spoil_only_themselves(read):
    found, problems = read('{"title": "A"}\n{"title": \n\n7\nnonsense\n{"title": "B\\ud83d", "year": NaN}\n')
    assert found == [{"title": "A"}, {"title": "B"}]
    assert [problem.place for problem in problems] == ["line 2", "line 4", "line 5"]


def test_map_takes_a_path_into_json(articles):
    text = '{"meta": {"name": "Mail"}, "people": [{"who": "Bo Ek"}]}'
    assert articles(text, mapping={"title": "meta.name", "authors": "people.who"}) == [
        {"title": "Mail", "authors": ["Bo Ek"]}
    ]


def test_convert_prints_ids_and_fails_on_a_dropped_record(convert, saved):
    result, printed = convert(saved("Name,doi,year\nMail,10.5555/M,2019\n,,2020\n"), "--map", "Title=Name")
    assert printed == [{"id": "10.5555/m", "doi": "10.5555/m", "title": "Mail", "year": 2019}]
    assert result.exit_code == 1
    assert "line 3" in result.stderr and "title <- Name" in result.stderr


@pytest.mark.parametrize("option", [("--map", "title"), ("--encoding", "klingon"), ("--encoding", "hex")])
def test_convert_refuses_a_bad_option(convert, saved, option):
    result, printed = convert(saved("title\nMail\n"), *option)
    assert result.exit_code and not printed and option[1] in result.stderr
