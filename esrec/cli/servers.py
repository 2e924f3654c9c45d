"""Define `esrec serve` and `esrec engine`, which run the HTTP server and the local search engine."""

import threading
import webbrowser

import click

from esrec.cli.common import say, settings_options
from esrec.config import Settings, load_settings
from esrec.errors import LocalEngineError
from esrec.local.server import LocalEngine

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
    from esrec.web.server import run  # needs the `server` extra, which `esrec engine` does without

    def announce(url: str) -> None:
        tokens = " Requests need a token, because ESREC_SECRET is set." if settings.secret else ""
        say(f"Serving '{settings.index}' at {url} (Ctrl+C stops it).{tokens}", err=True)
        if open_browser:
            opener = threading.Timer(SECONDS_TO_START, webbrowser.open, [url])
            opener.daemon = True
            opener.start()

    run(settings, host, port, workers, announce)


@click.group()
@click.pass_context
def engine(context: click.Context) -> None:
    """Start, stop or inspect the local engine. ESREC_HOME says where it lives."""
    context.obj = LocalEngine(load_settings().home)


@engine.command()
@click.pass_obj
def start(local: LocalEngine) -> None:
    """Install it if need be, and start it."""
    say(f"Running at {local.start()}")


@engine.command()
@click.pass_obj
def stop(local: LocalEngine) -> None:
    """Stop it. Its data stays."""
    say("Stopped." if local.stop() else "It was not running.")


@engine.command()
@click.pass_obj
def status(local: LocalEngine) -> None:
    """Say whether it is running; exit with 1 if not."""
    address, process = local.url(), local.process()
    state = "Stopped"
    if process:
        state = f"Running at {address} (pid {process.pid})" if address else "Starting"
    say(f"{state}. Its data and log are in {local.home}.")
    if not address:
        raise SystemExit(1)


@engine.command()
@click.pass_obj
def url(local: LocalEngine) -> None:
    """Print its address."""
    if not (address := local.url()):
        raise LocalEngineError("The local engine is not running: start it with `esrec engine start`.")
    say(address)
