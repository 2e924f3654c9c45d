"""Define `esrec tune` and `esrec evaluate`, which score rankings on held-out events."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import click
from rich.box import SIMPLE_HEAD
from rich.table import Table

from esrec.cli.common import FILE, console, finish, json_option, print_json, progress_bar, say, settings_options
from esrec.cli.reading import read_options
from esrec.config import Settings
from esrec.evaluation import tuning
from esrec.evaluation.comparison import DEFAULT, Comparison, ScenarioRow, by_scenario, compare, over_time
from esrec.evaluation.metrics import Curves, Estimate
from esrec.evaluation.rounds import Rounds, in_rounds
from esrec.evaluation.runs import NothingToPredict
from esrec.evaluation.simulation import simulated_events
from esrec.evaluation.splits import Split, hold_out
from esrec.formats.events import EventFile
from esrec.formats.loading import read_labels
from esrec.formats.options import ReadOptions
from esrec.recommender import Recommender
from esrec.scenarios import SCENARIOS
from esrec.types.auvector import normalised
from esrec.types.event import Event
from esrec.types.report import Report
from esrec.types.text import counted


@click.command()
@click.option("--readers", default=1500, show_default=True, type=click.IntRange(1), help="Fit to at most this many.")
@click.option("--reset", is_flag=True, help="Fit nothing, and go back to esrec's own defaults.")
@json_option
@settings_options
def tune(settings: Settings, readers: int, reset: bool, as_json: bool) -> None:
    """Fit the catalogue's default weights and v for each kind of request, and store those that gain significantly."""
    if reset:
        tuning.reset(Recommender(config=settings))
        say("The defaults are esrec's own again.", err=as_json)
        return
    with progress_bar() as progress:
        outcome = tuning.tune(Recommender(config=settings), readers, progress)
    if as_json:
        print_json(outcome)
        return
    for name, fitted in outcome.uses.items():
        held_out = _held_out(outcome.by_time) if name in ("reader", "personal") else "the latest fifth of the articles"
        fit = outcome.defaults.fits[name]
        weights = ", ".join(f"{name} {weight:.2f}" for name, weight in normalised(fit.weights).items())
        before, after = fitted.before, fitted.after
        gain = f"{after / before - 1:+.1%}, " if before else ""
        say(f"{SCENARIOS[name].label.capitalize()}: held out {held_out}; scored {counted(fitted.requests, 'request')}.")
        say(f"  Fitted: {weights}; v = {fit.v:g}")
        say(f"  NDCG@{settings.k}: {before:.4f} in force, {after:.4f} fitted ({gain}p = {fitted.p:.3f})")
        say("  Stored as the defaults." if fitted.stored else "  That is no significant gain, so the defaults stay.")
    if settings.weights or settings.v is not None or settings.learner != "fitted":
        say("Note: `weights`, `v` or `learner` in your settings override tuned defaults.")


@click.command()
@click.option("--events", "events_file", type=FILE, help="Split this file.  [default: the stored events]")
@click.option("--train", type=FILE, help="Events to learn from, with --test.  [default: the stored events]")
@click.option("--test", type=FILE, help="Events to predict.")
@click.option("--rounds", type=FILE, help="Indexed articles with a label of 1 or 0, to be rated in five rounds.")
@click.option("--starts", default=10, show_default=True, type=click.IntRange(1), help="Of the rounds.")
@click.option("-k", type=int, help="Hits in a list.  [default: 10]")
@click.option("--simulate", is_flag=True, help="Use three simulated readers, as the paper does.")
@click.option("--readers", default=1000, show_default=True, type=click.IntRange(1), help="Score at most this many.")
@click.option(
    "--figures", type=click.Path(file_okay=False, path_type=Path), help="Draw the two figures in this folder."
)
@click.option("--image", type=click.Choice(["png", "svg"]), default="png", show_default=True)
@json_option
@read_options
@settings_options
def evaluate(
    settings: Settings,
    events_file: Path | None,
    train: Path | None,
    test: Path | None,
    rounds: Path | None,
    starts: int,
    k: int | None,
    simulate: bool,
    readers: int,
    figures: Path | None,
    image: str,
    as_json: bool,
    options: ReadOptions,
) -> None:
    """Compare ranking methods through the real engine and the serving code. Nothing stored is changed."""
    if bool(events_file) + bool(test) + bool(rounds) + simulate > 1 or (train and not test):
        raise click.UsageError("Give one of --events, --rounds, --simulate, or --test with or without --train.")
    if figures:
        from esrec.evaluation.figures import draw  # before the long run, in case its extra is missing
    recommender, report = Recommender(config=settings, k=k), Report()

    def read(path: Path | None) -> list[Event]:
        items = report.sift(EventFile(path, options)) if path else recommender.stores.events.all()
        return [item for item in items if isinstance(item, Event)]

    plot: _Plot | None
    if rounds:
        plot = _evaluate_rounds(recommender, rounds.name, report.sift(read_labels(rounds, options)), starts, as_json)
    else:
        events = simulated_events(recommender) if simulate else read(train or events_file)
        split = Split(events, read(test), False) if test else hold_out(events)
        plot = _evaluate_split(recommender, events, split, test, simulate, readers, bool(figures), as_json)
    if figures and plot:
        title = f"{plot.subject} of '{settings.index}', top {recommender.settings.k}"
        for path in draw(plot.curves, figures, image, title, plot.across):
            say(f"Drew {path}", err=True)
    finish(report)


