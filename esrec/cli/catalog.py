"""Define the commands that change the catalogue: index, embed, reindex, correct, remove, edits and undo."""

import reprlib
from collections.abc import Collection
from functools import partial
from pathlib import Path
from typing import Any

import click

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
from esrec.cli.reading import read_options
from esrec.config import NO_MODEL, Settings
from esrec.formats.options import ReadOptions
from esrec.recommender import Recommender
from esrec.types.report import Difference, IndexReport
from esrec.types.text import counted

source_option = click.option(
    "--source", metavar="NAME", help="A name for the files' source, so that its next export corrects this one."
)
_table_option = partial(click.option, type=FILE, multiple=True)
level_options = option_group(
    _table_option("--venues", help="Venue levels: a Scimago, CORE or CNKI list, or two columns of your own."),
    _table_option("--authors", help="Ranks of authors: names, and levels from 0 to 4."),
    _table_option("--affiliations", help="Ranks of institutions: names, and levels from 0 to 4."),
)


@click.command()
@click.argument("files", nargs=-1, type=FILE)
@source_option
@click.option("--changes", is_flag=True, help="List the values that changed.")
@level_options
@read_options
@settings_options
def index(
    settings: Settings, files: tuple[Path, ...], changes: bool, options: ReadOptions, source: str | None, **ranks: Any
) -> None:
    """Add or update articles from export files. Running it twice changes nothing."""
    if not files and not any(ranks.values()):
        raise click.UsageError("Name at least one file.")
    recommender = Recommender(config=settings)
    with progress_bar() as progress:
        report = recommender.index(files, source=source, embed=False, options=options, progress=progress, **ranks)
    sum_up(recommender, report, report.ids, changes)


@click.command()
@settings_options
def embed(settings: Settings) -> None:
    """Store the ALVectors of new and changed articles, and embed them if there is a model. It can be resumed."""
    _embed(Recommender(config=settings), None)


@click.command()
@click.argument("files", nargs=-1, type=FILE)
@click.option("--force", is_flag=True, help="Swap even if over a tenth of the articles would be lost.")
@click.option("--rollback", is_flag=True, help="Serve the previous index again.")
@click.option("--cancel", is_flag=True, help="Drop an unfinished rebuild, and take writes again.")
@source_option
@level_options
@read_options
@settings_options
def reindex(
    settings: Settings,
    files: tuple[Path, ...],
    force: bool,
    rollback: bool,
    cancel: bool,
    source: str | None,
    options: ReadOptions,
    **ranks: Any,
) -> None:
    """Rebuild the catalogue from FILES, or from itself, while searches go on."""
    if rollback + cancel + bool(files or any(ranks.values())) > 1:
        raise click.UsageError("--rollback and --cancel take no files, and not each other.")
    recommender = Recommender(config=settings)
    if cancel:
        recommender.cancel_reindex()
        say(f"'{settings.index}' takes writes, and no rebuild is under way.")
    elif rollback:
        recommender.roll_back()
        count = counted(recommender.overview().articles, "article")
        say(
            f"'{settings.index}' is back to its {count} from before. "
            "Edits still hold. What was loaded since is set aside: --rollback again returns to it."
        )
    else:
        with progress_bar() as progress:
            report = recommender.reindex(
                files or None, source=source, force=force, embed=False, options=options, progress=progress, **ranks
            )
        say("Swapped in the new index. The old one is kept for `esrec reindex --rollback`.")
        sum_up(recommender, report, None)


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
            say(f"  {_difference_in_words(correction)}")
    say(f"{counted(len(found), 'edit')}.")


@click.command()
@click.argument("article")
@settings_options
def undo(settings: Settings, article: str) -> None:
    """Take back an article's corrections, or restore one that was removed."""
    say(f"Undone for {Recommender(config=settings).undo(article)}.")


_SHORT = reprlib.Repr()
_SHORT.maxstring = 80


def sum_up(
    recommender: Recommender,
    report: IndexReport,
    ids: Collection[str] | None,
    changes: bool = False,
    catch_up: bool = False,
) -> None:
    """Print what was loaded, then embed it. The summary comes first because embedding is slow and may be stopped."""
    _print_files(report)
    for difference in report.changes if changes else ():
        say(f"{difference.id}: {_difference_in_words(difference)}")
    _print_counts(report, recommender.settings.index)
    print_problems(report)
    if recommender.has_model():
        _embed(recommender, ids, catch_up)
    else:
        with progress_bar() as progress:
            Recommender(config=recommender.settings, embedding_model=NO_MODEL).embed(ids, progress)
    if report.dropped:
        raise SystemExit(1)


def _embed(recommender: Recommender, ids: Collection[str] | None, catch_up: bool = False) -> None:
    try:
        with progress_bar() as progress:
            report = recommender.embed(ids, progress, catch_up=catch_up)
    except KeyboardInterrupt:
        say("Stopped. All articles are searchable, and `esrec embed` goes on from here.", err=True)
        raise
    if not recommender.has_model():
        say(f"Stored {counted(report.stored, 'ALVector')}, with no embeddings.")
        return
    foreign = f"; {report.foreign:,} in other languages go by their words" if report.foreign else ""
    waiting = f" Run `esrec embed` for {report.waiting:,} more." if report.waiting else ""
    say(f"Embedded {counted(report.embedded, 'article')}{foreign}.{waiting}")


def _difference_in_words(difference: Difference) -> str:
    before, after = ("nothing" if value is None else _SHORT.repr(value) for value in difference[2:])
    return f"{difference.field}: {before} -> {after}"


def _print_files(report: IndexReport) -> None:
    for file in report.files:
        say(f"{file.path} ({file.format})")
        for field, columns in file.columns.items():
            say(f"  {field:<14}<- {', '.join(columns)}")
        if file.unused:
            more = f", and {len(file.unused) - 12} more" if len(file.unused) > 12 else ""
            say(f"  Not used (see --map): {', '.join(file.unused[:12])}{more}")
    for kind, share in report.matched.items():
        say(f"The {kind} table matches {share:.1%} of the articles.")
    if report.unmatched_venues:
        say("Commonest unmatched venues:")
        for venue, count in report.unmatched_venues:
            say(f"  {count:>7,}  {venue}")


def _print_counts(report: IndexReport, name: str) -> None:
    if report.changed_fields:
        say(f"Changed: {', '.join(f'{field} in {count:,}' for field, count in report.changed_fields.most_common())}.")
    if report.deleted:
        say(f"Deleted {counted(report.deleted, 'article')} that the source has withdrawn.")
    if report.kept_out:
        say(f"Kept out {counted(report.kept_out, 'record')} of removed articles: see `esrec edits`.")
    say(
        f"Added {report.added:,}, updated {report.updated:,}, unchanged {report.unchanged:,}, "
        f"left out {report.dropped:,}. '{name}' holds {counted(report.total, 'article')}."
    )
