"""TF-IDF vectors of texts, by the index's own document frequencies."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cached_property

from esrec.engine.connection import Connection, batched
from esrec.engine.fields.mapping import Field, document_with
from esrec.engine.fields.schema import Schema
from esrec.engine.queries.clauses import any_of
from esrec.engine.replies import hits_of, total_in
from esrec.types.article import Json
from esrec.types.profile import Terms
from esrec.types.text import words_in

BATCH = 200
LONGEST_TEXT = 20_000
TERMS_PER_LOOKUP = 2000
WORDS_PER_LOOKUP = 200
REMEMBERED_TERMS = 200_000


class Vectoriser:
    """A term's frequency costs a seek in every segment, so each is looked up only once."""

    def __init__(self, connection: Connection, schema: Schema) -> None:
        field = schema.analysed_field
        self._lexicon = _AnalysedTerms(connection, schema, field) if field else _PlainWords(connection, schema)
        self._holders: dict[str, int] = {}

    def vectors(self, texts: Sequence[str], least_documents: int = 1) -> list[Terms]:
        """tf * ln(1 + N / df), for the terms that at least `least_documents` articles have."""
        vectors = []
        for batch in batched(texts, BATCH):
            counts = self._lexicon.counts([text[:LONGEST_TEXT] for text in batch])
            holders_of = self._holders_of({term for terms in counts for term in terms})
            vectors += [
                {
                    term: count * math.log1p(self._lexicon.size / holders)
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
        holders |= dict.fromkeys(new, 0) | self._lexicon.holders(new)
        if len(remembered) > REMEMBERED_TERMS:
            self._holders = {}
        self._holders |= holders
        return holders


class _AnalysedTerms:
    """As the field's own analyser makes them, from the engine's term vectors."""

    def __init__(self, connection: Connection, schema: Schema, field: Field) -> None:
        self._connection = connection
        self._schema = schema
        self._field = field
        self.size = 0

    def counts(self, texts: Sequence[str]) -> list[Mapping[str, int]]:
        return [{term: n["term_freq"] for term, n in found.get("terms", {}).items()} for found in self._analysed(texts)]

    def holders(self, terms: Sequence[str]) -> dict[str, int]:
        lists = [" ".join(part) for part in batched(terms, TERMS_PER_LOOKUP)]
        as_they_are = {"per_field_analyzer": {self._field.path: "whitespace"}}
        holders: dict[str, int] = {}
        for found in filter(None, self._analysed(lists, term_statistics=True, field_statistics=True, **as_they_are)):
            self.size = found["field_statistics"]["doc_count"]
            holders |= {term: count.get("doc_freq", 0) for term, count in found["terms"].items()}
        return holders

    @cached_property
    def _shard(self) -> Json:
        """One that weighs every term. It is in the fullest index, and is not empty."""
        any_one = {"top_hits": {"size": 1, "_source": False, "sort": ["_doc"]}}
        fullest = {"terms": {"field": "_index", "size": 1}, "aggs": {"one": any_one}}
        reply = self._connection.search(self._schema.index, {"size": 0, "aggs": {"fullest": fullest}})
        for bucket in reply["aggregations"]["fullest"]["buckets"]:
            [hit] = hits_of(bucket["one"])
            return {"_index": hit["_index"], "routing": hit.get("_routing", hit["_id"])}
        return {"_index": self._schema.indices[-1], "routing": "0"}

    def _analysed(self, texts: Sequence[str], **options: object) -> list[Json]:
        if not texts:
            return []
        ask = {**self._shard, "fields": [self._field.path]}
        lean = dict.fromkeys(("positions", "offsets", "payloads", "field_statistics"), False)
        documents = [{**ask, **lean, **options, "doc": document_with(self._field.source, text)} for text in texts]
        replies = self._connection.request("POST", "/_mtermvectors", {"docs": documents})["docs"]
        return [reply.get("term_vectors", {}).get(self._field.path, {}) for reply in replies]


class _PlainWords:
    """For an index that gives no term vectors. Each word is counted by a query."""

    def __init__(self, connection: Connection, schema: Schema) -> None:
        self._connection = connection
        self._schema = schema
        self.size = 0

    def counts(self, texts: Sequence[str]) -> list[Mapping[str, int]]:
        return [Counter(words_in(text)) for text in texts]

    def holders(self, words: Sequence[str]) -> dict[str, int]:
        holders: dict[str, int] = {}
        for batch in batched(words, WORDS_PER_LOOKUP):
            each = {word: any_of([f.within({"match": {f.path: word}}) for f in self._schema.text]) for word in batch}
            body = {"size": 0, "track_total_hits": True, "aggs": {"words": {"filters": {"filters": each}}}}
            reply = self._connection.search(self._schema.index, body)
            self.size = total_in(reply)
            holders |= {word: found["doc_count"] for word, found in reply["aggregations"]["words"]["buckets"].items()}
        return holders
