"""Stage 1: whose weights apply to a request, and which criteria can be measured for it."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from esrec.config import STANDARD_CRITERIA, Settings
from esrec.context import Context, Weighting
from esrec.criteria.criterion import Criterion
from esrec.ranking.weights import DEFAULTS, INTEREST_BESIDE_LIKENESS, PRESETS, leaned
from esrec.types.auvector import StatedWeights, Weights, WeightsSource, normalised, parse_weights
from esrec.types.profile import Tuned
from esrec.types.request import Use

STATED_V = 0.5  # the paper's
KINDS_OF_LIKENESS = ("related", "text")  # for these, content stands in for citations that the catalogue lacks


class Wish(NamedTuple):
    weights: Weights
    source: WeightsSource
    v: float = STATED_V


class Weigher:
    def __init__(self, settings: Settings, criteria: Sequence[Criterion]) -> None:
        self._settings = settings
        self._criteria = criteria
        self.names = [criterion.name for criterion in criteria]
        self.presets = PRESETS | {name: parse_weights(w, self.names, {}) for name, w in settings.presets.items()}
        self._configured = self.parse(settings.weights) if settings.weights else {}
        self._extras = {name: mix.weight for name, mix in settings.criteria.items() if name not in STANDARD_CRITERIA}

    def parse(self, weights: StatedWeights) -> Weights:
        return parse_weights(weights, self.names, self.presets)

    def weighting(self, context: Context, instead: Weights | None = None) -> Weighting:
        wish = Wish(instead, "settings") if instead else self._wish(context)
        is_built_in = wish.source in ("default", "tuned", "learned") and not self._configured
        weights: Weights = {}
        dropped = defaultdict(list)
        for criterion in self._criteria:
            weight = wish.weights.get(criterion.name, 0.0)
            if not weight and not criterion.shown_unweighted:
                continue
            is_optional = is_built_in and not criterion.shown_unweighted  # nobody asked for it, so nobody is told
            if not (reason := criterion.unavailable(context)):
                weights[criterion.name] = weight
            elif is_optional and context.kind in KINDS_OF_LIKENESS:
                weights["similarity"] += weight
            elif weight and not is_optional:
                dropped[reason].append(criterion.name)
        notes = [f"Dropped {', '.join(names)} and rescaled the rest: {reason}." for reason, names in dropped.items()]
        if not any(weights.values()):
            weights["similarity"] = 1.0
            notes.append("No weighted criterion is left, so the order is by content alone.")
        v = next(v for v in (context.request.v, self._settings.v, wish.v) if v is not None)
        return Weighting(normalised(weights), wish.source, v, notes, normalised(wish.weights))

    def _wish(self, context: Context) -> Wish:
        profile, lean = context.profile, context.profile.learned.weights
        if context.request.weights is not None:
            return Wish(self.parse(context.request.weights), "request")
        if profile.stated_weights:
            return Wish(profile.stated_weights, "stated")
        if lean and self._settings.learner != "fitted":
            return Wish(lean, "learned")
        if self._configured:
            return Wish(leaned(self._configured, lean, Tuned.gain), "learned" if lean else "settings")
        return self._catalogues(context)

    def _catalogues(self, context: Context) -> Wish:
        """The tuned or built-in weights for this kind of request, leaning the way that the reader does."""
        learned, tuned = context.profile.learned, context.tuned or Tuned()
        is_known = bool(learned.weights or learned.interests or context.vectors.of_reader)
        use: Use = "personal" if context.kind == "search" and is_known else context.kind
        fit = tuned.fit_for(use)
        weights = DEFAULTS[use].weights | self._extras | (fit.weights if fit else {})
        if is_known and use in ("related", "text"):
            weights = {"interest": INTEREST_BESIDE_LIKENESS} | weights
        if use == "reader" and not is_known:  # their list is the catalogue's leading articles, whatever others prefer
            weights = {name: abs(weight) for name, weight in weights.items()}
        unleaned_source: WeightsSource = "tuned" if fit else "default"
        source = "learned" if is_known else unleaned_source
        return Wish(leaned(weights, learned.weights, tuned.gain), source, (fit or DEFAULTS[use]).v)
