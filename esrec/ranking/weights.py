"""The built-in weights, and how a reader's habits move them."""

from collections.abc import Mapping

from esrec.model.weights import Weights, normalised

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


def with_query(weights: Weights) -> Weights:
    """A reader who asks for something wants that first: it gets half the weight, and their habits the rest."""
    halved = {name: weight / 2 for name, weight in normalised(weights).items()}
    return halved | {"similarity": halved.get("similarity", 0) + 0.5}


def leaned(defaults: Weights, lean: Mapping[str, float], gain: float) -> Weights:
    """A criterion that the defaults switch off stays off."""
    return {name: weight and weight + gain * lean.get(name, 0) for name, weight in normalised(defaults).items()}
