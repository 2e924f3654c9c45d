"""Hold all that is kept on one reader beside their events, and the defaults that are fitted to all readers."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from esrec.errors import InvalidRequest
from esrec.types.auvector import Weights
from esrec.types.history import History
from esrec.types.query import ParsedQuery, parse_query
from esrec.types.vectors import NO_WEIGHTS, SparseVector, Vector

LEADING_WORDS = 3  # of a learned topic. Muting one of them mutes the topic


class Topic(NamedTuple):
    """Describes one thing that a reader is into: a group of their liked articles, or an interest that they stated."""

    share: float  # of their list; 0 if they have muted it
    words: Weights  # that find its articles, the heaviest first
    centre: bytes = b""  # of its articles' embeddings, a byte for each dimension
    stated: str = ""  # the reader's own words, if they stated it
    label: tuple[str, ...] = ()  # the words that people are shown

    @property
    def is_muted(self) -> bool:
        return not self.share

    @property
    def search(self) -> ParsedQuery:
        return parse_query(self.stated) if self.stated else ParsedQuery()

    @property
    def embedding(self) -> Vector | None:
        if not self.centre:
            return None
        vector = np.frombuffer(self.centre, np.int8).astype(np.float32)
        unit: Vector = vector / np.linalg.norm(vector)
        return unit


@dataclass(frozen=True)
class ReaderModel:
    """Scores an ALVector by a weighted sum of its terms, its embedding and its authors."""

    terms: SparseVector = field(default_factory=lambda: NO_WEIGHTS)
    authors: SparseVector = field(default_factory=lambda: NO_WEIGHTS)
    dense: bytes = b""  # 32-bit weights of the embedding's dimensions


@dataclass(frozen=True)
class Learned:
    """Holds what training made of a reader's history and stated interests."""

    model: ReaderModel = field(default_factory=ReaderModel)
    topics: list[Topic] = field(default_factory=list)
    disliked_words: list[str] = field(default_factory=list)
    weights: Weights = field(default_factory=dict)  # for the `fitted` learner, the reader's offset from the defaults
    trust: Weights = field(default_factory=dict)  # below 1 for an attribute that does not predict their ratings
    preferences: dict[str, Weights] = field(default_factory=dict)  # by categorical criterion
    cited: Weights = field(default_factory=dict)  # by the library
    citers: dict[str, int] = field(default_factory=dict)  # how many of its articles cite each of those
    dois: Weights = field(default_factory=dict)  # and other names by which the library's articles are cited
    authors: Weights = field(default_factory=dict)  # the commonest in the library
    exemplars: list[str] = field(default_factory=list)  # the liked articles that a reason may call a hit close to


class Provenance(NamedTuple):
    """Says what a profile was trained on, which tells whether it still holds."""

    setup: str = ""  # the settings and the embedding model. Under others, what was learned is of no use
    catalog: str = ""  # the catalogue's version
    articles: str = ""  # the version of the reader's own articles


@dataclass(frozen=True)
class Profile:
    user: str

    # These cannot be rebuilt from events, so every rebuild carries them over.
    stated_weights: Weights = field(default_factory=dict)
    stated_interests: list[str] = field(default_factory=list)
    access: int = 0  # how often their tokens and feed address have been revoked
    erased: float = 0  # when they last were, in seconds since 1970
    erasing: bool = False  # that erasure is not finished, so the events that are left count for nothing

    event_ids: list[str] = field(default_factory=list)  # sorted; of the events that the rest comes from
    history: History = field(default_factory=History)
    awaited: list[str] = field(default_factory=list)  # names and title keys that no article has yet
    learned: Learned = field(default_factory=Learned)
    provenance: Provenance = field(default_factory=Provenance)

    @property
    def library(self) -> dict[str, float]:
        return self.history.weights

    @property
    def searches(self) -> list[str]:
        """Return the stated interests that ask for something."""
        return [text for text in self.stated_interests if not parse_query(text).only_mutes]

    @property
    def muted(self) -> list[str]:
        """Return the words and phrases that the reader wants in no list."""
        return [words for query in self.mutes for words in query.unwanted_words]

    @property
    def mutes(self) -> list[ParsedQuery]:
        """Return the stated interests that only rule something out."""
        return [query for query in map(parse_query, self.stated_interests) if query.only_mutes]

    @property
    def is_blank(self) -> bool:
        return not (self.history or self.stated_interests or self.stated_weights)

    def interest_muting(self, number: int) -> str:
        """Return the interest that switches off a learned topic: its first leading word that no other topic has."""
        learned = {n: topic for n, topic in enumerate(self.learned.topics, 1) if not topic.stated and topic.label}
        if number not in learned:
            raise InvalidRequest(f"This reader has no learned topic number {number}.", "mute_topics")
        leading, others = (
            learned[number].label[:LEADING_WORDS],
            self.learned.topics[: number - 1] + self.learned.topics[number:],
        )
        word = min(leading, key=lambda word: any(word in topic.words for topic in others))
        return f'-"{word}"' if " " in word else f"-{word}"


class Fit(NamedTuple):
    weights: Weights
    v: float


@dataclass(frozen=True)
class Tuned:
    """Holds what `esrec tune` stores for the catalogue."""

    fits: dict[str, Fit] = field(default_factory=dict)  # by scenario
    gain: float = 0.3  # how far a reader's offset moves the weights

    def with_fit(self, scenario: str, fit: Fit) -> "Tuned":
        return replace(self, fits={**self.fits, scenario: fit})
