"""Queries as scholars type them."""

import unicodedata

import pytest

from esrec import Recommender
from esrec.config import Settings
from tests.catalogue import ids
from tests.paths import CASES

MODEL = Settings.model_fields["embedding_model"].default
TITLES = {
    "pasted": 'The "slow" mail -revisited',
    "ordered": "Graph layout for metro maps",
    "reversed": "Layout of a graph with forces",
    "dialects": "Yue dialects and Zhang villages in Yue",
    "forest": "Random forest classifiers",
    "forests": "A random forest for soils",
    "korea": "韩国庆典研究",
    "visual": "Visualization of retrieval augmented generation",
}
AUTHORS = {
    "zhang": ["Yue Zhang"],
    "crossed": ["Yue Li", "Wei Zhang"],
    "keim": ["Daniel A. Keim"],
    "other-keim": ["Ute Keim"],
    "initials": ["Keim, D."],
    "will": ["Michael Will"],
    "han": ["韩国庆"],
    "by-forest": ["Forest, R."],
    "salas": ["Marta Ortega Salas"],
    "kolk": ["Kolk, Anneke van der"],
}
SPELLINGS = [
    ("summarisation", "summarization"),
    ("analysed", "analyzed"),
    ("behavioural", "behavioral"),
    ("centres", "centers"),
    ("modelling", "modeling"),
    ("paediatric", "pediatric"),
    ("dialogue", "dialog"),
    ("grey", "gray"),
    ("pre-training", "pretraining"),
    ("COVID-19", "covid19"),
    ("H₂O", "H2O"),
    ("O’Brien", "OBrien"),
    ("Gödel", unicodedata.normalize("NFD", "Gödel")),
    ("йод", unicodedata.normalize("NFD", "йод")),
    ("γ", "gamma"),
]


@pytest.fixture(scope="module")
def shelf(engine_url, index_names):
    recommender = Recommender(engine_url, index_names(), embedding_model=MODEL)
    recommender.index(
        [
            *({"id": id, "title": title, "year": 2000, "doi": f"10.5555/{id}"} for id, title in TITLES.items()),
            *(
                {"id": id, "title": f"Notes part{n}", "authors": names, "year": 2020}
                for n, (id, names) in enumerate(AUTHORS.items())
            ),
        ]
    )
    recommender.record("ann", "reversed")
    return recommender


@pytest.mark.parametrize(
    ("query", "found"),
    [
        ('"graph layout"', {"ordered"}),
        ("“graph layout”", {"ordered"}),
        ("graph layout -forces", {"ordered"}),
        ('graph layout -"metro maps"', {"reversed"}),
        ('"graph layout', {"ordered", "reversed"}),
        ("graph - layout", {"ordered", "reversed"}),
        ("author:keim", {"keim", "other-keim", "initials"}),
        ('notes Author:"Daniel Keim"', {"keim", "initials"}),
        ("graph author:Zhang", set()),
        ("author:Daniel Keim", {"keim", "initials"}),
        ("author:daniel keim notes", {"keim", "initials"}),
        ("author:Keim Notes", {"keim", "other-keim", "initials"}),
        ("author:(Will OR Forest)", {"will", "by-forest"}),
        ('"Yue Zhang"', {"zhang"}),
        ('author:"Ortega Salas"', {"salas"}),
        ("author:van der Kolk", {"kolk"}),
    ],
)
def test_clauses_bind_every_source(shelf, query, found):
    assert set(ids(shelf.search(query, user="ann"))) == found


@pytest.mark.parametrize(
    ("query", "first"),
    [
        ("Yue Zhang", {"zhang"}),
        ("zhang yue", {"zhang"}),
        ("Keim, D. A.", {"keim", "initials"}),
        ("Keim DA", {"keim", "initials"}),
        ("D. Keim", {"keim", "initials"}),
        ("Michael Will", {"will"}),
        ("韩国庆", {"han"}),
        ("random forest", {"forest", "forests"}),
    ],
)
def test_a_name_puts_its_author_first(shelf, query, first):
    assert set(ids(shelf.search(query))[: len(first)]) == first


