"""Checks a set-up, step by step. Each finding that is not fine carries its fix."""

import time
from collections.abc import Iterator
from typing import Literal, NamedTuple

from esrec.config import Settings
from esrec.errors import AccessDenied, EngineError, EsrecError
from esrec.recommender import Recommender

THIN = 0.5


class Finding(NamedTuple):
    level: Literal["ok", "warning", "problem"]
    subject: str
    text: str


def examine(settings: Settings) -> Iterator[Finding]:
    """Stops at a problem, because every later check depends on the earlier ones."""
    subject = "engine"
    try:
        recommender = Recommender(config=settings)
        yield _engine(recommender)
        subject = "index"
        yield _index(recommender)
        subject = "criteria"
        yield from _criteria(recommender)
        subject = "visibility"
        recommender.stores.catalog.require_visibility()
        subject = "trial"
        yield _trial(recommender)
    except EsrecError as error:
        yield Finding("problem", subject, str(error))


def _engine(recommender: Recommender) -> Finding:
    version = "answers"
    try:
        version = f"version {', '.join(recommender.connection.versions())}"
    except AccessDenied as error:
        if error.status == 401:  # a 403 only means that these credentials may not monitor the cluster
            raise
    return Finding("ok", "engine", version)


def _index(recommender: Recommender) -> Finding:
    catalog, name = recommender.stores.catalog, recommender.settings.index
    total = catalog.connection.count(name)
    try:
        description = catalog.description.get()
    except EngineError as error:
        if error.status == 400 and catalog.visible:
            return Finding("problem", "visibility", f"{error} Correct `visibility` in esrec.toml.")
        raise
    if not description.statistics.size:
        fix = "Correct `visibility` in esrec.toml." if total else "Add articles with `esrec index FILE`."
        return Finding("problem", "index", f"'{name}' has no visible article. {fix}")
    text = ", ".join(field.path for field in description.schema.text)
    return Finding("ok", "index", f"'{name}': {description.statistics.size:,} of {total:,} visible; text from {text}")


def _criteria(recommender: Recommender) -> Iterator[Finding]:
    description, counts = recommender.stores.catalog.description.get(), recommender.stores.profiles.counts.get()
    coverage = description.statistics.coverage
    inputs = {n: [c.field] if c.field else list(c.indicators) for n, c in recommender.settings.all_criteria.items()}
    for name, indicators in (inputs | {"links": ["references"]}).items():
        shares = {key: coverage[key] for key in indicators if coverage.get(key)}
        text = ", ".join(
            [*(f"{key} in {share:.0%}" for key, share in shares.items()), *(counts.spans.keys() & indicators)]
        )
        source = "Index a file that has" if description.schema.written_by_esrec else "In esrec.toml, set a field for"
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
    slow = description.schema.fetching(description.columns)["_source"]
    if slow:
        yield Finding(
            "warning", "speed", f"{', '.join(slow)} must be read from _source. A field with doc values is faster."
        )


def _trial(recommender: Recommender) -> Finding:
    for id in recommender.stores.catalog.sample(5):
        started = time.perf_counter()
        if hits := recommender.recommend(id).hits:
            took = (time.perf_counter() - started) * 1000
            return Finding("ok", "trial", f"{len(hits)} articles like {id} in {took:.0f} ms; first: {hits[0].title}")
    return Finding("problem", "trial", "Nothing is like the sampled articles. Check the id, title and abstract fields.")
