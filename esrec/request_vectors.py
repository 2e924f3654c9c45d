"""The vectors of what was asked for and of the reader. Each is fetched or embedded when it is first needed, if ever."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from esrec.engine.stores.vectors import VectorSpace, VectorStore
from esrec.ranking.vectors import Vector, unit_rows
from esrec.types.profile import Profile

LIKES_WITH_VECTORS, DISLIKES_WITH_VECTORS = 50, 10


@dataclass(frozen=True)
class RequestVectors:
    store: VectorStore
    space: VectorSpace | None  # None where everything goes by words
    typed: str  # the query's words, or the text
    liked: Sequence[str]
    profile: Profile

    @cached_property
    def request(self) -> Vector | None:
        parts = [*self._stored(self.liked).values(), *self._embedded([self.typed] if self.typed else []).values()]
        return unit_rows(np.sum(parts, axis=0)) if parts else None

    @cached_property
    def library(self) -> Mapping[str, Vector]:
        """Of the articles that count most, by id."""
        return self._stored(list(self._weights))

    @cached_property
    def centre(self) -> Vector | None:
        """Of what the reader likes."""
        liked = [vector * weight for id, vector in self.library.items() if (weight := self._weights[id]) > 0]
        return unit_rows(np.sum(liked, axis=0)) if liked else None

    @cached_property
    def stated(self) -> Mapping[str, Vector]:
        """By the interest's words."""
        return self._embedded(self.profile.stated_interests)

    @cached_property
    def coverage(self) -> float:
        """How much of what the reader likes has a vector."""
        likes = {id: weight for id, weight in self._weights.items() if weight > 0}
        share = sum(weight for id, weight in likes.items() if id in self.library) / sum(likes.values()) if likes else 1
        return max(share, 0.5) if self.stated else share

    @property
    def of_reader(self) -> bool:
        return bool(self.space and self.coverage and (self.library or self.stated))

    @cached_property
    def _weights(self) -> dict[str, float]:
        return self.profile.history.strongest(LIKES_WITH_VECTORS, DISLIKES_WITH_VECTORS)

    def _stored(self, ids: Sequence[str]) -> dict[str, Vector]:
        found = self.store.get(self.space, ids) if self.space else {}
        return {id: found[id] for id in ids if id in found}

    def _embedded(self, texts: Sequence[str]) -> dict[str, Vector]:
        vectors = map(self.space.model.vector_of_query, texts) if self.space else ()
        return {text: vector for text, vector in zip(texts, vectors, strict=False) if vector is not None}
