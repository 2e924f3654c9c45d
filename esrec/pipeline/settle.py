"""Adjusts the weights to the candidates that were found."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from esrec.context import Context, Weighting
from esrec.criteria.criterion import Measure
from esrec.ranking.candidates import Candidates
from esrec.ranking.vikor import Floats
from esrec.ranking.weights import with_query
from esrec.types.auvector import normalised

# A query's clarity is how far its median match falls below its best few. For one common word that is hardly at all.
BEST_MATCHES = 3
VAGUE, CLEAR = 0.3, 0.6
SHARE_FOR_A_CLEAR_QUERY = 0.6


def settled(context: Context, candidates: Candidates, measures: Mapping[str, Measure]) -> Weighting:
    weighting = context.weighting
    if not candidates.ids:
        return weighting
    idle = [name for name, weight in weighting.weights.items() if weight and not measures[name].values.any()]
    weights = normalised(weighting.weights | dict.fromkeys(idle, 0.0))
    if not any(weights.values()):
        weights["similarity"] = 1.0
    if context.kind == "search" and weighting.source == "learned":
        weights = with_query(weights, SHARE_FOR_A_CLEAR_QUERY * _clarity(candidates.words, context.request.t))
    notes = [f"Gave no weight to {', '.join(idle)}: no candidate has any."] if idle and weighting.is_stated else []
    return replace(weighting, weights=weights, notes=[*weighting.notes, *notes])


def _clarity(words: Floats, t: int) -> float:
    """From 0 to 1. Articles that do not match at all say nothing about it."""
    best_first = np.sort(words[words > 0])[::-1][:t]
    fall = 1 - np.median(best_first) / best_first[:BEST_MATCHES].mean() if best_first.size else 0.0
    return float(np.clip((fall - VAGUE) / (CLEAR - VAGUE), 0, 1))