@pytest.mark.parametrize(
    "query",
    [
        TITLES["pasted"],
        "https://doi.org/10.5555/PASTED",
        "pasted",
        '"10.5555/pasted"',
        "１０.５５５５/pasted",
        "https://press.example.org/doi/10.5555/pasted/full?from=mail",
        "https://press.example.org/10.5555/pastedv2.full.pdf",
        "Anon (2000). Slow mail. doi:10.5555/pasted.",
    ],
)
def test_a_known_item_comes_first_under_any_weights(shelf, query):
    first = shelf.search(query, weights="similarity=-1,recentness=1").hits[0]
    assert (first.id, first.exact_match) == ("pasted", True)


def test_an_unknown_doi_says_so(shelf):
    result = shelf.search("10.5555/graph.layout", user="ann")
    assert (result.hits, result.notes[-1]) == ([], "No article has the DOI 10.5555/graph.layout.")


def test_a_sure_correction_is_used_unless_the_query_is_wanted_as_typed(shelf):
    result = shelf.search("retreival augmneted graph")
    assert (result.suggestion, result.respelled, ids(result)[0]) == ("retrieval augmented graph", True, "visual")
    result = shelf.search("retreival augmneted graph", as_typed=True)
    assert (result.suggestion, result.respelled) == ("retrieval augmented graph", False)
    result = shelf.search("visualizaton")
    assert (result.suggestion, result.respelled, ids(result)[0]) == ("visualization", True, "visual")
    for right in ("graph with layout", "random forget", "GraPhi layout", "https://x.org/metor/10.5555/forrest"):
        assert shelf.search(right).suggestion is None
    hiding = Recommender(config=shelf.settings, visibility={"bool": {"must_not": {"term": {"id": "visual"}}}})
    assert hiding.search("retreival").suggestion is None


@pytest.mark.analysis
def test_one_word_however_it_is_spelled(empty):
    empty.index(
        {"id": f"{n}-{m}", "title": f"On {word} here"}
        for n, pair in enumerate(SPELLINGS)
        for m, word in enumerate(pair)
    )
    found = {word: set(ids(empty.search(word))) for pair in SPELLINGS for word in pair}
    assert found == {word: {f"{n}-0", f"{n}-1"} for n, pair in enumerate(SPELLINGS) for word in pair}


@pytest.mark.analysis
@pytest.mark.parametrize(
    ("file", "firsts"),
    [
        ("greek.jsonl", {"TNF-alpha": "tnf", "TNF": "tnf", "TGF beta": "tgf", "CO2": "co2", "NF-kappaB": "nfkb"}),
        ("csharp.jsonl", {"C#": "cs", "C++": "cpp"}),
        ("elision.jsonl", {"écluse": "fr", "estuaire": "fr2"}),
        ("soft-sign.jsonl", {"Vasil'ev": "prime", "Vasilev": "prime"}),
        ("stopword-names.jsonl", {"author:Do": "do", "An": "an", "More": "more"}),
    ],
)
def test_cases(empty, file, firsts):
    empty.index(CASES / file)
    assert {query: ids(empty.search(query))[:1] for query in firsts} == {query: [id] for query, id in firsts.items()}
    if file == "greek.jsonl":
        assert set(ids(empty.search("alpha-synuclein"))[:2]) == {"sym", "word"}


def test_since_and_show_on_the_command_line(cli):
    cli("index", CASES / "since.csv")
    printed = cli("search", "ferry", "--since", "2026-06-01").stdout
    assert "summer" in printed and "winter" not in printed
    assert "2026-06" in cli("search", "ferry", "--since", "June", status=1).stderr
    assert "Ferry queues in winter" in cli("show", "jan").stdout


