"""esrec show."""

from typing import get_args

import click
from rich.table import Table

from esrec.cli.common import json_option, settings_options
from esrec.cli.terminal import console, print_file, print_json
from esrec.config import Settings
from esrec.formats.writing import ArticleFormat, write_articles
from esrec.recommender import Recommender


@click.command()
@click.argument("article")
@click.option("--format", type=click.Choice(get_args(ArticleFormat)), help="Print it as a file.")
@json_option
@settings_options
def show(settings: Settings, article: str, format: ArticleFormat | None, as_json: bool) -> None:
    """Show one article, by its id or DOI."""
    found = Recommender(config=settings).article(article)
    if as_json:
        print_json(found)
    elif format:
        print_file(write_articles([found], format))
    else:
        table = Table.grid(padding=(0, 2))
        table.add_column(style="dim", no_wrap=True)
        table.add_column(overflow="fold")
        for field in dict.fromkeys(["title", "authors", "year", "venue", *found]):
            if (value := found.get(field)) is not None:
                table.add_row(field, "; ".join(map(str, value)) if isinstance(value, list) else str(value))
        console().print(table)
