"""Define `esrec harvest`, which fetches articles from OAI-PMH and OpenAlex."""

import sys
from collections.abc import Sequence
from pathlib import Path

import click

from esrec.catalog.sources import HarvestSource
from esrec.cli.catalog import sum_up
from esrec.cli.common import (
    FILE,
    json_option,
    option_group,
    print_json,
    print_problems,
    progress_bar,
    say,
    settings_options,
)
from esrec.config import Settings
from esrec.harvest.sources import oai_source, openalex_source
from esrec.recommender import Recommender
from esrec.types.report import Report
from esrec.types.text import counted

LARGE = 50_000  # records

harvest_options = option_group(
    settings_options,
    click.option("--yes", "-y", is_flag=True, help="Do not ask before a large fetch."),
    click.option("--full", is_flag=True, help="Fetch everything again, and remove what is no longer listed."),
    click.option("--force", is_flag=True, help="With --full, remove even over a tenth of a source's records."),
)
name_option = click.option("--name", help="What to call the source. Using a name again replaces that source.")


@click.group(invoke_without_command=True)
@harvest_options
def harvest(settings: Settings, **how: bool) -> None:
    """Bring every stored source up to date, or add one. A harvest that is stopped goes on where it stopped."""
    context = click.get_current_context()
    if context.invoked_subcommand is None:
        _run(settings, [], **how)
    elif any(context.params.values()):
        raise click.UsageError(f"Put the options after '{context.invoked_subcommand}'.")


@harvest.command()
@click.argument("address", metavar="URL")
@click.option("--set", "set_", metavar="SET", help="Only this set, such as cs:cs:CL on arXiv.")
@click.option("--since", "--from", metavar="DATE", help="Only records that changed from this day on.")
@name_option
@harvest_options
def oai(settings: Settings, address: str, set_: str | None, since: str | None, name: str | None, **how: bool) -> None:
    """Add an OAI-PMH repository and fetch it. URL may also be 'arxiv' or 'zenodo'."""
    _run(settings, [oai_source(address, set_, since, name)], **how)


@harvest.command()
@click.option(
    "--filter", help="In OpenAlex's syntax, such as primary_topic.id:T10181,from_publication_date:2024-01-01."
)
@click.option("--around", type=FILE, help="A bibliography: fetch its papers, what they cite and what cites them.")
@name_option
@harvest_options
def openalex(settings: Settings, filter: str | None, around: Path | None, name: str | None, **how: bool) -> None:
    """Add works from OpenAlex and fetch them. Put your free API key in ESREC_OPENALEX_KEY."""
    reading = Report()
    source = openalex_source(filter, around, name, reading)
    print_problems(reading)
    _run(settings, [source], **how)


@harvest.command("list")
@json_option
@settings_options
def list_(settings: Settings, as_json: bool) -> None:
    """List the stored sources."""
    sources = Recommender(config=settings).sources()
    if as_json:
        print_json(sources)
        return
    for source in sources:
        say(source_in_words(source))
    say(f"{counted(len(sources), 'source')}.")


@harvest.command()
@click.argument("name")
@settings_options
def forget(settings: Settings, name: str) -> None:
    """Stop harvesting a source. Its articles stay."""
    Recommender(config=settings).forget_source(name)
    say("Forgotten. Its articles stay.")


def source_in_words(source: HarvestSource) -> str:
    last = f"last harvested {source.harvested[:16].replace('T', ' ')} UTC" if source.harvested else "due in full"
    return f"{source.name}: {last}" + (f"; stopped after {source.cursor['done']:,} records" if source.cursor else "")


def _run(settings: Settings, sources: Sequence[HarvestSource], full: bool, force: bool, yes: bool) -> None:
    def announce(name: str, count: int) -> None:
        say(f"{name}: about {counted(count, 'record')} to fetch.", err=True)
        if count > LARGE and not yes and sys.stdin.isatty():
            click.confirm("Go on?", abort=True, err=True)

    recommender = Recommender(config=settings)
    with progress_bar() as progress:
        report = recommender.harvest(
            *sources, full=full, force=force, embed=False, progress=progress, announce=announce
        )
    sum_up(recommender, report, report.ids, catch_up=True)
