"""Gives articles their levels from the tables of venues, authors and affiliations."""

from collections.abc import Mapping
from functools import lru_cache

from esrec.engine.stores.levels import LevelStore
from esrec.formats.levels.matching import affiliation_rank, author_rank, venue_level
from esrec.types.article import Article, LevelKind, LevelTable

LEVEL_FIELDS: dict[LevelKind, str] = {
    "venue": "venue_level",
    "author": "author_rank",
    "affiliation": "affiliation_rank",
}


class Levels:
    def __init__(self, store: LevelStore, added: Mapping[LevelKind, LevelTable]) -> None:
        """The stored tables, with the entries of `added` on top."""
        self._store = store
        self.added = list(added)
        self._tables = store.load()
        for kind, table in added.items():
            self._tables[kind] = self._tables.get(kind, LevelTable()).updated(table)
        self._level = lru_cache(50_000)(lambda venue, issns: venue_level(self._tables["venue"], venue, issns))

    def save(self) -> None:
        self._store.save({kind: self._tables[kind] for kind in self.added})

    def of(self, article: Article) -> Article:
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
        """Before its names change. A level that no table gives is its source's own, and stays."""
        from_tables = self.of(article)
        return {key: value for key, value in article.items() if key not in from_tables}
