"""Read and write the documents of a catalogue that esrec owns, or of the draft that will replace it."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence

from esrec.engine.connection import Connection, all_hits, batched, distinct_values
from esrec.engine.fields.mapping import keyword
from esrec.engine.queries.clauses import MOST_TERMS, any_of, exists, having
from esrec.engine.replies import failure
from esrec.types.article import Article, Json
from esrec.types.identity import KEY_FIELDS

ARTICLES_PER_BATCH = 2000


class ArticleIndex:
    def __init__(self, connection: Connection, alias: str, may_write: Callable[[], None] = lambda: None) -> None:
        """Open the index behind `alias`. Each write first calls `may_write`, which raises once the lock is lost."""
        self._connection = connection
        self._alias = alias
        self._may_write = may_write

    def refresh(self) -> None:
        self._connection.refresh(self._alias)

    def count(self) -> int:
        return self._connection.count(self._alias)

    def has_any(self, fields: Sequence[str]) -> bool:
        return self._connection.count(self._alias, any_of([exists(keyword(name)) for name in fields])) > 0

    def scan(self, only: Sequence[str] = (), without: Sequence[str] = ()) -> Iterator[tuple[str, Article]]:
        """Yield every article with its id, and with all of its fields or some."""
        body = {"_source": {"includes": only, "excludes": without}}
        return ((hit["_id"], hit["_source"]) for hit in self._connection.scan(self._alias, body, ARTICLES_PER_BATCH))

    def values(self, field: str) -> Iterator[tuple[str, int]]:
        return distinct_values(self._connection, self._alias, field)

    def holding(self, fields: Sequence[str], values: Collection[str], only: Sequence[str] = ()) -> dict[str, Article]:
        """Return the articles with one of the values in one of the fields, as of the last refresh."""
        found: dict[str, Article] = {}
        for batch in batched(values, MOST_TERMS):
            body = {"query": any_of([having(keyword(name), batch) for name in fields]), "_source": only or True}
            found |= {hit["_id"]: hit["_source"] for hit in all_hits(self._connection, self._alias, body)}
        return found

    def having_field(self, field: str) -> list[Article]:
        return [hit["_source"] for hit in all_hits(self._connection, self._alias, {"query": exists(keyword(field))})]

    def look_up(self, keys: Collection[str], ids: Collection[str] = ()) -> dict[str, Article]:
        """Return the articles with one of the keys as of the last refresh, or with one of the ids as of now."""
        latest = {id: found["_source"] for id, found in self._connection.documents(self._alias, list(ids)).items()}
        return self.holding(KEY_FIELDS, keys) | latest

    def save(self, articles: Sequence[Article]) -> list[Json]:
        """Write the articles and return a result for each, so that one which the engine refuses spoils no other."""
        self._may_write()
        operations = [({"index": {"_id": article["id"]}}, article) for article in articles]
        return self._connection.bulk(self._alias, operations)

    def overwrite(self, articles: Sequence[Article]) -> None:
        """Write the articles, and raise if the engine refuses any."""
        for result in self.save(articles):
            if "error" in result:
                raise failure(result["status"], result)

    def update(self, fields_by_id: Mapping[str, Article]) -> None:
        """Set these fields and leave the others. None is stored as null, which the engine indexes as absent."""
        self._may_write()
        operations = [({"update": {"_id": id}}, {"doc": fields}) for id, fields in fields_by_id.items()]
        self._connection.write(self._alias, operations)

    def delete(self, ids: Sequence[str]) -> None:
        self._may_write()
        self._connection.delete(self._alias, ids)
