"""List every criterion, and measure those of attributes, co-reading and citations."""

from collections.abc import Callable, Iterator, Mapping
from typing import TypeAlias

import numpy as np

from esrec.config import CriterionSettings, Settings
from esrec.ranking.content import interest, similarity
from esrec.ranking.plan import Case, Criterion, Measure, Page, Plan, Reader
from esrec.ranking.scaling import fill_missing, relative
from esrec.types.alvector import ALVector
from esrec.types.vectors import Floats, SparseVector

NO_DATA = "the catalogue has no data for it"
NO_HISTORY = "there is no reading history to measure it by"

NOTABLE = 0.2  # of the best co-read score
NEWCOMER_PLACE = 5
NEWCOMER_HALF_LIFE_MONTHS = 24
CLOSEST_READ, CLOSENESS_POWER = 20, 3  # the closest candidates, whose references count
CLOSEST_SHARE = 0.3
OFTEN = 2

Scorer: TypeAlias = Callable[[ALVector], float | None]


def criteria_of(settings: Settings) -> list[Criterion]:
    """List the criteria in the order that results show them. One in the settings replaces a built-in one."""
    own = [
        _categorical(name, mix.field, mix.prefer) if mix.field else _attribute(name, mix)
        for name, mix in settings.all_criteria.items()
    ]
    further = [
        Criterion("interest", interest, _without_topics),
        Criterion("coread", _coread, _without_coreaders),
        Criterion("links", _links, _without_references_or_likes),
        Criterion("cocited", _cocited, _without_references),
        Criterion("shared_references", _shared_references, _without_references_or_likes),
    ]
    if settings.method == "paper":
        further = []
    first = Criterion("similarity", similarity, _without_content, shown_unweighted=True)
    return [first, *own, *(criterion for criterion in further if criterion.name not in settings.criteria)]


def criterion_from(name: str, score: Scorer) -> Criterion:
    """Make a criterion of a user's function. Its scores are scaled from 0, or from the lowest, to the highest."""

    def measure(case: Case) -> Measure:
        raw = np.array(
            [score(case.features.alvector(row, case.attributes)) for row in range(len(case.features))], float
        )
        raw[~np.isfinite(raw)] = np.nan
        above = raw - np.fmin.reduce(raw, initial=0)
        values = above / (np.fmax.reduce(above, initial=0) or 1)
        return Measure(fill_missing(values, case.plan.weighting.weights[name]), {name: raw})

    return Criterion(name, measure)


def _attribute(name: str, mix: CriterionSettings) -> Criterion:
    shown = [*mix.indicators, *(["self_citations"] if "citations" in mix.indicators else [])]

    def measure(case: Case) -> Measure:
        return Measure(case.attributes[name], {key: case.raw[key] for key in shown if key in case.raw})

    def unavailable(plan: Plan, reader: Reader) -> str | None:
        return None if name in plan.corpus.scale.names else NO_DATA

    return Criterion(name, measure, unavailable, shown_unweighted=True)


def _categorical(name: str, field: str, stated: Mapping[str, float]) -> Criterion:
    """Score a field such as language or country by a stated or learned preference."""

    def preference(reader: Reader) -> Mapping[str, float]:
        return stated or reader.profile.learned.preferences.get(name, {})

    def measure(case: Case) -> Measure:
        liking = {category.casefold(): value for category, value in preference(case.reader).items()}
        cells = [row.details.categories.get(field, []) for row in case.features.rows]
        best = [max((liking.get(category.casefold(), 0.0) for category in cell), default=np.nan) for cell in cells]
        values = fill_missing(np.array(best), case.plan.weighting.weights[name])
        return Measure(values, {field: [cell or None for cell in cells]})

    def unavailable(plan: Plan, reader: Reader) -> str | None:
        if not plan.corpus.statistics.coverage.get(field):
            return NO_DATA
        return None if preference(reader) else NO_HISTORY

    return Criterion(name, measure, unavailable, shown_unweighted=True)


def _coread(case: Case) -> Measure:
    """Measure how strongly readers with overlapping libraries hold each article.

    An article that too few have read has an unknown score, not a zero one.
    """
    with_liked = case.candidates.coread
    scores = case.features.names.dot(case.reader.coread if with_liked is None else with_liked)
    is_coread = scores > 0
    ranked = np.sort(scores[is_coread])
    if not ranked.size:
        return Measure(scores, {"overlap": scores})
    is_unread = (case.raw["readers"] == 0) & ~is_coread
    estimates = ranked[-NEWCOMER_PLACE:][0] * _promise(case.measures["similarity"].values, case.raw.get("date"))

    def reasons(row: int, page: Page) -> Iterator[str]:
        if scores[row] >= NOTABLE * ranked[-1]:
            yield f"Often read with {case.plan.seeds.in_words()}"

    values = np.where(is_unread, estimates, scores) / ranked[-1]
    return Measure(values, {"overlap": np.where(is_unread, np.nan, scores)}, reasons, is_coread)


