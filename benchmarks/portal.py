"""Time the rows for a portal: an index that esrec did not make, and that takes writes all the time."""

import json
import math
import os
import random
import tempfile
from collections import Counter
from collections.abc import Callable
from functools import partial
from importlib import import_module
from itertools import count
from pathlib import Path

from benchmarks import corpus, vectors
from benchmarks.bench import READERS, REFERENCES, Bench, forget
from benchmarks.timing import THREADS, per_second, print_row, race
from esrec import Recommender, personalize
from esrec.config import NO_MODEL, Settings, load_settings
from esrec.ranking.terms import words_of
from esrec.types.article import Json
from tests.portal.running import HTTP, running

SEARCHES_PER_WRITE = 20
PEERS_TERMS, PEERS_AUTHORS = 50, 30
RESCORE = "The engine's `rescore`"
TEXT, KEYWORD, COUNT = {"type": "text", "copy_to": "text"}, {"type": "keyword"}, {"type": "integer"}
MAPPING = {"id": KEYWORD, "title": TEXT, "abstract": TEXT, "text": {"type": "text"}, "authors": KEYWORD}
MAPPING |= {"venue": KEYWORD, "references": KEYWORD, "year": COUNT, "citations": COUNT, "downloads": COUNT}
FIELDS = {name: name for name in MAPPING if name != "text"}


def settings_of(bench: Bench, with_model: bool) -> Settings:
    """Attach the one index under two names, so that esrec keeps ALVectors with embeddings and without."""
    model = bench.recommender.settings.embedding_model if with_model else NO_MODEL
    index = f"{bench.portal_index}-dense" if with_model else bench.portal_index
    return load_settings(index=index, fields=FIELDS, text_fields=["text"], visibility="public", embedding_model=model)


def fill(bench: Bench) -> None:
    name, client = f"{bench.portal_index}-records", bench.client
    aliases = {settings_of(bench, with_model).index: {} for with_model in (False, True)}
    client.indices.create(index=name, body={"mappings": {"properties": MAPPING}, "aliases": aliases})
    with tempfile.TemporaryDirectory() as folder:
        with corpus.write_articles(Path(folder, "a.jsonl"), bench.papers, references=REFERENCES).open() as file:
            records = ({"_index": name, "_id": record["id"], "_source": record} for record in map(json.loads, file))
            import_module(f"{bench.package.__name__}.helpers").bulk(client, records)
        client.indices.refresh(index=name)
        for with_model in (False, True):
            portal = Recommender(client, config=settings_of(bench, with_model))
            if with_model:
                vectors.store(portal, bench.model, bench.papers, bench.title_vectors)
            portal.embed()
            portal.import_events(corpus.write_events(Path(folder, "events.csv"), bench.papers, READERS))


def rescoring(bench: Bench, readers: int) -> dict[str, Json]:
    """Build each reader's `rescore` of 100 hits: by their terms and authors, two counts and the year."""
    paper_of = {paper["id"]: paper for paper in bench.papers}
    holders = Counter(word for text in list(bench.text_of.values())[::10] for word in set(words_of(text)))
    functions = [{"field_value_factor": {"field": name, "modifier": "log2p"}} for name in ("citations", "downloads")]
    functions.append({"exp": {"year": {"origin": 2025, "scale": 20}}})
    rescores = {}
    for user, ids in corpus.libraries(bench.papers, readers):
        words = Counter(word for id in ids for word in words_of(bench.text_of[id]))
        weights = Counter(
            {word: n * math.log(len(bench.papers) / 10 / holders[word]) for word, n in words.items() if holders[word]}
        )
        authors = Counter(name for id in ids for name in paper_of[id].get("authors", ()))
        should = [{"term": {"text": {"value": word, "boost": w / 100}}} for word, w in weights.most_common(PEERS_TERMS)]
        should += [{"term": {"authors": {"value": name, "boost": n}}} for name, n in authors.most_common(PEERS_AUTHORS)]
        query = {"function_score": {"query": {"bool": {"should": should}}, "functions": functions}}
        rescores[user] = {"window_size": 100, "query": {"rescore_query": query}}
    return rescores


