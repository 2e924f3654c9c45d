"""esrec serve."""

import threading
import webbrowser

import click

from esrec.cli.common import settings_options
from esrec.cli.terminal import say
from esrec.config import Settings
from esrec.web.server import run

LOOPBACK = "127.0.0.1"
SECONDS_TO_START = 0.5


@click.command()
@click.option("--host", default=LOOPBACK, show_default=True, help="Any but a loopback address needs ESREC_SECRET.")
@click.option("--port", default=8080, show_default=True, type=click.IntRange(1, 65535))
@click.option("--workers", default=1, show_default=True, type=click.IntRange(1), help="Processes; one per core.")
@click.option("--open", "open_browser", is_flag=True, help="Open the page in a browser.")
@settings_options
def serve(settings: Settings, host: str, port: int, workers: int, open_browser: bool) -> None:
    """Serve the HTTP API, the page and the feeds."""
    run_server(settings, host=host, port=port, workers=workers, open_browser=open_browser)


def run_server(
    settings: Settings, *, host: str = LOOPBACK, port: int, workers: int = 1, open_browser: bool = False
) -> None:
    def announce(url: str) -> None:
        tokens = " Requests need a token, because ESREC_SECRET is set." if settings.secret else ""
        say(f"Serving '{settings.index}' at {url} (Ctrl+C stops it).{tokens}", err=True)
        if open_browser:
            opener = threading.Timer(SECONDS_TO_START, webbrowser.open, [url])
            opener.daemon = True
            opener.start()

    run(settings, host, port, workers, announce)
