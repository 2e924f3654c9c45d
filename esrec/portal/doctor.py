"""Check a set-up, step by step. Each finding that is not fine carries its fix."""

import time
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Literal, NamedTuple

from esrec.config import NO_MODEL, Settings
from esrec.embedding.model import load_model
from esrec.engine.queries.content import weighted_words
from esrec.errors import EngineError, EsrecError, ModelUnavailable
from esrec.portal.attach import losses_of
from esrec.readers.building import Locator
from esrec.recommender import Recommender
from esrec.types.article import Article
from esrec.types.event import Event
from esrec.types.profile import Profile
from esrec.types.text import words_in

THIN, WELL_EMBEDDED = 0.5, 0.9
TRIED = 10  # articles
NOT_TOLD = (403, 410)  # the credentials may not monitor the cluster, or it is serverless and has no nodes
FAILURES = {
    "trial": "Nothing is like the sampled articles.",
    "search": "No sampled article is found by its own words.",
    "learning": "A reader of the sampled articles would get no interests.",
}


class Finding(NamedTuple):
    level: Literal["ok", "warning", "problem"]
    subject: str
    text: str


def examine(settings: Settings) -> Iterator[Finding]:
    """Run the checks. They stop at a problem, because every later check depends on the earlier ones."""
    subject = "engine"
    try:
        recommender = Recommender(config=settings)
        yield _engine(recommender)
        subject = "index"
        yield _index(recommender)
        losses = losses_of(recommender.stores.catalog.schema, settings)
        yield from (Finding("warning", "mapping", loss) for loss in losses)
        subject = "criteria"
        yield from _criteria(recommender)
        if not recommender.stores.catalog.schema.keeps_source:
            return
        subject = "model"
        yield from _meaning(recommender)
        subject = "visibility"
        recommender.stores.catalog.require_servable()
        sample = recommender.stores.catalog.sample(TRIED)
        for subject, trial in (("trial", _like), ("search", _search), ("learning", _learning)):
            yield _first_success(subject, map(partial(trial, recommender), sample, sample.values()))
    except EsrecError as error:
        yield Finding("problem", subject, str(error))


def _engine(recommender: Recommender) -> Finding:
    version = "answers"
    try:
        version = f"version {', '.join(recommender.connection.versions())}"
    except EngineError as error:
        if error.status not in NOT_TOLD:
            raise
    return Finding("ok", "engine", version)


def _index(recommender: Recommender) -> Finding:
    catalog, name = recommender.stores.catalog, recommender.settings.index
    total = catalog.connection.count(name)
    try:
        metadata = catalog.metadata.get()
    except EngineError as error:
        if error.status == 400 and catalog.visible:
            return Finding("problem", "visibility", f"{error} Correct `visibility` in esrec.toml.")
        raise
    if not metadata.statistics.size:
        fix = "Correct `visibility` in esrec.toml." if total else "Add articles with `esrec index FILE`."
        return Finding("problem", "index", f"'{name}' has no visible article. {fix}")
    text = ", ".join(field.path for field in metadata.schema.text)
    return Finding("ok", "index", f"'{name}': {metadata.statistics.size:,} of {total:,} visible; text from {text}")


def _criteria(recommender: Recommender) -> Iterator[Finding]:
    metadata, counts = recommender.stores.catalog.metadata.get(), recommender.stores.profiles.counts.get()
    coverage = metadata.statistics.coverage
    inputs = {n: [c.field] if c.field else list(c.indicators) for n, c in recommender.settings.all_criteria.items()}
    for name, indicators in (inputs | {"links": ["references"]}).items():
        shares = {key: coverage[key] for key in indicators if coverage.get(key)}
        text = ", ".join(
            [*(f"{key} in {share:.0%}" for key, share in shares.items()), *(counts.spans.keys() & indicators)]
        )
        source = "Index a file that has" if metadata.schema.written_by_esrec else "In esrec.toml, set a field for"
        wanted = " or ".join(key for key in indicators if key not in ("pagerank", "readers", "recent_readers"))
        if not text:
            yield Finding("warning", name, f"no data, so it is dropped. {source} {wanted}.")
        elif shares and max(shares.values()) < THIN:
            yield Finding("warning", name, f"only {text}; the rest are estimated. {source} {wanted} for more articles.")
        else:
            yield Finding("ok", name, text)
    if counts.size > recommender.settings.min_coreaders:
        yield Finding("ok", "coread", f"{counts.size:,} readers")
    else:
        yield Finding("warning", "coread", "too few readers, so it is dropped. Add some with `esrec feedback import`.")


def _meaning(recommender: Recommender) -> Iterator[Finding]:
    stores, name = recommender.stores, recommender.settings.embedding_model
    if name == NO_MODEL:
        yield Finding("ok", "model", "none, so ranking goes by words alone")
        return
    try:
        model = load_model(name)
    except ModelUnavailable as error:
        yield Finding("warning", "model", f"ranking goes by words alone. {error}")
        return
    yield Finding("ok", "model", f"{name}, {model.dimensions} dimensions")
    space, size = stores.vectors.space, stores.catalog.statistics.size
    embedded = min(stores.vectors.count(model), size) if space else 0
    text = f"{embedded:,} of {size:,} articles are embedded"
    if not space or embedded < WELL_EMBEDDED * size:
        yield Finding("warning", "vectors", f"{text}. Run `esrec embed`.")
    elif not space.knn:
        yield Finding("warning", "vectors", f"{text}, but the engine has no k-NN, so meaning finds no further hits.")
    else:
        yield Finding("ok", "vectors", text)


def _first_success(subject: str, attempts: Iterable[str | None]) -> Finding:
    if text := next(filter(None, attempts), None):
        return Finding("ok", subject, text)
    return Finding("problem", subject, f"{FAILURES[subject]} Check the id, title and abstract fields.")


def _like(recommender: Recommender, id: str, article: Article) -> str | None:
    started = time.perf_counter()
    hits = recommender.recommend(id).hits
    took = (time.perf_counter() - started) * 1000
    return f"{len(hits)} articles like {id} in {took:.0f} ms; first: {hits[0].title}" if hits else None


def _search(recommender: Recommender, id: str, article: Article) -> str | None:
    """Search with a phrase and a filter too, which ask more of the mapping."""
    catalog = recommender.stores.catalog
    words = words_in(article.get("title") or catalog.schema.content(catalog.hits([id])[id]))[:20]
    years = (article.get("year"), None) if catalog.schema.can_search("date") else None
    query = f'"{" ".join(words[:2])}" {" ".join(words[2:])}'
    return f"finds {id} by its words" if words and recommender.search(query, years=years).hits else None


def _learning(recommender: Recommender, id: str, article: Article) -> str | None:
    """Train a reader who exists only in memory, and ask the engine for their topic."""
    stores, builder, event = recommender.stores, recommender.pipeline.builder, Event("esrec doctor", id)
    events = {event.user: {event.id: event}}
    [profile] = builder.trained(builder.with_histories([Profile(event.user)], events, Locator(stores.catalog)), events)
    for topic in profile.learned.topics:
        if stores.connection.count(stores.settings.index, weighted_words(stores.catalog.schema, topic.words)):
            return f"a reader of {id} is into {', '.join(topic.label[:5])}"
    return None
