"""The real model, and the engine's own k-NN."""

import json
import logging
import shutil

import elasticsearch
import opensearchpy
import pytest
from huggingface_hub import hf_hub_download

from esrec import Recommender, personalize
from esrec.config import Settings
from esrec.engine.indices import Additions
from esrec.types.report import EmbedReport
from tests.catalogue import ids

MODEL = Settings.model_fields["embedding_model"].default
PAPERS = {
    "infarction": ("Myocardial infarction in older adults", 2001),
    "coronary": ("Acute coronary syndrome in cardiac patients", 2021),
    "castles": ("Sieges and the attack on medieval castles", 2020),
    "reef": ("Bleaching of coral reefs in warm oceans", 2019),
    "polyps": ("Heat stress kills the algae of tropical coral polyps", 2018),
    "aria": ("The soprano aria in baroque opera", 2017),
    "library": ("高校图书馆座位管理研究", 2016),
    "herz": ("Die Versorgung von Patienten mit Herzinfarkt und die Folgen", 2015),
}


def papers():
    return [{"id": id, "title": title, "year": year} for id, (title, year) in PAPERS.items()]


@pytest.fixture
def blank(engine_url, new_index):
    return Recommender(engine_url, new_index, embedding_model=MODEL)


@pytest.fixture
def embedded(blank):
    blank.index(papers())
    return blank


def test_knn_finds_other_words_for_the_same_thing_within_the_filters(embedded, is_elasticsearch):
    assert embedded.stores.vectors.space.knn == ("dense_vector" if is_elasticsearch else "knn_vector")
    hits = {hit.id: hit for hit in embedded.search("heart attack").hits}
    assert hits.keys() == {"infarction", "coronary", "castles"}
    assert hits["infarction"].reasons == ["Close in meaning, though in other words"]
    assert hits["infarction"].criteria["similarity"].indicators.keys() == {"score", "meaning"}
    assert ids(embedded.search("heart attack", years=(None, 2010))) == ["infarction"]
    assert (
        ids(embedded.recommend("infarction")) == ids(embedded.recommend("infarction", weights="latest")) == ["coronary"]
    )
    assert not embedded.search("xylophone tuning").hits


def test_without_knn_meaning_still_scores_the_candidates(blank, monkeypatch):
    unknown = Additions({}, {"nearby": {"type": "no_such_type"}})
    monkeypatch.setattr("esrec.engine.stores.vectors._knn_forms", lambda dimensions: [unknown, None])
    blank.index([*papers(), {"id": "panic", "title": "Chest pain before a cardiac attack in older patients at home"}])
    assert ids(blank.search("heart attack", weights="content")) == ["panic", "castles"]
    assert ids(
        Recommender(config=blank.settings, embedding_model="none").search("heart attack", weights="content")
    ) == ["castles", "panic"]


def test_embedding_resumes_and_does_only_what_is_new_or_changed(blank, monkeypatch):
    def stop(stage, done, total):
        if stage.startswith("Embedding") and done:
            raise KeyboardInterrupt

    monkeypatch.setattr("esrec.features.embedding.ARTICLES_PER_STEP", 3)
    with pytest.raises(KeyboardInterrupt):
        blank.index(papers()[:6], progress=stop)
    assert ids(blank.search("soprano")) == ["aria"]
    assert [blank.embed().embedded for _ in range(2)] == [3, 0]
    blank.index([*papers()[6:], {"id": "aria", "title": "Stents for heart disease"}], embed=False)
    assert blank.embed(["aria"]) == EmbedReport(embedded=1, foreign=0, waiting=2)
    assert blank.embed() == EmbedReport(embedded=0, foreign=2)
    assert "aria" in ids(blank.recommend("coronary"))
    blank.reindex(papers()[1:], force=True, embed=False)
    assert (blank.embed().embedded, blank.stores.vectors.count(blank.stores.vectors.space.model)) == (1, 7)


def test_a_text_whose_embedding_was_cut_short_is_embedded_by_the_next_run(embedded):
    embedded.index([{"id": "reef", "title": PAPERS["reef"][0], "abstract": "Polyps lose algae."}], embed=False)
    assert embedded.embed([], catch_up=True).embedded == 1


def test_an_article_with_no_vector_is_ranked_by_its_words(embedded):
    embedded.index(
        [
            {"id": "late", "title": "Coral reefs and their bleaching"},
            {"id": "weak", "title": "Coral pink paint and the long history of house decoration"},
        ],
        embed=False,
    )
    order = ids(embedded.search("coral reefs bleaching", weights="content"))
    assert set(order[:2]) == {"late", "reef"} and order[-1] == "weak"
    assert ids(embedded.search("Versorgung von Patienten mit Herzinfarkt"))[0] == "herz"


