"""Three simulated readers, as in the paper's experiment. They show that learning works, not that it helps people."""

from datetime import UTC, datetime, timedelta

import numpy as np

from esrec.engine.connection import hits_of
from esrec.engine.statistics import random_sample
from esrec.model import Event
from esrec.recommender import Recommender

TASTES = ("latest", "authoritative", "popular")
RATINGS_EACH = 200
NOISE = 0.1


def simulated_events(recommender: Recommender) -> list[Event]:
    """Each reader rates the articles nearest to a random one, in random order, by hidden weights and some noise."""
    catalog, random = recommender.catalog, np.random.default_rng(0)
    sample = random_sample({"bool": {"filter": catalog.visible}}) | catalog.schema.fetching(())
    seeds = catalog.schema.ids(hits_of(catalog.connection.search(catalog.settings.index, sample)))
    events, now = [], datetime.now(UTC)
    for taste, seed in zip(TASTES, seeds, strict=False):
        hits = recommender.recommend(seed, weights=taste, k=RATINGS_EACH, t=RATINGS_EACH).hits
        regret = np.array([hit.s for hit in hits]) + random.normal(0, NOISE, len(hits))
        ratings = 3 - 3 * regret.argsort().argsort() // max(len(hits), 1)
        for hit, rating, minute in zip(hits, ratings.tolist(), random.permutation(len(hits)).tolist(), strict=True):
            time = now + timedelta(minutes=minute)
            events.append(Event(f"simulated-{taste}", hit.id, rating=rating, time=time))
    return events
