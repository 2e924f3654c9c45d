import os
import shutil
import subprocess
from contextlib import suppress
from secrets import token_hex

import pytest
import urllib3
from click.testing import CliRunner
from hypothesis import settings
from playwright.sync_api import expect, sync_playwright

from esrec import Recommender
from esrec.cli.main import main
from tests import catalogue
from tests.engine import engine_for_tests
from tests.forwarder import Forwarder
from tests.paths import SHARED

ELASTICSEARCH_IMAGE = "elasticsearch:9.1.5"

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

for name in ("URL", "INDEX", "CONFIG", "SECRET"):  # the developer's own set-up must stay out of reach
    os.environ.pop(f"ESREC_{name}", None)
os.environ["ESREC_EMBEDDING_MODEL"] = "none"  # tests of meaning ask for the model by name
ENGINE = engine_for_tests()
WAS_RUNNING = ENGINE.process() is not None
os.environ["ESREC_HOME"] = str(ENGINE.home)
# In a run this short, Java's optimising compiler takes more time than it saves.
os.environ.setdefault("OPENSEARCH_JAVA_OPTS", "-XX:TieredStopAtLevel=1")


class OverBudget(Exception):
    """A busy machine made the wrapper fall back, as it should. Such a test is run again."""


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item):
    try:
        return (yield)
    except Exception as failure:
        log = item.funcargs["caplog"].text if "caplog" in item.funcargs else ""
        if "look-ups took over 500 ms" in f"{log} {failure}":
            raise OverBudget from failure
        raise


@pytest.fixture(autouse=True)
def _with_its_log(caplog):
    """Gives every test the log that tells `OverBudget` from a real failure."""


def pytest_sessionfinish(session):
    is_a_worker = hasattr(session.config, "workerinput")
    if not is_a_worker and not WAS_RUNNING and ENGINE.process():
        ENGINE.stop()


def pytest_runtest_setup(item):
    if item.get_closest_marker("shared") and not (SHARED / "data").is_dir():
        stop = pytest.fail if os.environ.get("CI") else pytest.skip
        stop(f"needs the third-party data in {SHARED}: set ESREC_SHARED")


def docker_runs():
    with suppress(OSError, subprocess.TimeoutExpired):
        return subprocess.run(["docker", "info"], capture_output=True, timeout=20).returncode == 0
    return False


@pytest.fixture(scope="session")
def engine_url():
    """ESREC_TEST_URL, else Elasticsearch where Docker runs, else the tests' own local engine. With none, tests fail."""
    if url := os.environ.get("ESREC_TEST_URL"):
        yield url
    elif docker_runs():
        from testcontainers.community.elasticsearch import ElasticSearchContainer

        with ElasticSearchContainer(ELASTICSEARCH_IMAGE, mem_limit="2G") as container:
            yield f"http://{container.get_container_host_ip()}:{container.get_exposed_port(9200)}"
    else:
        yield ENGINE.start()


@pytest.fixture(scope="session")
def is_elasticsearch(engine_url):
    return "x-elastic-product" in urllib3.request("GET", f"{engine_url}/_cluster/health").headers


@pytest.fixture(scope="session")
def index_names(engine_url):
    """Makes fresh index names. Each is dropped at the end, with whatever esrec made beside it."""
    prefix = f"test-{token_hex(4)}"
    yield lambda: f"{prefix}-{token_hex(3)}"
    drop_indices(engine_url, prefix)


@pytest.fixture
def new_index(engine_url, index_names):
    name = index_names()
    yield name
    drop_indices(engine_url, name)


@pytest.fixture
def forwarder(engine_url):
    with Forwarder(engine_url) as server:
        yield server


def drop_indices(engine_url, part):
    for name in urllib3.request("GET", f"{engine_url}/*{part}*/_alias").json():
        urllib3.request("DELETE", f"{engine_url}/{name}", timeout=60)


@pytest.fixture(scope="session")
def stocked(engine_url, index_names):
    """The made-up catalogue and its readers, for tests that change nothing."""
    recommender = Recommender(engine_url, index_names())
    recommender.index(catalogue.articles())
    recommender.import_events(catalogue.events())
    return recommender


@pytest.fixture
def empty(engine_url, new_index):
    return Recommender(engine_url, new_index)


@pytest.fixture
def fresh(empty):
    """The made-up catalogue with no readers, for one test to change."""
    empty.index(catalogue.articles())
    return empty


@pytest.fixture
def cli(engine_url, new_index, tmp_path, monkeypatch):
    """Runs `esrec ...` in an empty folder, on `new_index`. A traceback fails the test."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, status=0, **environment):
        environment = {"ESREC_URL": engine_url, "ESREC_INDEX": new_index, "COLUMNS": "160", **environment}
        result = CliRunner().invoke(main, list(map(str, arguments)), env=environment, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return run


FLAGS = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--no-first-run"]
expect.set_options(timeout=20_000)


@pytest.fixture(scope="module")
def browser():
    chromium = os.environ.get("ESREC_CHROMIUM") or shutil.which("chromium")
    assert chromium, "Install Chromium, or name it in ESREC_CHROMIUM."
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=FLAGS)


@pytest.fixture
def page(browser):
    """Fails the test on a script error, a breach of the content policy, or a request to another site."""
    context = browser.new_context(viewport={"width": 1280, "height": 900}, reduced_motion="reduce")
    page, faults = context.new_page(), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda message: "Content Security Policy" in message.text and faults.append(message.text))
    page.on("request", lambda request: "http://127.0.0.1:" in request.url or faults.append(request.url))
    yield page
    context.close()
    assert faults == []
