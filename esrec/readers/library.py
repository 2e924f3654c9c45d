"""Show a reader's library, and write it out. Entries that came from their own bibliography go back as they came."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict

from esrec.engine.connection import batched
from esrec.engine.stores.articles import LOOKUP_BATCH
from esrec.engine.stores.bundle import Stores
from esrec.formats.writing import ArticleFormat, write_articles
from esrec.ranking.terms import is_unspaced
from esrec.readers.building import Locator
from esrec.types.article import ARTICLE_KEYS, Article
from esrec.types.event import Event
from esrec.types.history import History, Verdict
from esrec.types.identity import normal_doi
from esrec.types.languages import foreign_language_of
from esrec.types.result import LibraryEntry, LibraryPage
from esrec.types.scripts import plain_letters
from esrec.types.text import fold

SEARCHED = ("title", "other_titles", "authors", "venue", "year", "keywords", "abstract", "doi")
NOT_IN_A_TABLE = ("written", "namesake")


def library_entries(stores: Stores, user: str, verdicts: Sequence[Verdict]) -> list[LibraryEntry]:
    """Describe articles by the catalogue, and those that it lacks or hides by the reader's own entries."""
    articles = _articles(stores, verdicts)
    lacking = [verdict.article for verdict in verdicts if verdict.article not in articles]
    events = stores.events.naming(user, lacking) if lacking else []
    own = {event.article: _bibliographic(event.entry) for event in events if event.entry}
    entries = []
    for verdict in verdicts:
        article, own_entry = articles.get(verdict.article), own.get(verdict.article)
        known = article or own_entry or {}
        title, id = known.get("title", ""), known.get("id", verdict.article)
        language = foreign_language_of(title, known.get("language"))
        said = asdict(verdict.feedback)
        entries.append(
            LibraryEntry(**said, id=id, title=title, article=article, own_entry=own_entry, title_language=language)
        )
    return entries


def library_page(
    stores: Stores, user: str, history: History, page: int, k: int, query: str | None, start: str | None
) -> LibraryPage:
    """Make one page of a library, or of its entries that match a query. It begins at `start`, if that is there."""
    verdicts = history.latest()
    if query:
        entries = library_entries(stores, user, verdicts)
        starts = fold(plain_letters(query)).split()
        verdicts = [verdict for verdict, entry in zip(verdicts, entries, strict=True) if _has_all(starts, entry)]
    names = [verdict.article for verdict in verdicts]
    first = names.index(start) if start and start in names else (page - 1) * k
    following = names[first + k] if first + k < len(names) else None
    return LibraryPage(library_entries(stores, user, verdicts[first : first + k]), len(names), page, following)


def _has_all(starts: Sequence[str], entry: LibraryEntry) -> bool:
    known = entry.article or entry.own_entry or {"id": entry.id}
    text = " " + fold(plain_letters(" ".join(str(known.get(key, "")) for key in SEARCHED)))
    return all((start if is_unspaced(start) else f" {start}") in text for start in starts)


def _bibliographic(entry: Article) -> Article:
    return {key: value for key, value in entry.items() if key in ARTICLE_KEYS}


def library_file(stores: Stores, history: History, events: Iterable[Event], format: ArticleFormat) -> str:
    """Write out the library. A bibliography holds only what the reader likes, because importing one saves it all."""
    verdicts = [verdict for verdict in history.latest() if format == "csv" or verdict.weight > 0]
    articles, own = _articles(stores, verdicts), _own_entries(stores, events)
    rows = []
    for verdict in verdicts:
        name = verdict.article
        article = articles.get(name) or {"id": name} | ({"doi": name} if normal_doi(name) else {})
        for entry in own.get(name) or [{}]:
            row = article | entry
            if format == "csv":
                row = {key: value for key, value in row.items() if key not in NOT_IN_A_TABLE} | asdict(verdict.feedback)
            rows.append(row)
    return write_articles(rows, format)


def _articles(stores: Stores, verdicts: Sequence[Verdict]) -> dict[str, Article]:
    articles: dict[str, Article] = {}
    for batch in batched((verdict.article for verdict in verdicts), LOOKUP_BATCH):
        articles |= stores.catalog.library_articles(batch)
    return articles


def _own_entries(stores: Stores, events: Iterable[Event]) -> Mapping[str, list[Article]]:
    """Return each article's entries. Of one that is in several of the reader's bibliographies, the latest counts."""
    with_entries = sorted((event for event in events if event.entry), key=lambda event: event.said_at)
    ids = Locator(stores.catalog).locate({"": with_entries})[""].ids
    by_article: dict[str, dict[object, Article]] = defaultdict(dict)
    for event in with_entries:
        entry = event.entry or {}
        by_article[ids[event.article]][event.article, entry.get("key") or entry.get("namesake")] = entry
    return {article: list(entries.values()) for article, entries in by_article.items()}
