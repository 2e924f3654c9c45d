"""Run the paper's experiment on labelled articles: a lone reader rates all that they are shown, and asks again."""

import random
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from esrec.evaluation.comparison import PLOTTED, Method, all_methods
from esrec.evaluation.metrics import Curves, Metrics, estimates, score
from esrec.evaluation.runs import NothingToPredict, Past, Replay, without_readers
from esrec.readers.building import Locator
from esrec.readers.cache import prepared
from esrec.recommender import Recommender
from esrec.types.event import Event
from esrec.types.history import History
from esrec.types.profile import Profile
from esrec.types.report import Progress, ignore_progress

ROUNDS = 5
READER = "reader"
GOOD, POOR = 3, 1


@dataclass(frozen=True)
class Rounds:
    starts: int
    k: int
    relevant: int
    unindexed: int  # labelled articles that the catalogue lacks
    curves: Curves  # a round's recall counts the earlier rounds' finds too


def in_rounds(
    recommender: Recommender, ratings: Iterable[Event], starts: int = 10, progress: Progress = ignore_progress
) -> Rounds:
    """Compare the methods from several starts, each of one relevant article and any one that is not.

    An article with no good rating counts as not relevant. Nothing is stored, and no other reader has a say.
    """
    stores, events = recommender.stores, list(ratings)
    stores.catalog.require_servable()
    ids, missing, _ = Locator(stores.catalog).locate({READER: events})[READER]
    indexed = [event for event in events if event.article not in missing]
    relevant = {ids[event.article] for event in indexed if not event.is_dislike}
    others = sorted({ids[event.article] for event in indexed} - relevant)
    if len(relevant) < 2:
        raise NothingToPredict(
            f"Rounds need two relevant articles in '{stores.settings.index}', and it has {len(relevant)} of the "
            "file's. Load the file with `esrec index` first."
        )

    replay = without_readers(recommender.pipeline, Past(stores.catalog, None, progress))
    methods, chance = all_methods(stores.profiles.load_tuned()), random.Random(0)
    scores: dict[str, list[list[Metrics]]] = {name: [] for name in PLOTTED}
    firsts = chance.sample(sorted(relevant), min(starts, len(relevant)))
    for done, first in enumerate(firsts):
        progress("Rating rounds", done, len(firsts))
        start = {first: GOOD} | ({chance.choice(others): POOR} if others else {})
        for name in PLOTTED:
            scores[name].append(list(_rounds(recommender, replay, methods[name], start, relevant - {first})))
    curves = {
        number + 1: {name: estimates(np.array(own)[:, number]) for name, own in scores.items()}
        for number in range(ROUNDS)
    }
    return Rounds(len(firsts), stores.settings.k, len(relevant), len(missing), curves)


def _rounds(
    recommender: Recommender, replay: Replay, method: Method, start: Mapping[str, int], wanted: Collection[str]
) -> Iterator[Metrics]:
    settings, ratings = recommender.settings, dict(start)
    for _ in range(ROUNDS):
        events = [Event(READER, id, rating=rating) for id, rating in ratings.items()]
        profile = Profile(READER, history=History().after(events, {}, settings.half_life_days))
        [profile] = recommender.pipeline.builder.trained([profile], {READER: {}}, method.learner)
        shown = method.top(replay, prepared(profile))
        unfound = {id: 1.0 for id in wanted if id not in ratings}
        ratings |= {id: GOOD if id in wanted else POOR for id in shown}
        recall = len(ratings.keys() & wanted) / len(wanted)
        yield score(shown, unfound, settings.k)._replace(recall=recall) if unfound else Metrics(0, 1, 1, 1)
