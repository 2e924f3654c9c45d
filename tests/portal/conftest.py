import elasticsearch
import opensearchpy
import pytest

from tests.portal.running import running


@pytest.fixture(scope="session")
def client_classes(is_elasticsearch):
    """The engine's own client, sync and async."""
    if is_elasticsearch:
        return elasticsearch.Elasticsearch, elasticsearch.AsyncElasticsearch
    return opensearchpy.OpenSearch, opensearchpy.AsyncOpenSearch


@pytest.fixture(scope="session")
def client(client_classes, engine_url):
    with client_classes[0](engine_url) as client:
        yield client


@pytest.fixture(scope="session")
def proxy_url(engine_url, stocked):
    with running("proxy", "--url", engine_url, "--index", stocked.settings.index) as (url, _):
        yield url
