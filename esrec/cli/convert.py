"""`esrec convert`: a file's articles as esrec reads them."""

import sys
from pathlib import Path

import click

from esrec.cli.reading import read_options
from esrec.cli.terminal import print_json, say
from esrec.formats.articles import ArticleFile
from esrec.formats.options import ReadOptions
from esrec.types.identity import article_id
from esrec.types.report import Problem


@click.command()
@click.argument("files", metavar="FILE...", nargs=-1, required=True, type=click.Path(path_type=Path))
@read_options
def convert(files: tuple[Path, ...], options: ReadOptions) -> None:
    """Print the articles of each FILE as JSON Lines. Needs no engine.

    Problems and a summary go to standard error. The exit status is 1 if a record was left out.
    """
    if sum(_print_articles(path, options) for path in files):
        sys.exit(1)


def _print_articles(path: Path, options: ReadOptions) -> int:
    """Returns how many records were left out."""
    file = ArticleFile(path, options)
    read = dropped = 0
    for item in file:
        if isinstance(item, Problem):
            dropped += item.dropped
            say(f"{item} ({'record left out' if item.dropped else 'kept'})", err=True)
        else:
            read += 1
            article = {"id": article_id(item.article)} | item.article
            print_json(article, indent=False)
    say(f"{path}: {file.format}, {read:,} read, {dropped:,} left out", err=True)
    for field, columns in file.columns.items():
        say(f"  {field} <- {', '.join(columns)}", err=True)
    if file.unused:
        say(f"  not used: {', '.join(file.unused)}", err=True)
    return dropped
