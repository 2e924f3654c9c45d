"""Candidates with their criteria: ready to be ranked by any weights, and to explain the outcome."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from esrec.model import Article, Json
from esrec.ranking.candidates import Candidates, date_text
from esrec.ranking.compromise import Floats, Ranking, vikor
from esrec.ranking.criteria import Scoring
from esrec.ranking.interests import with_seats
from esrec.ranking.weights import Weights
from esrec.result import Hit, Score


@dataclass(frozen=True)
class Pool:
    candidates: Candidates
    scoring: Scoring
    weights: Weights
    v: float
    values: Floats  # a row per entry of `weights`

    @cached_property
    def ranking(self) -> Ranking:
        return vikor(self.values.T, list(self.weights.values()), self.v)

    def order(self) -> list[int]:
        """VIKOR's, except that each of a reader's interests has a place in the top ten."""
        order: list[int] = self.ranking.order.tolist()
        if self.candidates.interests and self.weights["similarity"] > 0:
            return with_seats(order, self.candidates.interests, self.candidates.shares)
        return order

    def ranked_ids(self, k: int) -> list[str]:
        return [self.candidates.ids[row] for row in self.order()[:k]]

    def hits(
        self, rows: Sequence[int], first_rank: int, articles: dict[str, Article], exact: Sequence[int] = ()
    ) -> list[Hit]:
        """An article that was removed or hidden since it was retrieved is left out."""
        ranking, ids = self.ranking, self.candidates.ids
        content_ranks = np.argsort(np.argsort(-self.candidates.similarity, kind="stable")) + 1
        columns = zip(*(self._scores(column, name, rows) for column, name in enumerate(self.weights)), strict=True)
        figures = zip(*(x[rows].tolist() for x in (content_ranks, ranking.q, ranking.s, ranking.r)), strict=True)
        return [
            Hit(
                ids[row],
                article.get("title", ""),
                rank,
                place,
                q,
                s,
                r,
                dict(zip(self.weights, scores, strict=True)),
                row in exact,
                article,
            )
            for rank, (row, scores, (place, q, s, r)) in enumerate(zip(rows, columns, figures, strict=True), first_rank)
            if (article := articles.get(ids[row])) is not None
        ]

    def _scores(self, column: int, name: str, rows: Sequence[int]) -> Iterator[Score]:
        raw = self._raw(name, rows)
        values, regrets = self.values[column][rows].tolist(), self.ranking.regret[:, column][rows].tolist()
        for value, regret, *cells in zip(values, regrets, *raw.values(), strict=True):
            yield Score(value, self.weights[name], regret, dict(zip(raw, cells, strict=True)), None in cells)

    def _raw(self, name: str, rows: Sequence[int]) -> Json:
        candidates = self.candidates
        if name == "similarity":
            return {"score": candidates.similarity[rows].tolist()}
        if name == "links" and candidates.links is not None:
            return {"weighted_links": np.expm1(candidates.links[rows]).round(2).tolist()}
        if name == "coread" and candidates.coread is not None:
            return {
                "overlap": [
                    None if candidates.ids[r] in candidates.unread else float(candidates.coread[r]) for r in rows
                ]
            }
        if field := self.scoring.criteria[name].field:
            return {field: [candidates.categories[field][row] or None for row in rows]}
        keys = list(self.scoring.indicators_of(name))
        keys += ["self_citations"] if "citations" in keys and "self_citations" in candidates.indicators else []
        return {key: [_shown(key, value) for value in candidates.indicators[key][rows].tolist()] for key in keys}


def _shown(indicator: str, value: float) -> float | str | None:
    if math.isnan(value):
        return None
    if indicator == "date":
        return date_text(value)
    return int(value) if value.is_integer() else round(value, 3)
