"""Start, stop and report on experiments."""

from collections.abc import Callable
from dataclasses import replace

from esrec.engine.stores.bundle import Stores
from esrec.errors import InvalidRequest
from esrec.experiments.report import ExperimentReport, report_of, tally
from esrec.types.article import Json
from esrec.types.auvector import StatedWeights, Weights
from esrec.types.clock import now_as_text
from esrec.types.experiment import Experiment, Ranker
from esrec.types.identity import id_text
from esrec.types.text import did_you_mean


class Experiments:
    def __init__(self, stores: Stores, parse_weights: Callable[[StatedWeights], Weights]) -> None:
        self._catalog, self._store, self._impressions = stores.catalog, stores.experiments, stores.impressions
        self._parse_weights = parse_weights

    def all(self) -> list[Experiment]:
        return self._store.all()

    def start(self, name: str, control: StatedWeights = "engine", treatment: StatedWeights = "default") -> None:
        """Start interleaving two rankings, each "engine", "default", a preset or weights.

        Other processes join within seconds.
        """
        id_text(name, "name")
        rankers = self._ranker(control), self._ranker(treatment)
        self._catalog.check()
        for other in self.all():
            if other.name == name:
                raise InvalidRequest(f"There is already an experiment {name!r}: choose another name.", "name")
            if not other.stopped:
                raise InvalidRequest(f"The experiment {other.name!r} is running: stop it first.", "name")
        self._impressions.prepare()
        self._store.save(Experiment(name, *rankers, now_as_text()))

    def stop(self, name: str) -> ExperimentReport:
        experiment = self._named(name)
        if not experiment.stopped:
            stopped = replace(experiment, stopped=now_as_text())
            self._store.save(replace(stopped, final=self._tally(stopped)))
        return self.report(name)

    def report(self, name: str) -> ExperimentReport:
        experiment = self._named(name)
        self._impressions.expire()
        has_expired = experiment.started < self._impressions.oldest_kept()
        return report_of(experiment, experiment.final if experiment.final and has_expired else self._tally(experiment))

    def _tally(self, experiment: Experiment) -> Json:
        clicks = self._impressions.clicks_during(experiment)
        return tally(self._impressions.of_experiment(experiment), clicks)

    def _ranker(self, given: StatedWeights) -> Ranker:
        if given == "engine":
            return "engine"
        return "default" if given == "default" else self._parse_weights(given)

    def _named(self, name: str) -> Experiment:
        known = {experiment.name: experiment for experiment in self.all()}
        if name not in known:
            hint = did_you_mean(name, known)
            raise InvalidRequest(f"There is no experiment {name!r}.{hint}", "name")
        return known[name]
