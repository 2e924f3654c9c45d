"""Time esrec beside its peers, in one run and through one client: python -m benchmarks.speed"""

import json
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import click
import numpy as np
from pymcdm.methods import VIKOR

from benchmarks import corpus, loading, portal
from benchmarks.bench import Bench, forget
from benchmarks.timing import Rivals, Timing, print_heading, print_row, race
from esrec import Recommender, vikor
from esrec.engine.queries.content import text_search
from esrec.engine.queries.facets import aggregations
from esrec.ranking.terms import words_of
from esrec.types.article import Json
from esrec.types.query import parse_query
from tests.paths import SHARED

HYBRID = "The engine's hybrid top 10"


def like(*examples: Json | str) -> Json:
    """Build the engine's own query for related articles. Its defaults find nothing for a title, and rank worse."""
    options = {
        "min_term_freq": 1,
        "boost_terms": 1,
        "minimum_should_match": "1",
        "min_doc_freq": 2,
        "max_query_terms": 50,
    }
    return {"more_like_this": {"fields": ["text"], "like": examples, **options}}


def warm(rivals: Rivals, inputs: Sequence[Any]) -> dict[str, Timing]:
    return race(rivals, [*inputs[len(inputs) // 2 :]] * 2)


def warm_and_cold(name: str, peer: str, recommender: Recommender, rivals: Rivals, inputs: Sequence[Any]) -> None:
    """Time esrec, the first rival, with nothing in memory, and then on requests whose ALVectors and reader are."""
    cold = race(rivals, inputs, lambda name: forget(recommender.pipeline))
    print_row(name, peer, *warm(rivals, inputs).values())
    print_row("The same, cold", "The same", *cold.values())


def like_one_by_words(bench: Bench) -> None:
    rivals: Rivals = {
        "esrec": bench.by_words.recommend,
        "plain": lambda id: bench.top_ten(bench.bare_index, like({"_id": id})),
    }
    ids = [paper["id"] for paper in bench.sample()]
    warm_and_cold("Like one paper, words only", "Plain `more_like_this`", bench.by_words, rivals, ids)


def like_one(bench: Bench) -> None:
    rivals: Rivals = {
        "esrec": bench.recommender.recommend,
        "hybrid": lambda id: bench.hybrid(like(bench.text_of[id]), bench.vector_of[id]),
    }
    ids = [paper["id"] for paper in bench.sample()]
    warm_and_cold("Like one paper, everything on", HYBRID, bench.recommender, rivals, ids)


def searching(bench: Bench, **options: Any) -> Callable[[str], object]:
    def by_esrec(words: str) -> object:
        bench.model.vector_of_query.cache_clear()
        parse_query.cache_clear()
        return bench.recommender.search(words, **options)

    return by_esrec


def search_with_meaning(bench: Bench) -> None:
    schema = bench.recommender.stores.catalog.schema
    counting = {"track_total_hits": True, "aggs": aggregations(schema)}
    queries = [words for words in bench.queries() if bench.model.vector(words) is not None]

    def hybrid(words: str, **more: Any) -> object:
        return bench.hybrid(text_search(schema, words), bench.model.vector(words), **more)

    rivals: Rivals = {"esrec": searching(bench, facets=False), "hybrid": hybrid}
    warm_and_cold("Search with meaning", f"{HYBRID}, both embedding the query", bench.recommender, rivals, queries)
    rivals = {"esrec": searching(bench), "hybrid": partial(hybrid, **counting)}
    print_row("The same with its total and facets", "The same, with them too", *warm(rivals, queries).values())


def other_searches(bench: Bench) -> None:
    """Time a Boolean query, a paragraph and a Chinese query, none with facets."""
    schema, search = bench.recommender.stores.catalog.schema, searching(bench, facets=False)
    titles = [words for paper in bench.sample() if len(words := words_of(paper["title"])) >= 4]
    booleans = [f"({a} OR {b[:5]}*) AND {c} NOT survey" for a, b, c, *_ in titles if len(b) > 2]
    rivals: Rivals = {
        "esrec": search,
        "engine": lambda text: bench.top_ten(bench.index, {"query_string": {"query": text, "default_field": "text"}}),
    }
    print_row("A Boolean query", "`query_string`, with no meaning", *warm(rivals, booleans).values())

    abstracts = [paper["abstract"][:1000] for paper in bench.sample() if len(paper.get("abstract", "")) > 500]
    rivals = {"esrec": search, "hybrid": lambda text: bench.hybrid(like(text), bench.model.vector(text))}
    in_english = [text for text in abstracts if bench.model.vector(text) is not None]
    print_row("A paragraph", f"{HYBRID}, both embedding it", *warm(rivals, in_english).values())

    chinese = Recommender(bench.client, f"{bench.index}-chinese", embedding_model="none")
    papers = list(map(json.loads, (SHARED / "data/csl-chinese.jsonl").read_text().splitlines()))
    chinese.index([*papers, SHARED / "data/cnki-papers.csv"])
    rivals = {
        "esrec": partial(chinese.search, facets=False),
        "plain": lambda words: bench.top_ten(chinese.settings.index, text_search(schema, words)),
    }
    keywords = [" ".join(paper["keywords"][:2]) for paper in papers[: 2 * bench.rounds]]
    print_row("A Chinese query, on 16,000 articles", "The plain search", *warm(rivals, keywords).values())


def readers_list(bench: Bench) -> None:
    shelves = dict(corpus.libraries(bench.papers, 2 * bench.rounds))
    mean_of = {user: np.mean([bench.vector_of[id] for id in ids], axis=0) for user, ids in shelves.items()}
    assert bench.recommender.recommend(user="reader-0").weights["coread"] > 0
    rivals: Rivals = {
        "esrec": lambda user: bench.recommender.recommend(user=user),
        "hybrid": lambda user: bench.hybrid(like(*map(bench.text_of.__getitem__, shelves[user])), mean_of[user]),
    }
    warm_and_cold("A reader's list", f"{HYBRID} on their 30 papers", bench.recommender, rivals, list(shelves))


def ranking(bench: Bench) -> None:
    weights, kinds, theirs = np.full(4, 0.25), np.ones(4), VIKOR()
    rivals: Rivals = {
        "esrec": lambda matrix: vikor(matrix, weights).q,
        "pymcdm": lambda matrix: theirs(matrix, weights, kinds, validation=False),
    }
    timed = race(rivals, list(np.random.default_rng(0).random((4 * bench.rounds, 1000, 4))))
    print_row("`vikor`, 1,000 by 4", "pymcdm, validation off", *timed.values())


GROUPS = {
    "portal": portal.searches,
    "portal-dense": partial(portal.searches, with_model=True),
    "words": like_one_by_words,
    "like": like_one,
    "search": search_with_meaning,
    "queries": other_searches,
    "reader": readers_list,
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
        bench.drop()
        portal.fill(bench)
        bench.fill()
        bench.settle()
    print_heading()
    for group in groups or GROUPS:
        GROUPS[group](bench)
    if not reuse:
        bench.drop()


if __name__ == "__main__":
    main()
