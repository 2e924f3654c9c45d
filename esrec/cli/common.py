"""Options and output that several commands share."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from pathlib import Path
from typing import Any

import click
from rich.progress import BarColumn, TaskProgressColumn, TextColumn, TimeRemainingColumn
from rich.progress import Progress as Bar

from esrec.cli.terminal import console, say
from esrec.config import load_settings
from esrec.types.report import Progress, Report
from esrec.types.text import counted

SHOWN_PROBLEMS = 20
SECONDS_BEFORE_ESTIMATE = 10

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


def settings_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Adds the flags that choose the engine and index, and passes one `settings`."""

    @click.option("--url", help="The engine.  [default: ESREC_URL, else esrec.toml, else the local engine]")
    @click.option("--index", "index_name", metavar="NAME", help="The catalogue.  [default: articles]")
    @click.option("--config", type=click.Path(path_type=Path), help="The settings file.  [default: esrec.toml]")
    @wraps(command)
    def with_settings(url: str | None, index_name: str | None, config: Path | None, **arguments: Any) -> Any:
        return command(settings=load_settings(config, url=url, index=index_name), **arguments)

    return with_settings


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """A bar on a terminal. In a log, a line for each stage, and an estimate for one that is slow."""
    screen = console(stderr=True)
    columns = (TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn(), TimeRemainingColumn())
    with Bar(*columns, console=screen, transient=True, disable=not screen.is_terminal) as bar:
        id = bar.add_task("", total=None, visible=False)
        [task], estimated = bar.tasks, set[str]()

        def show(stage: str, done: int, total: int) -> None:
            if stage != task.description:
                bar.reset(id, description=stage, visible=True)
                if not screen.is_terminal:
                    say(f"{stage}...", err=True)
            bar.update(id, completed=done, total=total)
            is_slow = (task.elapsed or 0) > SECONDS_BEFORE_ESTIMATE and task.time_remaining
            if is_slow and stage not in estimated and not screen.is_terminal:
                estimated.add(stage)
                say(f"  about {counted(math.ceil((task.time_remaining or 0) / 60), 'minute')} to go", err=True)

        yield show


def finish(report: Report) -> None:
    """Prints what went wrong, and exits with 1 if anything was left out."""
    print_problems(report)
    if report.dropped:
        raise SystemExit(1)


def print_problems(report: Report) -> None:
    remarks = [problem for problem in report.problems if not problem.dropped][:SHOWN_PROBLEMS]
    dropped = [problem for problem in report.problems if problem.dropped]
    for label, shown, count in (("Note", remarks, report.remarks), ("Left out", dropped, report.dropped)):
        for problem in shown:
            say(f"{label}: {problem}" if problem.source else f"Error: {problem}", err=True)
        if count > len(shown):
            say(f"{label}: {count - len(shown):,} more.", err=True)
