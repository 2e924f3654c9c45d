"""The manual's examples of a criterion and a retriever of one's own."""

import re

import pytest

from esrec import Recommender
from esrec.errors import InvalidRequest
from tests.catalogue import ids
from tests.paths import ROOT


@pytest.fixture
def extended(stocked):
    [code] = re.findall(r"```py\n(def referenced.*?)```", (ROOT / "docs/configuration.md").read_text(), re.S)
    recommender = Recommender(config=stocked.settings)
    exec(code, {"rec": recommender})
    return recommender


def test_a_registered_criterion_is_weighed_and_explained(extended, stocked):
    hits = extended.search("coral", weights="referenced=-1", k=3).hits
    assert [(hit.id, hit.criteria["referenced"].indicators) for hit in hits[:2]] == [
        ("coral-0", {"referenced": 0}),
        ("coral-1", {"referenced": 1}),
    ]
    with pytest.raises(InvalidRequest, match="Unknown criterion"):
        stocked.search("coral", weights="referenced=1")
    with pytest.raises(InvalidRequest, match="taken"):
        extended.register_criterion("authority", lambda article: 1)


def test_a_registered_retriever_adds_candidates_that_pass_the_filters(extended, stocked):
    asked = {"weights": "content", "t": 2, "k": 2}
    both = [extended.recommend("coral-2", **asked, page=page) for page in (1, 2)]
    assert {"coral-0", "coral-1"} <= {id for result in both for id in ids(result)}
    assert stocked.recommend("coral-2", **asked).candidates == 2 < both[0].candidates
    extended.register_retriever("fixed", lambda request, liked: ["10.5555/opera.1", "opera-79", "unknown"])
    assert ids(extended.search("zebra", years=(None, 2000))) == ["opera-1"]
