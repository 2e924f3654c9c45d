"""Define the options of every command that reads a file, and `esrec convert`, which shows the file as it is read."""

import sys
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

import click

from esrec.cli.common import option_group, print_json, say
from esrec.formats.articles import ArticleFile
from esrec.formats.options import DecimalMark, ReadOptions
from esrec.types.article import ARTICLE_KEYS
from esrec.types.identity import article_id
from esrec.types.report import Problem

_DECIMAL_MARKS: dict[str, DecimalMark] = {"point": ".", "comma": ","}


def _mapping(context: click.Context, parameter: click.Parameter, pairs: tuple[str, ...]) -> dict[str, str]:
    mapping = {}
    for pair in pairs:
        field, _, column = map(str.strip, pair.partition("="))
        if not field or not column:
            raise click.BadParameter(f"{pair!r} is not FIELD=COLUMN, such as title='Paper name'.")
        mapping[field.lower() if field.lower() in ARTICLE_KEYS else field] = column
    return mapping


_file_options = option_group(
    click.option(
        "--map",
        "mapping",
        multiple=True,
        metavar="FIELD=COLUMN",
        callback=_mapping,
        help="Take a field from this column, key or tag. Repeat for more fields.",
    ),
    click.option("--encoding", metavar="NAME", help="The file's encoding, such as cp1252, if it is misjudged."),
    click.option("--decimal", type=click.Choice(list(_DECIMAL_MARKS)), help="The decimal mark, which settles 1,234."),
    click.option("--date-order", type=click.Choice(["dmy", "mdy"]), help="Day or month first, which settles 3/4/2024."),
    click.option("--sheet", metavar="NAME", help="The sheet of a workbook, by name or by number from 1."),
)


def read_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add the options for reading a file, and pass them to the command as `options: ReadOptions`."""

    @wraps(command)
    def with_options(*arguments: Any, **keywords: Any) -> Any:
        given = {name: keywords.pop(name) for name in ("mapping", "encoding", "date_order", "sheet")}
        options = ReadOptions(decimal=_DECIMAL_MARKS.get(keywords.pop("decimal")), **given)
        return command(*arguments, options=options, **keywords)

    return _file_options(with_options)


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
    """Print a file's articles and a summary, and return how many records were left out."""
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
