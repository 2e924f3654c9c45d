"""Measure what a long history costs: python -m benchmarks.feedback"""

import random
import tempfile
import time
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks import corpus
from benchmarks.timing import Timing, print_heading, print_row, race
from esrec import Event, Recommender

SIZES = {"long": 5000, "short": 20}
ROUNDS = 200
READERS = 1000


def main() -> None:
    papers, chance = corpus.papers()[:20_000], random.Random(5)
    recommender = Recommender(index="benchmark-feedback", embedding_model="none")
    corpus.drop(recommender)
    with tempfile.TemporaryDirectory() as folder:
        recommender.index(corpus.write_articles(Path(folder, "articles.jsonl"), papers, references=8))
        recommender.import_events(corpus.write_events(Path(folder, "events.csv"), papers, READERS))
    # Ten readers of each size take turns, so that a short history stays short.
    now, turns = datetime.now(UTC), range(10)
    recommender.import_events(
        Event(f"{name}-{turn}", paper["id"], time=now - timedelta(chance.randrange(1000)))
        for name, size in SIZES.items()
        for turn in turns
        for paper in chance.sample(papers, size - ROUNDS // len(turns) // 2)
    )
    processor: dict[str, list[float]] = {name: [] for name in SIZES}

    def record_and_recommend(name: str, round: int) -> None:
        started, user = time.process_time(), f"{name}-{round % len(turns)}"
        recommender.record(user, chance.choice(papers)["id"])
        recommender.recommend(user=user)
        processor[name].append((time.process_time() - started) * 1000)

    timed = race({name: partial(record_and_recommend, name) for name in SIZES}, range(ROUNDS))
    print_heading()
    print_row("`record` and `recommend`, 5,000 events", "20 events", *timed.values())
    spent = [Timing(*np.percentile(times[ROUNDS // 2 :], [50, 95])) for times in processor.values()]
    print_row("The same, esrec's processor time", "20 events", *spent)
    corpus.drop(recommender)


if __name__ == "__main__":
    main()
