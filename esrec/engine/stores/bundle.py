"""Bundle the stores of one catalogue, which are made once and shared, because they cache."""

from dataclasses import dataclass
from typing import Any

from esrec.config import Settings
from esrec.engine.background import Background
from esrec.engine.cache import Cached
from esrec.engine.connection import Connection
from esrec.engine.stores.articles import Catalog
from esrec.engine.stores.events import EventLog
from esrec.engine.stores.experiments import ExperimentStore
from esrec.engine.stores.features import FeatureIndex
from esrec.engine.stores.impressions import ImpressionLog
from esrec.engine.stores.orders import OrderStore
from esrec.engine.stores.profiles import ProfileStore
from esrec.engine.stores.state import StateStore
from esrec.engine.stores.vectors import VectorStore


@dataclass(frozen=True)
class Stores:
    connection: Connection
    settings: Settings
    catalog: Catalog
    features: FeatureIndex
    vectors: VectorStore
    profiles: ProfileStore
    events: EventLog
    state: StateStore
    impressions: ImpressionLog
    orders: OrderStore
    experiments: ExperimentStore
    background: Background

    @classmethod
    def of(cls, connection: Connection, settings: Settings) -> "Stores":
        state = StateStore(connection, settings)
        profiles = ProfileStore(connection, settings, state)
        impressions = ImpressionLog(connection, settings, profiles)
        return cls(
            connection,
            settings,
            Catalog(connection, settings, state),
            FeatureIndex(connection, settings),
            VectorStore(connection, settings),
            profiles,
            EventLog(connection, settings),
            state,
            impressions,
            OrderStore(connection, settings, profiles),
            ExperimentStore(state, impressions),
            Background(),
        )

    @property
    def are_cached(self) -> bool:
        """Tell whether all that every request reads is in memory."""
        return all(cache.current is not None for cache in self._caches())

    def load_caches(self) -> None:
        for cache in self._caches():
            cache.get()

    def prepare_for_readers(self) -> None:
        self.events.prepare()
        self.profiles.prepare()

    def _caches(self) -> tuple[Cached[Any], ...]:
        profiles = self.profiles
        return self.catalog.metadata, self.vectors.spaces, profiles.counts, profiles.tuned, self.experiments.cache
