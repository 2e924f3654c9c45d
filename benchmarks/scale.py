"""Time, memory and query cost as the catalogue grows: python -m benchmarks.scale"""

import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import click
import psutil

from benchmarks import corpus, vectors
from benchmarks.bench import REFERENCES, Bench
from benchmarks.timing import race
from esrec.types.article import Article

INDEX = "benchmark-scale"
READERS_PER_COPY = 3334  # of 30 events each


def timed_command(*arguments: object, shards: int, model: str = "none") -> str:
    """In a process of its own, so that its peak memory is its own."""
    started = time.perf_counter()
    command = [sys.executable, "-m", "esrec", *map(str, arguments), "--index", INDEX]
    quiet = subprocess.DEVNULL
    env = os.environ | {"ESREC_SHARDS": str(shards), "ESREC_EMBEDDING_MODEL": model}
    process = subprocess.Popen(command, env=env, stdout=quiet, stderr=quiet)
    watched, peak = psutil.Process(process.pid), 0
    while process.poll() is None:
        with suppress(psutil.Error):
            peak = max(peak, watched.memory_info().rss)
        time.sleep(0.05)
    if process.returncode:
        raise click.ClickException(f"{' '.join(command)} failed.")
    return f"{time.perf_counter() - started:,.0f} s, {peak / 1e6:,.0f} MB"


@click.command()
@click.option("--copies", default=10, show_default=True, help="Of the corpus, each with 100,000 events.")
@click.option("--shards", default=1, show_default=True)
@click.option("--rounds", default=100, show_default=True)
def main(copies: int, shards: int, rounds: int) -> None:
    """Real titles and abstracts, repeated; synthetic counts, references and libraries; the titles' vectors."""
    bench = Bench(INDEX, rounds)
    readers = READERS_PER_COPY * copies
    corpus.drop(bench.recommender)
    with tempfile.TemporaryDirectory() as folder:
        articles = corpus.write_articles(Path(folder, "articles.jsonl"), bench.papers, copies, REFERENCES)
        print(f"Indexing {copies * len(bench.papers):,} articles: {timed_command('index', articles, shards=shards)}")
        events = corpus.write_events(Path(folder, "events.csv"), bench.papers, readers, copies)
        cost = timed_command("feedback", "import", events, shards=shards)
        print(f"Importing {readers * corpus.LIBRARY_SIZE:,} events: {cost}\n", flush=True)
    started = time.perf_counter()
    vectors.store(bench.recommender, bench.model, bench.papers, bench.title_vectors, copies)
    print(f"Storing their vectors: {time.perf_counter() - started:,.0f} s", flush=True)
    model = bench.recommender.settings.embedding_model
    cost = timed_command("recommend", "--user", "reader-0", shards=shards, model=model)
    print(f"One `esrec recommend`, with the model: {cost}")
    chance = random.Random(7)
    lists: dict[str, Callable[[Article], object]] = {
        "Like one paper": lambda paper: bench.recommender.recommend(paper["id"]),
        "A reader's list": lambda _: bench.recommender.recommend(user=f"reader-{chance.randrange(readers)}"),
    }
    for name, timing in race(lists, bench.sample()).items():
        print(f"{name}, unmerged segments: {timing.median:.0f} ms")
    corpus.drop(bench.recommender)


if __name__ == "__main__":
    main()
