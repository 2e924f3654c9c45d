import json
from statistics import mean

import pytest

from esrec import Recommender
from esrec.config import Settings
from tests.paths import SHARED

pytestmark = [pytest.mark.shared, pytest.mark.slow]

D3 = "10.1109/tvcg.2011.185"


@pytest.fixture(scope="module")
def vis(engine_url, index_names):
    recommender = Recommender(engine_url, index_names())
    report = recommender.index(SHARED / "data/vispubdata.csv")
    assert (report.total, report.dropped) == (3752, 0)
    return recommender


def test_vispubdata_loads_whole_and_recommends_sensibly(vis):
    assert vis.article(D3).keys() >= {"authors", "keywords", "references", "citations", "downloads"}
    assert any("Vega" in hit.title or "Protovis" in hit.title for hit in vis.recommend(D3).hits)


@pytest.mark.parametrize(
    ("criterion", "field"), [("recentness", "year"), ("authority", "citations"), ("popularity", "downloads")]
)
def test_raising_a_weight_moves_the_top_ten(vis, criterion, field):
    by_content, raised = (
        mean(hit.article[field] for hit in vis.recommend(D3, weights=w).hits)
        for w in ("content", {"similarity": 1, criterion: 3})
    )
    assert raised > by_content


def test_every_sampled_title_finds_its_paper_first(vis):
    for hit in vis.search("visualization", k=100).hits:
        assert vis.search(hit.title).hits[0].title == hit.title


@pytest.mark.analysis
def test_chinese_neighbours_share_the_seeds_category(engine_url, new_index):
    empty = Recommender(engine_url, new_index, embedding_model=Settings.model_fields["embedding_model"].default)
    path = SHARED / "data/csl-chinese.jsonl"
    category = {article["id"]: article["category"] for article in map(json.loads, path.read_text().splitlines())}
    empty.index(path)
    seeds = list(category)
    share = sum(category[hit.id] == category[seed] for seed in seeds for hit in empty.recommend(seed).hits) / (
        10 * len(seeds)
    )
    print(f"{share:.1%}")
    assert share >= 0.62


@pytest.mark.analysis
def test_a_chinese_query_ranks_by_all_four_criteria(empty):
    report = empty.index(SHARED / "data/cnki-papers.csv", venues=SHARED / "data/cnki-journals.csv")
    assert (report.total, report.dropped) == (14_134, 0) and report.matched["venue"] > 0.99
    result = empty.search("高等教育改革", weights="balanced")
    assert [name for name, weight in result.weights.items() if weight] == [
        "similarity",
        "authority",
        "popularity",
        "recentness",
    ]
    assert all(any(hit.criteria[name].regret for hit in result.hits) for name in result.weights)
    assert all("教育" in hit.title or "改革" in hit.title for hit in result.hits)
