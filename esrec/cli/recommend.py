"""esrec recommend and search."""

import re
from collections.abc import Callable
from typing import Any, Literal

import click
import orjson

from esrec.cli.common import json_option, settings_options
from esrec.cli.tables import print_result
from esrec.cli.terminal import console, print_file, print_json, say
from esrec.config import Settings
from esrec.formats.writing import write_articles
from esrec.ranking.weights import PRESETS
from esrec.recommender import Recommender
from esrec.types.article import Json
from esrec.types.result import Result

Format = Literal["table", "json", "bibtex", "ris", "csv"]


def _years(_context: click.Context, _option: click.Parameter, text: str | None) -> tuple[int | None, int | None] | None:
    if text is None:
        return None
    if not (match := re.fullmatch(r"(\d{4})?\s*(-|–|\.\.|:)?\s*(\d{4})?", text.strip())) or not (match[1] or match[3]):
        raise click.BadParameter("write 2019, 2015-2020, 2015- or -2000.")
    first, last = match[1], match[3] if match[2] else match[1]
    return int(first) if first else None, int(last) if last else None


def _filter(_context: click.Context, _option: click.Parameter, text: str | None) -> Json | None:
    try:
        return orjson.loads(text) if text else None
    except orjson.JSONDecodeError as error:
        raise click.BadParameter(f"this is not JSON ({error}).") from None


OPTIONS: list[Callable[[Any], Any]] = [
    click.option("--user", help="The reader whose profile applies."),
    click.option("--weights", "--preset", "-w", metavar="A=1,B=2", help=f"Weights, or a preset: {', '.join(PRESETS)}."),
    click.option("-k", type=int, help="Hits on a page.  [default: 10]"),
    click.option("-t", type=int, help="Candidates to rank.  [default: 100]"),
    click.option("-v", type=float, help="From 0 (rank by worst regret) to 1 (by total regret)."),
    click.option("--page", type=int, help="From 1."),
    click.option("--years", "--year", callback=_years, metavar="FROM-TO", help="Either end may be left open."),
    click.option("--since", metavar="DATE", help="Published from this year, month or day on, such as 2026-06."),
    click.option(
        "--new",
        is_flag=False,
        flag_value="",
        callback=lambda _context, _option, text: True if text == "" else text,
        metavar="[WHEN]",
        help="Only what has arrived since then, such as 7d or 2026-06-01. Alone, the latest week of arrivals.",
    ),
    click.option("--author", multiple=True, help="Only by this author. Repeatable, as are the next four."),
    click.option("--venue", multiple=True, help="Only this venue."),
    click.option("--type", multiple=True, help="Only this type, such as article."),
    click.option("--language", multiple=True, help="Only this language, such as en."),
    click.option("--exclude", multiple=True, metavar="ID", help="Leave this article out."),
    click.option("--filter", callback=_filter, metavar="JSON", help="A filter in the engine's query language."),
    click.option("--explain", is_flag=True, help="Show each hit's raw indicators and regrets."),
    click.option("--format", type=click.Choice(["table", "json", "bibtex", "ris", "csv"]), default="table"),
    json_option,
    settings_options,
]


def ranking_options(command: Callable[..., Any]) -> Callable[..., Any]:
    for option in reversed(OPTIONS):
        command = option(command)
    return command


@click.command()
@click.option("--like", multiple=True, metavar="ID", help="A liked article's id or DOI. Repeatable.")
@click.option("--text", help="A description of what is wanted, such as an abstract.")
@ranking_options
def recommend(settings: Settings, explain: bool, format: Format, as_json: bool, **request: Any) -> None:
    """Recommend articles for a reader, liked articles or a text."""
    _show(Recommender(config=settings).recommend(**request), "json" if as_json else format, explain)


@click.command()
@click.argument("query", nargs=-1, required=True)
@ranking_options
def search(
    settings: Settings, query: tuple[str, ...], explain: bool, format: Format, as_json: bool, **request: Any
) -> None:
    """Search for words, a name, a title, a DOI or an id, and rank the hits by a reader's weights.

    The query may hold "a phrase", -word and author:Name. Quote it whole, so that the shell passes those on.
    """
    _show(Recommender(config=settings).search(" ".join(query), **request), "json" if as_json else format, explain)


def _show(result: Result, format: Format, explain: bool) -> None:
    if format == "json":
        print_json(result.to_dict())
    elif format == "table":
        print_result(console(), result, explain)
    else:
        print_file(write_articles((hit.article for hit in result.hits), format))
        for note in result.notes:
            say(note, err=True)
