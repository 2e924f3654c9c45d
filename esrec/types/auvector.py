"""The AUVector (academic user vector) is what a reader cares about: one weight for each criterion."""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from numbers import Real
from typing import Literal, TypeAlias

from esrec.errors import InvalidRequest
from esrec.types.text import did_you_mean

PAPERS_CRITERIA = ("similarity", "authority", "popularity", "recentness")
AS_ON_THE_PAGE = {"relevance": "similarity", "recency": "recentness"}

Weights: TypeAlias = dict[str, float]
StatedWeights: TypeAlias = Mapping[str, float] | Sequence[float] | str
WeightsSource: TypeAlias = Literal["request", "stated", "learned", "tuned", "settings", "default"]


class AUVector(Mapping[str, float]):
    """Maps criteria to weights, whose magnitudes are scaled to sum to 1. A negative weight prefers low values.

    Args:
        *papers: The paper's four weights, in the order similarity, authority, popularity, recentness.
        **named: Weights by criterion. One that is left out weighs 0. `relevance` stands for `similarity`, and
            `recency` for `recentness`.

    Raises:
        InvalidRequest: A weight is no finite number or is given twice, or all are 0.

    Example:
        >>> AUVector(similarity=3, recentness=-1)
        AUVector(similarity=0.75, recentness=-0.25)
        >>> AUVector(0.5, 0.1, 0.025, 0.375).recentness
        0.375
    """

    __slots__ = ("_weights",)

    def __init__(self, /, *papers: float, **named: float) -> None:
        named = _by_own_names(named)
        in_order = _from_sequence(papers) if papers else {}
        if twice := sorted(in_order.keys() & named.keys()):
            raise InvalidRequest(f"The weight of {twice[0]} is given twice.", "weights")
        self._weights = normalised(_checked(in_order | named))

    def __getitem__(self, criterion: str) -> float:
        return self._weights[criterion]

    def __iter__(self) -> Iterator[str]:
        return iter(self._weights)

    def __len__(self) -> int:
        return len(self._weights)

    def __getattr__(self, criterion: str) -> float:
        criterion = AS_ON_THE_PAGE.get(criterion, criterion)
        if criterion == "_weights" or criterion not in (*PAPERS_CRITERIA, *self._weights):
            raise AttributeError(f"The AUVector has no weight for {criterion!r}.")
        return self._weights.get(criterion, 0.0)

    def __repr__(self) -> str:
        return f"AUVector({', '.join(f'{name}={weight:.3g}' for name, weight in self.items())})"


def parse_weights(stated: StatedWeights, criteria: Collection[str], presets: Mapping[str, Weights]) -> Weights:
    """Read an AUVector or other mapping, the paper's four numbers, a preset's name, or text such as "a=2,b=-1"."""
    if isinstance(stated, str):
        stated = presets.get(stated.strip()) or _from_text(stated, presets)
    elif isinstance(stated, tuple | list):
        stated = _from_sequence(stated)
    if not isinstance(stated, Mapping):
        raise InvalidRequest("Weights are an AUVector, a mapping from criteria to numbers, or a preset.", "weights")
    stated = _by_own_names(stated, criteria)
    for name in stated:
        if name not in criteria:
            hint = did_you_mean(name, [*criteria, *AS_ON_THE_PAGE])
            raise InvalidRequest(f"Unknown criterion {name!r}: use {', '.join(criteria)}.{hint}", "weights")
    return _checked(stated)


def normalised(weights: Mapping[str, float]) -> Weights:
    total = math.fsum(map(abs, weights.values())) or 1.0
    return {name: weight / total for name, weight in weights.items()}


def check_v(v: float) -> None:
    if not isinstance(v, float | Real) or not 0 <= v <= 1:
        raise InvalidRequest(f"v must lie between 0 and 1, not {v}.", "v")


def _by_own_names(weights: Mapping[str, float], criteria: Collection[str] = ()) -> Weights:
    """Read the page's names for criteria, unless the catalogue has criteria of its own by those names."""
    named: Weights = {}
    for given, weight in weights.items():
        name = given if given in criteria else AS_ON_THE_PAGE.get(given, given)
        if name in named:
            raise InvalidRequest(f"The weight of {name} is given twice.", "weights")
        named[name] = weight
    return named


def _checked(weights: Mapping[str, float]) -> Weights:
    for name, weight in weights.items():
        if not isinstance(weight, float | Real) or not abs(weight) < 1e300:
            raise InvalidRequest(f"The weight of {name} must be a finite number, not {weight!r}.", "weights")
    if not any(weights.values()):
        raise InvalidRequest("All weights are 0: give at least one criterion a weight.", "weights")
    return {name: float(weight) for name, weight in weights.items()}


def _from_sequence(numbers: Sequence[float]) -> Weights:
    if len(numbers) != len(PAPERS_CRITERIA):
        raise InvalidRequest(
            f"Unnamed weights are the paper's four ({', '.join(PAPERS_CRITERIA)}), not {len(numbers)}.", "weights"
        )
    return dict(zip(PAPERS_CRITERIA, numbers, strict=True))


def _from_text(text: str, presets: Collection[str]) -> Weights:
    weights = {}
    for pair in text.strip(", ").split(","):
        name, _, number = (part.strip() for part in pair.partition("="))
        if name in weights:
            raise InvalidRequest(f"The weight of {name} is given twice.", "weights")
        try:
            weights[name] = float(number)
        except ValueError:
            raise InvalidRequest(
                f"Cannot read {pair.strip()!r} as a weight: write similarity=2,recentness=-0.5, "
                f"or one of {', '.join(presets)}.",
                "weights",
            ) from None
    return weights
