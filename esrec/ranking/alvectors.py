"""Hold ALVectors in the two forms that make ranking quick: packed for the cache, and as arrays for one request."""

from collections.abc import Mapping, Sequence
from operator import attrgetter
from typing import NamedTuple

import numpy as np
import orjson

from esrec.ranking.terms import term_of
from esrec.threads import lazy
from esrec.types.alvector import ALVector
from esrec.types.identity import WORK
from esrec.types.vectors import Floats, SparseRows, Vector, products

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
    work: tuple[str, ...]  # the ids of all its versions, with the one to show first; or the id of a portal's work
    texts: bytes  # `Details` as JSON

    @property
    def library_id(self) -> str:
        """Return the id under which libraries hold it."""
        return self.work[0] if self.work and self.work[0].startswith(WORK) else self.id

    @property
    def details(self) -> Details:
        words, *others = orjson.loads(self.texts)
        return Details(words.split(), *others)


class ALVectors:
    """Holds the ALVectors of some articles as arrays, with one entry for each article. NaN is a missing value.

    A part is joined only when a criterion asks for it, because just reaching it in memory is most of the cost.
    """

    def __init__(self, rows: Sequence[PackedALVector], indicators: Sequence[str]) -> None:
        self.rows = rows
        self.ids = [row.id for row in rows]
        table = np.frombuffer(self._joined("numbers")).reshape(len(rows), len(HEADER) + len(indicators)).T
        self.titles, self.books = table[len(LENGTHS) : len(HEADER)]  # keys
        self.indicators: dict[str, Floats] = dict(zip(indicators, table[len(HEADER) :], strict=True))
        self._lengths = table[: len(LENGTHS)].astype(np.intp)
        self._starts = self._lengths.cumsum(axis=1) - self._lengths

    @lazy
    def library_ids(self) -> list[str]:
        return [row.library_id if row.work else row.id for row in self.rows]

    @lazy
    def terms(self) -> SparseRows:
        return self._sparse("terms", np.frombuffer(self._joined("weights"), np.float32))

    @lazy
    def authors(self) -> SparseRows:
        return self._sparse("authors")

    @lazy
    def references(self) -> SparseRows:
        return self._sparse("references")

    @lazy
    def names(self) -> SparseRows:
        return self._sparse("names")

    def __len__(self) -> int:
        return len(self.rows)

    def released(self) -> "ALVectors":
        """Return a copy that has joined nothing, for holding thousands of lists once they are measured."""
        return ALVectors(self.rows, list(self.indicators))

    @property
    def embeddings(self) -> Vector:
        """Return unit vectors, a row each. The row of an article with no embedding is NaN."""
        return self._unscaled * self._scales[:, None]

    def embeddings_of(self, rows: Sequence[int]) -> Vector:
        return self._unscaled[rows] * self._scales[rows, None]

    def dense_dot(self, vector: Vector) -> Floats:
        """Return each embedding's dot product with the vector, or NaN for an article that has none."""
        if not self.rows:
            return np.empty(0)
        return (products(self._unscaled, vector[None])[:, 0] * self._scales).astype(float)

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

    @lazy
    def _unscaled(self) -> Vector:
        width = len(self.rows[0].embedding) if self.rows else 0
        return np.frombuffer(self._joined("embedding"), np.int8).reshape(len(self), width).astype(np.float32)

    @lazy
    def _scales(self) -> Vector:
        return np.array([row.embedding_scale for row in self.rows], np.float32)

    def _sparse(self, part: str, weights: Vector | None = None) -> SparseRows:
        number = LENGTHS.index(part)
        keys = np.frombuffer(self._joined(part), np.uint32)
        return SparseRows(keys, self._lengths[number], self._starts[number], weights)

    def _joined(self, part: str) -> bytes:
        return b"".join(map(attrgetter(part), self.rows))


def _known_at(row: int, columns: Mapping[str, Floats]) -> dict[str, float]:
    return {name: column.item(row) for name, column in columns.items() if not np.isnan(column[row])}
