"""Gives articles their levels from the tables of venues, authors and affiliations."""

from collections import Counter
from collections.abc import Mapping
from functools import lru_cache

from esrec.engine.connection import batched
from esrec.engine.stores.article_writes import ARTICLES_PER_BATCH, ArticleIndex
from esrec.engine.stores.levels import LevelStore
from esrec.formats.levels.matching import affiliation_rank, author_rank, venue_level
from esrec.model.article import Article, LevelKind, LevelTable
from esrec.model.report import IndexReport, Progress

LEVEL_FIELDS: dict[LevelKind, str] = {
    "venue": "venue_level",
    "author": "author_rank",
    "affiliation": "affiliation_rank",
}
SHOWN_VENUES = 10


class Levels:
    def __init__(self, store: LevelStore, added: Mapping[LevelKind, LevelTable]) -> None:
        """The stored tables, with the entries of `added` on top."""
        self._store = store
        self._added = list(added)
        self._tables = store.load()
        for kind, table in added.items():
            self._tables[kind] = self._tables.get(kind, LevelTable()).updated(table)
        self._level = lru_cache(50_000)(lambda venue, issns: venue_level(self._tables["venue"], venue, issns))

    def save(self) -> None:
        self._store.save({kind: self._tables[kind] for kind in self._added})

    def of(self, article: Article) -> Article:
        found = {}
        if "venue" in self._tables:
            found["venue_level"] = self._level(article.get("venue"), tuple(article.get("issn", ())))
        if "author" in self._tables:
            found["author_rank"] = author_rank(self._tables["author"], article.get("authors", ()))
        if "affiliation" in self._tables:
            found["affiliation_rank"] = affiliation_rank(self._tables["affiliation"], article.get("affiliations", ()))
        return {key: level for key, level in found.items() if level is not None}

    def apply_new(self, index: ArticleIndex, report: IndexReport, progress: Progress) -> None:
        """New tables reach the articles that were there before, too."""
        if not self._added:
            return
        seen, matched, unmatched_venues = 0, Counter[str](), Counter[str]()
        for batch in batched(index.scan(without=["abstract", "references"]), ARTICLES_PER_BATCH):
            stale = {}
            for id, article in batch:
                levels = self.of(article)
                matched.update(levels.keys())
                if "venue" in self._added and "venue" in article and "venue_level" not in levels:
                    unmatched_venues[article["venue"]] += 1
                if not levels.items() <= article.items():
                    stale[id] = levels
            index.update(stale)
            progress("Matching ranks", seen := seen + len(batch), report.total)
        index.refresh()
        report.matched = {kind: matched[LEVEL_FIELDS[kind]] / max(seen, 1) for kind in self._added}
        report.unmatched_venues = unmatched_venues.most_common(SHOWN_VENUES)
