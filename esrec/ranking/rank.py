"""Decides the order of the candidates: VIKOR's, and then the few rules that override it."""

from collections import Counter, deque
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import numpy as np

from esrec.ranking.alvectors import ALVectors
from esrec.ranking.content import topic_of_each
from esrec.ranking.plan import NO_TOPIC, Candidates, Case, Plan, Reader, Weighting
from esrec.ranking.vikor import Ranking, vikor
from esrec.ranking.weights import settled
from esrec.types.text import title_key
from esrec.types.vectors import NO_KEY, Flags, SparseVector, key_of

FLOOR = 0.25  # of the second best score for words; the best may be a copy of what was asked for
TOPICS_DUE = 0.8  # of its share, which each topic is sure of
RUN, MOST_IN_A_RUN = 10, 7  # places, and how many of them one author or book may take


@dataclass(slots=True)
class Ranked:
    case: Case
    weighting: Weighting  # as it was used
    ranking: Ranking  # with a column for each of those weights
    order: list[int]  # rows of the candidates, best first
    teams: Mapping[int, int] = field(default_factory=dict)  # in an experiment, whose pick each row is

    def top(self, k: int) -> list[str]:
        return [self.case.features.ids[row] for row in self.order[:k]]


def rank(plan: Plan, reader: Reader, candidates: Candidates, features: ALVectors) -> Ranked:
    """Rank the candidates. This is a pure function: every interface of esrec, and the tuner, gets its order here."""
    return arrange(measure(plan, reader, candidates, features))


def measure(plan: Plan, reader: Reader, candidates: Candidates, features: ALVectors) -> Case:
    """Measure the weighted criteria. Similarity is measured even at weight 0, because it gives the content order."""
    corpus, weights = plan.corpus, plan.weighting.weights
    raw = corpus.indicators_of(features, reader.profile.library)
    exact = _exact_rows(plan, candidates, features)
    case = Case(plan, reader, candidates, features, raw, corpus.scale.filled(raw, weights), exact)
    for criterion in plan.criteria:
        if criterion.name in weights or criterion.name == "similarity":
            case.measures[criterion.name] = criterion.measure(case)
    if plan.scenario.similar_to == "reader" and features:
        case.topics = topic_of_each(case)
    return case


def arrange(case: Case) -> Ranked:
    weighting = settled(case)
    values = np.array([case.measures[name].values for name in weighting.weights])
    ranking = vikor(values.T, list(weighting.weights.values()), weighting.v)
    order: list[int] = ranking.order.tolist()
    for rule in case.plan.scenario.rules if order else ():
        order = RULES[rule](case, weighting, order)
    if any(case.candidates.tiers):
        order = sorted(order, key=case.candidates.tiers.__getitem__)
    return Ranked(case, weighting, ranking, order)


def _exact_rows(plan: Plan, candidates: Candidates, features: ALVectors) -> list[int]:
    query = (plan.request.query or "").strip()
    if not query or "known items" not in plan.scenario.rules:
        return []
    is_exact = features.titles == key_of(title_key(query))
    if candidates.named:
        is_exact |= [id in candidates.named for id in features.ids]
    elif candidates.is_portals and " " not in query:
        is_exact |= features.names.dot(SparseVector.of({plan.request.doi or query: 1})) > 0
    rows: list[int] = is_exact.nonzero()[0].tolist()
    return rows


def _barely_matching(case: Case, weighting: Weighting) -> Flags:
    """Find the candidates whose words hardly match, and which nothing else shows to be related.

    Citations and readers can show that an article is related to others, but not that it answers a query.
    """
    similarity, scenario = case.measures["similarity"], case.plan.scenario
    words = similarity.values if scenario.similar_to == "reader" else np.asarray(similarity.indicators["score"])
    is_weak: Flags = words < FLOOR * np.sort(words)[-2:][0]
    weighted = [] if scenario.is_search else [case.measures[name] for name, w in weighting.weights.items() if w]
    for evidence in (similarity, *weighted):
        if evidence.is_related is not None:
            is_weak &= ~evidence.is_related
    return is_weak


def _floor(case: Case, weighting: Weighting, order: list[int]) -> list[int]:
    """Keep what barely matches below all that matches well."""
    is_weak = _barely_matching(case, weighting)
    return sorted(order, key=is_weak.tolist().__getitem__) if np.count_nonzero(is_weak) else order


def _known_items(case: Case, weighting: Weighting, order: list[int]) -> list[int]:
    """Put first the article that the query names, and then those of the author that it names."""
    if not (first := set(case.first_rows)):
        return order
    return sorted(order, key=lambda row: (row not in case.exact, row not in first))


def _topics(case: Case, weighting: Weighting, order: list[int]) -> list[int]:
    """Give each of the reader's topics its due, at every length of the list."""
    shares = [topic.share for topic in case.reader.profile.learned.topics]
    if len(shares) < 2 or weighting.weights["similarity"] <= 0:
        return order
    topic_of = case.topics
    waiting = [deque(row for row in order if topic_of[row] == topic) for topic in range(len(shares))]
    placed: dict[int, None] = {}
    given, by_rank = [0] * len(shares), iter(order)
    while any(waiting):
        owed = [TOPICS_DUE * share * (len(placed) + 1) - count for share, count in zip(shares, given, strict=True)]
        behind = [topic for topic, rows in enumerate(waiting) if rows and owed[topic] >= 0.5]
        is_first = not placed
        if behind and not is_first:
            row = waiting[max(behind, key=owed.__getitem__)][0]
        else:
            row = next(row for row in by_rank if row not in placed)
        placed[row] = None
        if (topic := topic_of[row]) != NO_TOPIC:
            waiting[topic].popleft()
            given[topic] += 1
    return [*placed, *(row for row in by_rank if row not in placed)]


def _variety(case: Case, weighting: Weighting, order: list[int]) -> list[int]:
    """Let no author or book fill a run of the list, where other good matches wait."""
    features = case.features
    authors, starts, books = features.authors.keys.tolist(), features.authors.starts.tolist(), features.books.tolist()
    ends = [*starts[1:], len(authors)]
    commonest = np.unique(np.append(features.authors.keys, features.books), return_counts=True)
    prolific = set(commonest[0][commonest[1] > MOST_IN_A_RUN].tolist()) - {NO_KEY}
    if not prolific:
        return order
    is_weak = _barely_matching(case, weighting)
    waiting, varied = [row for row in order if not is_weak[row]], list[int]()
    while waiting:
        run, taken = list[int](), Counter[float]()
        for row in waiting:
            makers = prolific.intersection([*authors[starts[row] : ends[row]], books[row]])
            if all(taken[maker] < MOST_IN_A_RUN for maker in makers):
                run.append(row)
                taken.update(makers)
                if len(run) == RUN:
                    break
        varied += run
        waiting = [row for row in waiting if row not in run]
    return varied + [row for row in order if is_weak[row]]


RULES: dict[str, Callable[[Case, Weighting, list[int]], list[int]]] = {
    "variety": _variety,
    "floor": _floor,
    "topics": _topics,
    "known items": _known_items,
}
