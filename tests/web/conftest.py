from secrets import token_hex

import pytest

from esrec import Recommender
from tests.paths import ROOT
from tests.web.serving import HOSTILE, SECRET, SLASHED, serving


@pytest.fixture(scope="session")
def library(engine_url, index_names):
    """The sample and three awkward articles, through the library that the API must agree with."""
    # All tests' readers share it. If they counted for each other, a list could change in the middle of a test.
    recommender = Recommender(engine_url, index_names(), min_coreaders=10_000)
    slashed = {"id": SLASHED, "title": "Consensus in distributed systems, with slashes", "year": 2001}
    recommender.index([ROOT / "esrec" / "sample.jsonl", slashed, {"id": "yangtze", "title": "长江流域水质研究"}])
    # Written past the file readers, which would clean it: a portal's own index can hold anything.
    path = f"/{recommender.settings.index}/_doc/hostile"
    recommender.connection.request(
        "PUT", path, HOSTILE | {"arrived": recommender.article(SLASHED)["arrived"]}, refresh="true"
    )
    return recommender


@pytest.fixture(scope="session")
def web_home(tmp_path_factory):
    return tmp_path_factory.mktemp("web")


@pytest.fixture(scope="session")
def local(engine_url, library, web_home):
    """No secret."""
    with serving(engine_url, library, web_home) as server:
        yield server


@pytest.fixture(scope="session")
def portal(engine_url, library, web_home):
    """A secret and two workers, called with the service token."""
    with serving(engine_url, library, web_home, workers=2, secret=SECRET) as server:
        yield server


@pytest.fixture
def reader():
    return f"../ré/{token_hex(4)} ?#%2F&+读者"
