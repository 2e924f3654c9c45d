"""Tables of venue, author and affiliation ranks. They are stored, so that they reach later articles too."""

from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache
from typing import Literal, TypeAlias

from esrec.config import Settings
from esrec.engine.connection import Connection
from esrec.engine.indices import alias_of, ensure_index
from esrec.errors import MissingIndex
from esrec.formats.rank_matching import affiliation_rank, author_rank, venue_level
from esrec.model import Article, RankTable

RankKind: TypeAlias = Literal["venue", "author", "affiliation"]
RANK_FIELDS: dict[RankKind, str] = {"venue": "venue_level", "author": "author_rank", "affiliation": "affiliation_rank"}


class Ranks:
    def __init__(self, connection: Connection, settings: Settings, added: Mapping[RankKind, RankTable]) -> None:
        """The stored tables, with the entries of `added` on top."""
        self._connection = connection
        self._settings = settings
        self._alias = alias_of("ranks", settings.index)
        self.added = added
        self._tables: dict[str, RankTable] = {}
        with suppress(MissingIndex):
            stored = connection.documents(self._alias, list(RANK_FIELDS))
            self._tables = {kind: RankTable(**document["_source"]) for kind, document in stored.items()}
        for kind, table in added.items():
            self._tables[kind] = combined(self._tables.get(kind, RankTable()), table)
        self._level = lru_cache(50_000)(lambda venue, issns: venue_level(self._tables["venue"], venue, issns))
        self.seen = 0
        self.matched: Counter[str] = Counter()
        self.unmatched_venues: Counter[str] = Counter()

    def save(self) -> None:
        if self.added:
            ensure_index(self._connection, self._settings, "ranks")
            operations = [({"index": {"_id": kind}}, vars(self._tables[kind])) for kind in self.added]
            self._connection.write(self._alias, operations)

    def of(self, article: Article) -> Article:
        """The ranks that the tables give the article."""
        found = {}
        if "venue" in self._tables:
            found["venue_level"] = self._level(article.get("venue"), tuple(article.get("issn", ())))
        if "author" in self._tables:
            found["author_rank"] = author_rank(self._tables["author"], article.get("authors", ()))
        if "affiliation" in self._tables:
            found["affiliation_rank"] = affiliation_rank(self._tables["affiliation"], article.get("affiliations", ()))
        return {key: rank for key, rank in found.items() if rank is not None}

    def count(self, article: Article) -> Article:
        """As `of`, and adds the article to the tally of matches."""
        found = self.of(article)
        self.seen += 1
        self.matched.update(kind for kind in self.added if RANK_FIELDS[kind] in found)
        if "venue" in self.added and "venue" in article and "venue_level" not in found:
            self.unmatched_venues[article["venue"]] += 1
        return found


def combined(older: RankTable, newer: RankTable) -> RankTable:
    return RankTable(**{name: entries | vars(newer)[name] for name, entries in vars(older).items()})
