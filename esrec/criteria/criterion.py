"""What a criterion is."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Protocol

from esrec.context import Context
from esrec.ranking.candidates import Candidates
from esrec.ranking.vikor import Floats

NO_DATA = "the catalogue has no data for it"
NO_HISTORY = "there is no reading history to measure it by"


class Measure(NamedTuple):
    """Each array or list has one entry per candidate."""

    values: Floats  # from 0 to 1
    indicators: Mapping[str, Floats | Sequence[Any]]  # the raw values that explain them; NaN or None where unknown


class Criterion(Protocol):
    name: str
    shown_unweighted: bool  # it costs so little that it is measured and explained even at weight 0

    @property
    def needs(self) -> Sequence[str]:
        """The roles of the catalogue to fetch for each candidate."""

    def unavailable(self, context: Context) -> str | None:
        """Why it cannot be measured for this request."""

    def measure(self, context: Context, candidates: Candidates, earlier: Mapping[str, Measure]) -> Measure:
        """`earlier` holds the criteria before it in the line-up. Similarity is always one of them."""
