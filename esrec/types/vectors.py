"""Sparse and dense vectors, and the few products that ranking needs of them.

A sparse vector knows a term, an author or an article by a 32-bit hash of its name, which is called its key.
"""

from collections.abc import Collection, Iterable, Mapping
from itertools import repeat
from typing import Any, NamedTuple, TypeAlias
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from esrec.threads import after_fork, new_lock

Floats: TypeAlias = NDArray[np.float64]
Flags: TypeAlias = NDArray[np.bool_]
Keys: TypeAlias = NDArray[np.uint32]
Vector: TypeAlias = NDArray[np.float32]  # an embedding; or several, a row each

NO_KEY = 0  # pads a row that would be empty
BYTE_TOP = 127

_SCRATCH = np.zeros(1 << 18, np.float32)
_scratch_lock = new_lock()


def key_of(name: str) -> int:
    return crc32(name.encode(errors="replace"))


def keys_of(names: Iterable[str]) -> Keys:
    return np.fromiter(map(key_of, names), np.uint32)


class SparseVector:
    """Holds a weight for each of some keys."""

    __slots__ = ("keys", "weights")

    def __init__(self, keys: Keys, weights: NDArray[Any]) -> None:
        """Take keys that are sorted and distinct."""
        self.keys = keys
        self.weights = weights

    @classmethod
    def summed(cls, keys: Keys, weights: NDArray[Any]) -> "SparseVector":
        """Add up the weights of keys that come in any order, and any number of times."""
        distinct, places = np.unique(keys, return_inverse=True)
        totals = np.bincount(places, weights, len(distinct))
        is_kept = distinct != NO_KEY
        return cls(distinct[is_kept], totals[is_kept])

    @classmethod
    def of(cls, weights: Mapping[str, float]) -> "SparseVector":
        keys = keys_of(weights)
        order = keys.argsort()
        return cls(keys[order], np.fromiter(weights.values(), float, len(keys))[order])

    def at(self, keys: Keys) -> Floats:
        """Return the weight of each key, which is 0 for one that it lacks."""
        if not len(self.keys):
            return np.zeros(len(keys))
        places = self.keys.searchsorted(keys)
        found: Floats = self.weights.take(places, mode="clip") * (self.keys.take(places, mode="clip") == keys)
        return found

    def as_float32(self) -> "SparseVector":
        return SparseVector(self.keys, self.weights.astype(np.float32))

    def __len__(self) -> int:
        return len(self.keys)

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, SparseVector)
            and np.array_equal(self.keys, other.keys)
            and np.array_equal(self.weights, other.weights)
        )


NO_WEIGHTS = SparseVector.of({})


class SparseRows(NamedTuple):
    """Holds one sparse vector for each article, end to end. None is empty: `NO_KEY` pads it."""

    keys: Keys
    lengths: NDArray[np.intp]
    starts: NDArray[np.intp]
    weights: Vector | None = None  # None where every key weighs 1

    def dot(self, vector: SparseVector) -> Floats:
        """Return each row's dot product with the vector."""
        return self._sums(vector.at(self.keys))

    def quick_dot(self, vector: SparseVector) -> Floats:
        """Return nearly what `dot` does, several times as quickly for long rows.

        It spreads the vector over a table of slots, in which a few keys in a thousand meet a stranger's weight.
        """
        mask = len(_SCRATCH) - 1
        slots = vector.keys & mask
        with _scratch_lock:
            _SCRATCH.put(slots, vector.weights)
            found = _SCRATCH.take(self.keys & mask)
            _SCRATCH.put(slots, 0)
        return self._sums(found).astype(float)

    def row(self, row: int) -> slice:
        return slice(self.starts[row], self.starts[row] + self.lengths[row])

    def _sums(self, values: NDArray[Any]) -> Floats:
        sums: Floats = np.add.reduceat(values if self.weights is None else values * self.weights, self.starts)
        return sums


after_fork(SparseRows, lambda _: _SCRATCH.fill(0))  # another thread may have been using it


class Calibration(NamedTuple):
    """Maps a model's cosines onto those of the default model, for which the thresholds of closeness were chosen."""

    stretch: float  # of the distance from 1

    def __call__(self, cosines: Any) -> Any:
        return cosines if self.stretch == 1 else 1 - self.stretch * (1 - cosines)


AS_THE_DEFAULT = Calibration(1)


def looked_up(table: Mapping[str, float], names: Collection[str]) -> Floats:
    """Return each name's value, which is 0 for one that the table lacks."""
    return np.fromiter(map(table.get, names, repeat(0.0)), float, len(names))


def unit_rows(vectors: NDArray[Any]) -> Vector:
    lengths = np.sqrt(np.einsum("...i,...i", vectors, vectors, dtype=np.float32))
    units: Vector = (vectors / np.maximum(lengths, 1e-9)[..., None]).astype(np.float32, copy=False)
    return units


def as_bytes(vector: Vector) -> NDArray[np.int8]:
    """Keep only the vector's direction, in a byte for each dimension. 99% of an article's ten nearest stay the same."""
    rounded: NDArray[np.int8] = np.rint(vector * (BYTE_TOP / np.abs(vector).max())).astype(np.int8)
    return rounded


def from_bytes(packed: Collection[bytes]) -> Vector:
    """Return unit vectors, a row each, from the bytes that `as_bytes` gave."""
    rows = np.frombuffer(b"".join(packed), np.int8).reshape(len(packed), -1 if packed else 0)
    return unit_rows(rows.astype(np.float32))


def products(rows: Vector, others: Vector) -> Vector:
    """Multiply each row by each of the others.

    It goes row by row, or BLAS would start threads that keep every core busy afterwards.
    """
    return (rows[:, None] @ others.T)[:, 0]
