"""Define the commands for a portal's existing index: attach, doctor and proxy."""

import logging
import os
from pathlib import Path

import click
from rich.text import Text

from esrec.cli.common import FILE, console, say, settings_options
from esrec.config import DEFAULT_FILE, Settings, load_settings
from esrec.engine.connection import connect
from esrec.errors import ConfigError
from esrec.portal.attach import attach as attach_index
from esrec.portal.doctor import examine

COLOURS = {"ok": "green", "warning": "yellow", "problem": "red"}


@click.command()
@click.argument("index")
@click.option("--url", help="The engine.  [default: ESREC_URL]")
@click.option("--venues", type=FILE, help="A table of venue levels, kept outside the index.")
@click.option(
    "--output",
    "--config",
    "-o",
    type=click.Path(dir_okay=False, path_type=Path),
    default=DEFAULT_FILE,
    envvar="ESREC_CONFIG",
    show_default=True,
)
@click.option("--force", is_flag=True, help="Replace the file if it exists.")
def attach(index: str, url: str | None, venues: Path | None, output: Path, force: bool) -> None:
    """Write esrec.toml for an index or alias that you already have. The index is only ever read."""
    if output.exists() and not force:
        raise ConfigError(f"{output} exists. Pass --force to replace it, or --output to write elsewhere.")
    settings = load_settings(output if output.exists() else os.devnull, url=url, index=index, venues=venues)
    attachment = attach_index(connect(settings), settings)
    output.write_text(attachment.toml, encoding="utf-8")
    say(f"Wrote {output}, with these guesses:")
    for role, (field, coverage) in attachment.guesses.items():
        say(f"  {role:<11}<- {field.path} ({coverage:.0%})")
    if "title" not in attachment.guesses:
        say("No title that can be searched by word was recognised: set `fields.title` by hand.")
    if attachment.unsupplied:
        say(f"The index has nothing for {', '.join(attachment.unsupplied)}.")
    for loss in attachment.losses:
        say(loss)
    say(f"Next: set `visibility` in {output}, then run `esrec doctor`.")


@click.command()
@settings_options
def doctor(settings: Settings) -> None:
    """Check the connection, the mapping and each criterion, and try a search, related articles and learning."""
    for level, subject, text in examine(settings):
        console().print(Text.assemble((f"{level:<8}", COLOURS[level]), f" {subject:<11} {text}"), soft_wrap=True)
        if level == "problem":
            raise SystemExit(1)


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="Anyone who can reach it can reach the engine.")
@click.option("--port", default=9201, show_default=True, type=click.IntRange(1, 65535))
@settings_options
def proxy(settings: Settings, host: str, port: int) -> None:
    """Stand in for the engine, and re-rank searches that carry X-Esrec-User or X-Esrec-Weights."""
    from aiohttp import web  # from the `server` extra, which `attach` and `doctor` do without

    from esrec.portal.proxy import Proxy
    from esrec.portal.upstream import LONGEST_HEADER

    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    server = Proxy(settings)
    started = f"Re-ranking '{settings.index}' of {server.address.url} at http://{host}:{port}"
    web.run_app(
        server.application(),
        host=host,
        port=port,
        access_log=None,  # URLs hold queries
        print=lambda _: say(started, err=True),
        handler_cancellation=True,  # a caller who hangs up ends the engine's work too
        max_line_size=LONGEST_HEADER,
        max_field_size=LONGEST_HEADER,
    )
