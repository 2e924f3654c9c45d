"""The AUVector: one weight per criterion, as people state it."""

import math
from collections.abc import Collection, Mapping
from difflib import get_close_matches
from numbers import Real
from typing import TypeAlias

from esrec.errors import InvalidRequest

Weights: TypeAlias = dict[str, float]
StatedWeights: TypeAlias = Mapping[str, float] | str

FOR_QUERY = {"similarity": 0.7, "authority": 0.12, "popularity": 0.1, "recentness": 0.08}
FOR_READER = {
    "similarity": 0.22,
    "authority": 0.02,
    "popularity": 0.08,
    "recentness": 0.12,
    "coread": 0.47,
    "links": 0.09,
}
PRESETS: dict[str, Weights] = {
    "balanced": {"similarity": 0.4, "authority": 0.2, "popularity": 0.2, "recentness": 0.2},
    "latest": {"similarity": 0.45, "authority": 0.05, "recentness": 0.5},
    "classics": {"similarity": 0.35, "authority": 0.3, "recentness": -0.35},
    "authoritative": {"similarity": 0.4, "authority": 0.55, "popularity": 0.05},
    "popular": {"similarity": 0.4, "authority": 0.05, "popularity": 0.55},
    "content": {"similarity": 1.0},
}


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


def with_query(weights: Weights) -> Weights:
    """A reader who asks for something wants that first: it gets half the weight, and their habits the rest."""
    halved = {name: weight / 2 for name, weight in normalised(weights).items()}
    return halved | {"similarity": halved.get("similarity", 0) + 0.5}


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
