"""The ALVector (academic literature vector) is what ranking knows of one article."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from esrec.types.vectors import Vector


@dataclass(frozen=True)
class ALVector:
    """Describes one article by its content and its attributes. `Recommender.alvector` returns one.

    Attributes:
        id: The article's id.
        content: The TF-IDF weight of each term of its title, abstract and keywords. The vector has unit length.
        attributes: A value from 0 to 1 for each numeric criterion that it has data for, such as `authority`.
        indicators: The raw numbers behind those, such as `citations`. `date` counts months since the year 0.
        authors: Its authors' names.
        references: The ids and DOIs that it cites.
        embedding: Its meaning as a unit vector, or None if it has not been embedded.
    """

    id: str
    content: Mapping[str, float] = field(repr=False)
    attributes: Mapping[str, float]
    indicators: Mapping[str, float] = field(default_factory=dict, repr=False)
    authors: Sequence[str] = field(default=(), repr=False)
    references: Sequence[str] = field(default=(), repr=False)
    embedding: Vector | None = field(default=None, repr=False, compare=False)