def writing(bench: Bench) -> Callable[[str], None]:
    """Return what writes to the index after every 20 searches: a new record and a changed count, in turn."""
    index, searches, chance = f"{bench.portal_index}-records", count(1), random.Random()

    def write_if_due(_rival: str) -> None:
        writes, since_last = divmod(next(searches), SEARCHES_PER_WRITE)
        paper = chance.choice(bench.papers)
        if since_last:
            return
        if writes % 2:
            bench.client.update(index=index, id=paper["id"], body={"doc": {"downloads": writes}}, refresh=True)
        else:
            record = paper | {"id": f"new-{chance.getrandbits(48)}", "citations": 0, "downloads": 0}
            bench.client.index(index=index, id=record["id"], body=record, refresh=True)

    return write_if_due


def searches(bench: Bench, with_model: bool = False) -> None:
    settings, client, write_if_due = settings_of(bench, with_model), bench.client, writing(bench)
    index, rescores, wrapper = settings.index, rescoring(bench, 2 * bench.rounds), personalize(client, settings)
    pipeline, label = wrapper._reranker().pipeline, ", with embeddings" * with_model
    asks = [
        (user, {"query": {"match": {"text": words}}}) for user, words in zip(rescores, bench.queries(), strict=True)
    ]
    rivals: dict[str, Callable[[tuple[str, Json]], object]] = {
        "wrapper": lambda ask: wrapper.search(index=index, body=ask[1], user=ask[0]),
        "rescore": lambda ask: client.search(index=index, body=ask[1] | {"rescore": rescores[ask[0]]}),
    }
    wrapper._reranker().warm_up().future.result()
    cold = race(rivals, asks, lambda name: (write_if_due(name), forget(pipeline)))

    asks = asks[bench.rounds :]
    own = {"FIELDS": json.dumps(FIELDS), "TEXT_FIELDS": '["text"]', "VISIBILITY": '"public"'}
    env = os.environ | {f"ESREC_{name}": value for name, value in own.items()}
    env["ESREC_EMBEDDING_MODEL"] = settings.embedding_model
    with running("proxy", "--url", bench.url, "--index", index, env=env) as (url, _):
        proxied = bench.connect(url)

        def through_proxy(ask: tuple[str, Json]) -> object:
            headers = {"X-Esrec-User": ask[0]}
            send = (
                proxied.options(headers=headers).search
                if bench.is_elastic
                else partial(proxied.search, headers=headers)
            )
            return send(index=index, body=ask[1])

        rivals |= {"proxy": through_proxy, "plain": lambda ask: client.search(index=index, body=ask[1])}
        warm = race(rivals, asks * 2, write_if_due)
        metrics = HTTP.request("GET", f"{url}/_esrec/metrics").data.decode()
    rates = {name: per_second(rivals[name], asks * 10) for name in ("wrapper", "rescore")}
    assert not wrapper.esrec_counts["passed"], wrapper.esrec_counts
    print_row(f"Wrapper, a stored reader, warm{label}", RESCORE, warm["wrapper"], warm["rescore"])
    print_row("The same", "The plain search", warm["wrapper"], warm["plain"])
    print_row("The same, first sight of the reader and the hits", RESCORE, cold["wrapper"], cold["rescore"])
    print_row(f"Proxy, a stored reader, warm{label}", RESCORE, warm["proxy"], warm["rescore"])
    print(
        f"Searches a second with {THREADS} threads: wrapper {rates['wrapper']:,.0f}, `rescore` {rates['rescore']:,.0f}"
    )
    of_proxy = [line for line in metrics.splitlines() if line.startswith("esrec_fallbacks_total{")]
    print(f"The wrapper's outcomes: {dict(wrapper.esrec_counts)}. The proxy's fallbacks: {of_proxy or 'none'}")
