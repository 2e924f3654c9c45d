"""Reads the catalogue: its schema and statistics, and articles by name."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from operator import itemgetter

from esrec.config import Settings
from esrec.engine.cache import Cached
from esrec.engine.connection import Connection, batched
from esrec.engine.fields.attached import AttachedSchema
from esrec.engine.fields.carded import CardedSchema
from esrec.engine.fields.cards import CARD
from esrec.engine.fields.mapping import keyword, values_at
from esrec.engine.fields.own import OwnSchema
from esrec.engine.fields.schema import Schema
from esrec.engine.indices import is_catalogue, is_filtered, mappings_of
from esrec.engine.queries.clauses import exists, having, in_years, random_sample
from esrec.engine.replies import hits_of
from esrec.engine.statistics import STAMP, measure, stamp_in
from esrec.errors import AccessDenied, ConfigError, MissingIndex, UnknownArticle
from esrec.ranking.candidates import Candidates, Statistics
from esrec.types.article import Article, Json
from esrec.types.identity import NAME_FIELDS, spellings_of

LOOKUP_BATCH = 1000
TITLE_BATCH = 50
ALL_KEYS = (*NAME_FIELDS, "title_key")


@dataclass(frozen=True)
class Description:
    schema: Schema
    statistics: Statistics
    is_filtered: bool = False  # by the alias

    def with_data(self, roles: Iterable[str]) -> list[str]:
        """Only these are worth fetching."""
        spans, coverage = self.statistics.spans, self.statistics.coverage
        return [role for role in roles if role in spans or (role in self.schema.lists and coverage.get(role))]

    def is_of_same_catalogue(self, other: "Description") -> bool:
        return (self.schema.indices, self.statistics.stamp) == (other.schema.indices, other.statistics.stamp)

    @property
    def columns(self) -> list[str]:
        return self.with_data([*self.schema.indicators, *self.schema.lists])


class Catalog:
    def __init__(self, connection: Connection, settings: Settings) -> None:
        self.connection = connection
        self.settings = settings
        self.visible = [settings.visibility] if isinstance(settings.visibility, dict) else []
        self.description = Cached(self._describe)

    @property
    def schema(self) -> Schema:
        return self.description.get().schema

    @property
    def statistics(self) -> Statistics:
        return self.description.get().statistics

    @property
    def hides_records(self) -> bool:
        return bool(self.visible) or self.description.get().is_filtered

    def unrestricted(self) -> "Catalog":
        """Without the `visibility` filter."""
        everything = copy(self)
        everything.visible = []
        return everything

    def check(self) -> None:
        """Raises unless the engine answers now, and the settings fit the index."""
        self.connection.search(self.settings.index, {"size": 0, "track_total_hits": False})
        self.description.get()

    def require_servable(self) -> None:
        if not self.schema.keeps_source:
            raise ConfigError(without_source(self.settings.index))
        if not self.schema.written_by_esrec and self.settings.visibility is None:
            raise ConfigError(
                f"esrec does not know which records of '{self.settings.index}' the public may see. "
                'In esrec.toml, set `visibility` to a filter, or to "public" if all are.'
            )

    def candidates(self, schema: Schema, hits: Sequence[Json], columns: Collection[str]) -> Candidates:
        """`schema` is the one that fetched the hits. The catalogue's own may have been reloaded since."""
        return schema.candidates(hits, columns)

    def hits(self, ids: Sequence[str], partial: bool = False) -> dict[str, Json]:
        """The visible documents with these ids, with their whole source."""
        schema = self.schema
        if schema.written_by_esrec and not self.hides_records:
            return self.connection.documents(self.settings.index, ids, realtime="false")
        # A get would need each record's routing and index, and would ignore the visibility filter.
        found: dict[str, Json] = {}
        for batch in batched(ids, LOOKUP_BATCH):
            hits = self._matching(having(schema.roles["id"], batch), len(batch), schema.whole, partial)
            found.update(zip(schema.ids(hits), hits, strict=True))
        return found

    def hits_named(self, names: Sequence[str]) -> dict[str, Json]:
        """As `hits`, for ids or DOIs that must all be known."""
        found = self.hits(names)
        return found if found.keys() == set(names) else self.hits(self.require(names))

    def articles(self, ids: Sequence[str]) -> dict[str, Article]:
        schema = self.schema
        articles = {id: schema.article(hit) for id, hit in self.hits(ids, partial=True).items()}
        for article in articles.values() if self.hides_records else ():
            article.pop("versions", None)  # one may be hidden
        return articles

    def titled(self, titles: Sequence[str]) -> Iterator[Article]:
        """At least the articles with these titles, each with its id."""
        for batch in batched(titles, TITLE_BATCH):
            hits = self._matching(self.schema.titled(batch), 5 * len(batch), {})
            for id, hit in zip(self.schema.ids(hits), hits, strict=True):
                yield self.schema.article(hit) | {"id": id}

    def in_batches(self) -> Iterator[dict[str, Json]]:
        """Every visible document by its id."""
        body = {"query": {"bool": {"filter": self.visible}}}
        for hits in batched(self.connection.scan(self.settings.index, body, LOOKUP_BATCH), LOOKUP_BATCH):
            yield {id: hit for id, hit in zip(self.schema.ids(hits), hits, strict=True) if id}

    def sample(self, size: int, since: int | None = None) -> dict[str, Article]:
        """The same visible articles every time. `since` is a year."""
        recent = [in_years(self.schema.roles["date"], since, 9998)] if since else []
        hits = hits_of(self.connection.search(self.settings.index, random_sample([*self.visible, *recent], size)))
        return {id: self.schema.article(hit) for id, hit in zip(self.schema.ids(hits), hits, strict=True) if id}

    def resolve(self, names: Collection[str]) -> dict[str, str]:
        """The id of each visible article that is named by its id, a former id, or its DOI in any spelling."""
        try:
            schema = self.schema
        except MissingIndex:
            return {}
        ids: dict[str, str] = {}
        for batch in batched(names, LOOKUP_BATCH):
            by_id = schema.ids(self._matching(having(schema.roles["id"], batch), len(batch), schema.fetching(())))
            ids.update(zip(by_id, by_id, strict=True))
            if rest := [name for name in batch if name not in ids]:
                ids.update(self._by_other_names(schema, rest))
        return {name: ids[name] for name in names if name in ids}

    def require(self, names: Sequence[str]) -> list[str]:
        ids = self.resolve(names)
        if unknown := [name for name in names if name not in ids]:
            raise UnknownArticle(
                f"No article in '{self.settings.index}' has the id or DOI {', '.join(map(repr, unknown[:5]))}. "
                "Find its id with `esrec search`."
            )
        return [ids[name] for name in names]

    def present(self, keys: Iterable[str]) -> list[str]:
        """Those of the names and title keys that some article has."""
        found: list[str] = []
        for batch in batched(keys, LOOKUP_BATCH):
            hits = self._matching(self.schema.keyed(batch), len(batch), self.schema.sourcing(ALL_KEYS))
            known = {key for hit in hits for name in ALL_KEYS for key in values_at(hit.get("_source"), name)}
            found += known.intersection(batch)
        return found

    def stamp_of(self, keys: Collection[str]) -> str:
        """As the catalogue's own stamp, for the articles with these names or title keys."""
        query = {"bool": {"filter": [self.schema.keyed(keys), *self.visible]}}
        body = {"size": 0, "track_total_hits": True, "query": query, "aggs": STAMP}
        return stamp_in(self.connection.search(self.settings.index, body))

    def latest_arrivals(self) -> datetime | None:
        """When the last week of arrivals began, leaving out the first loading. None if nothing has followed that."""
        if not (field := self.schema.roles.get("arrived")) or not field.doc_values:
            return None
        aggregations = {end: {end: {"field": field.path}} for end in ("min", "max")}
        aggregations["undated"] = {"missing": {"field": field.path}}
        body = {"size": 0, "track_total_hits": False, "query": {"bool": {"filter": self.visible}}, "aggs": aggregations}
        found = self.connection.search(self.settings.index, body)["aggregations"]
        if found["max"]["value"] is None:
            return None
        first, last = (datetime.fromtimestamp(found[end]["value"] / 1000, UTC) for end in ("min", "max"))
        earliest = first if found["undated"]["doc_count"] else first + timedelta(milliseconds=1)
        return max(last - timedelta(weeks=1), earliest) if earliest <= last else None

    def commonest(self, role: str, count: int) -> list[str]:
        field = self.schema.roles.get(role)
        if not field or not field.doc_values:
            return []
        terms = {"values": {"terms": {"field": field.path, "size": count}}}
        body = {"size": 0, "query": {"bool": {"filter": self.visible}}, "aggs": terms}
        buckets = self.connection.search(self.settings.index, body)["aggregations"]["values"]["buckets"]
        return [str(bucket["key"]) for bucket in buckets]

    def _by_other_names(self, schema: Schema, names: Sequence[str]) -> Iterator[tuple[str, str]]:
        hits = self._matching(schema.named(names), len(names), schema.sourcing(NAME_FIELDS))
        found = schema.candidates(hits, ["doi"])
        # Sorted, so that of two with one name it is always the same.
        rows = sorted(zip(found.ids, hits, found.lists["doi"], strict=True), key=itemgetter(0), reverse=True)
        id_of = {name: id for id, hit, _ in rows for name in schema.other_names(hit)}
        id_of |= {name: id for id, _, dois in rows for name in (*dois[:1], id)}
        return ((name, id) for name in names if (id := next(filter(None, map(id_of.get, spellings_of(name))), None)))

    def _matching(self, query: Json, count: int, fetch: Json, partial: bool = False) -> list[Json]:
        body = {"query": {"bool": {"filter": [query, *self.visible]}}, "size": min(3 * count, 10_000), **fetch}
        return hits_of(self.connection.search(self.settings.index, body | {"track_total_hits": False}, partial))

    def _describe(self) -> Description:
        venues = None
        if self.settings.venues:
            from esrec.formats.levels.reading import read_levels

            venues, _ = read_levels(self.settings.venues, "venue")
        mappings = mappings_of(self.connection, self.settings.index)
        schema = self._kind_of_schema(mappings)(mappings, self.settings, venues)
        statistics = measure(self.connection, self.settings, schema, self.visible)
        return Description(schema, statistics, self._has_filtered_alias())

    def _kind_of_schema(self, mappings: dict[str, Json]) -> type[Schema]:
        if not is_catalogue(mappings):
            return AttachedSchema
        return CardedSchema if self._may_use_cards() else OwnSchema

    def _may_use_cards(self) -> bool:
        """Not if the settings give the roles other fields, or if an article is of format 1 or was changed by others."""
        if self.settings.fields or self.settings.venues:
            return False
        return not self.connection.count(self.settings.index, {"bool": {"must_not": exists(keyword(CARD))}})

    def _has_filtered_alias(self) -> bool:
        try:
            return is_filtered(self.connection, self.settings.index)
        except AccessDenied:  # then it may have
            return True


def without_source(index: str) -> str:
    return (
        f"'{index}' keeps no _source, so esrec cannot read its articles. The wrapper and the proxy can re-rank by "
        "counts, dates and co-reading, but there are no interests, related articles or searches of esrec's own."
    )
