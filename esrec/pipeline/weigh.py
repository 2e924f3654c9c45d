"""Stage 1: whose weights apply to a request, and which criteria can be measured for it."""

from collections import defaultdict
from collections.abc import Sequence

from esrec.config import STANDARD_CRITERIA, Settings
from esrec.context import Context, Weighting
from esrec.criteria.criterion import Criterion
from esrec.model.profile import Tuned
from esrec.model.weights import StatedWeights, Weights, WeightsSource, normalised, parse_weights
from esrec.ranking.weights import FOR_QUERY, FOR_READER, PRESETS, leaned, with_query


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

    def weighting(self, context: Context) -> Weighting:
        wanted, source = self._wanted(context)
        weights: Weights = {}
        dropped = defaultdict(list)
        for criterion in self._criteria:
            weight = wanted.get(criterion.name, 0.0)
            if not weight and not criterion.shown_unweighted:
                continue
            if not (reason := criterion.unavailable(context)):
                weights[criterion.name] = weight
            elif weight:
                dropped[reason].append(criterion.name)
        notes = [f"Dropped {', '.join(names)} and rescaled the rest: {reason}." for reason, names in dropped.items()]
        if not any(weights.values()):
            weights["similarity"] = 1.0
            notes.append("No weighted criterion is left, so the order is by content alone.")
        return Weighting(normalised(weights), source, self._v(context, source), notes)

    def _wanted(self, context: Context) -> tuple[Weights, WeightsSource]:
        profile = context.profile
        if context.request.weights is not None:
            return self.parse(context.request.weights), "request"
        if profile.stated_weights:
            return profile.stated_weights, "stated"
        if not profile.learned.weights:
            return self._catalogues(context, has_history=False)
        if self._settings.learner != "fitted":
            return profile.learned.weights, "learned"
        return self._catalogues(context, has_history=True)[0], "learned"

    def _catalogues(self, context: Context, has_history: bool) -> tuple[Weights, WeightsSource]:
        """The catalogue's weights for this kind of request, leaning the way that the reader does."""
        lean, tuned = context.profile.learned.weights, context.tuned or Tuned()
        if self._configured:
            return leaned(self._configured, lean, Tuned.gain), "settings"
        if context.kind != "reader" and not has_history:
            return FOR_QUERY | self._extras, "default"
        habits = leaned(FOR_READER | self._extras | tuned.weights, lean, tuned.gain)
        return habits if context.kind == "reader" else with_query(habits), "tuned" if context.tuned else "default"

    def _v(self, context: Context, source: WeightsSource) -> float:
        for stated in (context.request.v, self._settings.v):
            if stated is not None:
                return stated
        is_fitted = source in ("tuned", "learned") and self._settings.learner == "fitted"
        return context.tuned.v if context.tuned and is_fitted else 0.5
