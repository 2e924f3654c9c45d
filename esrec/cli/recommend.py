"""Define the commands that print articles (recommend, search and show), and lay their results out as tables."""

import os
import re
import sys
from pathlib import Path
from textwrap import shorten
from typing import Any, Literal, get_args

import click
import orjson
from rich.box import SIMPLE_HEAD
from rich.console import Console
from rich.table import Table
from rich.text import Text

from esrec.cli.common import console, json_option, option_group, print_file, print_json, say, settings_options
from esrec.config import Settings
from esrec.formats.files.input_file import InputFile
from esrec.formats.writing import ArticleFormat, write_articles
from esrec.ranking.weights import PRESETS
from esrec.recommender import Recommender
from esrec.types.article import ArticleFields, Json
from esrec.types.notices import LABELS
from esrec.types.query import years_in
from esrec.types.request import MAX_TEXT
from esrec.types.result import Feedback, Hit, Result, Score, byline
from esrec.types.text import counted

Format = Literal["table", "json", "bibtex", "ris", "csv"]


def _years(_context: click.Context, _option: click.Parameter, text: str | None) -> tuple[int | None, int | None] | None:
    if text is None:
        return None
    if not (years := years_in(text)):
        raise click.BadParameter("write 2019, 2015-2020, 2015- or -2000.")
    return years


def _filter(_context: click.Context, _option: click.Parameter, text: str | None) -> Json | None:
    try:
        return orjson.loads(text) if text else None
    except orjson.JSONDecodeError as error:
        raise click.BadParameter(f"this is not JSON ({error}).") from None


def _text(_context: click.Context, _option: click.Parameter, given: str | None) -> str | None:
    if given == "-":
        text = sys.stdin.buffer.read(4 * MAX_TEXT + 4).decode("utf-8-sig", "replace")  # enough to pass the limit
    elif given and os.path.isfile(given):  # noqa: PTH113 (a Path raises for a long text)
        text = InputFile(Path(given)).head
    elif given and re.fullmatch(r"\S+\.(txt|md|tex|pdf|docx?)", given):
        raise click.BadParameter(f"there is no file {given}.")
    else:
        return given
    if text.startswith(("%PDF", "{\\rtf")) or "\0" in text:
        raise click.BadParameter("this is not plain text: save it as a .txt file.")
    return text


ranking_options = option_group(
    click.option("--user", help="The reader whose profile applies."),
    click.option("--library", metavar="NAME", help="Go by this one of the reader's libraries."),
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
    click.option("--explain", is_flag=True, help="Show the weights, and each hit's scores and regrets."),
    click.option("--format", type=click.Choice(["table", "json", "bibtex", "ris", "csv"]), default="table"),
    json_option,
    settings_options,
)


@click.command()
@click.option("--like", multiple=True, metavar="ID", help="A liked article's id or DOI. Repeatable.")
@click.option("--text", callback=_text, help="A text such as an abstract, a text file's name, or - for standard input.")
@ranking_options
def recommend(settings: Settings, explain: bool, format: Format, as_json: bool, **request: Any) -> None:
    """Recommend articles for a reader, liked articles or a text."""
    _print_hits(Recommender(config=settings).recommend(**request), "json" if as_json else format, explain)


@click.command()
@click.argument("query", nargs=-1, required=True)
@click.option("--as-typed", is_flag=True, help="Neither correct the spelling nor relax a query that finds nothing.")
@ranking_options
def search(
    settings: Settings, query: tuple[str, ...], explain: bool, format: Format, as_json: bool, **request: Any
) -> None:
    """Search for words, a name, a title, a DOI or an id, and rank the hits by a reader's weights.

    The query may hold "a phrase", -word, word*, AND, OR, NOT, brackets, author:, title:, venue: and year:. Quote it
    whole, so that the shell passes those on.
    """
    _print_hits(Recommender(config=settings).search(" ".join(query), **request), "json" if as_json else format, explain)


def _print_hits(result: Result, format: Format, explain: bool) -> None:
    if format == "json":
        print_json(result.to_dict())
    elif format == "table":
        _print_table(console(), result, explain)
    else:
        print_file(write_articles((hit.article for hit in result.hits), format))
        for note in result.notes:
            say(note, err=True)
        if result.total and len(result) < result.total:
            say(f"The file holds {len(result):,} of the {result.total:,} found. For more, raise -k and -t.", err=True)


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


ROOM_FOR_ARTICLE = 70  # with less, the criteria go below it
SOURCES = {
    "request": "as asked",
    "stated": "set by the reader",
    "learned": "learned from the reader's history",
    "tuned": "the catalogue's, from esrec tune",
    "settings": "from the settings",
    "default": "esrec's defaults",
}


