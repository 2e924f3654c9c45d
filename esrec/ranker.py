"""The second stage, shared by every way into esrec: whose weights apply, and the criteria of the candidates."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, TypeAlias

from esrec.engine.catalog import Catalog
from esrec.engine.profiles import ProfileStore
from esrec.ranking.candidates import Candidates
from esrec.ranking.criteria import Scoring
from esrec.ranking.learning import leaned
from esrec.ranking.pool import Pool
from esrec.ranking.profile import Defaults, Profile
from esrec.ranking.ties import Audience, Shelf, coread_scores, link_scores, looked_up, set_coread
from esrec.ranking.weights import (
    FOR_QUERY,
    FOR_READER,
    PRESETS,
    StatedWeights,
    Weights,
    normalised,
    parse_weights,
    with_query,
)

Source: TypeAlias = Literal["request", "stated", "learned", "tuned", "settings", "default"]


@dataclass
class Plan:
    """How one request will be ranked."""

    weights: Weights
    source: Source
    v: float
    scoring: Scoring
    audience: Audience
    profile: Profile
    notes: list[str]
    # What `coread` and `links` measure closeness to: the reader's library, or the liked articles.
    library: Mapping[str, float] = field(default_factory=dict)
    cited: Mapping[str, float] = field(default_factory=dict)
    dois: Mapping[str, float] = field(default_factory=dict)
    coread: dict[str, float] = field(default_factory=dict)


class Ranker:
    def __init__(self, catalog: Catalog, profiles: ProfileStore) -> None:
        self.catalog = catalog
        self.profiles = profiles
        self.settings = settings = catalog.settings
        self.criteria = ["similarity", *settings.all_criteria, "coread", "links"]
        self.presets = PRESETS | {name: parse_weights(w, self.criteria, {}) for name, w in settings.presets.items()}
        self._configured = self.parse(settings.weights) if settings.weights else {}
        self._extras = {name: c.weight for name, c in settings.criteria.items() if name not in FOR_QUERY}

    def parse(self, weights: StatedWeights) -> Weights:
        return parse_weights(weights, self.criteria, self.presets)

    def plan(
        self,
        asked: StatedWeights | None,
        v: float | None,
        profile: Profile,
        tuned: Defaults | None,
        feed: bool,
        seeded: bool = False,
    ) -> Plan:
        """A `feed` has no query or text; a `seeded` request has liked articles."""
        wanted, source = self._weights_of(asked, profile, tuned, feed)
        statistics, audience = self.catalog.survey.get().statistics, self.profiles.audience.get()
        scoring = Scoring(self.settings.all_criteria, statistics.spans | audience.spans, self.settings.scale)

        lacking = self._lacking(scoring, audience, profile, feed, seeded)
        dropped = {name: reason for name, reason in lacking.items() if wanted.get(name)}
        weights = {
            name: wanted.get(name, 0.0)
            for name in self.criteria
            if name not in lacking and (wanted.get(name) or name not in ("coread", "links"))
        }
        notes = [
            f"Dropped {', '.join(n for n in dropped if dropped[n] == reason)} and rescaled the rest: {reason}."
            for reason in dict.fromkeys(dropped.values())
        ]
        if not any(weights.values()):
            weights["similarity"] = 1.0
            notes.append("No weighted criterion is left, so the order is by content alone.")
        fitted_v = tuned.v if tuned and source in ("tuned", "learned") and self.settings.learner == "fitted" else 0.5
        v = next(value for value in (v, self.settings.v, fitted_v) if value is not None)
        plan = Plan(normalised(weights), source, v, scoring, audience, profile, notes)
        return replace(plan, library=profile.library, cited=profile.taste.cited, dois=profile.taste.dois)

    def weigh_shelves(self, plan: Plan, shelves: Sequence[Shelf]) -> None:
        settings = self.settings
        plan.coread = coread_scores(
            plan.library, shelves, plan.audience, settings.half_life_days, settings.min_coreaders
        )

    def pool(self, plan: Plan, candidates: Candidates) -> Pool:
        for name, counts in plan.audience.indicators.items():
            if name in plan.audience.spans:
                candidates.indicators[name] = looked_up(counts, candidates.ids)
        if "coread" in plan.weights:
            set_coread(candidates, plan.coread, self.settings.min_coreaders)
        if "links" in plan.weights:
            liked = {name: weight for name, weight in plan.library.items() if weight > 0}
            candidates.links = link_scores(candidates, {**liked, **plan.dois}, plan.cited)
        values = plan.scoring.values(candidates, plan.weights, plan.profile.taste.preferences)
        return Pool(candidates, plan.scoring, plan.weights, plan.v, values)

    def _weights_of(
        self, asked: StatedWeights | None, profile: Profile, tuned: Defaults | None, feed: bool
    ) -> tuple[Weights, Source]:
        if asked is not None:
            return self.parse(asked), "request"
        if profile.stated_weights:
            return profile.stated_weights, "stated"
        learned = profile.taste.weights
        if learned and self.settings.learner != "fitted":
            return learned, "learned"
        if self._configured:
            return leaned(self._configured, learned, Defaults.gain), "learned" if learned else "settings"
        if not feed and not learned:
            return FOR_QUERY | self._extras, "default"
        weights = leaned(
            FOR_READER | self._extras | (tuned.weights if tuned else {}), learned, (tuned or Defaults).gain
        )
        return weights if feed else with_query(weights), "learned" if learned else "tuned" if tuned else "default"

    def _lacking(
        self, scoring: Scoring, audience: Audience, profile: Profile, feed: bool, seeded: bool
    ) -> dict[str, str]:
        coverage = self.catalog.survey.get().statistics.coverage
        no_data, no_history = "the catalogue has no data for it", "there is no reading history to measure it by"
        lacking = {}
        for name, criterion in scoring.criteria.items():
            if not (coverage.get(criterion.field) if criterion.field else scoring.indicators_of(name)):
                lacking[name] = no_data
            elif criterion.field and not (criterion.prefer or profile.taste.preferences.get(name)):
                lacking[name] = no_history
        if feed and not profile.taste.interests:
            lacking["similarity"] = no_history
        if not seeded and not any(verdict.weight > 0 for verdict in profile.history):
            lacking |= dict.fromkeys(("coread", "links"), no_history)
        if audience.size < self.settings.min_coreaders or not audience.spans:
            lacking.setdefault("coread", "too few readers are recorded")
        if not coverage.get("references"):
            lacking.setdefault("links", no_data)
        return lacking
