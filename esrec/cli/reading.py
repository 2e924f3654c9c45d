"""The options of every command that reads a file."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import click

from esrec.formats.options import DecimalMark, ReadOptions
from esrec.types.article import ARTICLE_KEYS

_DECIMAL_MARKS: dict[str, DecimalMark] = {"point": ".", "comma": ","}


def _mapping(context: click.Context, parameter: click.Parameter, pairs: tuple[str, ...]) -> dict[str, str]:
    mapping = {}
    for pair in pairs:
        field, _, column = map(str.strip, pair.partition("="))
        if not field or not column:
            raise click.BadParameter(f"{pair!r} is not FIELD=COLUMN, such as title='Paper name'.")
        mapping[field.lower() if field.lower() in ARTICLE_KEYS else field] = column
    return mapping


_OPTIONS = [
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
]


def read_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Adds the options, and passes them to the command as `options: ReadOptions`."""

    @wraps(command)
    def with_options(*arguments: Any, **keywords: Any) -> Any:
        given = {name: keywords.pop(name) for name in ("mapping", "encoding", "date_order", "sheet")}
        options = ReadOptions(decimal=_DECIMAL_MARKS.get(keywords.pop("decimal")), **given)
        return command(*arguments, options=options, **keywords)

    decorated: Callable[..., Any] = with_options
    for option in reversed(_OPTIONS):
        decorated = option(decorated)
    return decorated
