"""Build the demo's catalogue, in an index of its own."""

from collections import Counter
from collections.abc import Iterator, Sequence
from importlib.resources import as_file, files
from pathlib import Path
from typing import get_args

from esrec.config import Settings
from esrec.engine.indices import IndexKind, alias_of, drop_index
from esrec.errors import InvalidRequest
from esrec.recommender import Recommender
from esrec.types.event import Event
from esrec.types.report import IndexReport, Progress

INDEX = "esrec-demo"
TOPIC = "neural networks for language and images"
READERS = {"A student who wants the classics": "classics", "A researcher who follows the latest work": "latest"}
SAMPLE_INTERESTS = (
    "language models and transformers",
    "convolutional networks for image classification",
    "recommender systems and information retrieval",
    "distributed databases and consensus",
    "visualisation and interaction",
    "genome editing and sequencing",
    "climate change and ecology",
    "network science",
)
READERS_PER_INTEREST, LIBRARY_SIZE = 3, 7
CONNECTION_SETTINGS = (
    "url",
    "api_key",
    "username",
    "password",
    "ca_file",
    "verify_tls",
    "timeout",
    "home",
    "analyzer",
    "replicas",
    "embedding_model",
)


def build(settings: Settings, paths: Sequence[Path], progress: Progress) -> tuple[Recommender, IndexReport]:
    """Build a fresh demo index of the files, or of the bundled sample. Of the settings, only the engine's apply."""
    if settings.index == INDEX:
        raise InvalidRequest(f"The demo replaces '{INDEX}', which is set as your own index. Unset it first.", "index")
    engine = {name: getattr(settings, name) for name in CONNECTION_SETTINGS}
    recommender = Recommender(config=Settings.model_construct(**engine, index=INDEX, secret=settings.secret))
    for kind in get_args(IndexKind):
        drop_index(recommender.connection, alias_of(kind, INDEX), kind)
    with as_file(files("esrec") / "sample.jsonl") as sample:
        report = recommender.index(paths or [sample], progress=progress)
    if not paths:
        recommender.import_events(list(_sample_libraries(recommender)))
    return recommender, report


def _sample_libraries(recommender: Recommender) -> Iterator[Event]:
    """Yield the events of synthetic readers with overlapping libraries, so that co-reading has something to go on."""
    for interest in SAMPLE_INTERESTS:
        hits = recommender.search(interest, weights="content", k=LIBRARY_SIZE + READERS_PER_INTEREST).hits
        for number in range(READERS_PER_INTEREST):
            reader = f"sample-{interest.split()[0]}-{number + 1}"
            yield from (Event(reader, hit.id) for hit in hits[number : number + LIBRARY_SIZE])


def topic_of(recommender: Recommender) -> str:
    """Return the commonest keyword of two words or more, or failing that, some title."""
    articles = list(recommender.stores.catalog.sample(500).values())
    keywords = Counter(word.lower() for article in articles for word in article.get("keywords", ()))
    return str(max(keywords, key=lambda word: (" " in word, keywords[word]), default=articles[0]["title"]))
