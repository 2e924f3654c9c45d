"""Make stand-ins for the corpus's vectors, and the index on which the engine runs its own hybrid query.

Embedding every abstract would take an hour, so each article gets the real model's vector of its title alone.
"""

from pathlib import Path

import numpy as np

from esrec import Recommender
from esrec.embedding.model import Model, Passage
from esrec.engine.indices import Additions, ensure_index
from esrec.engine.stores.vectors import Embedded
from esrec.features.packing import text_to_embed
from esrec.types.article import Article
from esrec.types.vectors import Vector, as_bytes

NOISE = 0.02  # in each dimension of a further copy, so that no two vectors are the same


def title_vectors(model: Model, papers: list[Article], cache: Path) -> Vector:
    path = cache / f"titles-{model.key}-{len(papers)}.npy"
    if not path.exists():
        np.save(
            path,
            np.array(
                [
                    v if v is not None else model.vector("a title")
                    for v in model.vectors([Passage(p["title"]) for p in papers])
                ]
            ),
        )
    vectors: Vector = np.load(path)
    return vectors


def store(recommender: Recommender, model: Model, papers: list[Article], vectors: Vector) -> None:
    """Store each article's stand-in as if it were the embedding of its text, so that `embed` leaves it alone."""
    chance, own, schema = np.random.default_rng(5), recommender.stores.vectors, recommender.stores.catalog.schema
    row_of = {paper["id"]: row for row, paper in enumerate(papers)}
    own.prepare(model)
    for hits in recommender.stores.catalog.in_batches():
        embedded = []
        for id, hit in hits.items():
            original, _, copy = id.partition("~")
            vector = vectors[row_of[original]] + (chance.normal(0, NOISE, vectors.shape[1]) if copy else 0)
            embedded.append(Embedded(id, text_to_embed(schema.article(hit), schema.content(hit)).hash, vector))
        own.save(model, embedded)
    own.refresh(model)


def fill_hybrid_index(peer: Recommender, own: Recommender, vector_of: dict[str, Vector]) -> None:
    """Fill an index with esrec's articles and mapping, and the vectors in the same index."""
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
