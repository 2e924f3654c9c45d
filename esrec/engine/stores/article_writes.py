"""Reads and writes the documents of a catalogue that esrec owns, or of the draft that will replace it."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from esrec.engine.connection import Connection, conditional_write, version_of
from esrec.engine.paging import all_hits
from esrec.engine.queries.clauses import any_of
from esrec.model.article import Article
from esrec.model.identity import KEY_FIELDS
from esrec.model.json import Json

ARTICLES_PER_BATCH = 2000


class StoredArticle(NamedTuple):
    article: Article
    version: Json  # empty if it is not stored yet


class ArticleIndex:
    def __init__(self, connection: Connection, alias: str) -> None:
        self._connection = connection
        self._alias = alias

    def refresh(self) -> None:
        self._connection.refresh(self._alias)

    def count(self) -> int:
        return self._connection.count(self._alias)

    def has_any(self, fields: Sequence[str]) -> bool:
        return self._connection.count(self._alias, any_of([{"exists": {"field": name}} for name in fields])) > 0

    def scan(self, only: Sequence[str] = (), without: Sequence[str] = ()) -> Iterator[tuple[str, Article]]:
        """Every article by its id, with all its fields or some."""
        body = {"_source": {"includes": only, "excludes": without}}
        return ((hit["_id"], hit["_source"]) for hit in self._connection.scan(self._alias, body, ARTICLES_PER_BATCH))

    def look_up(self, keys: Collection[str], ids: Collection[str] = ()) -> dict[str, StoredArticle]:
        """Those with one of the keys as of the last refresh, and those with one of the ids as of now."""
        wanted = set(ids)
        if keys:
            body = {"query": any_of([{"terms": {name: list(keys)}} for name in KEY_FIELDS]), "_source": False}
            wanted.update(hit["_id"] for hit in all_hits(self._connection, self._alias, body))
        documents = self._connection.documents(self._alias, list(wanted))
        return {id: StoredArticle(document["_source"], version_of(document)) for id, document in documents.items()}

    def save(self, changed: Sequence[StoredArticle]) -> list[Json]:
        """One result each. Its status is 409 where someone else has written that article meanwhile."""
        operations = [(conditional_write(article["id"], version), article) for article, version in changed]
        return self._connection.bulk(self._alias, operations)

    def overwrite(self, articles: Mapping[str, Article]) -> None:
        self._connection.write(self._alias, [({"index": {"_id": id}}, article) for id, article in articles.items()])

    def update(self, fields_by_id: Mapping[str, Article]) -> None:
        operations = [
            ({"update": {"_id": id, "retry_on_conflict": 5}}, {"doc": new}) for id, new in fields_by_id.items()
        ]
        self._connection.write(self._alias, operations)

    def delete(self, ids: Sequence[str]) -> None:
        self._connection.delete(self._alias, ids)
