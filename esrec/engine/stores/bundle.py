"""Bundles the stores of one catalogue, which are made once and shared, because they cache."""

from dataclasses import dataclass

from esrec.config import Settings
from esrec.engine.cache import Background
from esrec.engine.connection import Connection
from esrec.engine.stores.articles import Catalog
from esrec.engine.stores.events import EventLog
from esrec.engine.stores.experiments import ExperimentStore
from esrec.engine.stores.features import FeatureIndex
from esrec.engine.stores.impressions import ImpressionLog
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
            ExperimentStore(state, impressions),
            Background(),
        )

    @property
    def are_cached(self) -> bool:
        """Tell whether all that every request reads is in memory."""
        caches = (self.catalog.metadata, self.vectors.spaces, self.profiles.counts, self.profiles.tuned, self.experiments.cache)
        return all(cache.current is not None for cache in caches)

    def prepare_for_readers(self) -> None:
        self.events.prepare()
        self.profiles.prepare()
