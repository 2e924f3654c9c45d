"""Turn an article as its sources give it into the stored document, with derived keys, levels and corrections.

A corrected document holds the sources' values in `uncorrected`. Records are matched and merged with those.
"""

from collections import Counter
from collections.abc import Mapping
from functools import lru_cache
from itertools import chain

from esrec.catalog.versions import work_keys
from esrec.engine.connection import batched
from esrec.engine.stores.article_writes import ARTICLES_PER_BATCH, ArticleIndex
from esrec.engine.stores.state import LevelStore
from esrec.formats.level_matching import affiliation_rank, author_rank, venue_level
from esrec.types.article import Article, LevelKind, LevelTable
from esrec.types.identity import KEY_FIELDS, fingerprint, plain_fingerprint, title_digest
from esrec.types.languages import language_of
from esrec.types.notices import notice_in
from esrec.types.people import keys_of_author
from esrec.types.report import IndexReport, Progress

LEVEL_FIELDS: dict[LevelKind, str] = {
    "venue": "venue_level",
    "author": "author_rank",
    "affiliation": "affiliation_rank",
}
DERIVED = ("title_key", "title_language", "fingerprint", "plain_fingerprint", "author_keys", "published", "work_keys")
SHOWN_VENUES = 10


class Levels:
    """These tables give an article the levels of its venue, authors and affiliations."""

    def __init__(self, store: LevelStore, added: Mapping[LevelKind, LevelTable]) -> None:
        """Load the stored tables, and put the entries of `added` on top."""
        self._store = store
        self.added = list(added)
        self._tables = store.load()
        for kind, table in added.items():
            self._tables[kind] = self._tables.get(kind, LevelTable()).updated(table)
        self._level = lru_cache(50_000)(lambda venue, issns: venue_level(self._tables["venue"], venue, issns))

    def save(self) -> None:
        self._store.save({kind: self._tables[kind] for kind in self.added})

    def of(self, article: Article) -> Article:
        """Return the level fields that the tables give the article."""
        found = {}
        if "venue" in self._tables:
            found["venue_level"] = self._level(article.get("venue"), tuple(article.get("issn", ())))
        if "author" in self._tables:
            found["author_rank"] = author_rank(self._tables["author"], article.get("authors", ()))
        if "affiliation" in self._tables:
            found["affiliation_rank"] = affiliation_rank(self._tables["affiliation"], article.get("affiliations", ()))
        return {key: level for key, level in found.items() if level is not None}

    def given_to(self, article: Article) -> Article:
        return article | self.of(article)

    def taken_from(self, article: Article) -> Article:
        """Strip the tables' levels before the article's names change. A level from its own source stays."""
        from_tables = self.of(article)
        return {key: value for key, value in article.items() if key not in from_tables}


def with_derived(article: Article, levels: Levels) -> Article:
    derived: Article = {"title_key": title_digest(article["title"]), "fingerprint": fingerprint(article)}
    if others := article.get("other_titles"):
        derived["title_key"] = [derived["title_key"], *map(title_digest, others)]
    if "language" not in article and (language := language_of(article["title"])):
        derived["title_language"] = language
    if (plain := plain_fingerprint(article)) != derived["fingerprint"]:
        derived["plain_fingerprint"] = plain
    if "authors" in article:
        derived["author_keys"] = list(dict.fromkeys(chain.from_iterable(map(keys_of_author, article["authors"]))))
    if "year" in article:
        derived["published"] = article["year"] * 100 + article.get("month", 0)
    if keys := work_keys(article):
        derived["work_keys"] = keys
    return levels.given_to({key: value for key, value in article.items() if key not in DERIVED} | derived)


def as_sourced(document: Article) -> Article:
    """Return the article as its sources gave it, with no corrections applied."""
    if "uncorrected" not in document:
        return document
    return _without_blanks(document | document["uncorrected"] | {"uncorrected": None})


def as_stored(sourced: Article, levels: Levels) -> Article:
    """Return the document to store, with the article's corrections applied."""
    if not (corrections := sourced.get("corrections")):
        return sourced
    underived = _without_blanks(levels.taken_from(sourced) | corrections)
    corrected = _without_blanks(with_derived(underived, levels) | corrections)
    if corrected["fingerprint"] != sourced["fingerprint"]:  # the sources' records must go on finding it
        corrected["aliases"] = [*sourced.get("aliases", ()), sourced["fingerprint"]]
    changed = {key for key in sourced.keys() | corrected.keys() if sourced.get(key) != corrected.get(key)}
    return corrected | {"uncorrected": {key: sourced.get(key) for key in sorted(changed)}}


def forms_of(sourced: Article) -> list[Article]:
    """Return the forms that a record may match: as sourced, and as corrected.

    A DOI that was corrected away is in neither, because it is another paper's.
    """
    if not (corrections := sourced.get("corrections")):
        return [sourced]
    corrected = _without_blanks(sourced | corrections)
    as_given = _without_blanks(sourced | {"doi": None}) if "doi" in corrections else sourced
    return [as_given, corrected | {"fingerprint": fingerprint(corrected)}]


def with_corrections(sourced: Article, corrections: Article, time: str) -> Article:
    """Return the article with these corrections in place of any that it has."""
    return _without_blanks(sourced | {"corrections": corrections or None, "corrected": time if corrections else None})


def refreshed(document: Article, levels: Levels) -> Article:
    """Return the document with every derived field worked out again."""
    sourced = as_sourced(document)
    marked = {"notice": notice} if (notice := notice_in(sourced)) else {}
    return as_stored(with_derived(marked | sourced, levels), levels)


def keys_of(article: Article) -> set[str]:
    """Return the ids, DOI and fingerprint by which a record may find the article."""
    return {*article.get("aliases", ()), *(article[key] for key in KEY_FIELDS if key in article and key != "aliases")}


def _without_blanks(article: Article) -> Article:
    return {key: value for key, value in article.items() if value is not None}


def apply_level_tables(index: ArticleIndex, levels: Levels, report: IndexReport, progress: Progress) -> None:
    """Apply newly loaded level tables to the stored articles, and report how many they match."""
    if not levels.added:
        return
    seen, matched, unmatched_venues = 0, Counter[str](), Counter[str]()
    for batch in batched(index.scan(without=["abstract", "references"]), ARTICLES_PER_BATCH):
        stale = []
        for id, article in batch:
            found = levels.of(article)
            matched.update(found.keys())
            if "venue" in levels.added and "venue" in article and "venue_level" not in found:
                unmatched_venues[article["venue"]] += 1
            if "corrections" in article or not found.items() <= article.items():
                stale.append(id)
        sourced = map(as_sourced, index.look_up((), stale).values())
        index.overwrite([as_stored(levels.given_to(article), levels) for article in sourced])
        seen += len(batch)
        progress("Matching ranks", seen, report.total)
    index.refresh()
    report.matched = {kind: matched[LEVEL_FIELDS[kind]] / max(seen, 1) for kind in levels.added}
    report.unmatched_venues = unmatched_venues.most_common(SHOWN_VENUES)
