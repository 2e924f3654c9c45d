"""esrec beside its peers, in one run and through one client: python -m benchmarks.speed"""

import json
import random
import tempfile
import time
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any

import click
import numpy as np
from pymcdm.methods import VIKOR

from benchmarks import corpus
from benchmarks.timing import Timing, print_heading, print_row, race
from esrec import Recommender, personalize, vikor
from esrec.config import load_settings
from esrec.engine.connect import address_of
from esrec.engine.indices import ensure_index
from esrec.engine.queries.content import MORE_LIKE_THIS, boosted_natively
from esrec.model.article import Article
from esrec.model.json import Json
from tests.portal.running import HTTP, running

INDEX = "benchmark"
READERS = 5000
REFERENCES = 8


def like_ids(ids: list[str]) -> Json:
    """The engine's own way to related articles, with the options that esrec uses."""
    options = MORE_LIKE_THIS | {"min_doc_freq": 2, "max_query_terms": 50}
    return {"more_like_this": {"fields": ["text"], "like": [{"_id": id} for id in ids], **options}}


class Bench:
    def __init__(self, index: str, papers: list[Article], rounds: int) -> None:
        self.index, self.papers, self.rounds = index, papers, rounds
        self.url = address_of(load_settings()).url
        elastic = "x-elastic-product" in HTTP.request("GET", f"{self.url}/_cluster/health").headers
        self.package = import_module("elasticsearch" if elastic else "opensearchpy")
        patience = {"request_timeout" if elastic else "timeout": 600}
        self.connect = lambda url: getattr(self.package, "Elasticsearch" if elastic else "OpenSearch")(url, **patience)
        self.client = self.connect(self.url)
        self.recommender = Recommender(self.client, index, embedding_model="none")
        self.chance = random.Random(4)

    def fill(self, folder: Path) -> None:
        corpus.drop(self.recommender)
        self.recommender.index(corpus.write_articles(folder / "articles.jsonl", self.papers, references=REFERENCES))
        self.recommender.import_events(corpus.write_events(folder / "events.csv", self.papers, READERS))
        self.settle()

    def settle(self) -> None:
        """One segment each, so that no merge runs during the measurements."""
        self.client.indices.forcemerge(index=f"{self.index},esrec-profiles-{self.index}", max_num_segments=1)
        self.client.indices.refresh(index=f"{self.index},esrec-profiles-{self.index}")

    def top_ten(self, query: Json, **more: Any) -> Any:
        return self.client.search(index=self.index, body={"query": query, "track_total_hits": False, **more})

    def like_one(self) -> None:
        description = self.recommender.stores.catalog.description.get()

        def like(id: str) -> Json:
            return like_ids([id])

        def boosted(query: Json) -> Json:
            return boosted_natively(description.schema, description.statistics, query)

        rescore = {"window_size": 100, "query": {"rescore_query": boosted({"match_all": {}}), "score_mode": "multiply"}}
        rivals: dict[str, Callable[[str], object]] = {
            "esrec": self.recommender.recommend,
            "by words": lambda id: self.recommender.recommend(id, weights="balanced"),
            "plain": lambda id: self.top_ten(like(id)),
            "function_score": lambda id: self.top_ten(boosted(like(id))),
            "rescore": lambda id: self.top_ten(like(id), rescore=rescore),
        }
        timed = race(rivals, [paper["id"] for paper in self._sample()])
        print_row("Like one paper", "`more_like_this`, top 10", timed["esrec"], timed["plain"], 1.6)
        print_row("Like one paper, `balanced`", "`more_like_this`, top 10", timed["by words"], timed["plain"], 1.6)
        print_row("Like one paper", "`function_score`", timed["esrec"], timed["function_score"], 0.5)
        print_row("The engine's `rescore` of 100", "`more_like_this`, top 10", timed["rescore"], timed["plain"])

    def reader(self, copies: int = 1) -> None:
        shelves = dict(corpus.libraries(self.papers, 2 * self.rounds, copies))
        assert self.recommender.recommend(user="reader-0").weights["coread"] > 0
        rivals: dict[str, Callable[[str], object]] = {
            "esrec": lambda user: self.recommender.recommend(user=user),
            "plain": lambda user: self.top_ten(like_ids(shelves[user])),
        }
        timed = race(rivals, list(shelves))
        print_row("A reader with 30 papers", "`more_like_this` on those 30", *timed.values(), 2)

    def text_search(self) -> None:
        wrapper = personalize(self.client, index=self.index)
        with running("proxy", "--url", self.url, "--index", self.index) as (url, _):
            proxied = self.connect(url)
            steered = proxied.options(headers={"X-Esrec-Weights": "balanced"}) if hasattr(proxied, "options") else None
            rivals: dict[str, Callable[[Json], object]] = {
                "direct": lambda ask: self.client.search(**ask),
                "wrapper": lambda ask: wrapper.search(**ask, weights="balanced"),
                "reader": lambda ask: wrapper.search(**ask, user=f"reader-{self.chance.randrange(READERS)}"),
                "proxy": lambda ask: (
                    steered.search(**ask) if steered else proxied.search(**ask, headers={"X-Esrec-Weights": "balanced"})
                ),
                "passed": lambda ask: proxied.search(**ask),
            }
            words = [" ".join(paper["title"].split()[:4]) for paper in self._sample()]
            timed = race(rivals, [{"index": self.index, "body": {"query": {"match": {"text": w}}}} for w in words])
            metrics = HTTP.request("GET", f"{url}/_esrec/metrics").data.decode()
        assert set(wrapper.esrec_counts) == {"reranked"} and f'count{{stage="rank"}} {len(words)}.0' in metrics
        print_row("Text search, wrapper", "direct", timed["wrapper"], timed["direct"], 2.2)
        print_row("Text search, wrapper, a stored reader", "direct", timed["reader"], timed["direct"])
        print_row("Text search, proxy", "direct", timed["proxy"], timed["direct"], 3)
        print_row("Passed through the proxy", "direct", timed["passed"], timed["direct"], 1.6)

    def ranking(self) -> None:
        weights, kinds, theirs = np.full(4, 0.25), np.ones(4), VIKOR()
        rivals: dict[str, Callable[[Any], object]] = {
            "esrec": lambda matrix: vikor(matrix, weights).q,
            "pymcdm": lambda matrix: theirs(matrix, weights, kinds, validation=False),
        }
        timed = race(rivals, list(np.random.default_rng(0).random((4 * self.rounds, 1000, 4))))
        print_row("`vikor`, 1,000 by 4", "pymcdm, validation off", *timed.values(), 0.7)

    def indexing(self, folder: Path) -> None:
        """From the same file to searchable, into an empty index with the same mapping."""
        scratch = Recommender(self.client, f"{self.index}-scratch", embedding_model="none")
        bulk = import_module(f"{self.package.__name__}.helpers").bulk

        def by_helper(path: Path) -> None:
            with path.open(encoding="utf-8") as file:
                actions = (
                    {"_index": scratch.settings.index, "_id": a["id"], "_source": a} for a in map(json.loads, file)
                )
                bulk(self.client, actions)
            scratch.connection.refresh(scratch.settings.index)

        for label, references, goal in (
            ("`esrec index`", 0, 1.3),
            ("`esrec index`, with references and PageRank", REFERENCES, None),
        ):
            path = corpus.write_articles(folder / "articles.jsonl", self.papers, references=references)
            times: dict[Callable[[Path], object], list[float]] = {scratch.index: [], by_helper: []}
            for load in [*times] * 3:
                ensure_index(scratch.connection, scratch.settings, "articles")
                started = time.perf_counter()
                load(path)
                times[load].append((time.perf_counter() - started) * 1000)
                corpus.drop(scratch)
            print_row(
                label, "the client's bulk helper", *(Timing(*np.percentile(t, [50, 95])) for t in times.values()), goal
            )

    def _sample(self) -> list[Article]:
        return self.chance.sample(self.papers, 2 * self.rounds)


@click.command()
@click.option("--rounds", default=500, show_default=True, help="Measured queries per row, after as many to warm up.")
@click.option("--reuse", is_flag=True, help="Keep the index afterwards, and use it if it is there.")
@click.option("--no-indexing", is_flag=True, help="Leave out the slow rows.")
def main(rounds: int, reuse: bool, no_indexing: bool) -> None:
    """Real titles and abstracts; synthetic counts, references and libraries. No embedding model."""
    bench = Bench(INDEX, corpus.papers(), rounds)
    with tempfile.TemporaryDirectory() as folder:
        if not (reuse and bench.client.indices.exists(index=INDEX)):
            bench.fill(Path(folder))
        print(
            f"{len(bench.papers):,} papers and {READERS:,} readers. Counts, references and libraries are synthetic.\n"
        )
        print_heading()
        for rows in (bench.like_one, bench.reader, bench.text_search, bench.ranking):
            rows()
        if not no_indexing:
            bench.indexing(Path(folder))
    if not reuse:
        corpus.drop(bench.recommender)


if __name__ == "__main__":
    main()
