"""Sum up what a catalogue holds, and how it is being used."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from esrec.catalog.sources import HarvestSource, stored_sources
from esrec.engine.stores.bundle import Stores
from esrec.types.auvector import normalised
from esrec.types.experiment import Experiment

RECENT = timedelta(weeks=1)


@dataclass(frozen=True)
class Status:
    """Describes a catalogue and its use.

    Attributes:
        index: The catalogue's name.
        articles: How many are visible.
        years: The first and the last, or none if no article has a date.
        embedded: How many have an embedding from the configured model.
        readers: How many have events.
        events: How many events they have.
        recent_events: How many of those are from the last seven days.
        harvests: The stored sources.
        tuned: The weights that `esrec tune` has stored, by kind of request.
        experiment: The experiment that is running, if any.
    """

    index: str
    articles: int
    years: list[int]
    embedded: int
    readers: int
    events: int
    recent_events: int
    harvests: list[HarvestSource]
    tuned: dict[str, dict[str, float]]
    experiment: Experiment | None


def status_of(stores: Stores) -> Status:
    stores.catalog.metadata.forget()
    statistics, vectors, space = stores.catalog.statistics, stores.vectors, stores.vectors.space
    embedded = vectors.count(space.model) - vectors.count_foreign(space.model) if space else 0
    events_by_reader = stores.events.users()
    return Status(
        index=stores.settings.index,
        articles=statistics.size,
        years=statistics.years,
        embedded=min(embedded, statistics.size),
        readers=len(events_by_reader),
        events=sum(events_by_reader.values()),
        recent_events=stores.events.count_since(datetime.now(UTC) - RECENT),
        harvests=list(stored_sources(stores.state).values()),
        tuned={name: normalised(fit.weights) for name, fit in stores.profiles.load_tuned().fits.items()},
        experiment=next((experiment for experiment in stores.experiments.all() if not experiment.stopped), None),
    )
