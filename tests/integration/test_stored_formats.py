"""A store that release 0.1.0 or 0.2.0 wrote serves and takes writes with no manual step."""

import json
from datetime import UTC, datetime, timedelta
from operator import itemgetter

import pytest

from esrec import Event, Recommender
from esrec.config import Settings, load_settings
from esrec.engine.migrations import current_event
from esrec.engine.stores.profile_documents import profile_document, profile_from
from esrec.types.profile import Profile
from tests.paths import ROOT


@pytest.fixture(params=[1, 2])
def stored(request):
    return (ROOT / f"tests/stores/format-{request.param}.json").read_text()


@pytest.fixture
def old(empty, stored):
    for name, index in json.loads(stored.replace("stored-catalogue", empty.settings.index))["indices"].items():
        body = {"aliases": index["aliases"], "mappings": index["mappings"], "settings": {"number_of_replicas": 0}}
        empty.connection.request("PUT", f"/{name}", body)
        documents = [({"index": {"_id": id}}, document) for id, document in index["documents"].items()]
        empty.connection.write(next(iter(index["aliases"])), documents, refresh=True)
    return empty


def test_it_serves(old):
    assert old.search("10.5555/coral.4").hits[0].id == "coral-4"
    assert old.recommend("coral-1").hits[0].id.startswith("coral")
    result = old.recommend(user="ann")
    assert {hit.id for hit in result.hits if hit.criteria["coread"].indicators["overlap"]} == {"opera-5"}
    assert result.v == 0.75 and old.recommend(user="newcomer").weights_source == "tuned"
    assert (old.profile("dee").weights_source, old.profile("dee").stated_interests) == ("stated", ["baroque opera"])


def test_an_export_holds_all_that_it_held(old, stored):
    then, now = json.loads(stored)["export"], old.export_profile("ann")
    assert now["stated"] == then["stated"] and now["learned"].keys() >= then["learned"].keys() - {
        "words"
    }  # terms are words now
    assert sorted(now["events"], key=itemgetter("article")) == sorted(then["events"], key=itemgetter("article"))
    for verdict, earlier in zip(now["learned"]["history"], then["learned"]["history"], strict=True):
        assert verdict.items() >= earlier.items()


@pytest.mark.parametrize("reindexed", [False, True])
def test_it_takes_writes(old, reindexed):
    if reindexed:
        old.reindex()
    moss = {"title": "Moss roofs", "authors": ["Rao KV"], "year": 2001}
    later = {"id": "later", "doi": "10.5555/later", "title": "Later", "authors": ["Sara Lind"]}
    report = old.index([moss, later])
    assert (report.added, old.article("later")["author_rank"]) == (1, 3)
    assert (report.updated, report.unchanged) == (0, 1)
    assert old.index([moss]).unchanged == 1
    hits = old.recommend(user="ann").hits
    assert {hit.id for hit in hits if hit.criteria["coread"].indicators["overlap"]} == {"later", "opera-5"}
    assert old.import_events([Event("bo", "coral-1")]).repeated == 1
    old.record("dee", "coral-4")
    assert (old.withdraw("ann", "coral-1"), old.delete_profile("cy")) == (1, 3)
    assert (old.profile("dee").articles, old.profile("dee").stated_interests) == (1, ["baroque opera"])


@pytest.mark.parametrize("stored", [2], indirect=True)
def test_format_2_keeps_its_embeddings_edits_fits_and_revocations(old):
    with_model = Recommender(config=old.settings, embedding_model=Settings.model_fields["embedding_model"].default)
    assert with_model.alvector("coral-1").embedding.shape == (384,)
    assert "meaning" in with_model.recommend(user="ann").hits[0].criteria["similarity"].indicators
    assert with_model.embed().embedded == 0
    assert [(edit.id, edit.removed) for edit in old.edits()] == [("opera-2", False), ("gone", True)]
    assert (old.recommend(text="coral").v, old.access("eve")) == (0.25, 1)


def test_a_profile_with_keys_from_a_later_release_opens():
    document = profile_document(Profile("ann", stated_interests=["opera"]))
    document["profile"]["newer"] = document["newer"] = 1
    assert profile_from(document, "ann") == Profile("ann", stated_interests=["opera"])


def test_a_time_in_the_future_from_format_1_loses_to_any_statement():
    future = (datetime.now(UTC) + timedelta(days=9)).isoformat()
    assert current_event({"time": future})["received"].startswith("1970")


@pytest.mark.parametrize("format", [1, 2])
def test_a_settings_file_of_an_earlier_format(tmp_path, format):
    (tmp_path / "esrec.toml").write_text(f'format = {format}\nindex = "records"\nfields.title = "name"\n')
    assert load_settings(tmp_path / "esrec.toml").fields == {"title": "name"}
