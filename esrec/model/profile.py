"""All that is derived about one reader, and the defaults that are fitted to all of them."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple, TypeAlias

from esrec.model.weights import Weights

Terms: TypeAlias = dict[str, float]  # a weight for each


class Verdict(NamedTuple):
    article: str
    weight: float  # liking, shrunk by age; below 0 is a dislike
    action: str
    rating: int | None
    year: int  # 0 if the events have no time
    day: float  # since 1970


class Interest(NamedTuple):
    share: float
    terms: Terms


@dataclass
class Learned:
    interests: list[Interest] = field(default_factory=list)
    dislikes: list[list[str]] = field(default_factory=list)
    weights: Weights = field(default_factory=dict)  # for the `fitted` learner, a leaning from the defaults
    preferences: dict[str, Terms] = field(default_factory=dict)
    cited: Terms = field(default_factory=dict)  # by the library
    dois: Terms = field(default_factory=dict)  # of library articles whose id is not their DOI


@dataclass(frozen=True)
class Profile:
    user: str
    stated_weights: Weights = field(default_factory=dict)
    stated_interests: list[str] = field(default_factory=list)
    events: int = 0
    history: list[Verdict] = field(default_factory=list)
    learned: Learned = field(default_factory=Learned)
    built_for: str = ""  # the index and settings that the learned came from
    incomplete_at: int | None = None  # the catalogue's size then, if it lacked some of the articles

    @cached_property
    def library(self) -> dict[str, float]:
        return {verdict.article: verdict.weight for verdict in self.history}


@dataclass(frozen=True)
class Tuned:
    """What `esrec tune` stores for the catalogue."""

    weights: Weights = field(default_factory=dict)
    v: float = 0.5
    gain: float = 0.3  # how far a reader's leaning moves the weights


def heaviest(history: Iterable[Verdict], count: int) -> list[Verdict]:
    """The liked articles that count most."""
    liked = [verdict for verdict in history if verdict.weight > 0]
    # Sorting ties by the reversed id spreads the cut over a library that was imported with no dates.
    return sorted(liked, key=lambda verdict: (-verdict.weight, verdict.article[::-1]))[:count]