def _promise(similarity: Floats, dates: Floats | None) -> Floats:
    """Estimate from 0 to 1 how likely an unread article is to be read once it is known."""
    if dates is None or np.isnan(newest := np.fmax.reduce(dates)):
        return similarity**2
    freshness: Floats = np.fmax(np.exp2((dates - newest) / NEWCOMER_HALF_LIFE_MONTHS), 0)
    return similarity**2 * freshness


def _links(case: Case) -> Measure:
    """Measure how closely citations, in either direction, tie each article to the seed articles."""
    seeds, features = case.plan.seeds, case.features
    links = features.references.dot(seeds.liked_keys) + features.names.dot(seeds.cited_keys)

    def reasons(row: int, page: Page) -> Iterator[str]:
        if links[row]:
            packed, details = features.rows[row], features.rows[row].details
            if count := sum(seeds.citers.get(name, 0) for name in {packed.id, details.doi or packed.id, *packed.work}):
                yield f"Cited by {seeds.in_words(count)}"
            if count := sum(name in seeds.liked for name in details.references):
                yield f"Cites {seeds.in_words(count)}"

    return Measure(relative(np.log1p(links)), {"weighted_links": links}, reasons, links > 0)


def _cocited(case: Case) -> Measure:
    """Measure how often each article is cited along with the seed articles, and by the closest candidates."""
    features, similarity = case.features, case.measures["similarity"].values
    closest = (-similarity).argsort(kind="stable")[:CLOSEST_READ]
    their_references = [np.frombuffer(features.rows[row].references, np.uint32) for row in closest.tolist()]
    keys = np.concatenate([*their_references, np.empty(0, np.uint32)])
    closeness = (similarity[closest] ** CLOSENESS_POWER).repeat(features.references.lengths[closest])
    by_closest = features.names.dot(SparseVector.summed(keys, closeness))
    together = features.names.dot(case.candidates.cocited)
    values = (1 - CLOSEST_SHARE) * relative(np.log1p(together)) + CLOSEST_SHARE * relative(np.log1p(by_closest))

    def reasons(row: int, page: Page) -> Iterator[str]:
        names = features.names.keys[features.names.row(row)]
        if together[row] >= OFTEN:
            yield f"Often cited with {case.plan.seeds.in_words()}"
        elif by_closest[row] and (count := np.count_nonzero(keys == names[:, None])) >= OFTEN:
            yield f"Cited by {count} of the closest papers"

    indicators = {"cited_together": together, "cited_by_closest": by_closest}
    return Measure(relative(values), indicators, reasons, (together >= OFTEN) | (by_closest >= 1))


def _shared_references(case: Case) -> Measure:
    """Measure the cosine of each article's references with those of the seed articles."""
    seeds, references = case.plan.seeds, case.features.references
    weights = seeds.cited_keys.at(references.keys)
    counts = np.add.reduceat((weights > 0).astype(float), references.starts)
    cosines = np.add.reduceat(weights, references.starts) / np.sqrt(references.lengths)

    def reasons(row: int, page: Page) -> Iterator[str]:
        if counts[row] >= OFTEN:
            yield f"Shares {counts[row]:.0f} references with {seeds.in_words()}"

    return Measure(relative(cosines), {"shared": counts}, reasons, counts >= OFTEN)


def _without_topics(plan: Plan, reader: Reader) -> str | None:
    return None if reader.profile.learned.topics else NO_HISTORY


def _without_content(plan: Plan, reader: Reader) -> str | None:
    return _without_topics(plan, reader) if plan.scenario.similar_to == "reader" else None


def _without_coreaders(plan: Plan, reader: Reader) -> str | None:
    if not plan.seeds.liked:
        return NO_HISTORY
    return None if plan.corpus.counts.spans else "too few readers are recorded"


def _without_references(plan: Plan, reader: Reader) -> str | None:
    return None if plan.corpus.statistics.coverage.get("references") else NO_DATA


def _without_references_or_likes(plan: Plan, reader: Reader) -> str | None:
    return _without_references(plan, reader) or (None if plan.seeds.liked else NO_HISTORY)
