"""TF-IDF vectors of texts, by the index's own analyser and document frequencies."""

import math
from collections.abc import Sequence

from esrec.engine.connection import Connection, batched
from esrec.engine.mapping import document_with
from esrec.engine.schema import Schema
from esrec.model import Json
from esrec.ranking.interests import Vector

BATCH = 200
LONGEST_TEXT = 20_000


def tf_idf(connection: Connection, schema: Schema, texts: Sequence[str], least_documents: int = 1) -> list[Vector]:
    """tf * ln(1 + N / df), for the terms that at least `least_documents` articles have."""
    field = next((field for field in schema.text if not field.nested), schema.text[0])
    # One routing value, so that every vector is weighed by the same shard.
    ask = {
        "_index": schema.index if len(schema.indices) == 1 else schema.indices[-1],
        "routing": "0",
        "fields": [field.path],
        "term_statistics": True,
    }
    ask |= {"positions": False, "offsets": False, "payloads": False}
    vectors = []
    for batch in batched(texts, BATCH):
        documents = [{**ask, "doc": document_with(field.source, text[:LONGEST_TEXT])} for text in batch]
        for reply in connection.request("POST", "/_mtermvectors", {"docs": documents})["docs"]:
            vectors.append(_vector(reply.get("term_vectors", {}).get(field.path), least_documents))
    return vectors


def _vector(counts: Json | None, least_documents: int) -> Vector:
    if not counts:
        return {}
    size = counts["field_statistics"]["doc_count"]
    return {
        term: count["term_freq"] * math.log1p(size / count["doc_freq"])
        for term, count in counts["terms"].items()
        if count.get("doc_freq", 0) >= least_documents
    }
