"""Finds the candidates for one request. Every source goes through the same filters."""

from collections.abc import Collection, Mapping, Sequence
from itertools import islice

import numpy as np

from esrec.engine import queries
from esrec.engine.catalog import Catalog
from esrec.engine.connection import hits_of, is_partial
from esrec.engine.profiles import shelves_of
from esrec.errors import EngineError, InvalidRequest, MissingIndex
from esrec.model import Json
from esrec.ranking.candidates import Candidates
from esrec.ranking.interests import factor_for_turn, turns
from esrec.ranking.profile import Taste
from esrec.ranking.ties import Shelf
from esrec.request import Request

FILTERED_REACH = 20  # with a filter, look this many times further down a list of ids for ones that pass
LEADING = ("citations", "downloads", "views", "date")


class Retrieval:
    def __init__(self, catalog: Catalog, request: Request, banned: Collection[str], links: bool) -> None:
        self._catalog = catalog
        self._request = request
        self._banned = banned
        survey = catalog.survey.get()
        self._schema = schema = survey.schema
        self._columns = survey.columns(links)
        self._fetch = schema.fetching(self._columns)
        self._filters = [*catalog.visible, *queries.filters_of(schema, request)]
        self._bans = [queries.having(schema.roles["id"], banned)] if banned else []
        self._bans += [queries.named(schema, request.exclude)] if request.exclude else []
        self._hits: list[Json] = []
        self._ids: set[str] = set()
        self._scoring: Json = {"match_none": {}}
        self._interest_of: dict[str, int] = {}
        self._shares: list[float] = []
        self.shelves: list[Shelf] = []
        self.partial = False

    def by_query(self, query: Json, neighbours: tuple[str, Json] | None) -> None:
        self._scoring = query
        self._add(self._search([self._body(query)], neighbours)[0])

    def by_taste(self, taste: Taste, neighbours: tuple[str, Json] | None) -> None:
        """One query per interest, with scores scaled so that each gets its turn near the top."""
        asks = [queries.weighted_terms(self._schema, interest.terms, taste.dislikes) for interest in taste.interests]
        t = self._request.t
        sizes = [max(round(t * interest.share), min(t, self._request.k)) for interest in taste.interests]
        found = self._search([self._body(ask, size) for ask, size in zip(asks, sizes, strict=True)], neighbours)
        scores = [np.array([hit["_score"] for hit in hits]) for hits in found]
        factors = [
            factor_for_turn(scores[0], own, turn) for own, turn in zip(scores, turns(taste.interests), strict=True)
        ]
        scaled = [
            (hit | {"_score": hit["_score"] * factor}, interest)
            for interest, (hits, factor) in enumerate(zip(found, factors, strict=True))
            for hit in hits
        ]
        scaled.sort(key=lambda pair: -pair[0]["_score"])
        hits = [hit for hit, _ in scaled]
        for id, (_, interest) in zip(self._schema.ids(hits), scaled, strict=True):
            self._interest_of.setdefault(id, interest)
        self._add(hits)
        self._shares = [interest.share for interest in taste.interests]
        if asks:
            boosted = [{"bool": {"must": ask, "boost": factor}} for ask, factor in zip(asks, factors, strict=True)]
            self._scoring = asks[0] if len(asks) == 1 else {"dis_max": {"queries": boosted}}

    def by_ids(self, ranked: Mapping[str, float] | Sequence[str]) -> None:
        """The first `t` that pass the filters, each with its true similarity."""
        t = self._request.t
        reach = min(t * FILTERED_REACH, max(t, queries.MOST_TERMS)) if self._request.is_filtered else t
        wanted = [id for id in islice((id for id in ranked if id not in self._banned), reach) if id not in self._ids]
        if not wanted:
            return
        among = {"should": self._scoring, "filter": queries.having(self._schema.roles["id"], wanted)}
        [hits] = self._search([self._body({"bool": among}, len(wanted))])
        by_id = dict(zip(self._schema.ids(hits), hits, strict=True))
        self._add([by_id[id] for id in wanted if id in by_id][:t])

    def leading(self) -> None:
        """The most cited, most used and newest, for a reader of whom nothing is known."""
        fields = [self._schema.roles[name] for name in LEADING if name in self._columns]
        sorts = [
            {"sort": [{field.path: {"order": "desc", "unmapped_type": field.type}}]}
            for field in fields
            if field.doc_values
        ]
        everything = self._body({"constant_score": {"filter": {"match_all": {}}, "boost": 0}})
        for hits in self._search([everything | sort for sort in sorts or [{}]]):
            self._add(hits)

    def candidates(self) -> Candidates:
        found = self._schema.candidates(self._hits, self._columns)
        if len(self._shares) > 1:
            found.interests, found.shares = [self._interest_of.get(id) for id in found.ids], self._shares
        return found

    def __len__(self) -> int:
        return len(self._hits)

    def _add(self, hits: Sequence[Json]) -> None:
        for id, hit in zip(self._schema.ids(hits), hits, strict=True):
            if id and id not in self._ids:
                self._ids.add(id)
                self._hits.append(hit)

    def _body(self, query: Json, size: int | None = None) -> Json:
        query = queries.restricted(query, self._filters, self._bans)
        return {"query": query, "size": size or self._request.t, "track_total_hits": False, **self._fetch}

    def _search(self, bodies: Sequence[Json], neighbours: tuple[str, Json] | None = None) -> list[list[Json]]:
        requests = [(self._catalog.settings.index, body) for body in bodies] + ([neighbours] if neighbours else [])
        try:
            replies = self._catalog.connection.searches(requests) if requests else []
        except MissingIndex as error:
            if self._request.filter and f"'{self._catalog.settings.index}'" not in str(error):
                raise InvalidRequest("The filter looks terms up in an index that does not exist.", "filter") from None
            raise
        except EngineError as error:
            raise self._explained(error) from None
        self.partial |= any(map(is_partial, replies))
        if neighbours:
            self.shelves = shelves_of(replies.pop())
        return [hits_of(reply) for reply in replies]

    def _explained(self, error: EngineError) -> Exception:
        if "window is too large" in str(error):
            return InvalidRequest(
                f"t ({self._request.t:,}) is above the index's max_result_window (10,000 by default): lower t.", "t"
            )
        if "too_many" in str(error) or "maxClauseCount" in str(error):
            return InvalidRequest("The query has more words or filters than the engine allows: shorten it.", "query")
        if self._request.filter and error.status == 400:
            return InvalidRequest(f"{error} Check the filter.", "filter")
        return error
