"""Do the work of `esrec embed`: store the ALVectors of new and changed articles, and then embed them.

Each batch is stored as it is done, so stopping loses nothing.
"""

import logging
from array import array
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import compress

import numpy as np

from esrec.embedding.model import MOSTLY_FOREIGN, Model, Passage
from esrec.engine.connection import batched
from esrec.engine.fields.schema import versions_of
from esrec.engine.stores.articles import LOOKUP_BATCH
from esrec.engine.stores.bundle import Stores
from esrec.engine.stores.vectors import Embedded
from esrec.features.packing import text_to_embed
from esrec.features.store import Features
from esrec.types.article import Json
from esrec.types.report import EmbedReport, Progress
from esrec.types.text import counted

ARTICLES_PER_STEP = 128
IDS_COMPARED = 100_000

log = logging.getLogger("esrec")


class Embedder:
    def __init__(self, stores: Stores, features: Features, model: Model | None, progress: Progress) -> None:
        self._catalog, self._index, self._vectors = stores.catalog, stores.features, stores.vectors
        self._features = features
        self._model = model
        self._progress = progress

    def update(self, only: Collection[str] | None, report: EmbedReport) -> list[str]:
        """Bring these articles up to date, or else all, and then drop what is gone. Return the ids embedded."""
        model, size = self._model, self._features.metadata.statistics.size
        if model:
            self._vectors.prepare(model)
        unembedded: list[str] = []
        present = array("q")  # hashes, to fit millions
        for hits in self._batches(only):
            self._progress("Storing ALVectors", len(present), size if only is None else len(only))
            present.extend(map(hash, hits))
            report.stored += self._store(hits)
            unembedded += self._unembedded(model, hits) if model else []
        self._index.refresh()
        if only is None:
            self._index.delete(self._gone(self._index.ids(), present))
        if model:
            try:
                self._embed(model, unembedded, report)
            finally:
                self._vectors.refresh(model)
            if only is None:
                self._vectors.delete(model, self._gone(self._vectors.ids(model), present))
            report.waiting = max(size - self._vectors.count(model), 0)
            if report.foreign and self._vectors.count_foreign(model) > size / 2:
                log.warning("%s", MOSTLY_FOREIGN)
        return unembedded

    def _batches(self, only: Collection[str] | None) -> Iterator[dict[str, Json]]:
        return self._catalog.in_batches() if only is None else map(self._catalog.hits, batched(only, LOOKUP_BATCH))

    def _store(self, hits: Mapping[str, Json]) -> int:
        stored, records = self._index.versions(list(hits)), list(hits.values())
        versions = map(self._features.stored_version, versions_of(records))
        stale = [hit for (id, hit), version in zip(hits.items(), versions, strict=True) if stored.get(id) != version]
        self._features.save(self._features.parts_of(stale))
        return len(stale)

    def _gone(self, ids: Iterable[str], present: Sequence[int]) -> Iterator[str]:
        absent: list[str] = []
        for batch in batched(ids, IDS_COMPARED):
            absent += compress(batch, np.isin(list(map(hash, batch)), present, invert=True))
        for batch in batched(absent, LOOKUP_BATCH):
            yield from set(batch).difference(self._catalog.versions(batch))  # it may have been added meanwhile

    def _unembedded(self, model: Model, hits: Mapping[str, Json]) -> list[str]:
        embedded = self._vectors.texts(model, list(hits))
        return [id for id, hit in hits.items() if id not in embedded or embedded[id] != self._text_of(hit).hash]

    def _embed(self, model: Model, ids: Sequence[str], report: EmbedReport) -> None:
        for step, batch in enumerate(batched(ids, ARTICLES_PER_STEP)):
            self._progress(f"Embedding {counted(len(ids), 'article')}", step * ARTICLES_PER_STEP, len(ids))
            texts = {id: self._text_of(hit) for id, hit in self._catalog.hits(batch).items()}
            vectors = model.vectors(list(texts.values()))
            pairs = zip(texts.items(), vectors, strict=True)
            self._vectors.save(model, [Embedded(id, text.hash, vector) for (id, text), vector in pairs])
            foreign = sum(vector is None for vector in vectors)
            report.foreign += foreign
            report.embedded += len(vectors) - foreign

    def _text_of(self, hit: Json) -> Passage:
        schema = self._features.schema
        return text_to_embed(schema.article(hit), schema.content(hit))
