"""Simulate three readers, as the paper does. They show that learning works, not that it helps people."""

from datetime import UTC, datetime, timedelta

import numpy as np

from esrec.recommender import Recommender
from esrec.types.event import Event

HIDDEN_WEIGHTS = ("latest", "authoritative", "popular")
RATINGS_EACH = 200
NOISE = 0.1


def simulated_events(recommender: Recommender) -> list[Event]:
    """Have each reader rate the articles nearest to a random one, in random order, by hidden weights and noise."""
    seeds, random = recommender.stores.catalog.sample(len(HIDDEN_WEIGHTS)), np.random.default_rng(0)
    events, now = [], datetime.now(UTC)
    for preset, seed in zip(HIDDEN_WEIGHTS, seeds, strict=False):
        hits = recommender.recommend(seed, weights=preset, k=RATINGS_EACH, t=RATINGS_EACH).hits
        regret = np.array([hit.s for hit in hits]) + random.normal(0, NOISE, len(hits))
        ratings = 3 - 3 * regret.argsort().argsort() // max(len(hits), 1)
        for hit, rating, minute in zip(hits, ratings.tolist(), random.permutation(len(hits)).tolist(), strict=True):
            time = now - timedelta(minutes=minute)
            events.append(Event(f"simulated-{preset}", hit.id, rating=rating, time=time))
    return events
