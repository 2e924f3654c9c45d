"""Decide which searches can be re-ranked, and build the two requests that do it. Nothing here sends them.

The window request is the portal's own with lean hits, so its totals and aggregations are the engine's.
The page request is the portal's own, narrowed to the page's ids, so its hits are the engine's too.
"""

import json
import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from esrec.types.article import Json
from esrec.types.identity import digest
from esrec.types.request import MAX_QUERY

Params = dict[str, str]

PASSED_THROUGH = {
    "scroll": "scrolling follows the engine's order",
    "pit": "a point in time follows the engine's order",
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
    "search_after",
    "post_filter",
    "min_score",
    "timeout",
    "preference",
    "typed_keys",
    "request_timeout",
    *OF_ALL_HITS,
}
DECIDING_THE_LIST = ("query", "q", "sort", "post_filter", "min_score", "index")
ENGINES_CURSOR = "search_after goes on from a page in the engine's order"
SCORE_STEP = 2**-20  # enough to survive rounding to a 32-bit float, and with more digits than one has


class PassThrough(Exception):
    """The search goes to the engine as it is. The message says why."""


class PortalSearch(NamedTuple):
    body: Any  # JSON, or the lines of an `_msearch`
    params: Params
    endpoint: str = "_search"


@dataclass(frozen=True)
class Window:
    search: PortalSearch
    start: int
    end: int
    t: int
    score_at: int | None  # the place of `_score` in the sort, if there is one; what comes before it are tiers
    cursor: Sequence[Any] = ()  # of a `search_after`. The page's place is then known only from the window's hits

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
        score_at, cursor = sort.index(("_score", "desc")) if sort else None, body.get("search_after") or ()
        if cursor and (start or not _is_esrecs(cursor, len(sort), score_at)):
            raise PassThrough(ENGINES_CURSOR)
        start = t if cursor else start  # at the furthest
        return cls(search, start, start + size, t, score_at, cursor)

    def list_key(self, *asker: object) -> str:
        """Name the list, alike for all its pages, and whatever order a portal writes its filters in."""
        body, params, _ = self.search
        deciding = repr([(body.get(key), params.get(key)) for key in DECIDING_THE_LIST])
        return digest(*asker, self.t, "".join(sorted(deciding.split("'"))))

    def at_cursor(self, hits: Sequence[Json]) -> "Window":
        """Find where a `search_after` goes on: below the place that has its score, whichever hit was shown there."""
        if not self.cursor or self.score_at is None:
            return self
        tier, score = list(self.cursor[: self.score_at]), self.cursor[self.score_at]
        scores = self.scores_of_places(hits)
        in_tier = [place for place, hit in enumerate(hits[: self.t]) if hit.get("sort", [])[: self.score_at] == tier]
        if not in_tier:
            raise PassThrough(ENGINES_CURSOR)
        start = in_tier[0] + sum(scores[place] >= score for place in in_tier)
        return replace(self, start=start, end=start + self.end - self.start)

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

    def whole_request(self) -> PortalSearch:
        """Return the portal's own request for all the window's hits, which needs nothing of esrec's."""
        return self._changed((), {"size": max(self.t, self.end)})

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

    def page_in(self, hits: Sequence[Json], ranking: Sequence[int]) -> list[int]:
        """Return the page's rows. `ranking` orders the first t within their tiers, and later ones stay put."""
        if self.score_at:
            ranking = sorted(ranking, key=self.tiers(hits).__getitem__)
        return [*ranking, *range(len(ranking), len(hits))][self.start : self.end]

    def scores_of_places(self, hits: Sequence[Json]) -> list[float]:
        """Return the score of each place, which it keeps whatever hit comes there. Equal ones are nudged apart.

        Where a score may come back as a cursor, all of the first t are nudged, to tell them from the engine's.
        """
        scores, tiers = self.scores(hits), self.tiers(hits)
        for place in reversed(range(min(self.t, len(hits)))):
            has_next = place + 1 < len(hits) and tiers[place + 1] == tiers[place]
            below = scores[place + 1] if has_next else -math.inf
            # The hit after the window, on a later page, may have the same score.
            if scores[place] <= below or self.score_at is not None or place + 1 == self.t:
                scores[place] = max(scores[place], below) + SCORE_STEP * max(scores[place], 1)
        return scores

    def show(self, reply: Json, page: Sequence[Json], scores: Sequence[float]) -> None:
        """Put a page's hits into the reply to the window's request."""
        found = reply["hits"]
        found["hits"] = list(map(self._rescored, page, scores[self.start :]))
        if found.get("max_score") is not None:
            found["max_score"] = max([found["max_score"], *scores])

    def _rescored(self, hit: Json, score: float) -> Json:
        if hit.get("_score") is not None:
            hit["_score"] = score
        if self.score_at is not None and "sort" in hit:
            hit["sort"][self.score_at] = score
        return hit

    def _has(self, *keys: str) -> bool:
        return any(key in part for part in self.search[:2] for key in keys)

    def _changed(self, removed: Sequence[str], changes: Json) -> PortalSearch:
        dropped = {*removed, "from", "size", "search_after"}
        body = {key: value for key, value in self.search.body.items() if key not in dropped}
        params = {key: value for key, value in self.search.params.items() if key not in dropped}
        return PortalSearch(body | changes, params)


def encoded(body: Any, indent: int | None = None) -> bytes:
    """Encode with the standard `json`, which keeps integers of any size in records."""
    return json.dumps(body, separators=(",", ":"), indent=indent).encode()


def _is_esrecs(cursor: Any, length: int, score_at: int | None) -> bool:
    """Tell a cursor from a re-ranked hit by its nudged score. The engine's own scores have at most nine digits."""
    if score_at is None or not isinstance(cursor, list | tuple) or len(cursor) != length:
        return False
    return isinstance(score := cursor[score_at], float) and float(f"{score:.9g}") != score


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
