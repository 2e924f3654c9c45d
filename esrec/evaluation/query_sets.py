"""Make test sets, whose right answers are known, for each scenario that a catalogue's events or references allow."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from itertools import chain
from typing import Any, NamedTuple

from esrec.engine.connection import batched
from esrec.engine.stores.articles import LOOKUP_BATCH
from esrec.evaluation.runs import EvaluationRun, Past, Replay, without_readers
from esrec.evaluation.splits import TRAINING_SHARE
from esrec.pipeline import Pipeline
from esrec.ranking.plan import NOBODY, Reader
from esrec.ranking.rank import Ranked
from esrec.types.article import Article, Json
from esrec.types.identity import digest
from esrec.types.profile import Tuned
from esrec.types.report import Progress
from esrec.types.request import MAX_TEXT
from esrec.types.text import fold

MOST_FROM_CITATIONS = 300
LATER_ARTICLES = 2000
LEAST_ANSWERS = 3  # of a request made from references
LEAST_TITLES = 5  # that have a word, for it to be a query


class JudgedQuery(NamedTuple):
    reader: Reader
    asked: Json  # fields of the request
    gains: dict[str, float]  # by id


class QuerySet(NamedTuple):
    replay: Replay  # of the time before the answers came about
    queries: list[JudgedQuery]

    def rank(self, query: JudgedQuery, tuned: Tuned | None = None, **options: Any) -> Ranked:
        return self.replay.rank(query.reader, "fitted", tuned, **query.asked, **options)


def sets_from_events(run: EvaluationRun) -> dict[str, QuerySet]:
    """Ask for each reader's list, and search a word of its titles. Both should find what they went on to like."""
    lists = [JudgedQuery(reader, {}, run.gains[reader.profile.user]) for reader in run.readers("fitted")]
    return {"reader": QuerySet(run, lists), "personal": QuerySet(run, _searches(run, lists))}


def sets_from_citations(live: Pipeline, progress: Progress) -> dict[str, QuerySet]:
    """Hold out the latest fifth of the articles.

    Each is a text that should find what it cites, and papers that two of them cite together should be related.
    """
    catalog = live.stores.catalog
    if not catalog.statistics.coverage.get("references") or not catalog.statistics.years:
        return {}
    years = sorted(article["year"] for article in catalog.sample(LATER_ARTICLES).values() if "year" in article)
    cut = min(years[int(len(years) * TRAINING_SHARE)], years[-1] - 1)
    later = list(catalog.sample(LATER_ARTICLES, since=cut + 1).values())
    past = Past(catalog, cut, progress)
    ids = past.catalog.library_ids({name for article in later for name in article.get("references", ())})
    cited = [sorted({ids[name] for name in article.get("references", ()) if name in ids}) for article in later]

    texts = {_text_of(article): answers for article, answers in zip(later, cited, strict=True)}
    together: dict[str, Counter[str]] = defaultdict(Counter)
    for answers in cited:
        for id in answers:
            together[id].update(other for other in answers if other != id)
    related = {id: [other for other, count in counts.items() if count >= 2] for id, counts in together.items()}
    replay = without_readers(live, past)  # whose counts would give the future away too
    return {
        "text": QuerySet(replay, _anonymous("text", texts)),
        "related": QuerySet(replay, _anonymous("like", related)),
    }


def _text_of(article: Article) -> str:
    return f"{article.get('title', '')}. {article.get('abstract', '')}"[:MAX_TEXT]


def _anonymous(field: str, answers: Mapping[str, list[str]]) -> list[JudgedQuery]:
    usable = sorted((asked for asked, ids in answers.items() if len(ids) >= LEAST_ANSWERS), key=digest)
    return [
        JudgedQuery(NOBODY, {field: asked}, dict.fromkeys(answers[asked], 1.0))
        for asked in usable[:MOST_FROM_CITATIONS]
    ]


def _searches(run: EvaluationRun, lists: Sequence[JudgedQuery]) -> list[JudgedQuery]:
    words: dict[str, set[str]] = {}
    for ids in batched({id for query in lists for id in query.gains}, LOOKUP_BATCH):
        for id, article in run.stores.catalog.library_articles(ids).items():
            words[id] = {word for word in fold(article.get("title", "")).split() if len(word) > 4}
    titles = Counter(chain.from_iterable(words.values()))
    searches = []
    for reader, _, gains in lists:
        profile = reader.profile
        own = Counter(word for id in gains for word in words.get(id, ()) if titles[word] >= LEAST_TITLES)
        if word := max(own, key=lambda word: (min(own[word], 2), digest(profile.user, word)), default=None):
            answers = {id: gain for id, gain in gains.items() if word in words.get(id, ())}
            searches.append(JudgedQuery(reader, {"query": word, "exclude": profile.history.articles}, answers))
    return searches