def weights_line(weights: dict[str, float], source: str) -> str:
    return f"Weights ({SOURCES[source]}): " + ", ".join(f"{name} {w:.2f}" for name, w in weights.items() if w)


def _facts(article: ArticleFields) -> list[str]:
    cited = f"cited {article['citations']:,}" if "citations" in article else ""
    return [
        byline(article),
        str(article.get("year", "")),
        shorten(article.get("venue", ""), 50, placeholder="…"),
        cited,
    ]


def feedback_in_words(feedback: Feedback) -> str:
    said = [
        "saved" * feedback.saved,
        "dismissed" * feedback.dismissed,
        f"rated {feedback.rating}" * bool(feedback.rating),
    ]
    return ", ".join(filter(None, said)) or f"{feedback.action}ed"


def _print_table(screen: Console, result: Result, explain: bool) -> None:
    if result.hits:
        (_print_explained if explain else _print_list)(screen, result)
    for note in result.notes:
        screen.print(note, style="yellow")


def _print_list(screen: Console, result: Result) -> None:
    table = Table.grid(padding=(1, 1))
    table.add_column(justify="right", style="dim")
    table.add_column(overflow="fold")
    for hit in result:
        table.add_row(f"{hit.rank}.", _description(hit))
    screen.print(table)
    screen.print(f"\n{_summary(result)}Add --explain to see the scores.", style="dim")


def _summary(result: Result) -> str:
    if result.total:
        return f"{counted(result.total, 'article')} found. "
    return "" if "leading" in result.based_on else f"Based on {result.basis}. "  # then a note says so, and why


def _print_explained(screen: Console, result: Result) -> None:
    names = [name for name, weight in result.weights.items() if weight]
    in_columns = screen.width >= ROOM_FOR_ARTICLE + sum(len(name) + 2 for name in names)
    table = Table(box=SIMPLE_HEAD, padding=(0, 1, 0, 0), show_edge=False)
    table.add_column("#", justify="right")
    table.add_column("Article", overflow="fold")
    for heading in ("Q", "was", *(names if in_columns else ())):
        table.add_column(heading, justify="right", no_wrap=True)
    for hit in result.hits:
        description, values = _explained(hit), [_value(hit.criteria[name], hit.r) for name in names]
        if not in_columns:
            labelled = (Text.assemble((f"{name} ", "dim"), value) for name, value in zip(names, values, strict=True))
            description, values = Text.assemble(description, "\n", Text("  ").join(labelled)), []
        was = str(hit.content_rank) if "similarity" in result.weights else ""
        table.add_row(str(hit.rank), description, f"{hit.q:.2f}", was, *values)
    screen.print(table)
    screen.print()
    screen.print(f"Based on {result.basis}; {result.candidates} candidates; v = {result.v:g}.")
    screen.print(weights_line(result.weights, result.weights_source))
    screen.print(
        "Q: lower is better. was: rank by content alone. Criteria run from 0 to 1; "
        "* marks an article's largest regret, and ? an estimate.",
        style="dim",
    )


def _value(score: Score, worst: float) -> Text:
    weakest = 0 < score.regret == worst
    return Text(f"{'?' * score.missing}{'*' * weakest}{score.value:.2f}", style="yellow" if weakest else "")


def _description(hit: Hit) -> Text:
    notice = hit.article.get("notice")
    mark = f"[{LABELS.get(notice, notice)}] " if notice else ""
    title = Text(hit.title, "bold")
    for start, end in hit.highlights.get("title", ()):
        title.stylize("underline", start, end)
    text = Text.assemble((mark, "bold red"), title, " (exact match)" * hit.exact_match)
    facts = [*_facts(hit.article), hit.id, feedback_in_words(hit.feedback) if hit.feedback else ""]
    facts += [] if hit.good_match else ["a weak match"]
    facts += [f"also as {', '.join(hit.article['versions'])}"] if "versions" in hit.article else []
    text.append(f"\n{' · '.join(filter(None, facts))}", style="dim")
    for reason in hit.reasons:
        text.append(f"\n{reason}", style="green")
    return text


def _explained(hit: Hit) -> Text:
    text = _description(hit)
    for name, score in hit.criteria.items():
        raw = ", ".join(f"{key} {_raw(value)}" for key, value in score.indicators.items())
        text.append(f"\n{name}: regret {score.regret:.3f} ({raw})", style="cyan")
    return text


def _raw(value: object) -> str:
    if isinstance(value, list):
        return "/".join(value)
    if isinstance(value, float):
        return f"{value:.3g}"
    return "unknown" if value is None else str(value)
