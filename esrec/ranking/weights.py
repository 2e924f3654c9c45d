"""Decide which AUVector a request is ranked by: whose weights apply, and which criteria can be measured."""

from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from esrec.config import STANDARD_CRITERIA, Settings
from esrec.errors import InvalidRequest
from esrec.ranking.criteria import criteria_of
from esrec.ranking.plan import Case, Criterion, Plan, Reader, Weighting
from esrec.types.auvector import StatedWeights, Weights, WeightsSource, normalised, parse_weights
from esrec.types.profile import Learned, Tuned
from esrec.types.vectors import Floats

STATED_V = 0.5  # the paper's
PRESETS: dict[str, Weights] = {
    "balanced": {"similarity": 0.4, "authority": 0.2, "popularity": 0.2, "recentness": 0.2},
    "latest": {"similarity": 0.45, "authority": 0.05, "recentness": 0.5},
    "classics": {"similarity": 0.35, "authority": 0.3, "recentness": -0.35},
    "authoritative": {"similarity": 0.4, "authority": 0.55, "popularity": 0.05},
    "popular": {"similarity": 0.4, "authority": 0.05, "popularity": 0.55},
    "content": {"similarity": 1.0},
}

# A query's clarity is how far its median match falls below its best few. For one common word that is hardly at all.
BEST_MATCHES = 3
VAGUE, CLEAR = 0.3, 0.6
SHARE_FOR_A_CLEAR_QUERY = 0.6


class BaseWeights(NamedTuple):
    """Holds the weights that apply to a request, before any criterion is dropped."""

    weights: Weights
    source: WeightsSource
    v: float = STATED_V


class Weigher:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self.criteria = criteria_of(settings)
        self.names = [criterion.name for criterion in self.criteria]
        own = settings.all_criteria
        self._extras = {name: mix.weight for name, mix in own.items() if name not in STANDARD_CRITERIA}
        # The paper's method ignores what the settings say of the criteria that it lacks.
        everything = Weigher(settings.model_copy(update={"method": "esrec"})) if settings.method == "paper" else self
        self.presets = PRESETS | {name: parse_weights(w, everything.names, {}) for name, w in settings.presets.items()}
        self._configured = parse_weights(settings.weights, everything.names, {}) if settings.weights else {}

    def add(self, criterion: Criterion) -> None:
        if criterion.name in self.names or not criterion.name.isidentifier():
            raise InvalidRequest(f"{criterion.name!r} is taken or is not one word: choose another name.", "name")
        self.criteria, self.names = [*self.criteria, criterion], [*self.names, criterion.name]

    def parse(self, weights: StatedWeights) -> Weights:
        return parse_weights(weights, self.names, self.presets)

    def weighting(self, plan: Plan, reader: Reader, tuned: Tuned, instead: Weights | None = None) -> Weighting:
        """Return the weights that apply, without the criteria that cannot be measured for this request."""
        base = BaseWeights(instead, "settings") if instead else self._base(plan, reader, tuned)
        is_built_in = base.source in ("default", "tuned", "learned") and not self._configured
        weights: Weights = {}
        dropped, optional = defaultdict(list), []
        for criterion in plan.criteria:
            weight = base.weights.get(criterion.name, 0.0)
            if not weight and not criterion.shown_unweighted:
                continue
            is_optional = is_built_in and not criterion.shown_unweighted  # nobody asked for it, so nobody is told
            if not (reason := criterion.unavailable(plan, reader)):
                weights[criterion.name] = weight
                optional += [criterion.name] if is_optional else []
            elif is_optional and plan.scenario.stand_in in weights:
                weights[plan.scenario.stand_in] += weight
            elif weight and not is_optional:
                dropped[reason].append(criterion.name)
        notes = [f"Dropped {', '.join(names)} and rescaled the rest: {reason}." for reason, names in dropped.items()]
        if not any(weights.values()):
            weights["similarity"] = 1.0
            notes.append("No weighted criterion is left, so the order is by content alone.")
        v = next(v for v in (plan.request.v, self._settings.v, base.v) if v is not None)
        return Weighting(normalised(weights), base.source, v, notes, normalised(base.weights), optional)

    def _base(self, plan: Plan, reader: Reader, tuned: Tuned) -> BaseWeights:
        profile, learned = reader.profile, reader.profile.learned
        if plan.request.weights is not None:
            return BaseWeights(self.parse(plan.request.weights), "request")
        if profile.stated_weights:
            return BaseWeights(profile.stated_weights, "stated")
        if learned.weights and self._settings.learner != "fitted":
            return BaseWeights(learned.weights, "learned")
        if self._configured:
            moved = _moved(self._configured, learned, Tuned.gain)
            return BaseWeights(moved, "learned" if learned.weights else "settings")

        scenario = plan.scenario
        fit = None if self._settings.method == "paper" else tuned.fits.get(scenario.name)
        weights = scenario.defaults.weights | self._extras | (fit.weights if fit else {})
        v = (fit or scenario.defaults).v
        if reader.is_known:
            with_interest = {"interest": scenario.added_interest} | weights
            return BaseWeights(_moved(with_interest, learned, tuned.gain), "learned", v)
        if scenario.fallbacks:  # a stranger's list is the catalogue's leading articles, whatever others prefer
            weights = {name: abs(weight) for name, weight in weights.items()}
        return BaseWeights(weights, "tuned" if fit else "default", v)


def settled(case: Case) -> Weighting:
    """Adjust the weights to the candidates: a criterion that none has takes no weight, and a clear query takes more."""
    plan, weighting = case.plan, case.plan.weighting
    if not case.features or plan.corpus.settings.method == "paper":
        return weighting
    weights, notes = weighting.weights, weighting.notes
    idle = [name for name, weight in weights.items() if weight and not np.count_nonzero(case.measures[name].values)]
    if idle:
        weights = weights | dict.fromkeys(idle, 0.0)
        if (heir := plan.scenario.stand_in) and weights.get(heir):  # as if the catalogue had no data for them
            weights[heir] += sum(weighting.weights[name] for name in idle if name in weighting.optional)
        weights = normalised(weights)
        if not any(weights.values()):
            weights["similarity"] = 1.0
        if weighting.source in ("request", "stated"):
            notes = [*notes, f"Gave no weight to {', '.join(idle)}: no candidate has any."]
    if plan.scenario.is_search and weighting.source == "learned":
        share = SHARE_FOR_A_CLEAR_QUERY * _clarity(case.candidates.scores, plan.request.t)
        weights = {name: weight * (1 - share) for name, weight in weights.items()}
        weights["similarity"] += share
    return weighting._replace(weights=weights, notes=notes)


def _moved(defaults: Mapping[str, float], learned: Learned, gain: float) -> Weights:
    """Move the defaults by a reader's offset and trust. A criterion that the defaults switch off stays off."""
    return {
        name: weight and weight * learned.trust.get(name, 1) + gain * learned.weights.get(name, 0)
        for name, weight in normalised(defaults).items()
    }


def _clarity(scores: Floats, t: int) -> float:
    """Rate a query from 0 to 1. Articles that do not match at all say nothing about it."""
    best_first = sorted(filter(None, scores.tolist()), reverse=True)[:t]
    if not best_first:
        return 0.0
    best, middle = best_first[:BEST_MATCHES], len(best_first) // 2
    median = (best_first[middle] + best_first[~middle]) / 2
    fall: float = 1 - median * len(best) / sum(best)
    return min(max((fall - VAGUE) / (CLEAR - VAGUE), 0), 1)
