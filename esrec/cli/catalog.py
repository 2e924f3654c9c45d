"""esrec index, embed and reindex."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from esrec.cli.common import FILE, progress_bar, settings_options
from esrec.cli.reading import read_options
from esrec.cli.summaries import embed_and_say, sum_up
from esrec.cli.terminal import say
from esrec.config import Settings
from esrec.formats.options import ReadOptions
from esrec.recommender import Recommender
from esrec.types.text import counted

RANK_OPTIONS = {
    "affiliations": "Ranks of institutions: names, and levels from 0 to 4.",
    "authors": "Ranks of authors: names, and levels from 0 to 4.",
    "venues": "Venue levels: a Scimago, CORE or CNKI list, or two columns of your own.",
}


source_option = click.option(
    "--source", metavar="NAME", help="A name for the files' source, so that its next export corrects this one."
)


def rank_options(command: Callable[..., Any]) -> Callable[..., Any]:
    for name, text in RANK_OPTIONS.items():
        command = click.option(f"--{name}", type=FILE, multiple=True, help=text)(command)
    return command


@click.command()
@click.argument("files", nargs=-1, type=FILE)
@source_option
@click.option("--changes", is_flag=True, help="List the values that changed.")
@rank_options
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
    """Give vectors to the articles that are new or changed. It can be stopped, and goes on where it stopped."""
    embed_and_say(Recommender(config=settings), None)


@click.command()
@click.argument("files", nargs=-1, type=FILE)
@click.option("--force", is_flag=True, help="Swap even if over a tenth of the articles would be lost.")
@click.option("--rollback", is_flag=True, help="Serve the previous index again.")
@click.option("--cancel", is_flag=True, help="Drop an unfinished rebuild, and take writes again.")
@source_option
@rank_options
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
