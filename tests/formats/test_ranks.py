import pytest

from esrec.errors import BadFile
from esrec.formats.level_matching import affiliation_rank, author_rank, venue_level
from esrec.formats.level_tables import read_levels

SCIMAGO = """Rank;Sourceid;Title;Type;Issn;SJR;SJR Best Quartile
1;1;"Ferry & Port Studies";journal;"1234567X, 11112222";7,569;Q1
2;2;"Proceedings of the IEEE Conference on Tolls";conference and proceedings;"-";1,032;-
3;3;"Harbours (Norway)";journal;"33334444";0,101;Q4
4;4;"Dock Weekly";trade journal;"55556666";;Q4
"""
CORE = """1, International Conference on Ferry Queues,ICFQ,CORE2023,A*,Yes,46,,
2,"Symposium on Tolls, Roads and Bridges",STRB,CORE2023,National: USA,Yes,46,,
3,Harbour Networks,NETWORKS,CORE2018,A,No,08,,
"""


@pytest.fixture
def table(saved):
    def without_problems(content, kind="venue"):
        ranks, problems = read_levels(saved(content), kind)
        assert problems == []
        return ranks

    return without_problems


@pytest.mark.parametrize(
    ("venue", "issns", "level"),
    [
        ("Harbours", ["1111-2222"], 4),
        ("FERRY AND PORT STUDIES", [], 4),
        ("2021 IEEE/ACM 12th Conference on Tolls (COT)", [], 4),
        ("Harbours", [], 2),
        ("Dock Weekly", [], 1),
        ("IEEE Harbours", [], None),
        (None, [], None),
    ],
)
def test_scimago(table, venue, issns, level):
    assert venue_level(table(SCIMAGO), venue, issns) == level


@pytest.mark.parametrize(
    ("venue", "level"),
    [
        ("Proceedings of the Twenty-First Annual International Conference on Ferry Queues", 4),
        ("6th International Conference on Ferry Queues, ICFQ 2018, Oslo, Norway", 4),
        ("Proceedings of the 2021 12th Conference on Queues for Ferries (ICFQ)", 4),
        ("ICFQ '21", 4),
        ("icfq", 4),
        ("Symposium on Tolls, Roads & Bridges", 2),
        ("International Conference on Food Quality (ICFQ)", None),
        ("ICFQ 2021 Workshops", None),
    ],
)
def test_core(table, venue, level):
    assert venue_level(table(CORE), venue, []) == level


def test_a_journal_is_not_a_conference_acronym(table):
    assert venue_level(table(CORE), "Networks", ["1234-5678"]) is None
    assert venue_level(table(CORE), "IEEE Networks", []) is None


def test_cnki_list(table):
    ranks = table(
        "期刊名称,收录信息\n示例学报(社会科学版),CSSCI;AMI权威\n示例学报,北大核心\n渡口,CSSCI扩展版\n".encode("gbk")
    )
    assert [venue_level(ranks, name, []) for name in ("示例学报（社会科学版）", "示例学报", "渡口")] == [4, 3, 2]
    assert venue_level(ranks, "示例学报(医学版)", []) is None


@pytest.mark.parametrize("header", ["", "venue;level\n", "Tidsskrift;Nivå\n", "My list\n\nJournal;Rank\n"])
def test_own_two_columns(table, header):
    ranks = table(f"{header}Port Studies;2,5\n1234-5678;0\nICFQ;A*\n")
    assert venue_level(ranks, "port studies", []) == 2.5
    assert venue_level(ranks, None, ["1234-5678"]) == 0
    assert venue_level(ranks, "Conference on Ferry Queues (ICFQ 2020)", []) == 4


def test_a_bad_level_is_reported(saved):
    ranks, [problem] = read_levels(saved("venue,level\nPorts,4\nDocks,9\n"), "venue")
    assert (ranks.by_name, problem.place) == ({"ports": 4}, "line 3")


def test_a_league_table_is_not_read_as_levels(saved):
    rows = "".join(f"College {letter},{place}\n" for place, letter in enumerate("ABCDEFGHIJ", 1))
    with pytest.raises(BadFile, match="levels from 0 to 4"):
        read_levels(saved("name,rank\n" + rows), "affiliation")


def test_authors(table):
    ranks = table('author,level\n"Rao, Kiran V.",4\nS. Lindé,2\n王岚,1\n', "author")
    assert author_rank(ranks, ["Linde SM", "Kiran Rao"]) == 4
    assert author_rank(ranks, ["Lindé, S."]) == 2
    assert author_rank(ranks, ["王岚"]) == 1
    assert author_rank(ranks, ["Kavya Rao"]) is None


def test_affiliations(table):
    ranks = table('name,level\nUniversity of Hill,3\n"Coast College, Bergen",2\n示例大学,4\n', "affiliation")
    assert affiliation_rank(ranks, ["Dept Maths, Univ Hill, Norway"]) == 3
    assert affiliation_rank(ranks, ["Shore Lab, Coast College, Bergen, Norway"]) == 2
    assert affiliation_rank(ranks, ["示例大学哲学系"]) == 4
    assert affiliation_rank(ranks, ["University of Hill Farming"]) is None
