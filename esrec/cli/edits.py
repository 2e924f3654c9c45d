"""esrec correct, remove, edits and undo."""

import click

from esrec.cli.common import json_option, settings_options
from esrec.cli.summaries import difference_in_words
from esrec.cli.terminal import print_json, say
from esrec.config import Settings
from esrec.recommender import Recommender
from esrec.types.text import counted


@click.command()
@click.argument("article")
@click.argument("fields", nargs=-1, required=True, metavar="FIELD=VALUE...")
@settings_options
def correct(settings: Settings, article: str, fields: tuple[str, ...]) -> None:
    """Set an article's fields, whatever its sources say now or later. An empty value clears a field."""
    pairs = [field.partition("=") for field in fields]
    if not all(sign for _, sign, _ in pairs):
        raise click.UsageError("Write each correction as FIELD=VALUE, such as venue='Journal of Crossings'.")
    Recommender(config=settings).correct(article, **{name.strip().lower(): value for name, _, value in pairs})
    say("Corrected. `esrec undo` takes it back.")


@click.command()
@click.argument("articles", nargs=-1, required=True)
@settings_options
def remove(settings: Settings, articles: tuple[str, ...]) -> None:
    """Remove articles by id or DOI. They stay out when loaded again. Readers' events for them are kept."""
    say(f"Removed {counted(Recommender(config=settings).remove(articles), 'article')}.")


@click.command()
@json_option
@settings_options
def edits(settings: Settings, as_json: bool) -> None:
    """List the corrections and removals that are in force."""
    found = Recommender(config=settings).edits()
    if as_json:
        print_json(found)
        return
    for edit in found:
        say(f"{edit.time[:10]}  {'removed  ' if edit.removed else 'corrected'}  {edit.title} ({edit.id})")
        for correction in edit.corrections:
            say(f"  {difference_in_words(correction)}")
    say(f"{counted(len(found), 'edit')}.")


@click.command()
@click.argument("article")
@settings_options
def undo(settings: Settings, article: str) -> None:
    """Take back an article's corrections, or restore one that was removed."""
    say(f"Undone for {Recommender(config=settings).undo(article)}.")
