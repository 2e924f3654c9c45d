"""Decide the order of the candidates: VIKOR's, and then the few rules that override it."""

import math
from array import array
from collections import Counter, deque
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from esrec.ranking.alvectors import ALVectors
from esrec.ranking.plan import Candidates, Case, Plan, Reader, Weighting
from esrec.ranking.topics import affinities, good_matches, topic_of_each
from esrec.ranking.vikor import Ranking, vikor
from esrec.ranking.weights import settled
from esrec.types.text import title_key
from esrec.types.vectors import NO_KEY, Flags, SparseVector, key_of

FLOOR = 0.25  # of the second best score for words; the best may be a copy of what was asked for
TOPICS_DUE = 0.8  # of its share, which each topic is sure of
LEAST_OWED = 0.8  # of a place, before a topic's best is moved up into it
RULED_PLACES = 40  # which the rules for topics and variety look after
RUN, MOST_IN_A_RUN = 10, 7  # places, and how many of them one author or book may take


@dataclass(slots=True)
class Ranked:
    case: Case
    weighting: Weighting  # as it was used
    ranking: Ranking  # with a column for each of those weights
    order: list[int]  # rows of the candidates, best first
    teams: Mapping[int, int] = field(default_factory=dict)  # in an experiment, whose pick each row is

    def top(self, k: int) -> list[str]:
        return [self.case.features.library_ids[row] for row in self.order[:k]]


def rank(plan: Plan, reader: Reader, candidates: Candidates, features: ALVectors) -> Ranked:
    """Rank the candidates. This is a pure function: every interface of esrec, and the tuner, gets its order here."""
    return arrange(measure(plan, reader, candidates, features))


def measure(plan: Plan, reader: Reader, candidates: Candidates, features: ALVectors) -> Case:
    """Measure the weighted criteria. Similarity is measured even at weight 0, because it gives the content order."""
    corpus, weights = plan.corpus, plan.weighting.weights
    raw = corpus.indicators_of(features, reader.profile.library if plan.request.user else None)
    exact = _exact_rows(plan, candidates, features)
    case = Case(plan, reader, candidates, features, raw, corpus.scale.filled(raw, weights), exact)
    for criterion in plan.criteria:
        if criterion.name in weights or criterion.name == "similarity":
            case.measures[criterion.name] = criterion.measure(case)
    if plan.scenario.similar_to == "reader" and features:
        case.affinities = affinities(reader, features, corpus, candidates.followed)
        case.topics = topic_of_each(case)
        case.good_matches = good_matches(case).tolist() if plan.is_alert else ()
    return case


def arrange(case: Case) -> Ranked:
    weighting = settled(case)
    values = np.array([case.measures[name].values for name in weighting.weights])
    ranking = vikor(values.T, list(weighting.weights.values()), weighting.v)
    order: list[int] = ranking.order.tolist()
    for rule in case.plan.scenario.rules if order else ():
        order = RULES[rule](case, weighting, order)
    return Ranked(case, weighting, ranking, order)


def _exact_rows(plan: Plan, candidates: Candidates, features: ALVectors) -> list[int]:
    query = (plan.request.query or "").strip()
    if not query or "known items" not in plan.scenario.rules:
        return []
    is_exact = features.titles == key_of(title_key(query))
    if candidates.named:
        is_exact |= [id in candidates.named for id in features.ids]
    elif candidates.is_portals and " " not in query:
        is_exact |= features.names.dot(SparseVector.of(dict.fromkeys(plan.request.dois or [query], 1))) > 0
    rows: list[int] = is_exact.nonzero()[0].tolist()
    return rows


def _barely_matching(case: Case, weighting: Weighting) -> Flags:
    """Find the candidates whose words hardly match, and which nothing else shows to be related.

    Citations and readers can show that an article is related to others, but not that it answers a query.
    """
    similarity, scenario = case.measures["similarity"], case.plan.scenario
    words = similarity.values if scenario.similar_to == "reader" else np.asarray(similarity.indicators["score"])
    best_two = np.sort(words[words > 0])[-2:]
    is_weak: Flags = words < FLOOR * min(best_two, default=0)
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
    """Put first the article that the query names, then those of the author that it names, then what it recalls."""
    first, recalled, ids = set(case.first_rows), case.candidates.recalled, case.features.ids
    if not first and not recalled:
        return order
    return sorted(order, key=lambda row: (row not in case.exact, row not in first, recalled.get(ids[row], math.inf)))


def _topics(case: Case, weighting: Weighting, order: list[int]) -> list[int]:
    """Give each of the reader's topics its due, at every length of the list's first pages."""
    dues = [TOPICS_DUE * topic.share for topic in case.reader.profile.learned.topics]
    if len(dues) < 2 or weighting.weights["similarity"] <= 0:
        return order
    waiting = [deque[int]() for _ in range(len(dues) + 1)]  # the last is for `NO_TOPIC`
    for row in order:
        waiting[case.topics[row]].append(row)
    placed: dict[int, None] = {}
    given = [0] * len(waiting)
    by_rank = (row for row in order if row not in placed)
    for place in range(1, min(len(order), RULED_PLACES) + 1):
        owed, topic = max(
            (due * place - given[topic] if waiting[topic] else 0, topic) for topic, due in enumerate(dues)
        )
        if place == 1 or owed < LEAST_OWED:
            topic = case.topics[next(by_rank)]
        placed[waiting[topic].popleft()] = None
        given[topic] += 1
    return [*placed, *by_rank]


def _good_matches(case: Case, weighting: Weighting, order: list[int]) -> list[int]:
    """Put what suits the reader before the rest of what is new, so that one place marks where it ends."""
    return sorted(order, key=lambda row: not case.good_matches[row]) if case.good_matches else order


def _variety(case: Case, weighting: Weighting, order: list[int]) -> list[int]:
    """Let no author or book fill ten places in a row of the list's first pages, where other good matches wait."""
    rows, books = case.features.rows, case.features.books.tolist()

    def makers(chosen: Sequence[int]) -> list[float]:
        authors = array("I", b"".join([rows[row].authors for row in chosen]))
        return [key for key in (*authors, *map(books.__getitem__, chosen)) if key != NO_KEY]

    if max(Counter(makers(order[:RULED_PLACES])).values(), default=0) <= MOST_IN_A_RUN:
        return order
    is_weak = _barely_matching(case, weighting).tolist()
    waiting, varied = [row for row in order if not is_weak[row]], list[int]()
    while waiting and len(varied) < RULED_PLACES:
        run, taken = list[int](), Counter[float]()
        for row in waiting:
            if len(run) == RUN:
                break
            own = makers([row])
            if all(taken[maker] < MOST_IN_A_RUN for maker in own):
                run.append(row)
                taken.update(own)
        varied += run
        waiting = [row for row in waiting if row not in run]
    return [*varied, *waiting, *(row for row in order if is_weak[row])]


RULES: dict[str, Callable[[Case, Weighting, list[int]], list[int]]] = {
    "variety": _variety,
    "floor": _floor,
    "topics": _topics,
    "good matches": _good_matches,
    "known items": _known_items,
}