@pytest.mark.parametrize("attached", [False, True])
@pytest.mark.analysis
def test_a_chinese_query_may_be_as_long_as_any_other(empty, attached):
    query = "".join(chr(0x4E00 + 7 * number) for number in range(1000))
    empty.index([{"id": "a", "title": query[:40], "authors": ["王明"]}, {"id": "b", "title": "Moss"}])
    settings = (
        {"fields": {"title": "title", "authors": "authors"}, "text_fields": ["title", "text"]} if attached else {}
    )
    assert ids(Recommender(config=empty.settings, **settings).search(query)) == ["a"]


CITED = [
    {"id": "first", "title": "Deep transformers", "authors": ["Jacob Devlin", "Ann Lee"], "year": 2019},
    {
        "id": "second",
        "title": "Natural questions",
        "authors": ["Tom Kay", "Jacob Devlin"],
        "year": 2019,
        "citations": 9,
    },
    {"id": "earlier", "title": "Fast multilingual decoding", "authors": ["Jacob Devlin"], "year": 2014},
    {"id": "attention", "title": "Attention is all you need: a study of transformers", "year": 1990},
    {"id": "by-white", "title": "Why questions matter", "authors": ["Eve White"], "year": 1990},
    *({"id": f"brain-{n}", "title": f"White matter {n}", "year": 2020} for n in range(2)),
    *(
        {"id": f"rival-{n}", "title": f"Multilingual attention we need {n}", "year": 2024, "citations": 500}
        | {"abstract": "We follow Devlin et al. (2019), as Devlin did in 2019."}
        for n in range(12)
    ),
]


def test_a_citation_from_memory_finds_its_paper_first(empty):
    empty.index(CITED)
    for query in ("Devlin 2019", "Devlin et al. (2019)", "devlin, 2019"):
        assert ids(empty.search(query))[:2] == ["first", "second"]
    firsts = {"Devlin multilingual": "earlier", "attention is you need": "attention", "Lee 2019 transformers": "first"}
    assert {query: ids(empty.search(query, weights="latest"))[0] for query in firsts} == firsts
    assert ids(empty.search("white matter"))[-1] == "by-white"


@pytest.mark.parametrize(
    ("files", "found"),
    [
        (
            ["compound-surnames.jsonl"],
            {'author:"Ortega Salas"': "n1", 'author:"van der Kolk"': "n2", 'author:"Ruiz Tello"': "n3"}
            | {"author:Salas": "n1", 'author:"Marta Ortega"': "n1", "author:Ruiz-Tello": "n3"},
        ),
        (
            ["stroke-letters.jsonl", "stroke-letters-b.jsonl"],
            {"author:Lukasiewicz": "s1", "author:Sorensen": "s2", "author:Sørensen": "s2", "Vistula": "s1"},
        ),
        (
            ["junior.jsonl", "junior-b.jsonl"],
            {"author:Penrose": "j1 j2 j3", 'author:"Penrose Jr."': "j1 j2 j3", "seasoned": "j1"},
        ),
    ],
    ids=["compound", "strokes", "junior"],
)
def test_names_in_the_filter_and_in_merging(empty, files, found):
    for file in files:
        empty.index(CASES / file)
    assert {query: " ".join(sorted(ids(empty.search(query)))) for query in found} == found


def test_a_record_in_plain_letters_is_merged_whichever_comes_first(empty):
    reports = [empty.index(CASES / file) for file in ("stroke-letters-b.jsonl", "stroke-letters.jsonl")]
    assert [report.total for report in reports] == [1, 2]


def test_any_identifier_finds_its_record(empty):
    empty.index([CASES / "identifiers.nbib", CASES / "identifiers.ris"])
    crews = ["39990001", "PMID: 39990001", "https://pubmed.ncbi.nlm.nih.gov/39990001/", "PMC9990001"]
    book = ["9781402894626", "ISBN 1-4028-9462-7", "https://hdl.handle.net/123456789/4711", "123456789/4711"]
    for queries, title in ((crews, "Seasickness among ferry crews."), (book, "A handbook of cable ferries")):
        for query in queries:
            assert [(hit.title, hit.exact_match) for hit in empty.search(query)] == [(title, True)], query
    assert empty.search("PMID: 12").notes[-1] == "No article has the identifier pmid:12."
