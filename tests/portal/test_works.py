"""On a portal's index, readers hold works, and hits are records."""

import pytest

from esrec import Event, Recommender, personalize
from esrec.errors import UnknownArticle
from tests import catalogue
from tests.catalogue import ids, topics
from tests.portal.running import hit_ids

KEYWORD = {"type": "keyword"}
LATEST = {"term": {"is_latest": True}}


def put(portal, records):
    actions = [({"index": {"_id": record["id"]}}, record) for record in records]
    portal.connection.bulk(portal.settings.index, actions, refresh="true", require_alias="false")


def record_of(article, version=1, is_latest=True):
    id = article["id"] + "~" * (version - 1)
    own = {"id": id, "doi": f"10.5555/{id}", "created": f"202{version}-01-01", "is_latest": is_latest}
    return article | own | {"parent": {"id": f"p-{article['id']}"}}


def publish_again(portal, *old_ids):
    articles = [article for article in catalogue.articles() if article["id"] in old_ids]
    put(portal, [record for a in articles for record in (record_of(a, is_latest=False), record_of(a, 2))])


@pytest.fixture(params=[LATEST, "public"], ids=["only the latest is visible", "all versions are"])
def portal(request, engine_url, new_index, cli):
    empty = Recommender(engine_url, new_index)
    properties = dict.fromkeys(("id", "doi", "parent.id", "references"), KEYWORD)
    empty.connection.request("PUT", f"/{new_index}", {"mappings": {"properties": properties}})
    put(empty, map(record_of, catalogue.articles()))
    cli("attach", new_index)
    return Recommender(visibility=request.param)


def test_a_new_version_stays_in_the_library_and_out_of_the_list(portal):
    portal.record("ann", "opera-3")
    portal.record("ann", "10.5555/opera-4", "dismiss")
    publish_again(portal, "opera-3", "opera-4")
    for _ in ("at once", "and after a rebuild"):
        result = portal.recommend(user="ann", k=100)
        assert set(topics(result)[:10]) == {"opera"}
        assert not {"opera-3", "opera-3~", "opera-4", "opera-4~"}.intersection(ids(result))
        library = {entry.id: entry.action for entry in portal.library("ann").entries if entry.article}
        assert library == {"opera-3~": "save", "opera-4~": "dismiss"}
        portal.rebuild_profiles()
    [hit] = portal.search("10.5555/opera-3~", user="ann").hits
    assert (hit.id, hit.feedback.saved) == ("opera-3~", True)
    assert portal.withdraw("ann", "opera-3~") == 1


def test_any_name_of_a_work_gives_related_articles_of_other_works_once_each(portal):
    publish_again(portal, "coral-7", "coral-8", "coral-9")
    for name in ("coral-7", "10.5555/coral-7", "coral-7~", "p-coral-7"):
        works = [id.rstrip("~") for id in ids(portal.recommend(name, k=100, exclude=["coral-9"]))]
        assert sorted(works[:78]) == sorted(f"coral-{number}" for number in range(80) if number not in (7, 9))
    with pytest.raises(UnknownArticle):
        portal.recommend("p-nothing")


def test_readers_of_different_versions_read_together(portal, client):
    portal.import_events([Event("bo", "coral-1"), Event("bo", "opera-5"), Event("ann", "coral-1")])
    publish_again(portal, "coral-1", "opera-5")
    portal.import_events([Event("cy", "coral-1~"), Event("cy", "opera-5~")])
    first = portal.recommend(user="ann", weights="coread=1").hits[0]
    assert (first.id.rstrip("~"), first.criteria["popularity"].indicators["readers"]) == ("opera-5", 2)
    es, body = personalize(client, portal.settings), {"query": {"match": {"title": "opera"}}}
    reply = es.search(index=portal.settings.index, body=body, user="ann", weights="coread=1")
    assert set(hit_ids(reply)[:2]) == {"opera-5", "opera-5~"}


def test_a_request_may_say_what_its_visitor_sees(portal):
    recent = {"range": {"year": {"gte": 2020}}}
    shown = [id for id in portal.ranked_ids("coral-79", visibility=recent) if id.startswith("coral")]
    assert sorted(shown) == [f"coral-{number}" for number in range(70, 79)]
    with pytest.raises(UnknownArticle):
        portal.recommend("coral-7", visibility=recent)


def test_attach_knows_wagtails_names(engine_url, new_index, cli):
    empty = Recommender(engine_url, new_index)
    properties = {"pk": KEYWORD | {"store": True}, "papers_paper__doi_filter": KEYWORD}
    empty.connection.request("PUT", f"/{new_index}", {"mappings": {"properties": properties}})
    pages = [
        {"pk": str(number), "title": a["title"], "live_filter": True, "first_published_at_filter": f"{a['year']}-01-01"}
        | {"papers_paper__abstract": a["abstract"], "papers_paper__doi_filter": a["doi"]}
        | {"papers_paper__citations_filter": a["citations"]}
        for number, a in enumerate(catalogue.articles())
    ]
    empty.connection.bulk(new_index, [({"index": {}}, page) for page in pages], refresh="true", require_alias="false")
    cli("attach", new_index)
    assert Recommender().settings.fields == {
        "id": "pk",
        "doi": "papers_paper__doi_filter",
        "title": "title",
        "abstract": "papers_paper__abstract",
        "date": "first_published_at_filter",
        "citations": "papers_paper__citations_filter",
    }
