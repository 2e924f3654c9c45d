"""All that is derived about one reader, and how their library turns into a taste."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from esrec.config import Learner
from esrec.ranking import learning
from esrec.ranking.history import Verdict, heaviest
from esrec.ranking.interests import Interest, Reading, Vector, dot, learn_interests, marks_of_dislike, unit
from esrec.ranking.weights import Weights

STUDIED_LIKES = 200
STUDIED_DISLIKES = 10
MOST_CITED = 1000


class Facts(NamedTuple):
    """What learning needs to know of one article."""

    terms: Vector
    values: Mapping[str, float] = {}  # by numeric criterion
    categories: Mapping[str, Sequence[str]] = {}  # by categorical criterion
    references: Sequence[str] = ()
    doi: str | None = None


@dataclass
class Taste:
    interests: list[Interest] = field(default_factory=list)
    dislikes: list[list[str]] = field(default_factory=list)
    weights: Weights = field(default_factory=dict)  # for the `fitted` learner, a leaning from the defaults
    preferences: dict[str, Vector] = field(default_factory=dict)
    cited: Vector = field(default_factory=dict)  # by the library
    dois: Vector = field(default_factory=dict)  # of library articles whose id is not their DOI


@dataclass
class Profile:
    user: str
    stated_weights: Weights = field(default_factory=dict)
    stated_interests: list[str] = field(default_factory=list)
    events: int = 0
    history: list[Verdict] = field(default_factory=list)
    taste: Taste = field(default_factory=Taste)
    built_for: str = ""  # the index and settings that the taste came from
    incomplete_at: int | None = None  # the catalogue's size then, if it lacked some of the articles

    @property
    def library(self) -> dict[str, float]:
        return {verdict.article: verdict.weight for verdict in self.history}


@dataclass(frozen=True)
class Defaults:
    """What `esrec tune` stores for the catalogue."""

    weights: Weights = field(default_factory=dict)
    v: float = 0.5
    gain: float = 0.3  # how far a reader's leaning moves the weights


def studied(history: Sequence[Verdict]) -> list[Verdict]:
    """The part of a history that content and weights are learned from, oldest first."""
    chosen = {*heaviest(history, STUDIED_LIKES), *[v for v in history if v.weight < 0][-STUDIED_DISLIKES:]}
    return [verdict for verdict in history if verdict in chosen]


def learn_taste(
    read: Sequence[tuple[Verdict, Facts]], stated: Sequence[Vector], learner: Learner, typical: Mapping[str, float]
) -> Taste:
    readings = [Reading(facts.terms, verdict.weight, _target(verdict)) for verdict, facts in read]
    interests = learn_interests(readings, stated, learner)
    examples = [
        learning.Example(
            {**facts.values, "similarity": max((dot(facts.terms, i.terms) for i in interests), default=0.0)},
            reading.weight,
            reading.target,
        )
        for reading, (_, facts) in zip(readings, read, strict=True)
    ]
    cited: Vector = defaultdict(float)
    for verdict, facts in read:
        for reference in facts.references if verdict.weight > 0 else ():
            cited[reference] += verdict.weight
    return Taste(
        interests=interests,
        dislikes=[marks for r in readings if r.weight < 0 and (marks := marks_of_dislike(r.terms, interests))],
        weights=_weights(examples, learner, typical),
        preferences={
            name: learning.preference([(facts.categories.get(name, ()), verdict.weight) for verdict, facts in read])
            for name in {name for _, facts in read for name in facts.categories}
        },
        cited={reference: round(cited[reference], 3) for reference in unit(cited, MOST_CITED)},
        dois={facts.doi: v.weight for v, facts in read if facts.doi and facts.doi != v.article and v.weight > 0},
    )


def _target(verdict: Verdict) -> float:
    return (verdict.rating - 1) / 2 if verdict.rating else float(verdict.weight > 0)


def _weights(examples: Sequence[learning.Example], learner: Learner, typical: Mapping[str, float]) -> Weights:
    if not examples:
        return {}
    if learner == "fitted":
        return learning.leaning(examples, typical)
    if learner == "history":
        return learning.history_mean(examples)
    even = dict.fromkeys(("similarity", *typical), 1 / (len(typical) + 1))
    return (learning.rocchio if learner == "rocchio" else learning.widrow_hoff)(even, examples)
