"""The built-in weights, and how a reader's habits move them."""

from collections.abc import Mapping

from esrec.types.auvector import Weights, normalised
from esrec.types.profile import Fit
from esrec.types.request import Use

# Chosen on requests made from the training files of two public data sets: see docs/figures.md.
DEFAULTS: dict[Use, Fit] = {
    "search": Fit({"similarity": 0.76, "authority": 0.1, "popularity": 0.08, "recentness": 0.06}, v=1),
    "personal": Fit(
        {
            "similarity": 0.27,
            "authority": 0.03,
            "popularity": 0.08,
            "recentness": 0.18,
            "interest": 0.27,
            "coread": 0.13,
            "links": 0.04,
        },
        v=1,
    ),
    "text": Fit({"similarity": 0.5, "authority": 0.08, "popularity": 0.04, "recentness": 0.23, "cocited": 0.15}, v=1),
    "related": Fit(
        {
            "similarity": 0.31,
            "authority": 0.07,
            "popularity": 0.04,
            "recentness": 0.23,
            "links": 0.08,
            "cocited": 0.18,
            "shared_references": 0.09,
        },
        v=1,
    ),
    "reader": Fit(
        {
            "similarity": 0.13,
            "authority": 0.02,
            "popularity": 0.07,
            "recentness": 0.18,
            "interest": 0.23,
            "coread": 0.3,
            "links": 0.07,
        },
        v=1,
    ),
}
INTEREST_BESIDE_LIKENESS = 0.1  # where a known reader asks for related articles, or gives a text
PRESETS: dict[str, Weights] = {
    "balanced": {"similarity": 0.4, "authority": 0.2, "popularity": 0.2, "recentness": 0.2},
    "latest": {"similarity": 0.45, "authority": 0.05, "recentness": 0.5},
    "classics": {"similarity": 0.35, "authority": 0.3, "recentness": -0.35},
    "authoritative": {"similarity": 0.4, "authority": 0.55, "popularity": 0.05},
    "popular": {"similarity": 0.4, "authority": 0.05, "popularity": 0.55},
    "content": {"similarity": 1.0},
}


def with_query(weights: Weights, share: float) -> Weights:
    """Gives the query this share of all the weight, on top of what it has."""
    rest = {name: weight * (1 - share) for name, weight in weights.items()}
    return rest | {"similarity": rest["similarity"] + share}


def leaned(defaults: Weights, lean: Mapping[str, float], gain: float) -> Weights:
    """A criterion that the defaults switch off stays off."""
    return {name: weight and weight + gain * lean.get(name, 0) for name, weight in normalised(defaults).items()}
