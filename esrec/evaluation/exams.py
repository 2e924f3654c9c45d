"""Requests whose right answers are known, for each use that a catalogue's events or references allow."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any, NamedTuple

from esrec.engine.connection import batched
from esrec.engine.stores.articles import LOOKUP_BATCH
from esrec.engine.stores.bundle import Stores
from esrec.engine.stores.profiles import ProfileStore
from esrec.evaluation.past import as_of
from esrec.evaluation.splits import TRAINING_SHARE
from esrec.evaluation.trial import Trial, rank_for
from esrec.pipeline.arrange import Ranked
from esrec.types.article import Article, Json
from esrec.types.identity import digest
from esrec.types.profile import NOBODY, Profile, Tuned
from esrec.types.report import Progress
from esrec.types.request import MAX_TEXT, Use
from esrec.types.text import fold

MOST_SEARCHES = 500
MOST_FROM_CITATIONS = 300
LATER_ARTICLES = 2000
LEAST_ANSWERS = 3  # of a request made from references
LEAST_TITLES = 5  # that have a word, for it to be a query


class Question(NamedTuple):
    profile: Profile
    asked: Json  # fields of the request
    gains: dict[str, float]  # by id


class Exam(NamedTuple):
    stores: Stores  # as they were before the answers came about
    questions: list[Question]

    def rank(self, question: Question, tuned: Tuned | None = None, **options: Any) -> Ranked:
        return rank_for(self.stores, question.profile, tuned, **question.asked, **options)


def exams_from_events(trial: Trial) -> dict[Use, Exam]:
    """A reader's list should hold what they went on to like. So should their search for a word of those titles."""
    profiles = list(trial.profiles("fitted"))
    lists = [Question(profile, {}, trial.gains[profile.user]) for profile in profiles]
    return {"reader": Exam(trial.stores, lists), "personal": Exam(trial.stores, _searches(trial, lists))}


def exams_from_citations(live: Stores, progress: Progress) -> dict[Use, Exam]:
    """The latest fifth of the articles is held out. Each is a text that should find what it cites, and papers that
    two of them cite together should be related."""
    catalog = live.catalog
    if not catalog.statistics.coverage.get("references") or not catalog.statistics.years:
        return {}
    years = sorted(article["year"] for article in catalog.sample(LATER_ARTICLES).values() if "year" in article)
    cut = min(years[int(len(years) * TRAINING_SHARE)], years[-1] - 1)
    later = list(catalog.sample(LATER_ARTICLES, since=cut + 1).values())
    past = as_of(catalog, cut, progress)
    ids = past.resolve({name for article in later for name in article.get("references", ())})
    cited = [sorted({ids[name] for name in article.get("references", ()) if name in ids}) for article in later]

    texts = {_text_of(article): answers for article, answers in zip(later, cited, strict=True)}
    together: dict[str, Counter[str]] = defaultdict(Counter)
    for answers in cited:
        for id in answers:
            together[id].update(other for other in answers if other != id)
    related = {id: [other for other, count in counts.items() if count >= 2] for id, counts in together.items()}
    # Readers' counts would give the future away too, so these stores have none.
    stores = replace(live, catalog=past, profiles=ProfileStore(live.connection, live.settings, "esrec-no-readers"))
    return {"text": Exam(stores, _anonymous("text", texts)), "related": Exam(stores, _anonymous("like", related))}


def _text_of(article: Article) -> str:
    return f"{article.get('title', '')}. {article.get('abstract', '')}"[:MAX_TEXT]


def _anonymous(field: str, answers: Mapping[str, list[str]]) -> list[Question]:
    usable = sorted((asked for asked, ids in answers.items() if len(ids) >= LEAST_ANSWERS), key=digest)
    return [
        Question(NOBODY, {field: asked}, dict.fromkeys(answers[asked], 1.0)) for asked in usable[:MOST_FROM_CITATIONS]
    ]


def _searches(trial: Trial, lists: Sequence[Question]) -> list[Question]:
    words: dict[str, set[str]] = {}
    for ids in batched({id for question in lists for id in question.gains}, LOOKUP_BATCH):
        for id, article in trial.stores.catalog.articles(ids).items():
            words[id] = {word for word in fold(article.get("title", "")).split() if len(word) > 4}
    titles = Counter(chain.from_iterable(words.values()))
    searches = []
    for profile, _, gains in lists:
        own = Counter(word for id in gains for word in words.get(id, ()) if titles[word] >= LEAST_TITLES)
        if word := max(own, key=lambda word: (min(own[word], 2), digest(profile.user, word)), default=None):
            answers = {id: gain for id, gain in gains.items() if word in words.get(id, ())}
            searches.append(Question(profile, {"query": word, "exclude": profile.history.articles}, answers))
    return searches[:MOST_SEARCHES]
