import gzip
import json
import os
import re
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from pathlib import Path

import psutil
import pytest

from tests.forwarder import DROP
from tests.portal.running import HTTP, hit_ids, running, search

BODY = {"query": {"match": {"text": "coral reef"}}}
OLDEST = {"X-Esrec-Weights": "recentness=-1"}


@pytest.fixture
def index(stocked):
    return stocked.settings.index


@pytest.mark.parametrize("compress", [False, True])
def test_the_official_python_client_works_unmodified(
    compress, client_classes, is_elasticsearch, proxy_url, index, new_index
):
    helpers = import_module("elasticsearch.helpers" if is_elasticsearch else "opensearchpy.helpers")
    client = client_classes[0](proxy_url, headers=OLDEST, http_compress=compress)
    assert client.search(index=index, body=BODY)["hits"]["hits"][0]["_source"]["year"] == 1985
    [reply] = client.msearch(body=[{"index": index}, BODY])["responses"]
    assert reply["hits"]["hits"][0]["_source"]["year"] == 1985

    documents = ({"_index": new_index, "_id": f"10.1/{n}", "filler": os.urandom(100).hex()} for n in range(1500))
    assert helpers.bulk(client, documents, refresh=True)[0] == 1500
    assert client.exists(index=new_index, id="10.1/7")
    assert not client.exists(index=new_index, id="10.1/none")
    assert len(list(helpers.scan(client, index=new_index, size=700))) == 1500
    assert len(list(helpers.scan(client, index=index, size=50, preserve_order=True))) == 240


@pytest.mark.node
def test_the_official_javascript_client_works_unmodified(proxy_url, index, new_index, is_elasticsearch, tmp_path):
    package = (
        os.environ.get("ESREC_TEST_JS_CLIENT", "@elastic/elasticsearch@9")
        if is_elasticsearch
        else "@opensearch-project/opensearch@3"
    )
    subprocess.run(["npm", "install", "--silent", "--prefix", tmp_path, f"client@npm:{package}"], check=True)
    script = Path(__file__).with_name("client.cjs")
    environment = os.environ | {"NODE_PATH": str(tmp_path / "node_modules")}
    printed = subprocess.run(
        ["node", script, proxy_url, index, new_index], env=environment, stdout=subprocess.PIPE, check=True
    )
    assert json.loads(printed.stdout) == {
        "firstYear": 1985,
        "firstYearOfMsearch": 1985,
        "indexed": 500,
        "scrolled": 500,
    }


def test_url_parameters_gzip_and_headers(proxy_url, engine_url, index):
    target = f"/{index}/_search?q=text:coral&size=2&from=1&_source=year&rest_total_hits_as_int=true"
    reply = HTTP.request("GET", proxy_url + target, headers=OLDEST | {"accept-encoding": "gzip"}, decode_content=False)
    hits = json.loads(gzip.decompress(reply.data))["hits"]
    assert (hits["total"], [hit["_source"] for hit in hits["hits"]]) == (80, [{"year": 1985}, {"year": 1986}])
    direct = HTTP.request("GET", engine_url + target)
    for name in ("content-type", "x-elastic-product"):
        assert reply.headers.get(name) == direct.headers.get(name)
    assert reply.headers["x-esrec"] == "reranked"


@pytest.mark.parametrize(
    "body", [b"{not json", b"[1]", b'{"size": "many"}', b'{"query": {"nope": {}}}', b'{"sort": 5}']
)
@pytest.mark.parametrize("endpoint", ["_search", "_msearch"])
def test_the_engines_errors_arrive_unchanged(body, endpoint, proxy_url, engine_url, index):
    headers = OLDEST | {"content-type": "application/json"}
    direct, proxied = (
        HTTP.request("POST", f"{url}/{index}/{endpoint}", body=body, headers=headers) for url in (engine_url, proxy_url)
    )
    assert (proxied.status, proxied.data) == (direct.status, direct.data)
    assert direct.status == 400


