"""The feature store gives the ALVector of any record: from memory, else from esrec's own index, else made anew.

The engine stays the source of truth. Every search brings each hit's version, and an ALVector is used only for the
version that it was made from. So a changed count or text is never missed, and a write to another record costs nothing.
"""

import math
import sys
from collections.abc import Collection, Mapping, Sequence
from functools import partial
from operator import attrgetter

from esrec.engine.cache import SizedCache
from esrec.engine.connection import Search, batched
from esrec.engine.fields.schema import Version, versions_of
from esrec.engine.metadata import IndexMetadata
from esrec.engine.queries.clauses import having
from esrec.engine.replies import binary_values, hits_of
from esrec.engine.stores.bundle import Stores
from esrec.engine.stores.features import StoredALVector
from esrec.engine.stores.vectors import VectorSpace
from esrec.features.packing import Parts, parts_of_records, parts_of_text, unpack
from esrec.ranking.alvectors import ALVectors, PackedALVector
from esrec.ranking.coreading import ReaderCounts
from esrec.ranking.plan import Corpus
from esrec.ranking.scaling import AttributeScale
from esrec.types.alvector import ALVector
from esrec.types.article import Json
from esrec.types.identity import MAX_ID_BYTES
from esrec.types.vectors import Vector, as_bytes

SHARE_OF_THE_CACHE = 0.8  # readers have the rest
OBJECT_BYTES = 900  # that Python needs for one cached ALVector, beside its data
IDS_PER_REQUEST = 2000
NO_VERSION = ("", -1)

_version_of = attrgetter("version")


class FeatureStore:
    def __init__(self, stores: Stores) -> None:
        self._stores = stores
        self._view: Features | None = None

    def view(self) -> "Features":
        """Return the store as of the latest metadata, which reloads in the background. One request keeps one view."""
        metadata, space, last = self._stores.catalog.metadata.get(), self._stores.vectors.space, self._view
        if last and last.metadata is metadata and last.space is space:
            return last
        self._view = view = Features(self._stores, metadata, space, last)
        return view


