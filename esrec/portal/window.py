"""Decides which searches can be re-ranked, and builds the two requests that do it. It sends nothing.

The window request is the portal's own with lean hits, so its totals and aggregations are the engine's.
The page request is the portal's own, narrowed to the page's ids, so its hits are the engine's too.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from esrec.types.article import Json
from esrec.types.request import MAX_QUERY

Params = dict[str, str]

PASSED_THROUGH = {
    "scroll": "scrolling follows the engine's order",
    "pit": "a point in time follows the engine's order",
    "search_after": "search_after follows the engine's order",
    "slice": "slices follow the engine's order",
    "collapse": "collapsed hits stand for groups",
    "terminate_after": "terminate_after makes the hits depend on the page size",
    "profile": "a profile describes one request",
    "filter_path": "filter_path may remove the hits",
    "source": "the body is in the URL",
    "format": "the reply is not JSON",
    **dict.fromkeys(
        ("rescore", "knn", "rank", "retriever", "sub_searches", "search_pipeline", "ext"), "the engine re-ranks it"
    ),
}
EXTRA_FIELDS = ("fields", "docvalue_fields", "stored_fields", "script_fields")
OF_EACH_HIT = (
    *EXTRA_FIELDS,
    "_source",
    "_source_includes",
    "_source_excludes",
    "highlight",
    "explain",
    "version",
    "seq_no_primary_term",
)
OF_ALL_HITS = (
    "aggs",
    "aggregations",
    "suggest",
    "suggest_field",
    "suggest_text",
    "suggest_mode",
    "suggest_size",
    "track_total_hits",
    "rest_total_hits_as_int",
)
PLAIN = {
    "query",
    "q",
    "from",
    "size",
    "sort",
    "post_filter",
    "min_score",
    "timeout",
    "preference",
    "typed_keys",
    "request_timeout",
    *OF_ALL_HITS,
}
SCORE_STEP = 1e-6  # enough to survive rounding to a 32-bit float


class PassThrough(Exception):
    """The search goes to the engine as it is. The message says why."""


class PortalSearch(NamedTuple):
    body: Json
    params: Params
    endpoint: str = "_search"


@dataclass(frozen=True)
class Window:
    search: PortalSearch
    start: int
    end: int
    t: int
    score_at: int | None  # the place of `_score` in the sort, if there is one; what comes before it are tiers

    @classmethod
    def of(cls, search: PortalSearch, t: int) -> "Window":
        body, params, _ = search
        if not isinstance(body, dict):
            raise PassThrough("the body is not a JSON object")
        for key, reason in PASSED_THROUGH.items():
            if params.get(key, body.get(key)) not in (None, False, "false", "json"):
                raise PassThrough(reason)
        if "_none_" in str(params.get("stored_fields", body.get("stored_fields"))):
            raise PassThrough("the hits have no ids")
        if isinstance(query := body.get("query"), dict) and query.keys() & {"hybrid", "neural", "knn"}:
            raise PassThrough(PASSED_THROUGH["knn"])
        start, size = _number(search, "from", 0), _number(search, "size", 10)
        if not size:
            raise PassThrough("it asks for no hits")
        sort = _sort_keys(body.get("sort", [])) + _sort_keys(params["sort"].split(",") if "sort" in params else [])
        if sort and ("_score", "desc") not in sort:
            raise PassThrough("it is sorted by a field")
        if start >= t:
            raise PassThrough(f"the page lies past the first {t} hits")
        return cls(search, start, start + size, t, sort.index(("_score", "desc")) if sort else None)

    def on_replicas_of(self, preference: str) -> "Window":
        """Send both requests to the same replicas, unless the portal has a preference of its own."""
        return replace(self, search=self.search._replace(params={"preference": preference} | self.search.params))

    @property
    def needs_engine_ids(self) -> bool:
        """Tell whether hits must go by `_id`: inner hits need it, and a doc value would show in their `fields`."""
        return self._has(*EXTRA_FIELDS) or "inner_hits" in str(self.search.body)

    @property
    def wants_plain_hits(self) -> bool:
        """Tell whether each hit is just its source, so that nothing in it depends on the query."""
        body, params, _ = self.search
        return PLAIN.issuperset((*body, *params)) and not re.search("'(inner_hits|_name|percolate)'", str(body))

    def request(self, fetching: Json) -> PortalSearch:
        body, changes = self.search.body, {**fetching, "size": max(self.t, self.end)}
        if "fields" in body and "top_hits" in str(body):  # on Elasticsearch that aggregation inherits them
            changes["fields"] = body["fields"]
        return self._changed(OF_EACH_HIT, changes)

    def page_request(self, only: Json, count: int, id_field: str | None) -> PortalSearch:
        body = self.search.body
        changes: Json = {"size": min(2 * count, max(self.t, self.end)), "track_total_hits": False}
        if id_field:
            changes["docvalue_fields"] = [id_field]
        if self._has("highlight", "explain", "q"):  # these would show, or replace, a clause in the query
            changes["post_filter"] = {"bool": {"filter": [only, *filter(None, [body.get("post_filter")])]}}
        else:
            changes["query"] = {"bool": {"must": body.get("query", {"match_all": {}}), "filter": only}}
        return self._changed(OF_ALL_HITS, changes)

    def scores(self, hits: Sequence[Json]) -> list[float]:
        if self.score_at is not None and hits and "sort" in hits[0]:  # the engine drops a sort that is its default
            return [hit["sort"][self.score_at] for hit in hits]
        return [hit["_score"] for hit in hits]

    def tiers(self, hits: Sequence[Json]) -> list[int]:
        """Give each hit a number that rises with each change in what it is sorted by before its score."""
        if not self.score_at:
            return [0] * len(hits)
        keys = [hit["sort"][: self.score_at] for hit in hits]
        return list(map(keys.index, keys))

    def arrange(self, hits: Sequence[Json], ranking: list[int], scores: list[float]) -> list[int]:
        """Return the row for each place. `ranking` orders the first t rows, and later ones stay put.

        Each place keeps its score, so scores agree with the new order. Equal ones are nudged apart, in `scores`.
        """
        tiers = self.tiers(hits)
        if 0 < len(ranking) == self.t == len(hits):  # the next hit, on a later page, may have the same score
            scores[-1] += SCORE_STEP * max(scores[-1], 1)
        for place in range(min(len(ranking), len(hits) - 1), 0, -1):
            if scores[place - 1] <= scores[place] and tiers[place - 1] == tiers[place]:
                scores[place - 1] = scores[place] + SCORE_STEP * max(scores[place], 1)
        return [*ranking, *range(len(ranking), len(hits))]

    def rescored(self, hit: Json, score: float) -> Json:
        if hit.get("_score") is not None:
            hit["_score"] = score
        if self.score_at is not None and "sort" in hit:
            hit["sort"][self.score_at] = score
        return hit

    def _has(self, *keys: str) -> bool:
        return any(key in part for part in self.search[:2] for key in keys)

    def _changed(self, removed: Sequence[str], changes: Json) -> PortalSearch:
        dropped = {*removed, "from", "size"}
        body = {key: value for key, value in self.search.body.items() if key not in dropped}
        params = {key: value for key, value in self.search.params.items() if key not in dropped}
        return PortalSearch(body | changes, params)


def _number(search: PortalSearch, key: str, default: int) -> int:
    text = str(search.params.get(key, search.body.get(key, default)))
    if not (text.isascii() and text.isdigit() and len(text) < 10):
        raise PassThrough(f"`{key}` is not a whole number")
    return int(text)


def _sort_keys(sort: Any) -> list[tuple[str, str]]:
    """Return (field, order) pairs, with the order that `_score` has by default."""
    keys = []
    for entry in sort if isinstance(sort, list | tuple) else [sort]:
        if isinstance(entry, str):
            entry = {"_score": entry[7:] or "desc"} if entry.partition(":")[0] == "_score" else {entry: "asc"}
        if not isinstance(entry, dict):
            raise PassThrough("the sort is not understood")
        keys += [
            (name, str(how.get("order", "desc") if isinstance(how, dict) else how).lower())
            for name, how in entry.items()
        ]
    return keys


WITH_ONE_QUERY = ("multi_match", "query_string", "simple_query_string", "combined_fields")
WITH_ONE_FIELD = ("match", "match_phrase")
NOT_SCORING = ("filter", "must_not", "negative", "functions")


def typed_words(search: PortalSearch) -> str | None:
    """Return the words that a visitor typed, as far as the portal's search shows them."""
    text = search.params.get("q") or next(_texts(search.body.get("query")), None)
    return text if isinstance(text, str) and text.strip() and len(text) <= MAX_QUERY else None


def _texts(query: Any) -> Iterator[Any]:
    if isinstance(query, list | tuple):
        for clause in query:
            yield from _texts(clause)
    for kind, body in query.items() if isinstance(query, dict) else ():
        if kind in WITH_ONE_QUERY and isinstance(body, dict):
            yield body.get("query")
        elif kind in WITH_ONE_FIELD and isinstance(body, dict):
            yield from (value.get("query") if isinstance(value, dict) else value for value in body.values())
        elif kind not in NOT_SCORING:
            yield from _texts(body)
