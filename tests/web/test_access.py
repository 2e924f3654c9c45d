import select
import subprocess
import time
from datetime import UTC, datetime, timedelta
from http.client import HTTPConnection

import jwt
import pytest

from esrec.config import Settings
from esrec.web.keys import Keys
from tests.web.serving import SECRET, command, fault_of

FOR_ONE_READER = [
    ("GET", "/v1/recommendations", {}),
    ("GET", "/v1/search", {"query": "neural"}),
    ("GET", "/v1/related", {"like": "he-2016"}),
    ("GET", "/v1/profile", {}),
    ("GET", "/v1/profile/export", {}),
    ("GET", "/v1/profile/feed", {}),
    ("GET", "/v1/library", {}),
    ("GET", "/v1/library/export", {}),
    ("DELETE", "/v1/feedback", {"article": "he-2016"}),
    ("DELETE", "/v1/profile", {}),
    ("PATCH", "/v1/profile", {"weights": "latest"}),
    ("POST", "/v1/feedback", {"article": "he-2016"}),
    ("POST", "/v1/rank", {}),
]


@pytest.mark.parametrize(
    ("headers", "field"),
    [
        ({"Host": "elsewhere.example"}, "Host"),
        ({"Host": "127.0.0.1.elsewhere.example"}, "Host"),
        ({"Host": "[::1"}, "Host"),
        ({"Origin": "https://elsewhere.example"}, "Origin"),
        ({"Origin": "http://127.0.0.1:1"}, "Origin"),
        ({"Origin": "null"}, "Origin"),
        ({"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "script"}, "Origin"),
    ],
)
def test_without_a_secret_other_sites_are_refused(local, headers, field):
    assert fault_of(local.call("DELETE", "/v1/profile", headers=headers, user="u")) == (403, field)


def test_a_link_from_another_site_opens_the_page_under_a_strict_policy(local):
    reply = local.call("GET", "/", headers={"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"})
    assert reply.status == 200
    assert reply.headers["Content-Security-Policy"].startswith("default-src 'none'; script-src 'self';")
    assert local.call("GET", "/docs").status == 404


@pytest.mark.parametrize(
    ("flags", "settings", "advice"),
    [(["--host", "0.0.0.0"], {}, "Set ESREC_SECRET"), (["--workers", "2"], {"secret": "short"}, "at least 16")],
)
def test_an_unsafe_start_is_refused(engine_url, flags, settings, advice):
    line = command("--port", "48613", *flags, url=engine_url, **settings)
    outcome = subprocess.run(**line, capture_output=True, text=True, timeout=60)
    assert outcome.returncode == 1 and advice in outcome.stderr and "Traceback" not in outcome.stderr


def test_with_a_secret_only_status_and_feeds_are_open(portal):
    stranger = portal.with_token(None)
    paths = stranger.get("/openapi.json")["paths"]
    routes = [(method.upper(), path) for path in paths for method in paths[path]]
    opened = {path for method, path in routes if stranger.call(method, path).status != 401}
    assert opened == {"/health", "/ready", "/box/click", "/box/related", "/feeds/{address}"}


def test_expired_and_forged_tokens_are_refused(portal, library):
    keys, others = (Keys(Settings(secret=SECRET, index=index)) for index in (library.settings.index, "another"))
    soon, past = (datetime.now(UTC) + timedelta(seconds=seconds) for seconds in (600, -1))
    tokens = {
        "good": keys.reader_token("u", soon),
        "expired": keys.reader_token("u", past),
        "another catalogue's": others.reader_token("u", soon),
        "unsigned": jwt.encode({"sub": "u", "exp": soon}, None, "none"),
        "a feed's address": keys.feed_address("u"),
        "nearly the secret": SECRET[:-1] + "é",
    }
    statuses = {kind: portal.with_token(token).call("GET", "/v1/profile").status for kind, token in tokens.items()}
    assert statuses == dict.fromkeys(tokens, 401) | {"good": 200}


def test_a_token_lasts_as_long_as_asked(portal):
    token = portal.as_reader("u", seconds=90).token
    expires = jwt.decode(token, options={"verify_signature": False})["exp"]
    assert expires == pytest.approx(datetime.now(UTC).timestamp() + 90, abs=20)


def test_a_reader_token_acts_as_its_reader(portal, reader):
    browser = portal.as_reader(reader)
    browser.record(None, "he-2016")
    assert browser.get("/v1/profile")["user"] == browser.get("/v1/catalog")["token_reader"] == reader
    assert portal.get("/v1/profile", user=reader)["events"] == 1


@pytest.mark.parametrize(("method", "path", "fields"), FOR_ONE_READER)
def test_a_reader_token_cannot_name_another_reader(portal, reader, method, path, fields):
    browser, fields = portal.as_reader(reader), fields | {"user": "another"}
    reply = browser.call(method, path, fields) if method in ("POST", "PATCH") else browser.call(method, path, **fields)
    assert fault_of(reply) == (403, "user")


def test_a_reader_token_lacks_the_services_powers(portal, reader):
    browser, filtered = portal.as_reader(reader), {"filter": {"term": {"year": 2016}}}
    dated = {"article": "he-2016", "time": "2100-01-01T00:00:00Z"}
    assert {hit["article"]["year"] for hit in portal.call("POST", "/v1/rank", filtered).json()["hits"]} == {2016}
    assert fault_of(browser.call("POST", "/v1/rank", filtered)) == (403, "filter")
    assert fault_of(browser.call("POST", "/v1/feedback", dated)) == (403, "time")
    assert browser.call("POST", "/v1/tokens", {"user": reader}).status == 403
    assert browser.call("GET", "/metrics").status == 403


def test_only_with_a_secret_may_a_portals_page_call_from_its_own_origin(portal, local):
    asking = {
        "Origin": "https://portal.example",
        "Access-Control-Request-Method": "POST",
        "Access-Control-Request-Headers": "authorization,content-type",
    }
    assert portal.with_token(None).call("OPTIONS", "/v1/rank", headers=asking).status == 200
    assert local.call("OPTIONS", "/v1/rank", headers=asking).status == 403


def test_logs_and_metrics_hold_nothing_of_a_reader(portal):
    browser = portal.as_reader("private-name")
    browser.record(None, "hawking-1974")
    browser.get("/v1/search", query="private-words")
    browser.call("GET", "/private-path")
    feed = browser.get("/v1/profile/feed")["path"]
    assert browser.call("GET", feed).status == 200
    written = portal.log.read_text() + portal.call("GET", "/metrics").data.decode()
    assert 'route="/feeds/{address}"' in written
    assert not [word for word in ("private-", "hawking", feed, browser.token, SECRET) if word in written]


@pytest.mark.parametrize(("method", "path"), [("POST", "/v1/profile/revoke"), ("DELETE", "/v1/profile")])
def test_one_readers_token_and_feed_are_revoked_alone(portal, reader, method, path):
    def passes(user):
        browser = portal.as_reader(user)
        return browser, browser.get("/v1/profile/feed")["path"]

    def statuses(browser, feed):
        return {(browser.call("GET", "/v1/profile").status, portal.call("GET", feed).status) for _ in range(4)}

    for _ in ("the first passes", "their successors"):
        own, others = passes(reader), passes("bystander")
        assert statuses(*own) == {(200, 200)}
        assert portal.call(method, path, user=reader).status < 300
        assert (statuses(*own), statuses(*others)) == ({(401, 404)}, {(200, 200)})


def test_an_imported_file_makes_only_the_senders_saves(portal, reader):
    browser, table = portal.as_reader(reader), b"user,article,action,title\nvictim,he-2016,dismiss,Moss\n"
    assert browser.call("POST", "/v1/library/import", body=table, library="a.csv").json()["unmatched"] == ["Moss"]
    assert portal.get("/v1/profile", user="victim")["events"] == 0
    for unusable in (b"PK\x03\x04", b"nothing,useful\n1,2\n"):
        reply = browser.call("POST", "/v1/library/import", body=unusable, library="a.csv")
        assert fault_of(reply) == (422, "body") and "/" not in reply.json()["error"]


def stalled(server, path, token=None):
    """Begin a request whose body is "@misc{k, title={Moss}}", and hold back its end."""
    connection = HTTPConnection(server.url.removeprefix("http://"), timeout=60)
    headers = {"Content-Length": "22", "Content-Type": "application/json"}
    connection.request("POST", path, b"@misc{k, ", headers | ({"Authorization": f"Bearer {token}"} if token else {}))
    return connection


def test_an_upload_does_not_outlive_an_erasure(portal, library):
    upload = stalled(portal, "/v1/library/import?library=mine", portal.as_reader("leaver").token)
    portal.get("/v1/catalog")
    time.sleep(0.5)
    library.delete_profile("leaver")
    upload.send(b"title={Moss}}")
    assert upload.getresponse().status in (401, 422)
    assert library.export_profile("leaver")["events"] == []


@pytest.mark.slow
def test_callers_who_stall_keep_nobody_out(portal):
    connections = [stalled(portal, "/v1/feedback") for _ in range(100)]
    assert portal.get("/v1/search", query="networks")["hits"]
    assert not select.select([connection.sock for connection in connections], [], [], 0)[0]  # they are still waiting
    assert connections[0].getresponse().status == 408
    for connection in connections:
        connection.close()


def test_a_receipt_restores_only_for_its_reader_and_not_after_erasure(portal, reader):
    def restore(user):
        return portal.call("POST", "/v1/feedback/restore", {"user": user, "receipt": receipt}).status

    portal.record(reader, "he-2016", library="thesis")
    receipt = portal.call("DELETE", "/v1/feedback", user=reader, article="he-2016").json()["receipt"]
    assert (restore("another"), restore(reader)) == (422, 204)
    assert portal.get("/v1/libraries", user=reader) == {"thesis": 1}
    portal.call("DELETE", "/v1/profile", user=reader)
    assert (restore(reader), portal.get("/v1/libraries", user=reader)) == (422, {})
