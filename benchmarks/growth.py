"""Measure what a small update costs as the catalogue grows: python -m benchmarks.growth"""

import json
import statistics
import tempfile
import time
from pathlib import Path

from benchmarks import corpus
from esrec import Recommender
from esrec.types.article import Article

SIZES = (10_000, 100_000)
ADDED = 500
ROUNDS = 5
REFERENCES = 8


def seconds_to_add(articles: list[Article], size: int) -> float:
    """Return the median time of several updates that cite the articles before them."""
    recommender = Recommender(index="benchmark-growth", embedding_model="none")
    corpus.drop(recommender)
    recommender.index(articles[:size])
    times = []
    for start in range(size, size + ROUNDS * ADDED, ADDED):
        recommender.stores.state.delete("graph", "")  # or they would add up to a tenth of the smaller catalogue
        started = time.perf_counter()
        assert recommender.index(articles[start : start + ADDED]).added > 0.9 * ADDED
        times.append(time.perf_counter() - started)
    corpus.drop(recommender)
    print(f"Adding {ADDED} to {size:,}: {', '.join(f'{seconds:.2f}' for seconds in times)} s", flush=True)
    return statistics.median(times)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        path = corpus.write_articles(Path(folder, "articles.jsonl"), corpus.papers(), references=REFERENCES)
        articles = [json.loads(line) for line in path.read_text().splitlines()]
    small, large = (seconds_to_add(articles, size) for size in SIZES)
    print(f"Ratio of the medians: {large / small:.2f}x")


if __name__ == "__main__":
    main()
