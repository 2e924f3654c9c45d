"""Define `esrec demo`, which ranks one topic for contrasting readers side by side."""

from pathlib import Path

import click
from rich.box import SIMPLE_HEAD
from rich.table import Table
from rich.text import Text

from esrec.cli.common import FILE, console, finish, progress_bar, settings_options
from esrec.cli.recommend import weights_line
from esrec.cli.servers import run_server
from esrec.config import Settings
from esrec.demo import READERS, TOPIC, build, topic_of
from esrec.recommender import Recommender
from esrec.types.result import Hit
from esrec.types.text import counted

SHOWN, CANDIDATES = 5, 25


@click.command()
@click.argument("files", nargs=-1, type=FILE)
@click.option("--topic", help="What to rank.  [default: one that suits the articles]")
@click.option("--serve", is_flag=True, help="Then open the page on it.")
@click.option("--port", default=8080, show_default=True, type=click.IntRange(1, 65535), help="For --serve.")
@settings_options
def demo(settings: Settings, files: tuple[Path, ...], topic: str | None, serve: bool, port: int) -> None:
    """Rank one topic for two contrasting readers, from a sample or from FILES. Your own index is not touched."""
    with progress_bar() as progress:
        recommender, report = build(settings, files, progress)
    if report.total:
        sample = "" if files else " Summaries are model-written, and counts are illustrative."
        console().print(f"Indexed {counted(report.total, 'paper')} in '{recommender.settings.index}'.{sample}\n")
        _compare(recommender, topic or (topic_of(recommender) if files else TOPIC))
    if serve and report.total:
        run_server(recommender.settings, port=port, open_browser=True)
    finish(report)


def _compare(recommender: Recommender, topic: str) -> None:
    columns = {"Content order alone": "content", **READERS}
    results = [recommender.recommend(text=topic, weights=preset, k=SHOWN, t=CANDIDATES) for preset in columns.values()]
    table = Table(title=Text(f'Topic: "{topic}"'), box=SIMPLE_HEAD, show_edge=False, leading=1, expand=True)
    table.add_column("#")
    for heading in columns:
        table.add_column(heading, ratio=1, overflow="fold")
    for rank, hits in enumerate(zip(*(result.hits for result in results), strict=True), 1):
        table.add_row(str(rank), *map(_cell, hits))
    screen = console()
    screen.print(table)
    for preset, result in zip(READERS.values(), results[1:], strict=True):
        screen.print(f"{preset}: {weights_line(result.weights, result.weights_source).partition(': ')[2]}", style="dim")
    for note in dict.fromkeys(note for result in results for note in result.notes):
        screen.print(note, style="yellow")
    screen.print(f"\nNext: esrec search 'your topic' --index {recommender.settings.index} --weights latest --explain")


def _cell(hit: Hit) -> Text:
    moved = hit.content_rank - hit.rank
    facts = [
        str(hit.article.get("year", "")),
        f"cited {hit.article['citations']:,}" if "citations" in hit.article else "",
        f"{'up' if moved > 0 else 'down'} {abs(moved)}" if moved else "",
    ]
    return Text.assemble((hit.title, "bold"), "\n", (" · ".join(filter(None, facts)), "dim"))
