"""The articles to be ranked, as columns, and the catalogue's statistics that scale them."""

from dataclasses import dataclass, field
from typing import NamedTuple

from esrec.ranking.compromise import Floats


@dataclass
class Candidates:
    """Each column has one entry per article, in retrieval order. NaN is a missing value."""

    ids: list[str]
    similarity: Floats
    indicators: dict[str, Floats]  # raw; `date` is in months since year 0
    categories: dict[str, list[list[str]]] = field(default_factory=dict)  # by field
    references: list[list[str]] | None = None
    dois: list[str | None] | None = None
    coread: Floats | None = None
    unread: frozenset[str] = frozenset()  # their `coread` is an estimate
    links: Floats | None = None
    interests: list[int | None] | None = None  # which of a reader's several interests found each
    shares: list[float] = field(default_factory=list)  # of those interests


class Span(NamedTuple):
    low: float
    high: float


@dataclass(frozen=True)
class Statistics:
    size: int
    spans: dict[str, Span]  # of the indicators that have data
    coverage: dict[str, float]  # share of articles that have each indicator or field
    typical: dict[str, float]  # mean value of each criterion


def months(year: int, month: int | None) -> float:
    """A date with no month counts as the middle of its year."""
    return 12 * year + (month - 1 if month else 5.5)


def date_text(value: float) -> str:
    year, month = divmod(value, 12)
    return f"{year:.0f}" if month % 1 else f"{year:.0f}-{month + 1:02.0f}"
