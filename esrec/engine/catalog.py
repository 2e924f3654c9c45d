"""Reads the catalogue: its shape and statistics, and articles by id."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

from esrec.config import Settings
from esrec.engine import queries
from esrec.engine.cache import Cached
from esrec.engine.connection import Connection, batched, hits_of
from esrec.engine.indices import mappings_of
from esrec.engine.schema import Schema
from esrec.engine.statistics import measure
from esrec.errors import ConfigError, MissingIndex, UnknownArticle
from esrec.identity import normal_doi, title_key
from esrec.merging import could_be
from esrec.model import Article, Json
from esrec.ranking.candidates import Statistics

LOOKUP_BATCH = 1000
TITLE_BATCH = 50


@dataclass(frozen=True)
class Survey:
    schema: Schema
    statistics: Statistics

    def columns(self, links: bool) -> list[str]:
        """What to fetch of each candidate: only what has data."""
        optional = [*self.schema.categories, *(("references", "doi") if links else ())]
        return [*self.statistics.spans, *(name for name in optional if self.statistics.coverage.get(name))]


class Catalog:
    def __init__(self, connection: Connection, settings: Settings) -> None:
        self.connection = connection
        self.settings = settings
        self.visible = [settings.visibility] if isinstance(settings.visibility, dict) else []
        self.survey = Cached(self._survey)

    @property
    def schema(self) -> Schema:
        return self.survey.get().schema

    def check(self) -> None:
        """Raises unless the engine answers now, and the settings fit the index."""
        self.connection.search(self.settings.index, {"size": 0, "track_total_hits": False})
        self.survey.get()

    def require_visibility(self) -> None:
        if not self.schema.own and self.settings.visibility is None:
            raise ConfigError(
                f"esrec does not know which records of '{self.settings.index}' the public may see. "
                'In esrec.toml, set `visibility` to a filter, or to "public" if all are.'
            )

    def hits(self, ids: Sequence[str], partial: bool = False) -> dict[str, Json]:
        """The visible documents with these ids, with their whole source."""
        schema = self.schema
        if schema.own and not self.visible:
            return self.connection.documents(self.settings.index, ids, realtime="false")
        # A get would need each record's routing and index, and would ignore the visibility filter.
        found: dict[str, Json] = {}
        for batch in batched(ids, LOOKUP_BATCH):
            hits = self._matching(queries.having(schema.roles["id"], batch), len(batch), {}, partial)
            found.update(zip(schema.ids(hits), hits, strict=True))
        return found

    def articles(self, ids: Sequence[str]) -> dict[str, Article]:
        return {id: self.schema.article(hit) for id, hit in self.hits(ids, partial=True).items()}

    def resolve(self, names: Collection[str]) -> dict[str, str]:
        """The id of each visible article that is named by its id, a former id, or its DOI in any spelling."""
        try:
            schema = self.schema
        except MissingIndex:
            return {}
        ids: dict[str, str] = {}
        for batch in batched(names, LOOKUP_BATCH):
            own_ids = schema.ids(
                self._matching(queries.having(schema.roles["id"], batch), len(batch), schema.fetching(()))
            )
            ids.update(zip(own_ids, own_ids, strict=True))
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
        return list(dict.fromkeys(ids.values()))

    def match(self, entries: Sequence[Article]) -> list[str | None]:
        """The id of each entry of a bibliography, by DOI or else by title."""
        by_doi = self.resolve([entry["doi"] for entry in entries if "doi" in entry])
        by_title = defaultdict(list)
        titles = [entry["title"] for entry in entries if "title" in entry and entry.get("doi") not in by_doi]
        with suppress(MissingIndex):
            for batch in batched(titles, TITLE_BATCH):
                for hit in self._matching(queries.titled(self.schema, batch), 5 * len(batch), {}):
                    article = self.schema.article(hit) | {"id": self.schema.ids([hit])[0]}
                    by_title[title_key(article.get("title", ""))].append(article)
        return [
            by_doi.get(entry.get("doi", ""))
            or next((a["id"] for a in by_title[title_key(entry.get("title", ""))] if could_be(entry, a)), None)
            for entry in entries
        ]

    def commonest(self, role: str, count: int) -> list[str]:
        field = self.schema.roles.get(role)
        if not field or not field.doc_values:
            return []
        terms = {"values": {"terms": {"field": field.path, "size": count}}}
        body = {"size": 0, "query": {"bool": {"filter": self.visible}}, "aggs": terms}
        buckets = self.connection.search(self.settings.index, body)["aggregations"]["values"]["buckets"]
        return [str(bucket["key"]) for bucket in buckets]

    def _by_other_names(self, schema: Schema, names: Sequence[str]) -> Iterator[tuple[str, str]]:
        sources = [schema.roles[role].source for role in ("id", "doi") if role in schema.roles]
        hits = self._matching(
            queries.named(schema, names), len(names), {"_source": [*sources, "aliases", "fingerprint"]}
        )
        found = schema.candidates(hits, ["doi"])
        known: dict[str | None, str] = {}
        for hit, id, doi in zip(hits, found.ids, found.dois or (), strict=True):
            former = [*hit["_source"].get("aliases", []), hit["_source"].get("fingerprint")] if schema.own else []
            known |= {name: id for name in (*former, hit["_id"], doi, id) if name}
        return ((name, id) for name in names if (id := known.get(name) or known.get(normal_doi(name), "")))

    def _matching(self, query: Json, count: int, fetch: Json, partial: bool = False) -> list[Json]:
        body = {"query": {"bool": {"filter": [query, *self.visible]}}, "size": min(3 * count, 10_000), **fetch}
        return hits_of(self.connection.search(self.settings.index, body | {"track_total_hits": False}, partial))

    def _survey(self) -> Survey:
        venues = None
        if self.settings.venues:
            from esrec.formats.ranks import read_ranks

            venues, _ = read_ranks(self.settings.venues, "venue")
        mappings = mappings_of(self.connection, self.settings.index)
        schema = Schema(mappings, self.settings, venues)
        return Survey(schema, measure(self.connection, self.settings, schema, self.visible))
