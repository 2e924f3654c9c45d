"""Store a catalogue's experiments, of which at most one is running."""

from contextlib import suppress

from esrec.engine.cache import Cached
from esrec.engine.stores.impressions import ImpressionLog
from esrec.engine.stores.state import StateStore
from esrec.errors import AccessDenied
from esrec.types.experiment import Experiment


class ExperimentStore:
    def __init__(self, state: StateStore, impressions: ImpressionLog) -> None:
        self._state = state
        self._impressions = impressions
        self.cache = Cached(self._poll)  # one or none

    @property
    def running(self) -> Experiment | None:
        """Return the running experiment, if any, as of a few seconds ago."""
        return next(iter(self.cache.get()), None)

    def all(self) -> list[Experiment]:
        """Return every experiment, the oldest first."""
        return [
            Experiment(e["name"], e["control"], e["treatment"], e["started"], e["stopped"], e["final"])
            for e in sorted(self._state.all("experiment"), key=lambda stored: stored["started"])
        ]

    def save(self, experiment: Experiment) -> None:
        rankers = {"name": experiment.name, "control": experiment.control, "treatment": experiment.treatment}
        course = {"started": experiment.started, "stopped": experiment.stopped, "final": experiment.final}
        self._state.prepare()
        self._state.put("experiment", {experiment.name: rankers | course})
        self.cache.forget()

    def _poll(self) -> list[Experiment]:
        """Fetch the running experiment, and expire old impressions if that is due.

        Every process that serves calls this, so impressions expire even when no more are written.
        """
        with suppress(AccessDenied):  # credentials that may not see experiments still serve
            experiments = self.all()
            if experiments:
                self._impressions.expire_if_due()
            return [experiment for experiment in experiments if not experiment.stopped]
        return []
