"""The AUVector: one weight per criterion, as people state it."""

import math
from collections.abc import Collection, Mapping
from difflib import get_close_matches
from numbers import Real
from typing import Literal, TypeAlias

from esrec.errors import InvalidRequest

Weights: TypeAlias = dict[str, float]

StatedWeights: TypeAlias = Mapping[str, float] | str
WeightsSource: TypeAlias = Literal["request", "stated", "learned", "tuned", "settings", "default"]


def parse_weights(stated: StatedWeights, criteria: Collection[str], presets: Mapping[str, Weights]) -> Weights:
    """From a mapping, a preset's name, or text such as "similarity=2,recentness=-1"."""
    if isinstance(stated, str):
        stated = presets.get(stated.strip()) or _from_text(stated, presets)
    if not isinstance(stated, Mapping):
        raise InvalidRequest("Weights are a mapping from criteria to numbers, or a preset's name.", "weights")
    for name, weight in stated.items():
        if name not in criteria:
            hint = "".join(f" Did you mean '{close}'?" for close in get_close_matches(str(name), criteria, 1))
            raise InvalidRequest(f"Unknown criterion {name!r}: use {', '.join(criteria)}.{hint}", "weights")
        if not isinstance(weight, Real) or not abs(weight) < 1e300:
            raise InvalidRequest(f"The weight of {name} must be a finite number, not {weight!r}.", "weights")
    if not any(stated.values()):
        raise InvalidRequest("All weights are 0: give at least one criterion a weight.", "weights")
    return {name: float(weight) for name, weight in stated.items()}


def normalised(weights: Mapping[str, float]) -> Weights:
    total = math.fsum(map(abs, weights.values())) or 1.0
    return {name: weight / total for name, weight in weights.items()}


def check_v(v: float) -> None:
    if not isinstance(v, Real) or not 0 <= v <= 1:
        raise InvalidRequest(f"v must lie between 0 and 1, not {v}.", "v")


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
