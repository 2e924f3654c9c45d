"""Time the speed benchmark's rows for indexing and embedding."""

import json
import tempfile
import time
from collections.abc import Callable, Mapping
from importlib import import_module
from pathlib import Path

import numpy as np

from benchmarks import corpus
from benchmarks.bench import REFERENCES, Bench
from benchmarks.timing import Timing, print_row
from esrec import Recommender
from esrec.embedding.model import Passage
from esrec.engine.indices import ensure_index

REPEATS = 2
EMBEDDED = 600


def indexing(bench: Bench) -> None:
    """From the same file to searchable, into an empty index with the same mapping."""
    scratch = Recommender(bench.client, f"{bench.index}-scratch", embedding_model="none")
    bulk = import_module(f"{bench.package.__name__}.helpers").bulk

    def by_helper() -> None:
        with path.open(encoding="utf-8") as file:
            name = scratch.settings.index
            bulk(bench.client, ({"_index": name, "_id": a["id"], "_source": a} for a in map(json.loads, file)))
        scratch.connection.refresh(scratch.settings.index)

    def empty() -> None:
        corpus.drop(scratch)
        ensure_index(scratch.connection, scratch.settings, "articles")

    with tempfile.TemporaryDirectory() as folder:
        path = corpus.write_articles(Path(folder, "articles.jsonl"), bench.papers, references=REFERENCES)
        timed = _in_turns({"esrec": lambda: scratch.index(path, embed=False), "helper": by_helper}, empty)
    corpus.drop(scratch)
    print_row("`esrec index` with references, no model", "The client's bulk helper", *timed)


def embedding(bench: Bench) -> None:
    scratch = Recommender(bench.client, f"{bench.index}-scratch")
    papers = [paper for paper in bench.papers if "abstract" in paper][:: len(bench.papers) // 2 // EMBEDDED][:EMBEDDED]
    texts = [Passage(f"{paper['title']}. {paper['abstract']}") for paper in papers]

    def unembedded() -> None:
        corpus.drop(scratch)
        scratch.index(papers, embed=False)

    timed = _in_turns({"esrec": scratch.embed, "model": lambda: bench.model.vectors(texts)}, unembedded)
    corpus.drop(scratch)
    print_row(f"`esrec embed`, {EMBEDDED} abstracts", "The bare model on all cores", *timed)


def _in_turns(rivals: Mapping[str, Callable[[], object]], prepare: Callable[[], None]) -> list[Timing]:
    times: dict[str, list[float]] = {name: [] for name in rivals}
    for name in [*rivals] * REPEATS:
        prepare()
        started = time.perf_counter()
        rivals[name]()
        times[name].append((time.perf_counter() - started) * 1000)
    return [Timing(*np.percentile(own, [50, 95])) for own in times.values()]