class _Plot(NamedTuple):
    subject: str
    across: str  # what the horizontal axis shows
    curves: Curves


def _evaluate_rounds(recommender: Recommender, name: str, labels: Iterable[Event], starts: int, as_json: bool) -> _Plot:
    with progress_bar() as progress:
        outcome = in_rounds(recommender, labels, starts, progress)
    (print_json if as_json else _print_rounds)(outcome)
    return _Plot(name, "Round", outcome.curves)


def _evaluate_split(
    recommender: Recommender,
    events: Sequence[Event],
    split: Split,
    test: Path | None,
    simulate: bool,
    readers: int,
    plotted: bool,
    as_json: bool,
) -> _Plot | None:
    comparison: Comparison | None = None
    with progress_bar() as progress:
        uses = {} if simulate else by_scenario(recommender, split, readers, progress)
        try:
            comparison = compare(recommender, split, readers, progress)
        except NothingToPredict:
            if events or not uses:
                raise
        points = over_time(recommender, events, min(readers, 300), progress) if plotted else {}
    who = "Simulated readers" if simulate else "Readers"
    if as_json:
        timeline = {str(point): compared for point, compared in points.items()}
        print_json(
            {"simulated": simulate, **(vars(comparison) if comparison else {}), "uses": uses, "over_time": timeline}
        )
    elif comparison:
        held_out = str(test) if test else _held_out(comparison.by_time)
        _print(comparison, f"{who} of '{recommender.settings.index}': {comparison.readers:,}, predicting {held_out}")
        if comparison.tuned and not (test or simulate):
            say("The tuned weights may have been fitted to these events: 'default, untuned' was not.")
    if uses and not as_json:
        _print_scenarios(uses)
    if not points:
        return None
    across = "Point in time" if points[max(points)].by_time else "Fifths of the events (they have no times)"
    curves = {n: {name: row.metrics for name, row in point.methods.items()} for n, point in points.items()}
    return _Plot(who, across, curves)


def _held_out(by_time: bool) -> str:
    return "the latest fifth of the events" if by_time else "a random fifth of the events"


def _print(comparison: Comparison, title: str) -> None:
    table = Table("Method", box=SIMPLE_HEAD, show_edge=False, padding=(0, 1, 0, 0))
    for heading in ("Precision", "Recall", "NDCG", "NDCG (paper)", "p", "Coverage", "Unread"):
        table.add_column(heading, justify="right")
    for name, row in comparison.methods.items():
        cells = list(map(_with_margin, row.metrics.values()))
        table.add_row(
            name, *cells, "" if name == DEFAULT else f"{row.p:.3f}", f"{row.coverage:.1%}", f"{row.unread:.0%}"
        )
    screen = console()
    screen.print(title, table, sep="\n")
    screen.print(
        f"Top {comparison.k}. ± is half a 95% bootstrap interval. p: paired test of NDCG against the default. "
        "NDCG discounts by log2(rank + 1), the paper's by log2(rank). "
        "Unread: lists with an article that nobody had read.",
        style="dim",
    )


def _print_rounds(outcome: Rounds) -> None:
    table = Table("Found after round", *map(str, outcome.curves), box=SIMPLE_HEAD, show_edge=False)
    for method in outcome.curves[1]:
        table.add_row(method, *(f"{point[method]['recall'].mean:.0%}" for point in outcome.curves.values()))
    heading = (
        f"{outcome.relevant:,} relevant articles; {counted(outcome.starts, 'start')}; {outcome.k} rated in a round"
    )
    console().print(heading, table, sep="\n")
    if outcome.unindexed:
        say(f"Left out {counted(outcome.unindexed, 'labelled article')} that the catalogue lacks.")


def _print_scenarios(uses: Mapping[str, ScenarioRow]) -> None:
    table = Table("NDCG of", "Requests", "Content order", "Default", "p", box=SIMPLE_HEAD, show_edge=False)
    for name, row in uses.items():
        table.add_row(
            SCENARIOS[name].label,
            f"{row.requests:,}",
            _with_margin(row.content),
            _with_margin(row.default),
            f"{row.p:.3f}",
        )
    console().print("", table, sep="\n")


def _with_margin(estimate: Estimate) -> str:
    return f"{estimate.mean:.3f} ±{(estimate.high - estimate.low) / 2:.3f}"