def test_two_models_never_mix(embedded, tmp_path):
    for file in ("onnx/model_quantized.onnx", "tokenizer.json"):
        shutil.copy(hf_hub_download(MODEL, file), tmp_path)
    same = Recommender(config=embedded.settings, embedding_model=str(tmp_path))
    assert same.search("heart attack") == embedded.search("heart attack")

    other_folder = tmp_path / "all-MiniLM-other"
    shutil.copytree(tmp_path, other_folder, ignore=shutil.ignore_patterns("*other"))
    with (other_folder / "tokenizer.json").open("a") as file:
        file.write("\n")
    other = Recommender(config=embedded.settings, embedding_model=str(other_folder))
    assert ids(other.search("heart attack")) == ["castles"]
    assert other.embed().embedded == 6 and embedded.embed().embedded == 0


def test_with_no_model_everything_goes_by_words_and_says_so_once(embedded, tmp_path, caplog, cli):
    lacking = Recommender(config=embedded.settings, embedding_model=str(tmp_path))
    with caplog.at_level(logging.WARNING):
        assert lacking.index([{"id": "siege", "title": "An attack at dawn"}]).added == 1
        assert [set(ids(lacking.search("heart attack"))) for _ in range(2)] == [{"castles", "siege"}] * 2
    assert caplog.text.count("Ranking by words alone") == 1
    assert "has no onnx/model_quantized.onnx" in cli("embed", status=1, ESREC_EMBEDDING_MODEL=str(tmp_path)).stderr
    assert cli("embed", ESREC_EMBEDDING_MODEL=MODEL).stdout == "Embedded 1 article.\n"


def test_a_reader_is_served_by_meaning_and_told_why(embedded):
    embedded.record("ann", "reef")
    first = embedded.recommend(user="ann").hits[0]
    assert (first.id, first.reasons) == (
        "polyps",
        ["Close to “Bleaching of coral reefs in warm oceans”, which you saved"],
    )
    embedded.set_profile("bo", interests=["heart disease", "quantum gravity"])
    result = embedded.recommend(user="bo", k=2)
    assert set(ids(result)) == {"infarction", "coronary"}
    assert result.hits[0].reasons == ["Close to your interest “heart disease”"]
    assert [note for note in result.notes if "interest" in note] == [
        "The interest “quantum gravity” matches no unread article."
    ]


def test_a_portals_vectors_are_kept_apart_and_hidden_records_stay_hidden(engine_url, new_index, is_elasticsearch):
    settings = {"fields": {"title": "name"}, "visibility": {"term": {"open": True}}, "embedding_model": MODEL}
    portal = Recommender(engine_url, new_index, **settings)
    send = portal.connection.request
    for id, (title, _) in PAPERS.items():
        send("PUT", f"/{new_index}/_doc/{id}", {"name": f"{title}: a study", "open": True}, refresh="true")
    before = send("GET", f"/{new_index}/_mapping")
    assert portal.embed().embedded == 6 and send("GET", f"/{new_index}/_mapping") == before

    portal.record("ann", "coronary")
    client = (elasticsearch.Elasticsearch if is_elasticsearch else opensearchpy.OpenSearch)(engine_url)
    wrapper = personalize(client, portal.settings)
    reply = wrapper.search(index=new_index, body={"query": {"match": {"name": "study"}}}, user="ann")
    assert {hit["_id"] for hit in reply["hits"]["hits"][:2]} == {"coronary", "infarction"}

    send("POST", f"/{new_index}/_update/coronary", {"doc": {"open": False}}, refresh="true")
    results = [portal.search("heart attack", user="ann"), portal.recommend(user="ann")]
    assert "infarction" in ids(results[0]) and "oronary" not in json.dumps([result.to_dict() for result in results])


@pytest.mark.parametrize("most_nearest", [10_000, 1000], ids=["few pass", "many pass"])
def test_a_filter_loses_no_match_by_meaning_behind_nearer_articles_that_fail_it(blank, monkeypatch, most_nearest):
    monkeypatch.setattr("esrec.retrieval.retrievers.MOST_NEAREST", most_nearest)
    nearer = [{"id": f"near-{n}", "title": f"Heart attack {n}", "year": 2020} for n in range(900)]
    unrelated = [{"id": f"far-{n}", "title": f"城堡 {n}", "year": 2001} for n in range(1000)]
    blank.index([*nearer, *unrelated, papers()[0]])
    assert ids(blank.search("heart attack", years=(None, 2005))) == ["infarction"]


def test_doctor_reports_the_model_and_its_vectors_also_on_a_serverless_cluster(blank, cli, forwarder):
    blank.index(papers(), embed=False)
    gone = {"error": {"type": "api_not_available_exception", "reason": "not available in serverless mode"}}
    forwarder.fault = lambda call, forward: (410, json.dumps(gone).encode()) if "_nodes" in call.path else None
    settings = {"ESREC_URL": forwarder.url, "ESREC_EMBEDDING_MODEL": MODEL}
    assert "0 of 8 articles are embedded. Run `esrec embed`" in cli("doctor", **settings).output
    blank.embed()
    output = cli("doctor", **settings).output
    assert f"{MODEL}, 384 dimensions" in output and "ok       vectors     8 of 8" in output
