"""esrec profile."""

import math
from typing import get_args

import click

from esrec.cli.common import json_option, progress_bar, settings_options
from esrec.cli.tables import feedback_in_words, weights_line
from esrec.cli.terminal import print_file, print_json, say
from esrec.config import Settings
from esrec.formats.writing import ArticleFormat
from esrec.readers.summary import SHOWN_ARTICLES
from esrec.recommender import Recommender
from esrec.types.result import LibraryEntry
from esrec.types.text import counted


@click.group()
def profile() -> None:
    """Show, set, export or delete a reader's profile and library."""


@profile.command()
@click.argument("user")
@json_option
@settings_options
def show(settings: Settings, user: str, as_json: bool) -> None:
    """Show a reader's weights, where they came from, and their main terms."""
    summary = Recommender(config=settings).profile(user)
    if as_json:
        print_json(summary)
        return
    say(f"{user}: {counted(summary.events, 'event')} on {counted(summary.articles, 'article')}")
    say(weights_line(summary.weights, summary.weights_source))
    if summary.stated_interests:
        say(f"Stated interests: {'; '.join(summary.stated_interests)}")
    for number, terms in enumerate(summary.terms, 1):
        say(f"Interest {number}: {', '.join(terms)}")
    for entry in summary.library[:5]:
        say(_line(entry))


@profile.command()
@click.argument("user")
@click.option("--page", default=1, show_default=True)
@click.option("-k", default=SHOWN_ARTICLES, show_default=True, help="Articles on a page.")
@click.option("--format", type=click.Choice(get_args(ArticleFormat)), help="Print the whole library as a file.")
@json_option
@settings_options
def library(settings: Settings, user: str, page: int, k: int, format: ArticleFormat | None, as_json: bool) -> None:
    """List or export the articles that a reader has saved, rated, dismissed or opened."""
    recommender = Recommender(config=settings)
    if format:
        print_file(recommender.export_library(user, format))
        return
    found = recommender.library(user, page=page, k=k)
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
@click.option(
    "--interest", "--interests", "interests", multiple=True, help="A topic in words. Repeatable. '' clears them."
)
@settings_options
def set_(settings: Settings, user: str, weights: str | None, interests: tuple[str, ...]) -> None:
    """State a reader's weights or interests. Learning never overwrites them."""
    if weights is None and not interests:
        raise click.UsageError("Give --weights or --interest.")
    Recommender(config=settings).set_profile(user, weights=weights, interests=interests or None)
    say("Saved.")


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