class Features:
    """Loads ALVectors under one state of the catalogue's metadata."""

    def __init__(
        self, stores: Stores, metadata: IndexMetadata, space: VectorSpace | None, last: "Features | None"
    ) -> None:
        self._stores = stores
        self.metadata = metadata
        self.schema = metadata.schema
        self.space = space
        self.model_key = space.model.key if space else ""
        self._no_embedding = bytes(space.model.dimensions if space else 0)
        self._background: list[PackedALVector] | None = None
        self._corpus: Corpus | None = None
        self._spans_of_counts: object = None
        self._expects_stored: bool = last._expects_stored if last else True
        self.cache: SizedCache[PackedALVector]
        if last and last._unpacks_like(self):
            self.cache = last.cache
            if last.space is not space:  # articles have been embedded since
                self.cache.drop_where(lambda row: math.isnan(row.embedding_scale))
        else:
            self.cache = SizedCache(stores.settings.cache_mb * 1e6 * SHARE_OF_THE_CACHE, _size_of)

    def corpus(self, counts: ReaderCounts) -> Corpus:
        corpus, spans = self._corpus, counts.spans
        if not corpus or corpus.counts is not counts or self._spans_of_counts is not spans:
            settings, statistics = self._stores.settings, self.metadata.statistics
            scale = AttributeScale(settings, statistics.spans | spans)
            if space := self.space:
                is_multilingual = space.model.is_multilingual
                corpus = Corpus(settings, statistics, counts, scale, space.mean, space.calibration, is_multilingual)
            else:
                corpus = Corpus(settings, statistics, counts, scale, mean_embedding=None)
            self._corpus, self._spans_of_counts = corpus, spans
        return corpus

    def as_arrays(self, rows: Sequence[PackedALVector]) -> ALVectors:
        return ALVectors(rows, self.schema.indicators)

    def public(self, rows: Sequence[PackedALVector], counts: ReaderCounts) -> list[ALVector]:
        """Return ALVectors in the form that users see, with the attributes that an anonymous request would rank by."""
        corpus, arrays = self.corpus(counts), self.as_arrays(rows)
        attributes = corpus.scale.known(corpus.indicators_of(arrays, library=None))
        return [arrays.alvector(row, attributes) for row in range(len(rows))]

    def cached(self, ids: Sequence[str], versions: list[Version]) -> list[PackedALVector] | None:
        """Return the ALVectors of these versions, if all are in memory."""
        rows = list(filter(None, map(self.cache.get, ids)))
        return rows if list(map(_version_of, rows)) == versions else None

    def load(self, ids: Sequence[str], versions: list[Version]) -> list[PackedALVector]:
        """Return one ALVector for each id. It is blank for a record that has gone meanwhile."""
        if (rows := self.cached(ids, versions)) is not None:
            return rows
        wanted = dict(zip(ids, versions, strict=True))
        found = {id: row for id in wanted if (row := self.cache.get(id)) and row.version == wanted[id]}
        for batch in batched([id for id in wanted if id and id not in found], IDS_PER_REQUEST):
            found |= {row.id: row for row in self._fetch({id: wanted[id] for id in batch})}
        return [found.get(id) or self.of_text(id, "") for id in ids]

    def of_hits(self, hits: Mapping[str, Json]) -> list[PackedALVector]:
        return self.load(list(hits), versions_of(hits.values()))

    def of_ids(self, ids: Collection[str]) -> dict[str, PackedALVector]:
        """Return the ALVectors of those of the articles that are visible now."""
        versions = self._stores.catalog.versions(ids)
        return dict(zip(versions, self.load(list(versions), list(versions.values())), strict=True))

    def of_library(self, library_ids: Collection[str]) -> dict[str, PackedALVector]:
        records = self._stores.catalog.records_of(library_ids)
        rows = self.of_ids(set(records.values()))
        return {held: rows[id] for held, id in records.items() if id in rows}

    def of_text(self, id: str, text: str, embedding: Vector | None = None) -> PackedALVector:
        dense = self._no_embedding if embedding is None else as_bytes(embedding).tobytes()
        [row] = unpack([parts_of_text(self.schema, id, text)], [NO_VERSION], self.metadata.terms.weights, [dense])
        return row

    def embed(self, text: str) -> Vector | None:
        return self.space.model.vector_of_query(text) if self.space and text else None

    def background(self) -> list[PackedALVector]:
        """Return the articles that stand for the whole catalogue when a reader's model is trained."""
        if self._background is None:
            found = self.of_ids(self.metadata.terms.background)
            self._background = [found[id] for id in sorted(found)]
        return self._background

    def stored_version(self, version: Version) -> str:
        index, sequence_number = version
        return f"{self.metadata.setup} {self.metadata.uuids.get(index) or index} {sequence_number}"

    def parts_of(self, hits: Sequence[Json]) -> list[Parts]:
        return parts_of_records(self.schema, hits, list(map(self.stored_version, versions_of(hits))))

    def save(self, made: Sequence[Parts]) -> None:
        storable = [parts for parts in made if 0 < len(parts.id) <= MAX_ID_BYTES]
        self._stores.features.save([StoredALVector(p.id.decode(), p.version.decode(), p.joined()) for p in storable])

    def _fetch(self, wanted: Mapping[str, Version]) -> list[PackedALVector]:
        """Fetch ALVectors in one request. Those that turn out not to be stored take a second, for their records.

        Where the last misses were mostly not stored, as on an index that was only attached, the records come at once.
        """
        stores, ids = self._stores, list(wanted)
        has_changed = [id for id in ids if self.cache.get(id)]
        unstored = has_changed if self._expects_stored else ids
        searches = [stores.features.search_for(ids), *self._records(unstored)]
        replies = stores.connection.searches([*searches, self.space.search_for(ids)] if self.space else searches)
        embeddings = self.space.embeddings_in(replies.pop()) if self.space else {}

        found: dict[str, tuple[Parts, Version]] = {}
        for parts in map(Parts.split, binary_values(hits_of(replies[0]), "packed")):
            version = wanted[id := parts.id.decode()]
            if parts.version.decode() == self.stored_version(version):
                found[id] = parts, (sys.intern(version[0]), version[1])
        if len(has_changed) < len(ids):
            self._expects_stored = len(found) >= 0.9 * (len(ids) - len(has_changed))
        replies += stores.connection.searches(self._records(wanted.keys() - found.keys() - set(unstored)))
        records = [hit for reply in replies[1:] for hit in hits_of(reply)]
        if records := [hit for id, hit in zip(self.schema.ids(records), records, strict=True) if id not in found]:
            made = self.parts_of(records)
            found |= {parts.id.decode(): (parts, v) for parts, v in zip(made, versions_of(records), strict=True)}
            stores.background.submit(object(), partial(self.save, made))

        dense = [embeddings.get((id, p.embedded_text.decode()), self._no_embedding) for id, (p, _) in found.items()]
        stored, versions = [parts for parts, _ in found.values()], [version for _, version in found.values()]
        rows = unpack(stored, versions, self.metadata.terms.weights, dense)
        for row in rows:
            self.cache.put(row.id, row)
        return rows

    def _records(self, ids: Collection[str]) -> list[Search]:
        """Ask for records whatever their visibility: only a search that has found one leads here."""
        query = {"bool": {"filter": having(self.schema.roles["id"], ids)}}
        body = {"query": query, "size": 2 * len(ids), "track_total_hits": False, **self.schema.for_alvectors}
        return [Search(self.schema.index, body)] if ids else []

    def _unpacks_like(self, other: "Features") -> bool:
        same_terms = self.metadata.terms is other.metadata.terms  # which are counted again for other indices too
        return same_terms and (self.metadata.setup, self.model_key) == (other.metadata.setup, other.model_key)


def _size_of(row: PackedALVector) -> int:
    data = len(row.numbers) + 2 * len(row.terms) + len(row.authors) + len(row.references) + len(row.texts)
    return OBJECT_BYTES + data + len(row.embedding)
