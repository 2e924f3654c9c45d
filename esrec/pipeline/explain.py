"""Stage 5: one page of the order, as hits that explain themselves."""

import math
from collections.abc import Mapping, Sequence
from operator import itemgetter
from typing import Any

import numpy as np

from esrec.pipeline.arrange import Ranked
from esrec.ranking.candidates import date_text
from esrec.ranking.vikor import Floats
from esrec.retrieval.known_item import KnownItem
from esrec.types.article import Article
from esrec.types.result import Hit, Score

MOST_REASONS = 3


def articles_needed(ranked: Ranked, rows: Sequence[int]) -> list[str]:
    """The page's, and those of the reader's library that its reasons mention."""
    mentioned = (measure.mentions[row] for measure in ranked.measures.values() if measure.mentions for row in rows)
    of_library = [id for id in mentioned if id and id in ranked.context.profile.library]
    return list(dict.fromkeys([*(ranked.candidates.ids[row] for row in rows), *of_library]))


def explain(ranked: Ranked, rows: Sequence[int], first_rank: int, articles: Mapping[str, Article]) -> list[Hit]:
    """An article that was removed or hidden since it was retrieved is left out."""
    ranking, exact = ranked.ranking, ranked.candidates.rows_from(KnownItem.name)
    content_ranks = np.argsort(np.argsort(-ranked.measures["similarity"].values, kind="stable")) + 1
    scores = {name: _scores(ranked, name, column, rows) for column, name in enumerate(ranked.context.weighting.weights)}
    hits, history = [], ranked.context.profile.history
    for place, row in enumerate(rows):
        id = ranked.candidates.ids[row]
        if id not in articles:
            continue
        hit = Hit(
            id=id,
            title=articles[id].get("title", ""),
            rank=first_rank + place,
            content_rank=content_ranks.item(row),
            q=ranking.q.item(row),
            s=ranking.s.item(row),
            r=ranking.r.item(row),
            criteria={name: column[place] for name, column in scores.items()},
            exact_match=row in exact,
            article=articles[id],
            reasons=_reasons(ranked, row, articles),
            feedback=next((v.feedback for v in map(history.get, [id, *articles[id].get("versions", ())]) if v), None),
        )
        hits.append(hit)
    return hits


def _reasons(ranked: Ranked, row: int, articles: Mapping[str, Article]) -> list[str]:
    """From the criteria that did most for the article."""
    weighted = [(weight, ranked.measures[name]) for name, weight in ranked.context.weighting.weights.items()]
    helping = [
        (weight * measure.values[row], measure.reasons)
        for weight, measure in weighted
        if weight > 0 and measure.reasons
    ]
    reasons = (reason for _, said in sorted(helping, key=itemgetter(0), reverse=True) for reason in said(row, articles))
    return list(dict.fromkeys(reasons))[:MOST_REASONS]


def _scores(ranked: Ranked, name: str, column: int, rows: Sequence[int]) -> list[Score]:
    measure, weight = ranked.measures[name], ranked.context.weighting.weights[name]
    shown = {key: _shown(key, raw, rows) for key, raw in measure.indicators.items()}
    values, regrets = measure.values[rows].tolist(), ranked.ranking.regret[rows, column].tolist()
    return [
        Score(value, weight, regret, dict(zip(shown, cells, strict=True)), missing=None in cells)
        for value, regret, *cells in zip(values, regrets, *shown.values(), strict=True)
    ]


def _shown(indicator: str, raw: Floats | Sequence[Any], rows: Sequence[int]) -> list[Any]:
    if not isinstance(raw, np.ndarray):
        return [raw[row] for row in rows]
    show = date_text if indicator == "date" else _number
    return [None if math.isnan(value) else show(value) for value in raw[rows].tolist()]


def _number(value: float) -> float:
    return int(value) if value.is_integer() else round(value, 9)
