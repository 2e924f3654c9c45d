"""esrec feedback."""

from datetime import datetime
from pathlib import Path
from typing import Any

import click

from esrec.cli.common import FILE, finish, progress_bar, settings_options
from esrec.cli.reading import read_options
from esrec.cli.terminal import say
from esrec.config import Settings
from esrec.errors import MissingIndex, UnknownArticle
from esrec.recommender import Recommender
from esrec.types.event import ACTIONS, Action
from esrec.types.report import MOST_LISTED
from esrec.types.text import counted


@click.group()
def feedback() -> None:
    """Record, import or withdraw what readers did."""


@feedback.command()
@click.argument("names", nargs=-1, metavar="[USER] ARTICLE")
@click.option("--user", help="The reader, if not given before the article.")
@click.option("--action", type=click.Choice(ACTIONS), default="save", show_default=True)
@click.option("--rating", type=int, help="1 (poor), 2 or 3 (good).")
@click.option("--seconds", type=float, help="Browsing time of a view.")
@click.option("--time", type=datetime.fromisoformat, metavar="ISO-DATE", help="When it happened.  [default: now]")
@click.option("--request", metavar="ID", help="Of the list that showed the article, for an experiment.")
@settings_options
def add(
    settings: Settings,
    names: tuple[str, ...],
    user: str | None,
    action: Action,
    rating: int | None,
    seconds: float | None,
    time: datetime | None,
    request: str | None,
) -> None:
    """Record one event, for an article's id or DOI."""
    if len(names) + (user is not None) != 2:
        raise click.UsageError("Name one reader and one article.")
    recommender = Recommender(config=settings)
    recommender.record(
        names[0] if user is None else user,
        names[-1],
        action,
        rating=rating,
        seconds=seconds,
        time=time,
        request=request,
    )
    try:
        recommender.article(names[-1])
    except (UnknownArticle, MissingIndex):
        say(f"Recorded. '{settings.index}' lacks this article: it counts once it is indexed.")
    else:
        say("Recorded.")


@feedback.command()
@click.argument("user")
@click.argument("article")
@settings_options
def withdraw(settings: Settings, user: str, article: str) -> None:
    """Take back all that a reader did with one article, even one that has left the catalogue."""
    count = Recommender(config=settings).withdraw(user, article)
    say(f"Withdrew {counted(count, 'event')}." if count else "The reader has no events for this article.")


@feedback.command("import")
@click.argument("files", nargs=-1, type=FILE)
@click.option("--ubi", metavar="INDEX", help="In place of files, an index of UBI events, such as ubi_events.")
@click.option("--user", help="The reader whose library or events the files are.")
@click.option("--library", metavar="NAME", help="What to call a bibliography.  [default: the file's name]")
@click.option("--replace", is_flag=True, help="Withdraw the entries that the library no longer has.")
@click.option("--url-pattern", metavar="REGEX", help="For an access log, such as '/records/(?P<article>[^/?]+)'.")
@read_options
@settings_options
def import_(settings: Settings, files: tuple[Path, ...], ubi: str | None, **how: Any) -> None:
    """Import events, an access log, or one reader's bibliography. Importing twice changes nothing."""
    if bool(files) == bool(ubi):
        raise click.UsageError("Name files, or an index with --ubi.")
    recommender = Recommender(config=settings)
    with progress_bar() as progress:
        report = (
            recommender.import_ubi(ubi, progress) if ubi else recommender.import_events(files, progress=progress, **how)
        )
    say(
        f"Imported {counted(report.added, 'new event')} for {counted(report.readers, 'reader')}; "
        f"{report.repeated:,} already stored, {report.dropped:,} left out."
    )
    if report.unindexed:
        say(f"Kept {counted(report.unindexed, 'event')} for articles that are not indexed yet:")
        for label in report.unmatched:
            say(f"  {label}")
        if len(report.unmatched) == MOST_LISTED:
            say(f"Only the first {MOST_LISTED:,} are listed.")
    if how["replace"] and report.dropped:
        say("Nothing was withdrawn, because part of the library could not be read.")
    elif how["replace"]:
        say(f"Withdrew {counted(report.removed, 'earlier save')} that the library no longer has.")
    if report.skipped:
        say(f"Skipped {counted(report.skipped, 'log line')}: anonymous, failed, or not the reading of an article.")
    finish(report)
