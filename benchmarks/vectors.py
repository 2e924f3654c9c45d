"""Stand-ins for the corpus's vectors, and the index on which the engine runs its own hybrid query.

Embedding every abstract would take an hour, so each article gets the real model's vector of its title alone.
"""

from pathlib import Path

import numpy as np

from benchmarks import corpus
from esrec import Recommender
from esrec.embedding.model import Model
from esrec.engine.connection import batched
from esrec.engine.indices import Additions, ensure_index
from esrec.engine.stores.vectors import Embedded
from esrec.ranking.vectors import Vector, as_bytes
from esrec.types.article import Article
from esrec.types.identity import digest

BATCH = 2000
NOISE = 0.02  # in each dimension of a further copy, so that no two vectors are the same


def title_vectors(model: Model, papers: list[Article], cache: Path) -> Vector:
    path = cache / f"titles-{model.key}-{len(papers)}.npy"
    if not path.exists():
        np.save(
            path,
            np.array(
                [
                    v if v is not None else model.vector("a title")
                    for v in model.vectors([(p["title"], None) for p in papers])
                ]
            ),
        )
    vectors: Vector = np.load(path)
    return vectors


def store(recommender: Recommender, model: Model, papers: list[Article], vectors: Vector, copies: int = 1) -> None:
    chance, own = np.random.default_rng(5), recommender.stores.vectors
    own.prepare(model)
    for rows in batched(range(copies * len(papers)), BATCH):
        chosen = vectors[np.array(rows) % len(papers)]
        chosen = chosen + chance.normal(0, NOISE, chosen.shape) * (np.array(rows) >= len(papers))[:, None]
        ids = [corpus.article_id(papers, row) for row in rows]
        own.save(model, [Embedded(id, digest(id), vector) for id, vector in zip(ids, chosen, strict=True)])
    own.refresh(model)


def fill_hybrid_index(peer: Recommender, own: Recommender, vector_of: dict[str, Vector]) -> None:
    """esrec's articles and mapping, with the vectors in the same index."""
    [mapping] = own.stores.vectors.aliases().values()
    nearby = mapping["properties"]["nearby"]
    extra = Additions({"knn": True} if nearby["type"] == "knn_vector" else {}, {"nearby": nearby})
    ensure_index(peer.connection, peer.settings, "articles", extra=extra)
    for hits in own.stores.catalog.in_batches():
        articles = {
            id: hit["_source"] | {"nearby": as_bytes(vector_of[id])} for id, hit in hits.items() if id in vector_of
        }
        peer.connection.write(
            peer.settings.index, [({"index": {"_id": id}}, article) for id, article in articles.items()]
        )
