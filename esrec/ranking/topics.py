"""Find which of a reader's topics each candidate is on, and whether it is a good match."""

from collections.abc import Collection, Mapping

import numpy as np

from esrec.ranking.alvectors import ALVectors
from esrec.ranking.content import LEAST_COSINE
from esrec.ranking.plan import NO_TOPIC, Case, Corpus, Reader
from esrec.types.vectors import Flags, Floats

LEAST_AFFINITY = 0.4  # of the topic's best candidate
GOOD_BY_WORDS, GOOD_WITH_MEANING = 0.17, 0.33  # affinities that about 1 in 50 other articles of the same field reach
HALF_KNOWN = 0.7  # articles. The fewer a topic is known by, the lower the affinity of all others on it


def affinities(reader: Reader, features: ALVectors, corpus: Corpus, followed: Mapping[int, Collection[str]]) -> Floats:
    """Return a row for each topic: the candidates' cosines with its words, plus any surplus of closeness in meaning.

    `followed` has the hits of each saved search that has conditions. Those alone are on its topic.
    """
    topics = reader.profile.learned.topics
    rows = np.zeros((len(topics), len(features)))
    for number, (topic, terms) in enumerate(zip(topics, reader.topic_terms, strict=True)):
        if number in followed:
            rows[number] = [id in followed[number] for id in features.ids]
            continue
        rows[number] = features.terms.quick_dot(terms)
        if corpus.mean_embedding is not None and (embedding := topic.embedding) is not None:
            rows[number] += np.fmax(corpus.calibration(features.dense_dot(embedding)) - LEAST_COSINE, 0) / 2
    return rows


def topic_of_each(case: Case) -> list[int]:
    """Return the reader's topic that each candidate is closest to, or `NO_TOPIC` if it is close to none."""
    if not case.affinities.size:
        return [NO_TOPIC] * len(case.features)
    of_the_best = case.affinities / case.affinities.max(axis=1, keepdims=True).clip(1e-9)
    closest = np.where(of_the_best.max(axis=0) >= LEAST_AFFINITY, of_the_best.argmax(axis=0), NO_TOPIC)
    return list(closest.tolist())


def on_a_muted_topic(reader: Reader, by_topic: Floats) -> Flags:
    is_muted = np.array([topic.is_muted for topic in reader.profile.learned.topics])
    is_on_one: Flags = is_muted[by_topic.argmax(axis=0)] & by_topic.any(axis=0)
    return is_on_one


def good_matches(case: Case) -> Flags:
    """Find the candidates that suit the reader in themselves, and not just better than the other candidates do."""
    least = GOOD_BY_WORDS if case.plan.corpus.mean_embedding is None else GOOD_WITH_MEANING
    liked = len(case.reader.seeds.liked)
    is_good = np.zeros(len(case.features), bool)
    for topic, affinity in zip(case.reader.profile.learned.topics, case.affinities, strict=False):
        size = 1 if topic.stated else max(topic.share * liked, 1)
        is_good |= affinity >= least * size / (size + HALF_KNOWN)
    for measure in case.measures.values():
        if measure.is_related is not None:
            is_good |= measure.is_related
    return is_good
