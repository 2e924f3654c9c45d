"""Define `esrec feedback` and `esrec profile`, which manage readers' events, profiles and libraries."""

import math
from datetime import datetime
from pathlib import Path
from typing import Any, get_args

import click

from esrec.cli.common import FILE, finish, json_option, print_file, print_json, progress_bar, say, settings_options
from esrec.cli.reading import read_options
from esrec.cli.recommend import feedback_in_words, weights_line
from esrec.config import Settings
from esrec.errors import MissingIndex, UnknownArticle
from esrec.formats.writing import ArticleFormat
from esrec.readers.rights import SHOWN_ARTICLES
from esrec.recommender import Recommender
from esrec.types.event import ACTIONS
from esrec.types.report import MOST_LISTED
from esrec.types.result import LibraryEntry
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
@click.option("--library", metavar="NAME", help="Put the article into this one of the reader's libraries.")
@settings_options
def add(settings: Settings, names: tuple[str, ...], user: str | None, **event: Any) -> None:
    """Record one event, for an article's id or DOI."""
    if len(names) + (user is not None) != 2:
        raise click.UsageError("Name one reader and one article.")
    recommender = Recommender(config=settings)
    recommender.record(names[0] if user is None else user, names[-1], **event)
    try:
        recommender.article(names[-1])
    except (UnknownArticle, MissingIndex):
        say(f"Recorded. No article in '{settings.index}' has this id or DOI, so it counts only once one does.")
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
    if report.erased:
        say(f"Did not keep {counted(report.erased, 'event')} of readers who were erased meanwhile.")
    if report.skipped:
        say(f"Skipped {counted(report.skipped, 'log line')}: anonymous, failed, or not the reading of an article.")
    finish(report)


@click.group()
def profile() -> None:
    """Show, set, export or delete a reader's profile and library."""


@profile.command()
@click.argument("user")
@json_option
@settings_options
def show(settings: Settings, user: str, as_json: bool) -> None:
    """Show a reader's weights, where they came from, and their main terms."""
    recommender = Recommender(config=settings)
    summary = recommender.profile(user)
    if as_json:
        print_json(summary)
        return
    say(f"{user}: {counted(summary.events, 'event')} on {counted(summary.articles, 'article')}")
    say(weights_line(summary.weights, summary.weights_source))
    if summary.stated_interests:
        say(f"Stated interests: {'; '.join(summary.stated_interests)}")
    for topic in summary.topics:
        share = f"{topic.share:.0%}" if topic.share else "muted"
        say(f"Interest {topic.number}: {topic.stated or ', '.join(topic.words)} ({share})")
    if libraries := recommender.libraries(user):
        say(f"Libraries: {'; '.join(f'{name} ({size:,})' for name, size in libraries.items())}")
    for entry in summary.library[:5]:
        say(_line(entry))


@profile.command()
@click.argument("user")
@click.option("--library", "name", metavar="NAME", help="Only this one of the reader's libraries.")
@click.option("--page", default=1, show_default=True)
@click.option("-k", default=SHOWN_ARTICLES, show_default=True, help="Articles on a page.")
@click.option("--format", type=click.Choice(get_args(ArticleFormat)), help="Print the whole library as a file.")
@json_option
@settings_options
def library(
    settings: Settings, user: str, name: str | None, page: int, k: int, format: ArticleFormat | None, as_json: bool
) -> None:
    """List or export the articles that a reader has saved, rated, dismissed or opened."""
    recommender = Recommender(config=settings)
    if format:
        print_file(recommender.export_library(user, format, library=name))
        return
    found = recommender.library(user, page=page, k=k, library=name)
    if as_json:
        print_json(found)
        return
    for entry in found.entries:
        say(_line(entry))
    say(f"Page {page} of {max(math.ceil(found.articles / k), 1)}; {counted(found.articles, 'article')}.")


def _line(entry: LibraryEntry) -> str:
    return f"  {feedback_in_words(entry):<18} {entry.title or 'Not in the catalogue'} ({entry.id})"


@profile.command("set")
@click.argument("user")
@click.option(
    "--weights", "--preset", "-w", metavar="A=1,B=2", help="Weights or a preset. '' returns to learned weights."
)
@click.option("--interest", "--interests", "interests", multiple=True, help="Replaces all interests. '' clears them.")
@click.option("--add-interest", "add_interests", multiple=True, help="Keeps the other interests.")
@click.option("--remove-interest", "remove_interests", multiple=True)
@click.option("--mute-topic", "mute_topics", multiple=True, type=int, help="By its number in `esrec profile show`.")
@settings_options
def set_(settings: Settings, user: str, weights: str | None, interests: tuple[str, ...], **changes: Any) -> None:
    """State a reader's weights or interests. Learning never overwrites them.

    An interest is a saved search: words, "a phrase" or author:"Name". One such as -survey mutes a word.
    Each option for interests may be repeated.
    """
    if weights is None and not interests and not any(changes.values()):
        raise click.UsageError("Give --weights, --interest, --add-interest, --remove-interest or --mute-topic.")
    recommender = Recommender(config=settings)
    before = recommender.interests(user)
    if unknown := [text for text in changes["remove_interests"] if text.strip() not in before]:
        raise click.UsageError(f"The reader has no interest {unknown[0]!r}. They have: {'; '.join(before) or 'none'}")
    recommender.set_profile(user, weights=weights, interests=interests or None, **changes)
    after = recommender.interests(user)
    say("Saved.")
    if gone := [text for text in before if text not in after]:
        say(f"{'Replaced' if interests else 'Removed'}: {'; '.join(gone)}")
    if after and after != before:
        say(f"Stated interests: {'; '.join(after)}")


@profile.command()
@click.argument("user")
@settings_options
def export(settings: Settings, user: str) -> None:
    """Print everything held on a reader, as JSON."""
    print_json(Recommender(config=settings).export_profile(user))


@profile.command()
@click.argument("user")
@settings_options
def delete(settings: Settings, user: str) -> None:
    """Delete a reader's events and profile, and with them their part in co-reading."""
    say(f"Deleted the profile and {counted(Recommender(config=settings).delete_profile(user), 'event')}.")


@profile.command()
@click.argument("user")
@settings_options
def revoke(settings: Settings, user: str) -> None:
    """End a reader's tokens and feed address. Their data stays."""
    Recommender(config=settings).revoke(user)
    say("Revoked. The reader needs a new token, and their feed has a new address.")


@profile.command()
@settings_options
def rebuild(settings: Settings) -> None:
    """Rebuild every profile from its events, as after a portal's records have changed their ids."""
    with progress_bar() as progress:
        count = Recommender(config=settings).rebuild_profiles(progress)
    say(f"Rebuilt {counted(count, 'profile')}.")
