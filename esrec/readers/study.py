"""Learns a reader's interests, weights and preferences from the articles that count most."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from heapq import nlargest
from itertools import chain, islice
from operator import itemgetter
from typing import NamedTuple

from esrec.config import Learner
from esrec.ranking.terms import dot
from esrec.readers import learning
from esrec.readers.interests import Reading, learn_interests, marks_of_dislike
from esrec.types.auvector import Weights
from esrec.types.history import History, Verdict
from esrec.types.profile import Interest, Learned, Terms
from esrec.types.text import MAIN_TERMS, word_for

STUDIED_LIKES = 100
STUDIED_DISLIKES = 10
MOST_CITED = 1000
MOST_AUTHORS = 30


class Facts(NamedTuple):
    """What learning needs to know of one article."""

    terms: Terms
    text: str
    values: Mapping[str, float] = {}  # by numeric criterion
    categories: Mapping[str, Sequence[str]] = {}  # by categorical criterion
    references: Sequence[str] = ()
    doi: str | None = None
    authors: Sequence[str] = ()


def studied(history: History) -> list[Verdict]:
    """The part of a history that content and weights are learned from, oldest first."""
    return history.most_telling(STUDIED_LIKES, STUDIED_DISLIKES)


def learn(
    read: Sequence[tuple[Verdict, Facts]], stated: Mapping[str, Terms], learner: Learner, typical: Mapping[str, float]
) -> Learned:
    readings = [Reading(facts.terms, verdict.weight, _target(verdict)) for verdict, facts in read]
    interests = learn_interests(readings, stated, learner)
    examples = [learning.Example(facts.values, verdict.weight, _target(verdict)) for verdict, facts in read]
    if learner != "fitted":  # the paper's rules learn the weight of similarity too
        examples = [
            example._replace(values={**example.values, "similarity": _similarity(reading.terms, interests)})
            for example, reading in zip(examples, readings, strict=True)
        ]
    liked = [(verdict.weight, facts) for verdict, facts in read if verdict.weight > 0]
    cited = _heaviest(((facts.references, weight) for weight, facts in liked), MOST_CITED)
    citers = Counter(chain.from_iterable(facts.references for _, facts in liked))
    dislikes = [marks_of_dislike(reading.terms, interests) for reading in readings if reading.weight < 0]
    described = [facts for _, facts in liked] + [Facts(terms, text) for text, terms in stated.items()]
    return Learned(
        interests=interests,
        dislikes=list(filter(None, dislikes)),
        weights=_weights(examples, learner, typical),
        preferences=_preferences(read),
        cited=cited,
        citers={name: citers[name] for name in cited},
        authors=_heaviest(((facts.authors, weight) for weight, facts in liked), MOST_AUTHORS),
        words=_words(interests, described),
        dois=_liked_dois(read),
    )


def _preferences(read: Sequence[tuple[Verdict, Facts]]) -> dict[str, dict[str, float]]:
    """By categorical criterion."""
    preferences = {}
    for name in sorted({name for _, facts in read for name in facts.categories}):
        weighted = [(facts.categories.get(name, ()), verdict.weight) for verdict, facts in read]
        preferences[name] = learning.preference(weighted)
    return preferences


def _liked_dois(read: Sequence[tuple[Verdict, Facts]]) -> dict[str, float]:
    """With their weights. One that is its article's id is in the history already."""
    liked = [(verdict, facts.doi) for verdict, facts in read if verdict.weight > 0]
    return {doi: verdict.weight for verdict, doi in liked if doi and doi != verdict.article}


def _heaviest(weighted: Iterable[tuple[Sequence[str], float]], count: int) -> Terms:
    totals: Terms = defaultdict(float)
    for names, weight in weighted:
        for name in names:
            totals[name] += weight
    return {name: round(total, 3) for name, total in nlargest(count, totals.items(), key=itemgetter(1, 0))}


def _words(interests: Sequence[Interest], described: Sequence[Facts]) -> dict[str, str]:
    """Each stem's word is taken from a text that has it."""
    words = {}
    for stem in (stem for interest in interests for stem in islice(interest.terms, MAIN_TERMS)):
        text = next((facts.text for facts in described if stem in facts.terms), "")
        words[stem] = word_for(stem, text) or stem
    return words


def _similarity(terms: Terms, interests: Sequence[Interest]) -> float:
    return max((dot(terms, interest.terms) for interest in interests), default=0.0)


def _target(verdict: Verdict) -> float:
    return (verdict.rating - 1) / 2 if verdict.action == "rate" else float(verdict.weight > 0)


def _weights(examples: Sequence[learning.Example], learner: Learner, typical: Mapping[str, float]) -> Weights:
    if not examples:
        return {}
    if learner == "fitted":
        return learning.leaning(examples, typical)
    if learner == "history":
        return learning.history_mean(examples)
    even = dict.fromkeys(("similarity", *typical), 1 / (len(typical) + 1))
    return (learning.rocchio if learner == "rocchio" else learning.widrow_hoff)(even, examples)
