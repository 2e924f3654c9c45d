"""esrec feedback."""

from datetime import datetime
from pathlib import Path

import click

from esrec.cli.common import FILE, counted, finish, progress_bar, settings_options
from esrec.cli.reading import read_options
from esrec.config import Settings
from esrec.errors import MissingIndex, UnknownArticle
from esrec.formats.options import ReadOptions
from esrec.model.event import ACTIONS, Action
from esrec.recommender import Recommender


@click.group()
def feedback() -> None:
    """Record what readers did."""


@feedback.command()
@click.argument("names", nargs=-1, metavar="[USER] ARTICLE")
@click.option("--user", help="The reader, if not given before the article.")
@click.option("--action", type=click.Choice(ACTIONS), default="save", show_default=True)
@click.option("--rating", type=int, help="1 (poor), 2 or 3 (good).")
@click.option("--seconds", type=float, help="Browsing time of a view.")
@click.option("--time", type=datetime.fromisoformat, metavar="ISO-DATE", help="When it happened.  [default: now]")
@settings_options
def add(
    settings: Settings,
    names: tuple[str, ...],
    user: str | None,
    action: Action,
    rating: int | None,
    seconds: float | None,
    time: datetime | None,
) -> None:
    """Record one event, for an article's id or DOI."""
    if len(names) + (user is not None) != 2:
        raise click.UsageError("Name one reader and one article.")
    recommender = Recommender(config=settings)
    recommender.record(names[0] if user is None else user, names[-1], action, rating=rating, seconds=seconds, time=time)
    try:
        recommender.article(names[-1])
    except (UnknownArticle, MissingIndex):
        click.echo(f"Recorded. '{settings.index}' lacks this article: it counts once it is indexed.")
    else:
        click.echo("Recorded.")


@feedback.command("import")
@click.argument("files", nargs=-1, required=True, type=FILE)
@click.option("--user", help="The reader whose library or events the files are.")
@click.option("--url-pattern", metavar="REGEX", help="For an access log, such as '/records/(?P<article>[^/?]+)'.")
@read_options
@settings_options
def import_(
    settings: Settings, files: tuple[Path, ...], user: str | None, url_pattern: str | None, options: ReadOptions
) -> None:
    """Import events, an access log, or one reader's bibliography. Importing twice changes nothing."""
    recommender = Recommender(config=settings)
    with progress_bar() as progress:
        report = recommender.import_events(
            files, user=user, url_pattern=url_pattern, options=options, progress=progress
        )
    click.echo(
        f"Imported {counted(report.added, 'new event')} for {counted(report.readers, 'reader')}; "
        f"{report.repeated:,} already stored, {report.dropped:,} left out."
    )
    if report.unindexed:
        click.echo(f"Kept {counted(report.unindexed, 'event')} for articles that are not indexed yet.")
    if report.skipped:
        click.echo(f"Skipped {counted(report.skipped, 'log line')}: anonymous, failed, or not matching the pattern.")
    finish(report)
