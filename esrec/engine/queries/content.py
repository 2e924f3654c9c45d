"""Queries that score articles by their words."""

import math
from collections import Counter
from collections.abc import Sequence

from esrec.engine.fields.mapping import DATES, NUMERIC, Field
from esrec.engine.fields.schema import Schema
from esrec.engine.queries.clauses import any_of
from esrec.ranking.candidates import Statistics
from esrec.types.article import Json
from esrec.types.profile import Learned, Terms
from esrec.types.text import words_in

DISLIKE_FACTOR = 0.4
WITH_MORE_LIKE_THIS = ("text", "keyword")
MOST_PLAIN_WORDS = 100  # for other types of field

# The engine's defaults find nothing for a title alone, and rank worse.
MORE_LIKE_THIS = {"min_term_freq": 1, "boost_terms": 1, "minimum_should_match": "1"}


def more_like(schema: Schema, statistics: Statistics, texts: Sequence[str], indexed: bool) -> Json:
    """A word of an `indexed` text that no other article has can find nothing."""
    rule = {"like": texts, "min_doc_freq": 2 if indexed else 1, **_likeness(statistics)}
    rule |= {"analyzer": schema.example_analyzer} if schema.example_analyzer else {}

    def in_field(field: Field) -> Json:
        if field.type in WITH_MORE_LIKE_THIS:
            return {"more_like_this": {"fields": [field.path], **rule}}
        commonest = Counter(words_in(" ".join(texts))).most_common(MOST_PLAIN_WORDS)
        return {"match": {field.path: " ".join(word for word, _ in commonest)}}

    return any_of([field.within(in_field(field)) for field in schema.text])


def best_of(queries: Sequence[Json], factors: Sequence[float]) -> Json:
    """Scores an article by the query that suits it best, each times its factor."""
    boosted = [{"bool": {"must": query, "boost": factor}} for query, factor in zip(queries, factors, strict=True)]
    return queries[0] if len(queries) == 1 else {"dis_max": {"queries": boosted}}


def weighted_terms(schema: Schema, terms: Terms, dislikes: Sequence[Sequence[str]]) -> Json:
    """`unlike` would delete a disliked article's words from the query. This demotes what shares many of them."""
    kind, key = ("term", "value") if schema.analysed_field else ("match", "query")  # else they are plain words

    def in_field(field: Field) -> Json:
        return field.within(any_of([{kind: {field.path: {key: term, "boost": w}}} for term, w in terms.items()]))

    query = any_of(list(map(in_field, schema.text)))
    if not dislikes:
        return query
    field = schema.text[0]
    alike = [
        {"bool": {"should": [{kind: {field.path: term}} for term in marks], "minimum_should_match": "2<30%"}}
        for marks in dislikes
    ]
    return {"boosting": {"positive": query, "negative": field.within(any_of(alike)), "negative_boost": DISLIKE_FACTOR}}


def interests_query(schema: Schema, learned: Learned) -> Json:
    """A smaller interest counts for somewhat less."""
    queries = [weighted_terms(schema, interest.terms, learned.dislikes) for interest in learned.interests]
    return best_of(queries, [math.sqrt(interest.share) for interest in learned.interests])


def favouring(query: Json, favoured: Json, boost: float) -> Json:
    """Matches just what `query` does."""
    return {"bool": {"must": query, "should": {"bool": {"must": favoured, "boost": boost}}}}


def boosted_natively(schema: Schema, statistics: Statistics, query: Json) -> Json:
    """`function_score` on the attributes that esrec ranks by: the peer that it is measured against."""
    counts = [schema.roles[name] for name in ("citations", "downloads", "views") if name in statistics.spans]
    functions: list[Json] = [
        {"field_value_factor": {"field": field.path, "modifier": "log2p", "missing": 0}}
        for field in counts
        if field.doc_values
    ]
    date = schema.roles.get("year") or schema.roles.get("date")
    if date and date.doc_values and date.type in NUMERIC | DATES and "date" in statistics.spans:
        newest = (
            {"origin": statistics.spans["date"].high // 12, "scale": 20} if date.type in NUMERIC else {"scale": "7300d"}
        )
        functions.append({"exp": {date.path: newest}})
    return {"function_score": {"query": query, "functions": functions}}


def _likeness(statistics: Statistics) -> Json:
    """Chinese makes about four terms where English makes one."""
    return MORE_LIKE_THIS | {"max_query_terms": 200 if statistics.coverage["chinese"] > 0.05 else 50}
