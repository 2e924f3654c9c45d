"""esrec index, embed, remove and reindex."""

from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any

import click

from esrec.cli.common import FILE, print_problems, progress_bar, settings_options
from esrec.cli.reading import read_options
from esrec.cli.terminal import say
from esrec.config import Settings
from esrec.formats.options import ReadOptions
from esrec.model.report import IndexReport
from esrec.model.wording import counted
from esrec.recommender import Recommender

RANK_OPTIONS = {
    "affiliations": "Ranks of institutions: names, and levels from 0 to 4.",
    "authors": "Ranks of authors: names, and levels from 0 to 4.",
    "venues": "Venue levels: a Scimago, CORE or CNKI list, or two columns of your own.",
}


def rank_options(command: Callable[..., Any]) -> Callable[..., Any]:
    for name, text in RANK_OPTIONS.items():
        command = click.option(f"--{name}", type=FILE, multiple=True, help=text)(command)
    return command


@click.command()
@click.argument("files", nargs=-1, type=FILE)
@rank_options
@read_options
@settings_options
def index(settings: Settings, files: tuple[Path, ...], options: ReadOptions, **ranks: Any) -> None:
    """Add or update articles from export files. Running it twice changes nothing."""
    if not files and not any(ranks.values()):
        raise click.UsageError("Name at least one file.")
    recommender = Recommender(config=settings)
    with progress_bar() as progress:
        report = recommender.index(files, embed=False, options=options, progress=progress, **ranks)
    _sum_up(recommender, report, report.ids)


@click.command()
@settings_options
def embed(settings: Settings) -> None:
    """Give vectors to the articles that are new or changed. It can be stopped, and goes on where it stopped."""
    _embed(Recommender(config=settings), None)


@click.command()
@click.argument("articles", nargs=-1, required=True)
@settings_options
def remove(settings: Settings, articles: tuple[str, ...]) -> None:
    """Remove articles by id or DOI. Readers' events for them are kept."""
    say(f"Removed {counted(Recommender(config=settings).remove(articles), 'article')}.")


@click.command()
@click.argument("files", nargs=-1, type=FILE)
@click.option("--force", is_flag=True, help="Swap even if over a tenth of the articles would be lost.")
@click.option("--rollback", is_flag=True, help="Serve the previous index again.")
@click.option("--cancel", is_flag=True, help="Drop an unfinished rebuild, and take writes again.")
@rank_options
@read_options
@settings_options
def reindex(
    settings: Settings,
    files: tuple[Path, ...],
    force: bool,
    rollback: bool,
    cancel: bool,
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
            "Changes made since are in the index that was set aside: --rollback again returns to it."
        )
    else:
        with progress_bar() as progress:
            report = recommender.reindex(
                files or None, force=force, embed=False, options=options, progress=progress, **ranks
            )
        say("Swapped in the new index. The old one is kept for `esrec reindex --rollback`.")
        _sum_up(recommender, report, None)


def _sum_up(recommender: Recommender, report: IndexReport, ids: Collection[str] | None) -> None:
    """The summary comes before the embedding, which is slow and may be stopped."""
    _print_report(report, recommender.settings.index)
    print_problems(report)
    if recommender.has_model():
        _embed(recommender, ids)
    if report.dropped:
        raise SystemExit(1)


def _embed(recommender: Recommender, ids: Collection[str] | None) -> None:
    try:
        with progress_bar() as progress:
            report = recommender.embed(ids, progress)
    except KeyboardInterrupt:
        say("Stopped. All articles are searchable, and `esrec embed` goes on from here.", err=True)
        raise
    foreign = f"; {report.foreign:,} in other languages go by their words" if report.foreign else ""
    waiting = f" Run `esrec embed` for {report.waiting:,} more." if report.waiting else ""
    say(f"Embedded {counted(report.embedded, 'article')}{foreign}.{waiting}")


def _print_report(report: IndexReport, name: str) -> None:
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
    say(
        f"Added {report.added:,}, updated {report.updated:,}, unchanged {report.unchanged:,}, "
        f"left out {report.dropped:,}. '{name}' holds {counted(report.total, 'article')}."
    )
