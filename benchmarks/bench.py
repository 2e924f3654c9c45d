"""Build the indices that the speed benchmark runs on, and the one client that esrec and its peers share."""

import random
import tempfile
from functools import cached_property, partial
from importlib import import_module
from pathlib import Path
from typing import Any

from benchmarks import corpus, vectors
from esrec import Recommender
from esrec.config import load_settings
from esrec.embedding.model import load_model
from esrec.engine.transport import address_of
from esrec.pipeline import Pipeline
from esrec.types.article import Article, Json
from esrec.types.text import words_in
from esrec.types.vectors import Vector
from tests.portal.running import HTTP

READERS = 5000
REFERENCES = 8


class Bench:
    def __init__(self, index: str, rounds: int) -> None:
        self.index, self.bare_index, self.hybrid_index = index, f"{index}-bare", f"{index}-hybrid"
        self.portal_index = f"{index}-portal"
        self.papers, self.rounds = corpus.papers(), rounds
        self.url = address_of(load_settings()).url
        self.is_elastic = "x-elastic-product" in HTTP.request("GET", f"{self.url}/_cluster/health").headers
        self.package = import_module("elasticsearch" if self.is_elastic else "opensearchpy")
        self.client = self.connect(self.url)
        self.recommender = Recommender(self.client, index)
        self.by_words = Recommender(self.client, self.bare_index, embedding_model="none")
        self.model = load_model(self.recommender.settings.embedding_model)
        self.title_vectors = vectors.title_vectors(self.model, self.papers, Path(tempfile.gettempdir()))
        self._chance = random.Random(4)

    def connect(self, url: str) -> Any:
        if self.is_elastic:
            return self.package.Elasticsearch(url, request_timeout=1800)
        return self.package.OpenSearch(url, timeout=1800, pool_maxsize=32)

    @cached_property
    def vector_of(self) -> dict[str, Vector]:
        return {paper["id"]: vector for paper, vector in zip(self.papers, self.title_vectors, strict=True)}

    @cached_property
    def text_of(self) -> dict[str, str]:
        return {paper["id"]: f"{paper['title']}\n{paper.get('abstract', '')}" for paper in self.papers}

    def fill(self) -> None:
        with tempfile.TemporaryDirectory() as folder:
            articles, events = Path(folder, "articles.jsonl"), Path(folder, "events.csv")
            self.by_words.index(corpus.write_articles(articles, self.papers))
            self.recommender.index(corpus.write_articles(articles, self.papers, references=REFERENCES), embed=False)
            vectors.store(self.recommender, self.model, self.papers, self.title_vectors)
            self.recommender.embed()
            self.recommender.import_events(corpus.write_events(events, self.papers, READERS))
        vectors.fill_hybrid_index(Recommender(self.client, self.hybrid_index), self.recommender, self.vector_of)

    def settle(self) -> None:
        """Leave one segment in each index, so that no merge runs during the measurements."""
        indices = self.client.indices
        for step in (indices.refresh, partial(indices.forcemerge, max_num_segments=1), indices.refresh):
            step(index=f"{self.index}-*,esrec-*-{self.index}-*")

    def drop(self) -> None:
        for name in self.client.indices.get_alias(index=f"{self.index}-*,esrec-*-{self.index}-*"):
            self.client.indices.delete(index=name)

    def sample(self) -> list[Article]:
        """Draw twice as many papers as are measured."""
        return self._chance.sample(self.papers, 2 * self.rounds)

    def queries(self) -> list[str]:
        return [" ".join(words_in(paper["title"])[:4]) or "language" for paper in self.sample()]

    def top_ten(self, index: str, query: Json, **more: Any) -> Any:
        return self.client.search(index=index, body={"query": query, "track_total_hits": False, **more})

    def hybrid(self, words: Json, vector: Any, **more: Any) -> Any:
        """Send words and k-NN in one query. It is handed its text and vector: by id it takes three times as long."""
        space = self.recommender.stores.vectors.space
        assert space
        nearest = space.nearest(vector, 10).body["query"]
        query = {"bool": {"should": [words, nearest]}}
        return self.top_ten(self.hybrid_index, query, _source={"excludes": ["nearby"]}, **more)


def forget(pipeline: Pipeline) -> None:
    """Empty esrec's caches of ALVectors and readers, once its upkeep is done."""
    pipeline.stores.background.wait()
    pipeline.features.view().cache.drop_where(lambda row: True)
    pipeline.readers._entries.drop_where(lambda entry: True)
