from datetime import UTC, datetime, timedelta

import pytest

from esrec.errors import InvalidRequest
from tests import catalogue
from tests.catalogue import ids

LATE = [
    {"id": "match", "title": "Coral reef bleaching in an atoll lagoon", "year": 1990},
    *({"id": f"other-{n}", "title": f"Tax law of county {n}", "year": 2024} for n in range(30)),
]


def test_what_arrived_is_ranked_whenever_it_was_published(fresh):
    fresh.record("ann", "coral-1")
    assert {hit.article["year"] for hit in fresh.recommend(user="ann", new=True).hits} == {2023, 2024}
    first_week = fresh.recommend(user="ann", new="7d")
    assert not first_week.hits
    assert first_week.notes == ["Nothing has arrived since the catalogue's first loading, which never counts as new."]
    between = datetime.now(UTC)
    fresh.index([*LATE, *catalogue.articles()])
    fresh.reindex([*catalogue.articles(), *LATE])
    for new in (True, "7d", timedelta(1), between, between.isoformat()):
        found = ids(fresh.recommend(user="ann", new=new))
        assert found[0] == "match" and set(found) <= {article["id"] for article in LATE}
    assert ids(fresh.search("coral", new=True)) == ["match"]
    assert "arrived since 2999-01-01" in fresh.search("coral", new="2999").notes[-1]
    with pytest.raises(InvalidRequest, match="7d"):
        fresh.recommend(new="lately")
