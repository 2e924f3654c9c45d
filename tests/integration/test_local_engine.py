"""Test with a local engine that the tests may kill. It borrows the usual engine's installation."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import count
from pathlib import Path

import psutil
import pytest

from esrec import Recommender
from esrec.errors import EngineUnavailable, LocalEngineError
from esrec.local import install
from esrec.local.server import LocalEngine
from tests import catalogue
from tests.engine import INSTALLATION, engine_for_tests
from tests.portal.running import HTTP, running, search

pytestmark = pytest.mark.local


@pytest.fixture(scope="module")
def own():
    usual = engine_for_tests()
    if not (usual.home / INSTALLATION / ".complete").exists():
        usual.start()
    home = Path(tempfile.mkdtemp(suffix=" esrec"))  # with a space, as on macOS
    home.chmod(0o755)
    (home / INSTALLATION).symlink_to(usual.home / INSTALLATION)
    engine = LocalEngine(home)
    yield engine
    engine.stop()
    shutil.rmtree(home)


def esrec(engine, *arguments):
    command = [sys.executable, "-m", "esrec", "engine", *arguments]
    return subprocess.Popen(
        command, env=os.environ | {"ESREC_HOME": str(engine.home)}, stdout=subprocess.PIPE, text=True
    )


def kill(engine):
    while process := engine.process():
        process.kill()
        time.sleep(0.05)


@pytest.mark.slow
def test_two_starts_at_once_with_a_stale_pid_file_and_a_taken_port(own):
    (own.home / "engine.pid").write_text(str(os.getpid()))
    assert not own.stop()
    (own.home / "engine.pid").write_text(str(os.getpid()))
    with socket.socket() as taken:
        with suppress(OSError):  # the usual engine may have it already
            taken.bind(("127.0.0.1", 9250))
            taken.listen()
        printed = {process.communicate()[0] for process in [esrec(own, "start"), esrec(own, "start")]}
    assert printed == {f"Running at {own.url()}\n"} and not own.url().endswith(":9250")
    listening = {c.laddr.ip for c in own.process().net_connections() if c.status == psutil.CONN_LISTEN}
    assert listening and listening <= {"127.0.0.1", "::ffff:127.0.0.1"}
    assert own.process().uids().real != 0


@pytest.mark.slow
def test_acknowledged_writes_survive_kills_and_the_servers_recover(own):
    url = own.start()
    recommender = Recommender(url, "articles", analyzer="scholarly")
    recommender.index(catalogue.articles())

    recorded = set()

    def record_until_the_kill():
        for number in count():
            recommender.record("ann", f"a{number}")
            recorded.add(f"a{number}")

    def articles_until_the_kill():
        for number in count():
            if number >= 3000 and len(recorded) >= 5:  # two batches are acknowledged, and one is under way
                kill(own)
            yield {"id": f"a{number}", "title": f"Filler {number}"}

    query = {"query": {"match": {"text": "coral"}}}
    with running("proxy", "--url", url) as (proxy, _), running("serve", "--url", url) as (api, _):
        assert search(proxy, "articles", query, User="ann", Explain="1")["esrec"]["reranked"]
        with ThreadPoolExecutor(1) as pool:
            feedback = pool.submit(record_until_the_kill)
            with pytest.raises(EngineUnavailable):
                recommender.index(articles_until_the_kill())
        assert isinstance(feedback.exception(), EngineUnavailable)
        assert search(proxy, "articles", query, User="ann")["status"] == 502
        assert HTTP.request("GET", f"{api}/v1/search?query=coral").status == 503

        assert own.start() == url
        recommender.connection.refresh("_all")
        assert len(recommender.stores.catalog.resolve([f"a{number}" for number in range(2000)])) == 2000
        assert recorded <= {event["article"] for event in recommender.export_profile("ann")["events"]}
        assert recorded <= {entry.id for entry in recommender.profile("ann").library}
        assert search(proxy, "articles", query, User="ann", Explain="1")["esrec"]["reranked"]
        assert HTTP.request("GET", f"{api}/v1/search?query=coral").status == 200


def test_stop_and_status(own):
    own.start()
    assert esrec(own, "status").wait() == 0
    assert esrec(own, "stop").communicate()[0] == "Stopped.\n"
    assert [esrec(own, command).wait() for command in ("status", "url")] == [1, 1]


def test_an_interrupted_install_starts_afresh(tmp_path, monkeypatch):
    async def interrupted(prefix, *_):
        assert not prefix.exists()
        (prefix / "half").mkdir(parents=True)
        raise ConnectionError("cut off")

    monkeypatch.setattr(install, "_install", interrupted)
    for _ in range(2):
        with pytest.raises(LocalEngineError, match=r"cut off.*run this again"):
            install.ensure_installed(tmp_path, install.OPENSEARCH_VERSION, print)
