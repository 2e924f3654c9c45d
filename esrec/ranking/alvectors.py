"""Holds ALVectors in the two forms that make ranking quick: packed for the cache, and as arrays for one request."""

from collections.abc import Mapping, Sequence
from copy import copy
from typing import NamedTuple

import numpy as np
import orjson
from numpy.typing import NDArray

from esrec.ranking.terms import term_of
from esrec.types.alvector import ALVector
from esrec.types.vectors import Floats, SparseRows, Vector, unit_rows

# A packed ALVector's numbers begin with these. The catalogue's indicators follow.
LENGTHS = ("terms", "authors", "references", "names")
HEADER = (*LENGTHS, "title", "book")


class Details(NamedTuple):
    """Holds an ALVector's texts, which few requests need."""

    words: list[str]  # one for each of its terms
    keywords: list[str]
    title: str
    authors: list[str]
    references: list[str]
    doi: str | None
    categories: dict[str, list[str]]  # by field


class PackedALVector(NamedTuple):
    """Holds one article's ALVector as bytes, so that a hundred of them are joined into arrays in microseconds."""

    id: str
    version: tuple[str, int]  # of the record that it was made from: its index and sequence number
    numbers: bytes
    terms: bytes  # keys
    weights: bytes  # of the terms
    authors: bytes  # keys
    references: bytes  # keys
    names: bytes  # the keys of its id, its DOI and its other versions' ids
    embedding: bytes  # all 0 if it has none
    embedding_scale: float  # which gives the embedding unit length; NaN if it has none
    work: tuple[str, ...]  # the ids of all its versions, with the one to show first; or none
    texts: bytes  # `Details` as JSON

    @property
    def details(self) -> Details:
        words, *others = orjson.loads(self.texts)
        return Details(words.split(), *others)


class ALVectors:
    """Holds the ALVectors of some articles as arrays, with one entry for each article. NaN is a missing value."""

    def __init__(self, rows: Sequence[PackedALVector], indicators: Sequence[str]) -> None:
        columns = zip(*rows, strict=True) if rows else [()] * len(PackedALVector._fields)
        ids, _, numbers, terms, weights, authors, references, names, embeddings, scales, works, _ = columns
        self.rows = rows
        self.ids: Sequence[str] = ids
        self.works: Sequence[tuple[str, ...]] = works
        self._embeddings, self._embedding_scales = embeddings, scales

        table = np.frombuffer(b"".join(numbers)).reshape(len(rows), len(HEADER) + len(indicators)).T
        self.titles, self.books = table[len(LENGTHS) : len(HEADER)]  # keys
        self.indicators: dict[str, Floats] = dict(zip(indicators, table[len(HEADER) :], strict=True))

        lengths = table[: len(LENGTHS)].astype(np.intp)
        starts = lengths.cumsum(axis=1) - lengths
        keys = [np.frombuffer(b"".join(column), np.uint32) for column in (terms, authors, references, names)]
        self.terms = SparseRows(keys[0], lengths[0], starts[0], np.frombuffer(b"".join(weights), np.float32))
        self.authors = SparseRows(keys[1], lengths[1], starts[1])
        self.references = SparseRows(keys[2], lengths[2], starts[2])
        self.names = SparseRows(keys[3], lengths[3], starts[3])
        self._unscaled: Vector | None = None

    def __len__(self) -> int:
        return len(self.rows)

    def only(self, rows: Sequence[int]) -> "ALVectors":
        chosen = ALVectors([self.rows[row] for row in rows], list(self.indicators))
        chosen.indicators = {name: column[rows] for name, column in self.indicators.items()}
        return chosen

    def without_content(self) -> "ALVectors":
        """Return a copy with no terms, references or embeddings, for holding many lists once they are measured."""
        slim = copy(self)
        slim.terms = slim.references = slim.names
        slim._unscaled = None
        return slim

    @property
    def embeddings(self) -> Vector:
        """Return unit vectors, a row each. The row of an article with no embedding is NaN."""
        return self._bytes_as_floats() * np.array(self._embedding_scales, np.float32)[:, None]

    def embeddings_of(self, rows: NDArray[np.intp]) -> Vector:
        return unit_rows(self._bytes_as_floats()[rows])

    def dense_dot(self, vector: Vector) -> Floats:
        """Return each embedding's dot product with the vector, or NaN for an article that has none."""
        if not self.rows:
            return np.empty(0)
        dots: Floats = np.einsum("ij,j", self._bytes_as_floats(), vector) * np.array(self._embedding_scales)
        return dots

    def alvector(self, row: int, attributes: Mapping[str, Floats]) -> ALVector:
        """Return one article's ALVector in its public form, given the attributes of them all."""
        packed, details = self.rows[row], self.rows[row].details
        weights = np.frombuffer(packed.weights, np.float32).tolist()
        embedding = np.frombuffer(packed.embedding, np.int8) * np.float32(packed.embedding_scale)
        return ALVector(
            id=packed.id,
            content=dict(zip(map(term_of, details.words), weights, strict=False)),
            attributes=_known_at(row, attributes),
            indicators=_known_at(row, self.indicators),
            authors=details.authors,
            references=details.references,
            embedding=None if np.isnan(packed.embedding_scale) else embedding,
        )

    def _bytes_as_floats(self) -> Vector:
        if self._unscaled is None:
            width = len(self._embeddings[0]) if self.rows else 0
            joined = np.frombuffer(b"".join(self._embeddings), np.int8)
            self._unscaled = joined.reshape(len(self), width).astype(np.float32)
        return self._unscaled


def _known_at(row: int, columns: Mapping[str, Floats]) -> dict[str, float]:
    return {name: column.item(row) for name, column in columns.items() if not np.isnan(column[row])}
