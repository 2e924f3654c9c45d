"""All that is held on one reader beside their events, and the defaults that are fitted to all readers."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple, TypeAlias

from esrec.types.auvector import Weights
from esrec.types.history import History
from esrec.types.request import Use

Terms: TypeAlias = dict[str, float]  # a weight for each


class Interest(NamedTuple):
    share: float
    terms: Terms
    stated: str = ""  # the reader's own words, if they stated it


@dataclass(frozen=True)
class Learned:
    interests: list[Interest] = field(default_factory=list)
    dislikes: list[list[str]] = field(default_factory=list)
    weights: Weights = field(default_factory=dict)  # for the `fitted` learner, a leaning from the defaults
    preferences: dict[str, Terms] = field(default_factory=dict)
    cited: Terms = field(default_factory=dict)  # by the library
    citers: dict[str, int] = field(default_factory=dict)  # how many of its articles cite each of those
    dois: Terms = field(default_factory=dict)  # of library articles whose id is not their DOI
    authors: Terms = field(default_factory=dict)  # the commonest in the library
    words: dict[str, str] = field(default_factory=dict)  # for the stems of the main terms


@dataclass(frozen=True)
class Provenance:
    """What a profile was built from, which tells whether it still holds."""

    setup: str = ""  # the settings, the indices and roughly their size
    catalog: str = ""  # the catalogue's stamp
    articles: str = ""  # the stamp of the reader's own articles, where it has been taken


@dataclass(frozen=True)
class Profile:
    user: str

    # These cannot be rebuilt from events, so every rebuild carries them over.
    stated_weights: Weights = field(default_factory=dict)
    stated_interests: list[str] = field(default_factory=list)
    access: int = 0  # how often their tokens and feed address have been revoked
    erased: bool = False  # at some time

    event_ids: list[str] = field(default_factory=list)  # sorted; of the events that the rest comes from
    history: History = field(default_factory=History)
    awaited: list[str] = field(default_factory=list)  # names and title keys that no article has yet
    learned: Learned = field(default_factory=Learned)
    provenance: Provenance = field(default_factory=Provenance)

    @property
    def library(self) -> dict[str, float]:
        return self.history.weights

    @property
    def is_blank(self) -> bool:
        return not (self.history or self.stated_interests or self.stated_weights)


NOBODY = Profile("")  # of a request that names no reader


class Fit(NamedTuple):
    weights: Weights
    v: float


@dataclass(frozen=True)
class Tuned:
    """What `esrec tune` stores for the catalogue."""

    weights: Weights = field(default_factory=dict)  # for a reader's own list
    v: float = 0.5
    gain: float = 0.3  # how far a reader's leaning moves the weights
    others: dict[str, Fit] = field(default_factory=dict)  # by use

    def fit_for(self, use: Use) -> Fit | None:
        if use == "reader":
            return Fit(self.weights, self.v) if self.weights else None
        return self.others.get(use)

    def with_fit(self, use: Use, fit: Fit) -> "Tuned":
        if use == "reader":
            return replace(self, weights=fit.weights, v=fit.v)
        return replace(self, others={**self.others, use: fit})
