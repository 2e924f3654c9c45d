"""esrec beside its peers, in one run and through one client: python -m benchmarks.speed"""

import os
import random
from collections.abc import Callable
from functools import partial
from typing import Any

import click
import numpy as np
from pymcdm.methods import VIKOR

from benchmarks import corpus, loading
from benchmarks.bench import READERS, Bench
from benchmarks.timing import print_heading, print_row, race
from esrec import Recommender, personalize, vikor
from esrec.engine.cache import Cached
from esrec.engine.queries.content import MORE_LIKE_THIS, boosted_natively
from esrec.engine.queries.words import text_search
from esrec.types.article import Json
from esrec.types.clock import now_as_text
from esrec.types.experiment import Experiment
from tests.portal.running import HTTP, running

HYBRID = "The engine's hybrid top 10"


def like(*examples: Json | str) -> Json:
    """The engine's own way to related articles, with the options that esrec uses."""
    options = MORE_LIKE_THIS | {"min_doc_freq": 2, "max_query_terms": 50}
    return {"more_like_this": {"fields": ["text"], "like": examples, **options}}


def like_one_by_words(bench: Bench) -> None:
    plain = Recommender(bench.client, bench.bare_index, embedding_model="none")
    description = plain.stores.catalog.description.get()
    rivals: dict[str, Callable[[str], object]] = {
        "esrec": plain.recommend,
        "plain": lambda id: bench.top_ten(bench.bare_index, like({"_id": id})),
        "boosted": lambda id: bench.top_ten(
            bench.bare_index, boosted_natively(description.schema, description.statistics, like({"_id": id}))
        ),
    }
    timed = race(rivals, [paper["id"] for paper in bench.sample()])
    print_row("Like one paper, no model or references", "Plain `more_like_this`", timed["esrec"], timed["plain"])
    print_row("The same", "`function_score`", timed["esrec"], timed["boosted"])


def like_one(bench: Bench) -> None:
    rivals: dict[str, Callable[[str], object]] = {
        "esrec": bench.recommender.recommend,
        "hybrid": lambda id: bench.hybrid(like(bench.text_of[id]), bench.vector_of[id]),
    }
    timed = race(rivals, [paper["id"] for paper in bench.sample()])
    print_row("Like one paper, everything on", HYBRID, *timed.values())


def search_with_meaning(bench: Bench) -> None:
    schema = bench.recommender.stores.catalog.schema

    def by_esrec(words: str) -> object:
        bench.model.vector_of_query.cache_clear()
        return bench.recommender.search(words)

    rivals = {
        "esrec": by_esrec,
        "hybrid": lambda words: bench.hybrid(text_search(schema, words), bench.model.vector(words)),
    }
    timed = race(rivals, [words for words in bench.queries() if bench.model.vector(words) is not None])
    print_row("Text search with meaning", f"{HYBRID}, both embedding the query", *timed.values())


def readers_list(bench: Bench) -> None:
    shelves = dict(corpus.libraries(bench.papers, 2 * bench.rounds))
    mean_of = {user: np.mean([bench.vector_of[id] for id in ids], axis=0) for user, ids in shelves.items()}
    assert bench.recommender.recommend(user="reader-0").weights["coread"] > 0
    rivals: dict[str, Callable[[str], object]] = {
        "esrec": lambda user: bench.recommender.recommend(user=user),
        "hybrid": lambda user: bench.hybrid(like(*map(bench.text_of.__getitem__, shelves[user])), mean_of[user]),
    }
    print_row(
        "A stored reader's list, everything on", f"{HYBRID} on their 30 papers", *race(rivals, list(shelves)).values()
    )


def portal_searches(bench: Bench) -> None:
    """With no model, which is how a portal starts."""
    index, chance, weights = bench.index, random.Random(6), {"X-Esrec-Weights": "balanced"}
    wrapper, on_trial = (personalize(bench.client, index=index, embedding_model="none") for _ in range(2))
    # The two share one index, so each is told once whether an experiment is running.
    for one, running_now in ((wrapper, []), (on_trial, [Experiment("benchmark", "engine", "default", now_as_text())])):
        one._reranker()._stores.experiments.cache = Cached(partial(list, running_now))
    env = os.environ | {"ESREC_EMBEDDING_MODEL": "none"}
    with running("proxy", "--url", bench.url, "--index", index, env=env) as (url, _):
        proxied = bench.connect(url)
        steered = (
            proxied.options(headers=weights).search if bench.is_elastic else partial(proxied.search, headers=weights)
        )
        rivals: dict[str, Callable[[Json], object]] = {
            "direct": lambda ask: bench.client.search(**ask),
            "wrapper": lambda ask: wrapper.search(**ask, weights="balanced"),
            "reader": lambda ask: wrapper.search(**ask, user=f"reader-{chance.randrange(READERS)}"),
            "trial": lambda ask: on_trial.search(**ask, user=f"reader-{chance.randrange(READERS)}"),
            "proxy": lambda ask: steered(**ask),
            "passed": lambda ask: proxied.search(**ask),
        }
        asks = [{"index": index, "body": {"query": {"match": {"text": words}}}} for words in bench.queries()]
        timed = race(rivals, asks)
        metrics = HTTP.request("GET", f"{url}/_esrec/metrics").data.decode()
    assert (
        set(wrapper.esrec_counts + on_trial.esrec_counts) == {"reranked"}
        and f'count{{stage="rank"}} {len(asks)}.0' in metrics
    )
    print_row("Wrapper", "Direct", timed["wrapper"], timed["direct"])
    print_row("Wrapper, a stored reader", "Direct", timed["reader"], timed["direct"])
    print_row("Wrapper during an experiment", "The wrapper without", timed["trial"], timed["reader"])
    print_row("Proxy", "Direct", timed["proxy"], timed["direct"])
    print_row("Passed through the proxy", "Direct", timed["passed"], timed["direct"])


def ranking(bench: Bench) -> None:
    weights, kinds, theirs = np.full(4, 0.25), np.ones(4), VIKOR()
    rivals: dict[str, Callable[[Any], object]] = {
        "esrec": lambda matrix: vikor(matrix, weights).q,
        "pymcdm": lambda matrix: theirs(matrix, weights, kinds, validation=False),
    }
    timed = race(rivals, list(np.random.default_rng(0).random((4 * bench.rounds, 1000, 4))))
    print_row("`vikor`, 1,000 by 4", "pymcdm, validation off", *timed.values())


GROUPS = {
    "words": like_one_by_words,
    "like": like_one,
    "search": search_with_meaning,
    "reader": readers_list,
    "portal": portal_searches,
    "vikor": ranking,
    "index": loading.indexing,
    "embed": loading.embedding,
}


@click.command()
@click.argument("groups", nargs=-1, type=click.Choice(list(GROUPS)))
@click.option("--rounds", default=300, show_default=True, help="Measured queries per row, after as many to warm up.")
@click.option("--reuse", is_flag=True, help="Keep the indices afterwards, and use them if they are there.")
def main(groups: tuple[str, ...], rounds: int, reuse: bool) -> None:
    """Real titles and abstracts; synthetic counts, references and libraries; vectors of the titles alone."""
    bench = Bench("benchmark", rounds)
    if not (reuse and bench.client.indices.exists(index=bench.hybrid_index)):
        bench.fill()
    print_heading()
    for group in groups or GROUPS:
        GROUPS[group](bench)
    if not reuse:
        bench.drop()


if __name__ == "__main__":
    main()
