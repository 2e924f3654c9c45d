"""Embeds the articles that are new or changed. Each batch is stored as it is done, so stopping loses nothing."""

from collections.abc import Collection, Mapping, Sequence

from esrec.embedding.model import Model
from esrec.engine.connection import batched
from esrec.engine.stores.articles import LOOKUP_BATCH
from esrec.engine.stores.bundle import Stores
from esrec.engine.stores.vectors import Embedded
from esrec.types.article import Json
from esrec.types.identity import digest
from esrec.types.report import EmbedReport, Progress
from esrec.types.text import counted

ARTICLES_PER_STEP = 128


class Embedder:
    def __init__(self, stores: Stores, model: Model, progress: Progress) -> None:
        self._catalog, self._vectors = stores.catalog, stores.vectors
        self._model = model
        self._progress = progress

    def embed(self, only: Collection[str] | None, report: EmbedReport) -> EmbedReport:
        """These articles, or else all, and then also drops the vectors of articles that are gone."""
        self._catalog.description.forget()
        self._catalog.require_servable()
        self._vectors.prepare(self._model)
        try:
            stale = self._stale_of_all() if only is None else self._stale_of(only)
            for ids in batched(stale, ARTICLES_PER_STEP):
                self._progress(
                    f"Embedding {counted(len(stale), 'article')}", report.embedded + report.foreign, len(stale)
                )
                self._embed(ids, report)
        finally:
            self._vectors.refresh(self._model)
        report.waiting = max(self._catalog.statistics.size - self._vectors.count(self._model), 0)
        return report

    def _stale_of_all(self) -> list[str]:
        stale: list[str] = []
        present: set[int] = set()  # hashes, to fit millions
        for hits in self._catalog.in_batches():
            self._progress("Looking for new and changed articles", len(present), self._catalog.statistics.size)
            present.update(map(hash, hits))
            stale += self._stale(hits)
        self._vectors.refresh(self._model)
        gone = [id for id in self._vectors.ids(self._model) if hash(id) not in present]
        for ids in batched(gone, LOOKUP_BATCH):  # checked again, because it may have been added meanwhile
            self._vectors.delete(self._model, set(ids).difference(self._catalog.hits(ids)))
        return stale

    def _stale_of(self, ids: Collection[str]) -> list[str]:
        return [id for batch in batched(ids, LOOKUP_BATCH) for id in self._stale(self._catalog.hits(batch))]

    def _stale(self, hits: Mapping[str, Json]) -> list[str]:
        embedded = self._vectors.texts(self._model, list(hits))
        return [id for id, hit in hits.items() if embedded.get(id) != digest(*self._text_of(hit))]

    def _embed(self, ids: Sequence[str], report: EmbedReport) -> None:
        texts = {id: self._text_of(hit) for id, hit in self._catalog.hits(ids).items()}
        vectors = self._model.vectors(list(texts.values()))
        embedded = [
            Embedded(id, digest(*text), vector) for (id, text), vector in zip(texts.items(), vectors, strict=True)
        ]
        self._vectors.save(self._model, embedded)
        foreign = sum(vector is None for vector in vectors)
        report.foreign += foreign
        report.embedded += len(vectors) - foreign

    def _text_of(self, hit: Json) -> tuple[str, str | None]:
        """With its language. The title comes first, because the model reads only the start."""
        schema = self._catalog.schema
        article = schema.article(hit)
        parts = [article.get("title"), article.get("abstract"), ", ".join(article.get("keywords", ()))]
        text = ". ".join(part.rstrip(" .") for part in parts if part) or schema.content(hit)
        return text, article.get("language")
