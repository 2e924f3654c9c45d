"""Store the ALVectors' embeddings, in an index for each model, so that two models never mix.

A document has the article's id, the hash of the text that was embedded, and the vector twice: `nearby` for the
engine's k-NN, and `packed` to be read back. That one ends with the id, because each further doc value slows a reply.
"""

import re
from base64 import b64encode
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from esrec.config import NO_MODEL, Settings
from esrec.embedding.model import Model, model_if_any
from esrec.engine.cache import Cached
from esrec.engine.connection import Connection, Search, distinct_values
from esrec.engine.fields.mapping import keyword
from esrec.engine.indices import Additions, ensure_index, mappings_of
from esrec.engine.queries.clauses import exists, having, none_of
from esrec.engine.replies import DOC_VALUES_ONLY, OF_VERSION, binary_values, hits_of, version_in
from esrec.errors import EngineError
from esrec.types.article import Json
from esrec.types.vectors import Calibration, Vector, as_bytes, from_bytes

SAMPLE = 1000  # vectors that stand for the whole catalogue
MOST_NEAREST = 10_000


class Embedded(NamedTuple):
    id: str
    text: str  # its hash
    vector: Vector | None  # None for a language that the model does not know


@dataclass(frozen=True)
class VectorSpace:
    """Describes one model's embeddings of one catalogue."""

    model: Model
    alias: str
    knn: str | None  # the type of `nearby`, if the engine has k-NN
    mean: Vector  # what all articles have in common, which says nothing of a reader
    calibration: Calibration
    version: str

    def nearest(self, vector: Vector, count: int, among: Sequence[str] | None = None) -> Search:
        count, query = min(count, MOST_NEAREST), as_bytes(vector).tolist()
        wanted = {"k": count} if among is None else {"k": count, "filter": having(keyword("id"), among)}
        body: Json = {"query": {"knn": {"nearby": {"vector": query, **wanted}}}}
        if self.knn == "dense_vector":  # which has no `knn` query before Elasticsearch 8.12
            body = {"knn": {"field": "nearby", "query_vector": query, "num_candidates": count, **wanted}}
        return Search(self.alias, {**body, "size": count, "docvalue_fields": ["id"], **DOC_VALUES_ONLY})

    def search_for(self, ids: Sequence[str]) -> Search:
        fields = {"docvalue_fields": ["packed", "text"], **DOC_VALUES_ONLY}
        return Search(
            self.alias, {"query": having(keyword("id"), ids), "size": len(ids), **fields}, may_be_missing=True
        )

    def embeddings_in(self, reply: Json) -> dict[tuple[str, str], bytes]:
        """Read the reply to `search_for`, by id and by the hash of the text that was embedded."""
        size, hits = self.model.dimensions, hits_of(reply)
        pairs = zip(hits, binary_values(hits, "packed"), strict=True)
        return {(packed[size:].decode(), hit["fields"]["text"][0]): packed[:size] for hit, packed in pairs if packed}


def cosines_in(reply: Json) -> dict[str, float]:
    """Read the reply to `nearest`. Both engines score (1 + cosine) / 2."""
    return {hit["fields"]["id"][0]: 2 * hit["_score"] - 1 for hit in hits_of(reply)}


class VectorStore:
    def __init__(self, connection: Connection, settings: Settings) -> None:
        self._connection = connection
        self._settings = settings
        self.spaces = Cached(self._find)  # one or none

    @property
    def space(self) -> VectorSpace | None:
        return next(iter(self.spaces.get()), None)

    def prepare(self, model: Model) -> None:
        """Create the index, with k-NN in whichever form the engine has it, or else without."""
        for extra in _knn_forms(model.dimensions):
            try:
                ensure_index(self._connection, self._settings, "vectors", self._alias(model), extra)
                return
            except EngineError as error:
                if error.status != 400 or not extra:
                    raise

    def texts(self, model: Model, ids: Sequence[str]) -> dict[str, str]:
        """Return the hash of the text that each article was embedded from."""
        return {
            id: found["_source"]["text"] for id, found in self._connection.documents(self._alias(model), ids).items()
        }

    def ids(self, model: Model) -> Iterator[str]:
        return (id for id, _ in distinct_values(self._connection, self._alias(model), "id"))

    def count(self, model: Model) -> int:
        return self._connection.count(self._alias(model))

    def count_foreign(self, model: Model) -> int:
        """Count the articles in a language that the model does not know."""
        return self._connection.count(self._alias(model), none_of([exists(keyword("packed"))]))

    def save(self, model: Model, embedded: Sequence[Embedded]) -> None:
        has_knn = _knn_of(*mappings_of(self._connection, self._alias(model)).values())
        documents = {}
        for id, text, vector in embedded:
            document: Json = {"id": id, "text": text}
            if vector is not None:
                packed = as_bytes(vector)
                document["packed"] = b64encode(packed.tobytes() + id.encode()).decode()
                document |= {"nearby": packed} if has_knn else {}
            documents[id] = document
        self._connection.put(self._alias(model), documents)

    def delete(self, model: Model, ids: Iterable[str]) -> None:
        self._connection.delete(self._alias(model), ids)

    def refresh(self, model: Model) -> None:
        self._connection.refresh(self._alias(model))
        self.spaces.forget()

    def aliases(self) -> dict[str, Json]:
        """Return the aliases of all models, with their mappings."""
        mappings = mappings_of(self._connection, f"esrec-vectors-*-{self._settings.index}-v1")
        own = rf"(esrec-vectors-\w+-{re.escape(self._settings.index)})-v1"
        return {match[1]: mapping for name, mapping in mappings.items() if (match := re.fullmatch(own, name))}

    def _alias(self, model: Model) -> str:
        return f"esrec-vectors-{model.key}-{self._settings.index}"

    def _find(self) -> list[VectorSpace]:
        """Find the embeddings. The model is loaded only for a catalogue that has vectors."""
        if self._settings.embedding_model == NO_MODEL or not (aliases := self.aliases()):
            return []
        model = model_if_any(self._settings.embedding_model)
        if not model or (alias := self._alias(model)) not in aliases:
            return []
        version = version_in(self._connection.search(alias, OF_VERSION))
        if unchanged := [space for space in self.spaces.current or () if space.version == version]:
            return unchanged
        # Hashes are in no order, so the first of them are a fair sample, and the same in every process.
        body = {"query": exists(keyword("packed")), "size": SAMPLE, "sort": ["text"], "docvalue_fields": ["packed"]}
        reply = self._connection.search(alias, body | DOC_VALUES_ONLY, request_cache="true")
        packed = binary_values(hits_of(reply), "packed")
        if not packed:
            return []
        sample = from_bytes([value[: model.dimensions] for value in packed])
        mean = np.sum(sample, axis=0) / (len(sample) + 10)  # a few articles do not show what is common to all
        return [VectorSpace(model, alias, _knn_of(aliases[alias]), mean, model.calibration_on(sample), version)]


def _knn_of(mapping: Json) -> str | None:
    kind: str | None = mapping["properties"].get("nearby", {}).get("type")
    return kind


def _knn_forms(dimensions: int) -> list[Additions | None]:
    method = {"name": "hnsw", "engine": "lucene", "space_type": "cosinesimil"}
    opensearch = {"type": "knn_vector", "dimension": dimensions, "data_type": "byte", "method": method}
    elasticsearch = {
        "type": "dense_vector",
        "dims": dimensions,
        "element_type": "byte",
        "similarity": "cosine",
        "index": True,
    }
    return [Additions({"knn": True}, {"nearby": opensearch}), Additions({}, {"nearby": elasticsearch}), None]
