"""TF-IDF vectors of texts, by the index's own analyser and document frequencies."""

import math
from collections.abc import Sequence

from esrec.engine.connection import Connection, batched
from esrec.engine.fields.mapping import document_with
from esrec.engine.fields.schema import Schema
from esrec.model.json import Json
from esrec.model.profile import Terms

BATCH = 200
LONGEST_TEXT = 20_000
TERMS_PER_LOOKUP = 2000
REMEMBERED_TERMS = 200_000


class Vectoriser:
    """A term's frequency costs a seek in every segment, so each is looked up only once."""

    def __init__(self, connection: Connection, schema: Schema) -> None:
        self._connection = connection
        self._index = schema.index if len(schema.indices) == 1 else schema.indices[-1]
        self._field = next((field for field in schema.text if not field.nested), schema.text[0])
        self._holders: dict[str, int] = {}
        self._size = 0

    def vectors(self, texts: Sequence[str], least_documents: int = 1) -> list[Terms]:
        """tf * ln(1 + N / df), for the terms that at least `least_documents` articles have."""
        vectors = []
        for batch in batched(texts, BATCH):
            counts = [found.get("terms", {}) for found in self._analysed([text[:LONGEST_TEXT] for text in batch])]
            holders_of = self._holders_of({term for terms in counts for term in terms})
            vectors += [
                {
                    term: count["term_freq"] * math.log1p(self._size / holders)
                    for term, count in terms.items()
                    if (holders := holders_of[term]) >= least_documents
                }
                for terms in counts
            ]
        return vectors

    def _holders_of(self, terms: set[str]) -> dict[str, int]:
        """Threads share a vectoriser, so what it remembers is only added to or replaced."""
        remembered = self._holders
        holders = {term: remembered[term] for term in terms if term in remembered}
        new = sorted(terms.difference(holders))
        holders |= dict.fromkeys(new, 0)
        lists = [" ".join(part) for part in batched(new, TERMS_PER_LOOKUP)]
        as_they_are = {"per_field_analyzer": {self._field.path: "whitespace"}}
        for found in filter(None, self._analysed(lists, term_statistics=True, field_statistics=True, **as_they_are)):
            self._size = found["field_statistics"]["doc_count"]
            holders |= {term: count.get("doc_freq", 0) for term, count in found["terms"].items()}
        if len(remembered) > REMEMBERED_TERMS:
            self._holders = {}
        self._holders |= holders
        return holders

    def _analysed(self, texts: Sequence[str], **options: object) -> list[Json]:
        if not texts:
            return []
        # One routing value, so that every term is weighed by the same shard.
        ask = {"_index": self._index, "routing": "0", "fields": [self._field.path]}
        lean = dict.fromkeys(("positions", "offsets", "payloads", "field_statistics"), False)
        documents = [{**ask, **lean, **options, "doc": document_with(self._field.source, text)} for text in texts]
        replies = self._connection.request("POST", "/_mtermvectors", {"docs": documents})["docs"]
        return [reply.get("term_vectors", {}).get(self._field.path, {}) for reply in replies]
