"""Define `esrec experiment`, which compares two rankings on real visitors."""

from pathlib import Path

import click
from rich.box import SIMPLE_HEAD
from rich.table import Table

from esrec.cli.common import console, json_option, print_json, say, settings_options
from esrec.config import Settings
from esrec.experiments.report import ExperimentReport, draw_report
from esrec.recommender import Recommender
from esrec.types.experiment import TEAMS, Ranker
from esrec.types.text import counted

RANKER = "engine, default, a preset, or weights such as similarity=2,recentness=1."


@click.group()
def experiment() -> None:
    """Compare two rankings on real visitors, by interleaving them."""


@experiment.command()
@click.argument("name")
@click.option("--control", default="engine", show_default=True, help=RANKER)
@click.option("--treatment", default="default", show_default=True, help="The same.")
@settings_options
def start(settings: Settings, name: str, control: str, treatment: str) -> None:
    """Begin to interleave the two rankings, and to log what is shown."""
    Recommender(config=settings).experiments.start(name, control, treatment)
    say("Started. Running servers join within seconds. Give each click its list's `request`.")


@experiment.command()
@click.argument("name")
@settings_options
def stop(settings: Settings, name: str) -> None:
    """Go back to the usual ranking. The report stays."""
    say(f"Stopped. {Recommender(config=settings).experiments.stop(name).verdict}")


@experiment.command("list")
@settings_options
def list_(settings: Settings) -> None:
    """List the experiments."""
    found = Recommender(config=settings).experiments.all()
    for each in found:
        say(f"{each.name}: {_course(each.started, each.stopped)}")
    say(f"{counted(len(found), 'experiment')}.")


@experiment.command()
@click.argument("name")
@click.option(
    "--plot", type=click.Path(dir_okay=False, path_type=Path), help="Draw it in this .png, .svg or .pdf file."
)
@json_option
@settings_options
def report(settings: Settings, name: str, plot: Path | None, as_json: bool) -> None:
    """Say which ranking readers prefer. You may look as often as you like."""
    if plot and plot.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise click.BadParameter("name a .png, .svg or .pdf file.", param_hint="--plot")
    found = Recommender(config=settings).experiments.report(name)
    if as_json:
        print_json(found)
    else:
        _print(found)
    if plot:
        draw_report(found, plot)
        say(f"Drew {plot}", err=True)


def _print(report: ExperimentReport) -> None:
    screen = console()
    screen.print(f"{report.name}: {_course(report.started, report.stopped)}")
    screen.print(f"{counted(report.lists, 'list')} shown to {counted(report.readers, 'reader')}.\n")
    table = Table("", "Control", "Treatment", box=SIMPLE_HEAD, show_edge=False)
    table.add_row("Ranking", _in_words(report.control), _in_words(report.treatment))
    for label, counts in (("Readers won", report.wins), ("Lists won", report.list_wins), ("Clicks", report.clicks)):
        table.add_row(label, *(f"{counts[team]:,}" for team in TEAMS))
    rates = {(row.position, row.team): f"{row.click_through:.1%} of {row.shown:,}" for row in report.positions}
    for position in sorted({row.position for row in report.positions}):
        table.add_row(f"Clicked at {position}", *(rates.get((position, team), "") for team in TEAMS))
    screen.print(table)
    if report.share is not None:
        low, high = report.interval
        screen.print(f"\nThe treatment's share of the readers won: {report.share:.0%} (95%: {low:.0%} to {high:.0%}).")
    screen.print(report.verdict, style="bold")


def _course(started: str, stopped: str | None) -> str:
    return f"ran from {started[:10]} to {stopped[:10]}" if stopped else f"running since {started[:10]}"


def _in_words(ranker: Ranker) -> str:
    return ranker if isinstance(ranker, str) else ", ".join(f"{name} {weight:g}" for name, weight in ranker.items())
