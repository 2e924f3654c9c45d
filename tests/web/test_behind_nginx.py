"""Token links and feeds through a real reverse proxy, with two workers behind it."""

import socket
import subprocess
from dataclasses import replace

import feedparser
import pytest
import urllib3

from tests.web.serving import POOL

pytestmark = pytest.mark.nginx

CONFIGURATION = """
daemon off; master_process off; pid nginx.pid; error_log stderr;
events {{}}
http {{
    access_log off;
    client_body_temp_path tmp; proxy_temp_path tmp; fastcgi_temp_path tmp; uwsgi_temp_path tmp; scgi_temp_path tmp;
    server {{
        listen 127.0.0.1:{port};
        location / {{
            proxy_pass {upstream};
            proxy_set_header Host $http_host;
            proxy_set_header X-Forwarded-Proto $scheme;
        }}
    }}
}}
"""


@pytest.fixture
def public(portal, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    (tmp_path / "nginx.conf").write_text(CONFIGURATION.format(port=port, upstream=portal.url))
    with subprocess.Popen(["nginx", "-e", "stderr", "-p", tmp_path, "-c", "nginx.conf"]) as process:
        try:
            url = f"http://127.0.0.1:{port}"
            POOL.request("GET", f"{url}/health", retries=urllib3.Retry(10, backoff_factor=0.05))
            yield replace(portal, url=url)
        finally:
            process.terminate()


@pytest.mark.browser
def test_a_token_link_opens_the_page_and_its_feed_parses(public, page, reader):
    public.record(reader, "lander-2001")
    link = public.call("POST", "/v1/tokens", {"user": reader}).json()["page"]
    assert link.startswith(f"{public.url}/#token=")
    page.goto(f"{link}&view=library")
    address = page.get_by_label("The address of your feed")
    address.wait_for()
    assert address.input_value() == public.get("/v1/profile/feed", user=reader)["url"]
    for _ in range(8):  # each is a new connection, which either worker may take
        feed = feedparser.parse(address.input_value())
        assert (feed.status, feed.bozo, feed.version) == (200, False, "atom10")
        assert feed.entries[0].title == "The Complete Sequence of a Human Genome"
        assert {link.href for link in feed.feed.links} == {address.input_value(), f"{public.url}/"}
