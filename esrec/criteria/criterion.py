"""What a criterion is."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

from esrec.context import Context, Lookup
from esrec.ranking.candidates import Candidates
from esrec.ranking.vikor import Floats
from esrec.types.article import Article

NO_DATA = "the catalogue has no data for it"
NO_HISTORY = "there is no reading history to measure it by"

# From a candidate's row, and the articles of the page and of `Measure.mentions` by id, to sentences for a reader.
Reasons: TypeAlias = Callable[[int, Mapping[str, Article]], Iterable[str]]


class Measure(NamedTuple):
    """Each array or list has one entry per candidate."""

    values: Floats  # from 0 to 1
    indicators: Mapping[str, Floats | Sequence[Any]]  # the raw values that explain them; NaN or None where unknown
    reasons: Reasons | None = None
    mentions: Sequence[str | None] = ()  # the id of an article whose title the reasons need
    ties: NDArray[np.bool_] | None = None  # it is related, whatever its words


class Criterion(Protocol):
    name: str
    shown_unweighted: bool  # it costs so little that it is measured and explained even at weight 0

    @property
    def needs(self) -> Sequence[str | Lookup]:
        """What to fetch for each candidate: roles of the catalogue, and further searches."""

    def unavailable(self, context: Context) -> str | None:
        """Why it cannot be measured for this request."""

    def measure(self, context: Context, candidates: Candidates, earlier: Mapping[str, Measure]) -> Measure:
        """`earlier` holds the criteria before it in the line-up. Similarity is always one of them."""