def test_other_media_types_pass_through(proxy_url, index):
    reply = HTTP.request("GET", f"{proxy_url}/{index}/_search", headers=OLDEST | {"accept": "application/yaml"})
    assert reply.data.startswith(b"---")


def test_credentials_are_forwarded_and_never_lent(forwarder, index):
    env = os.environ | {"ESREC_API_KEY": "own", "ESREC_BUDGET_MS": "20000"}
    with running("proxy", "--url", forwarder.url, "--index", index, env=env) as (proxy, _):
        for user, sent in (("reader-1", {}), ("reader-2", {"authorization": "Basic Y2FsbGVy"})):
            forwarder.calls.clear()
            HTTP.request("POST", f"{proxy}/{index}/_search", json=BODY, headers=sent | {"X-Esrec-User": user})
            HTTP.request("GET", f"{proxy}/{index}/_doc/coral-1", headers=sent)
            own = [call for call in forwarder.calls if "profiles" in call.path or b"esrec-profiles" in call.body]
            callers = [
                c for c in forwarder.calls if re.search(f"^/{index}/_(doc|mget)", c.path) or b'"match":' in c.body
            ]
            assert [call.headers.get("authorization") for call in callers] == [sent.get("authorization")] * 3
            assert not any("x-esrec-user" in call.headers for call in forwarder.calls)
            assert {call.headers["authorization"] for call in own} == {"ApiKey own"}


def test_it_reports_an_outage_and_recovers(forwarder, index):
    forwarder.fault = lambda call, forward: DROP
    with running("proxy", "--url", forwarder.url, "--index", index) as (proxy, _):
        assert search(proxy, index, BODY, Weights="latest")["status"] == 502
        assert [HTTP.request("GET", f"{proxy}/_esrec/{name}").status for name in ("health", "ready")] == [200, 503]
        forwarder.fault = lambda call, forward: None
        assert HTTP.request("GET", f"{proxy}/_esrec/ready").status == 200
        assert search(proxy, index, BODY, Weights="latest", Explain="1")["esrec"]["reranked"]
        assert hit_ids(search(proxy, index, BODY, Weights="fame=1")) == hit_ids(search(proxy, index, BODY))
        metrics = HTTP.request("GET", f"{proxy}/_esrec/metrics").data.decode()
    assert 'esrec_fallbacks_total{reason="invalid"} 1.0' in metrics
    assert 'esrec_stage_seconds_count{stage="rank"} 1.0' in metrics


@pytest.mark.slow
def test_32_clients_each_get_their_own_readers_reply(engine_url, index):
    seconds = float(os.environ.get("ESREC_LOAD_SECONDS", 5))
    query = {"query": {"match": {"text": "coral graph opera"}}}
    patient = os.environ | {"ESREC_BUDGET_MS": "20000", "ESREC_T": "240"}
    with running("proxy", "--url", engine_url, "--index", index, env=patient) as (proxy, process):
        expected = {
            user: hit_ids(search(proxy, index, query, User=user)) for user in (f"reader-{n}" for n in range(32))
        }
        assert len(set(map(tuple, expected.values()))) > 20

        def browse(user, until):
            answers = []
            while time.monotonic() < until:
                answers.append(hit_ids(search(proxy, index, query, User=user)) == expected[user])
            return answers

        memory, answers = [], []
        for share in (0.3, 0.7):
            with ThreadPoolExecutor(32) as pool:
                answers += [
                    same
                    for own in pool.map(browse, expected, [time.monotonic() + seconds * share] * 32)
                    for same in own
                ]
            memory.append(psutil.Process(process.pid).memory_info().rss / 1e6)
    print(f"{len(answers)} replies; {memory[0]:.0f} MB, then {memory[1]:.0f} MB")
    assert len(answers) >= 64 and all(answers)
    assert memory[1] < memory[0] + 25
