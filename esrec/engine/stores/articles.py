"""Find the catalogue's visible articles by id, DOI or title."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from copy import copy
from operator import itemgetter

from esrec.config import Settings
from esrec.engine.cache import Cached
from esrec.engine.connection import Connection, Search, Steps, batched
from esrec.engine.fields.mapping import values_at
from esrec.engine.fields.schema import Schema, Version, versions_of
from esrec.engine.metadata import MetadataLoader
from esrec.engine.queries.clauses import any_of, having, in_years, random_sample
from esrec.engine.replies import OF_VERSION, hits_of, version_in
from esrec.engine.stores.state import StateStore
from esrec.errors import ConfigError, MissingIndex, UnknownArticle
from esrec.ranking.scaling import Statistics
from esrec.types.article import Article, Json
from esrec.types.identity import NAME_FIELDS, WORK, spellings_of

LOOKUP_BATCH = 1000
TITLE_BATCH = 50
ALL_KEYS = (*NAME_FIELDS, "title_key")


class Catalog:
    def __init__(self, connection: Connection, settings: Settings, state: StateStore) -> None:
        self.connection = connection
        self.settings = settings
        self.visible = [settings.visibility] if isinstance(settings.visibility, dict) else []
        self.metadata = Cached(MetadataLoader(connection, settings, state, self.visible).load)

    @property
    def schema(self) -> Schema:
        return self.metadata.get().schema

    @property
    def statistics(self) -> Statistics:
        return self.metadata.get().statistics

    @property
    def hides_records(self) -> bool:
        return bool(self.visible) or self.metadata.get().is_filtered

    @property
    def has_secrets(self) -> bool:
        """Tell whether any record is hidden from the public, and not just from one trial."""
        return isinstance(self.settings.visibility, dict) or self.metadata.get().is_filtered

    def showing(self, visible: list[Json]) -> "Catalog":
        """Return the catalogue under other filters than `visibility`."""
        other = copy(self)
        other.visible = visible
        return other

    def check(self) -> None:
        """Raise unless the engine answers now, and the settings fit the index."""
        self.connection.search(self.settings.index, {"size": 0, "track_total_hits": False})
        self.metadata.get()

    def require_servable(self) -> None:
        if not self.schema.keeps_source:
            raise ConfigError(without_source(self.settings.index))
        if not self.schema.written_by_esrec and self.settings.visibility is None:
            raise ConfigError(
                f"esrec does not know which records of '{self.settings.index}' the public may see. "
                'In esrec.toml, set `visibility` to a filter, or to "public" if all are.'
            )

    def hits(self, ids: Sequence[str], partial: bool = False) -> dict[str, Json]:
        """Fetch the visible documents with these ids, with their whole source."""
        schema = self.schema
        if schema.written_by_esrec and not self.hides_records:
            return self.connection.documents(self.settings.index, ids, realtime="false")
        # A get would need each record's routing and index, and would ignore the visibility filter.
        found: dict[str, Json] = {}
        for batch in batched(ids, LOOKUP_BATCH):
            hits = self._matching(having(schema.roles["id"], batch), len(batch), schema.whole, partial)
            found.update(zip(schema.ids(hits), hits, strict=True))
        return found

    def versions(self, ids: Collection[str]) -> dict[str, Version]:
        """Return the present version of each of these articles that is visible."""
        found: dict[str, Version] = {}
        for batch in batched(ids, 3 * LOOKUP_BATCH):
            found |= self.connection.run(self.finding_versions(batch))
        return found

    def finding_versions(self, ids: Collection[str]) -> Steps[dict[str, Version]]:
        schema = self.schema
        [reply] = yield [Search(schema.index, self._body(having(schema.roles["id"], ids), len(ids), schema.lean))]
        hits = schema.by_id(reply)
        return dict(zip(hits, versions_of(hits.values()), strict=True))

    def articles(self, ids: Sequence[str]) -> dict[str, Article]:
        schema = self.schema
        articles = {id: schema.article(hit) for id, hit in self.hits(ids, partial=True).items()}
        for article in articles.values() if self.hides_records else ():
            article.pop("versions", None)  # one may be hidden
        return articles

    def library_articles(self, library_ids: Sequence[str]) -> dict[str, Article]:
        """Fetch the visible articles that a library holds, each with its own id. For a work, that is its latest."""
        records = self.records_of(library_ids)
        articles = self.articles(list(records.values()))
        return {held: articles[id] | {"id": id} for held, id in records.items() if id in articles}

    def titled(self, titles: Sequence[str]) -> Iterator[Article]:
        """Yield at least the articles with these titles, each with its id."""
        for batch in batched(titles, TITLE_BATCH):
            hits = self._matching(self.schema.titled(batch), 5 * len(batch), {})
            for id, hit in zip(self.schema.ids(hits), hits, strict=True):
                yield self.schema.article(hit) | {"id": id}

    def in_batches(self) -> Iterator[dict[str, Json]]:
        """Yield every visible document by its id, with what its ALVector is made of."""
        body = {"query": {"bool": {"filter": self.visible}}, **self.schema.for_alvectors}
        for hits in batched(self.connection.scan(self.settings.index, body, LOOKUP_BATCH), LOOKUP_BATCH):
            yield {id: hit for id, hit in zip(self.schema.ids(hits), hits, strict=True) if id}

    def sample(self, size: int, since: int | None = None) -> dict[str, Article]:
        """Return the same sample of visible articles every time. `since` is a year."""
        recent = [in_years(self.schema.roles["date"], since, 9998)] if since else []
        hits = hits_of(self.connection.search(self.settings.index, random_sample([*self.visible, *recent], size)))
        return {id: self.schema.article(hit) for id, hit in zip(self.schema.ids(hits), hits, strict=True) if id}

    def resolve(self, names: Collection[str]) -> dict[str, str]:
        """Find the id of each visible article that is named by its id, a former id, or its DOI in any spelling.

        A portal's work, and any hidden version of it, name its latest visible record.
        """
        try:
            schema = self.schema
        except MissingIndex:
            return {}
        ids: dict[str, str] = {}
        for batch in batched(names, LOOKUP_BATCH):
            ids |= self._records_named(batch)
            if schema.has_works and (rest := [name for name in batch if name not in ids]):
                ids.update(self._by_work(rest))
        return {name: ids[name] for name in names if name in ids}

    def library_ids(self, names: Collection[str]) -> dict[str, str]:
        """Resolve names to the ids under which libraries hold them, which are those of works if a portal has any."""
        ids = self.resolve(names)
        held = self._works_of(set(ids.values())) if ids and self.schema.has_works else {}
        return {name: held.get(id, id) for name, id in ids.items()}

    def records_of(self, library_ids: Collection[str]) -> dict[str, str]:
        """Return the record that stands for each library id. A work that has no visible record is left out."""
        works = [id for id in library_ids if id.startswith(WORK)] if self.schema.has_works else []
        records = {id: id for id in library_ids if not (works and id.startswith(WORK))}
        for batch in batched(works, LOOKUP_BATCH):
            records |= self._latest_records(batch)
        return records

    def require(self, names: Sequence[str]) -> list[str]:
        ids = self.resolve(names)
        if unknown := [name for name in names if name not in ids]:
            raise UnknownArticle(
                f"No article in '{self.settings.index}' has the id or DOI {', '.join(map(repr, unknown[:5]))}. "
                "Find its id with `esrec search`."
            )
        return [ids[name] for name in names]

    def present(self, keys: Iterable[str]) -> list[str]:
        """Return those of the names and title keys that some article has."""
        found: list[str] = []
        for batch in batched(keys, LOOKUP_BATCH):
            hits = self._matching(self.schema.keyed(batch), len(batch), self.schema.sourcing(ALL_KEYS))
            known = {key for hit in hits for name in ALL_KEYS for key in values_at(hit.get("_source"), name)}
            found += known.intersection(batch)
        return found

    def version_of(self, ids: Collection[str], names: Collection[str]) -> str:
        """Return a version that changes with any of the visible articles that have these ids, or these other names."""
        schema = self.schema
        query = any_of([schema.identified(ids), *([schema.named(names)] if names else [])])
        return version_in(
            self.connection.search(schema.index, {"query": {"bool": {"filter": [query, *self.visible]}}, **OF_VERSION})
        )

    def commonest(self, role: str, count: int) -> list[str]:
        field = self.schema.roles.get(role)
        if not field or not field.doc_values:
            return []
        terms = {"values": {"terms": {"field": field.path, "size": count}}}
        body = {"size": 0, "query": {"bool": {"filter": self.visible}}, "aggs": terms}
        buckets = self.connection.search(self.settings.index, body)["aggregations"]["values"]["buckets"]
        return [str(bucket["key"]) for bucket in buckets]

    def _records_named(self, names: Sequence[str]) -> dict[str, str]:
        schema = self.schema
        found = schema.ids(self._matching(having(schema.roles["id"], names), len(names), schema.fetching(())))
        ids = dict(zip(found, found, strict=True))
        rest = [name for name in names if name not in ids]
        return ids | dict(self._by_other_names(schema, rest)) if rest else ids

    def _by_work(self, names: Sequence[str]) -> dict[str, str]:
        everything = self.showing([])
        hidden = everything._records_named(names)
        of_hidden = everything._works_of(hidden.values())
        works = {name: WORK + name.removeprefix(WORK) for name in names}  # a name may be the work's own
        works |= {name: of_hidden.get(id, id) for name, id in hidden.items()}
        latest = self._latest_records(set(works.values()))
        return {name: latest[work] for name, work in works.items() if work in latest}

    def _works_of(self, ids: Iterable[str]) -> dict[str, str]:
        schema, works = self.schema, dict[str, str]()
        for batch in batched(ids, LOOKUP_BATCH):
            hits = self._matching(having(schema.roles["id"], batch), len(batch), schema.fetching(["work"]))
            works.update(zip(schema.ids(hits), schema.library_ids(hits), strict=True))
        return works

    def _latest_records(self, works: Collection[str]) -> dict[str, str]:
        schema = self.schema
        dates = [schema.roles[role] for role in ("arrived", "date") if role in schema.roles]
        one_of_each = {
            "collapse": {"field": schema.roles["work"].path},
            "sort": [{date.path: {"order": "desc", "unmapped_type": date.type}} for date in dates if date.doc_values],
        }
        hits = self._matching(schema.identified(works), len(works), schema.fetching(["work"]) | one_of_each)
        return dict(zip(schema.library_ids(hits), schema.ids(hits), strict=True))

    def _by_other_names(self, schema: Schema, names: Sequence[str]) -> Iterator[tuple[str, str]]:
        hits = self._matching(schema.named(names), len(names), schema.sourcing(NAME_FIELDS))
        # Sorted, so that of two with one name it is always the same.
        rows = sorted(
            zip(schema.ids(hits), hits, schema.texts(hits, "doi"), strict=True), key=itemgetter(0), reverse=True
        )
        id_of = {name: id for id, hit, _ in rows for name in schema.other_names(hit)}
        id_of |= {name: id for id, _, dois in rows for name in (*dois[:1], id)}
        return ((name, id) for name in names if (id := next(filter(None, map(id_of.get, spellings_of(name))), None)))

    def _matching(self, query: Json, count: int, fetch: Json, partial: bool = False) -> list[Json]:
        return hits_of(self.connection.search(self.settings.index, self._body(query, count, fetch), partial))

    def _body(self, query: Json, count: int, fetch: Json) -> Json:
        visible = {"bool": {"filter": [query, *self.visible]}}
        return {"query": visible, "size": min(3 * count, 10_000), **fetch, "track_total_hits": False}


def without_source(index: str) -> str:
    return (
        f"'{index}' keeps no _source, so esrec cannot read its articles. The wrapper and the proxy can re-rank by "
        "counts, dates and co-reading, but there are no interests, related articles or searches of esrec's own."
    )
