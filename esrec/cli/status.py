"""Define `esrec status`, which says what the catalogue holds and how it is being used."""

import click
from rich.table import Table

from esrec.cli.common import console, json_option, print_json, settings_options
from esrec.cli.harvest import source_in_words
from esrec.config import NO_MODEL, Settings
from esrec.recommender import Recommender
from esrec.scenarios import SCENARIOS
from esrec.status import Status


@click.command()
@json_option
@settings_options
def status(settings: Settings, as_json: bool) -> None:
    """Say what the catalogue holds, and how it is being used."""
    found = Recommender(config=settings).status()
    if as_json:
        print_json(found)
        return
    table = Table.grid(padding=(0, 2))
    table.add_column(style="dim", no_wrap=True)
    table.add_column(overflow="fold")
    for label, text in _rows(found, settings).items():
        table.add_row(label, text)
    console().print(table)


def _rows(found: Status, settings: Settings) -> dict[str, str]:
    years = f", from {found.years[0]} to {found.years[1]}" if found.years else ""
    embedded = f"{found.embedded / max(found.articles, 1):.0%}"
    tuned = [
        f"{SCENARIOS[name].label}: {', '.join(f'{criterion} {w:.2f}' for criterion, w in weights.items() if w)}"
        for name, weights in found.tuned.items()
    ]
    running = found.experiment
    return {
        "Catalogue": found.index,
        "Articles": f"{found.articles:,}{years}",
        "Embedded": "none, because no model is set" if settings.embedding_model == NO_MODEL else embedded,
        "Readers": f"{found.readers:,}",
        "Events": f"{found.events:,}, of which {found.recent_events:,} in the last seven days",
        "Harvests": "\n".join(map(source_in_words, found.harvests)) or "none",
        "Tuned weights": "\n".join(tuned) or "none, so the defaults apply",
        "Experiment": f"{running.name}, since {running.started[:10]}" if running else "none",
    }
