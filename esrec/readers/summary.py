"""A profile and a library as a person would want to see them."""

from collections.abc import Sequence
from dataclasses import asdict
from itertools import islice

from esrec.engine.connection import batched
from esrec.engine.stores.articles import LOOKUP_BATCH
from esrec.engine.stores.bundle import Stores
from esrec.formats.writing import ArticleFormat, write_articles
from esrec.types.article import Article
from esrec.types.auvector import Weights, WeightsSource
from esrec.types.history import Verdict
from esrec.types.identity import normal_doi
from esrec.types.profile import Profile
from esrec.types.result import LibraryEntry, ReaderSummary
from esrec.types.text import MAIN_TERMS

SHOWN_ARTICLES = 200


def summarise(stores: Stores, profile: Profile, weights: Weights, source: WeightsSource) -> ReaderSummary:
    learned = profile.learned
    return ReaderSummary(
        user=profile.user,
        weights=weights,
        weights_source=source,
        stated_weights=profile.stated_weights,
        stated_interests=profile.stated_interests,
        terms=[[learned.words[stem] for stem in islice(interest.terms, MAIN_TERMS)] for interest in learned.interests],
        events=len(profile.event_ids),
        articles=len(profile.history),
        library=library_entries(stores, profile.user, profile.history.latest(0, SHOWN_ARTICLES)),
    )


def library_entries(stores: Stores, user: str, verdicts: Sequence[Verdict]) -> list[LibraryEntry]:
    articles, entries = _described(stores, user, verdicts)
    return [
        LibraryEntry(
            id=verdict.article,
            title=(articles.get(verdict.article) or entries.get(verdict.article, {})).get("title", ""),
            article=articles.get(verdict.article),
            **asdict(verdict.feedback),
        )
        for verdict in verdicts
    ]


def library_file(stores: Stores, profile: Profile, format: ArticleFormat) -> str:
    """A bibliography holds only what the reader likes, because importing one saves all its entries."""
    verdicts = [verdict for verdict in profile.history.latest() if format == "csv" or verdict.weight > 0]
    articles, entries = _described(stores, profile.user, verdicts)
    rows = []
    for verdict in verdicts:
        name = verdict.article
        row = articles.get(name) or entries.get(name) or ({"doi": name} if normal_doi(name) else {})
        said = asdict(verdict.feedback) if format == "csv" else {}
        rows.append({**row, "id": name, **said})
    return write_articles(rows, format)


def _described(stores: Stores, user: str, verdicts: Sequence[Verdict]) -> tuple[dict[str, Article], dict[str, Article]]:
    """The catalogue's articles, and for those that it lacks or hides, what the reader's own bibliography said."""
    names = [verdict.article for verdict in verdicts]
    articles: dict[str, Article] = {}
    for batch in batched(names, LOOKUP_BATCH):
        articles |= stores.catalog.articles(batch)
    lacking = [name for name in names if name not in articles]
    events = stores.events.naming(user, lacking) if lacking else []
    return articles, {event.article: event.entry for event in events if event.entry}
