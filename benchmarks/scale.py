"""Measure time and memory as the catalogue grows: python -m benchmarks.scale"""

import multiprocessing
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
from esrec import Recommender
from esrec.embedding.model import load_model

INDEX = "benchmark-scale"


def timed_command(*arguments: object, shards: int, model: str = "none") -> str:
    """Run a command in a process of its own, and report its time and peak memory."""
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
    return f"{time.perf_counter() - started:,.1f} s, {peak / 1e6:,.0f} MB"


def serve(ids: list[str], readers: int) -> str:
    """Make lists until the caches are full, and report their times and the process's memory apart from the model."""
    process, recommender, chance = psutil.Process(), Recommender(index=INDEX), random.Random(7)
    before = process.memory_info().rss
    load_model(recommender.settings.embedding_model).vector("a title")
    of_model = process.memory_info().rss - before
    lists: dict[str, Callable[[str], object]] = {
        "like one paper": recommender.recommend,
        "a reader's list": lambda _: recommender.recommend(user=f"reader-{chance.randrange(readers)}"),
    }
    times = [f"{name} {timing.median:.0f} ms" for name, timing in race(lists, ids).items()]
    memory = (process.memory_info().rss - of_model) / 1e6
    return f"{', '.join(times)}; {memory:,.0f} MB, and {of_model / 1e6:,.0f} MB for the model"


@click.command()
@click.option("--copies", default=10, show_default=True, help="Of the corpus.")
@click.option("--readers", default=3334, show_default=True, help="Each has 30 events.")
@click.option("--shards", default=1, show_default=True)
@click.option("--rounds", default=400, show_default=True)
@click.option("--keep", is_flag=True, help="Leave the indices in place.")
def main(copies: int, readers: int, shards: int, rounds: int, keep: bool) -> None:
    """Measure on real titles and abstracts, repeated, with synthetic counts, references and libraries."""
    bench = Bench(INDEX, rounds)
    corpus.drop(bench.recommender)
    with tempfile.TemporaryDirectory() as folder:
        articles = corpus.write_articles(Path(folder, "articles.jsonl"), bench.papers, copies, REFERENCES)
        cost = timed_command("index", articles, shards=shards)
        print(f"Indexing {copies * len(bench.papers):,} articles: {cost}", flush=True)
        vectors.store(bench.recommender, bench.model, bench.papers, bench.title_vectors)
        events = corpus.write_events(Path(folder, "events.csv"), bench.papers, readers, copies)
        model = bench.recommender.settings.embedding_model
        cost = timed_command("feedback", "import", events, shards=shards, model=model)
        print(f"Importing {readers * corpus.LIBRARY_SIZE:,} events: {cost}", flush=True)
    for turn in ("the first after a change", "the next"):
        cost = timed_command("recommend", "--user", "reader-0", shards=shards, model=model)
        print(f"One `esrec recommend` with the model, {turn}: {cost}", flush=True)
    with multiprocessing.get_context("spawn").Pool(1) as server:
        print("Serving, first sight:", server.apply(serve, ([paper["id"] for paper in bench.sample()], readers)))
    if not keep:
        corpus.drop(bench.recommender)


if __name__ == "__main__":
    main()
