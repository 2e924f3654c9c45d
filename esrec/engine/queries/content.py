"""Build the queries that score articles by their words and their references."""

from collections.abc import Mapping
from heapq import nlargest
from itertools import islice
from operator import itemgetter

from esrec.engine.fields.mapping import DATES, NUMERIC, TEXT, Field
from esrec.engine.fields.schema import Schema
from esrec.engine.queries.clauses import any_of, holding, phrase
from esrec.ranking.scaling import Statistics
from esrec.types.article import Json
from esrec.types.query import spellings
from esrec.types.scripts import chinese_forms

MOST_CLAUSES = 200  # for each topic or list of references; an engine may allow only 1,024 in all


def weighted_words(schema: Schema, words: Mapping[str, float], most_clauses: int = MOST_CLAUSES) -> Json:
    """Score by BM25 over these words, the heaviest first, which each field analyses in its own way."""
    forms = ((form, boost) for word, boost in words.items() for form in dict.fromkeys([word, *chinese_forms(word)]))
    kept = list(islice(forms, most_clauses // len(schema.text)))

    def in_field(field: Field) -> Json:
        return field.within(any_of([{"match": {field.path: {"query": word, "boost": boost}}} for word, boost in kept]))

    return any_of(list(map(in_field, schema.text)))


def favouring(query: Json, favoured: Json, boost: float) -> Json:
    """Match just what `query` does, and score higher what `favoured` matches too."""
    return {"bool": {"must": query, "should": {"bool": {"must": favoured, "boost": boost}}}}


def citing(schema: Schema, weights: Mapping[str, float]) -> Json:
    """Match the articles that cite these, which are given by id or DOI."""
    field, heaviest = schema.roles["references"], nlargest(MOST_CLAUSES, weights.items(), key=itemgetter(1))
    return field.within(holding(field.path, heaviest))


def boosted_natively(schema: Schema, statistics: Statistics, query: Json) -> Json:
    """Apply `function_score` to the attributes that esrec ranks by. This is the peer that it is measured against."""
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


def text_search(schema: Schema, words: str) -> Json:
    if not words:
        return {"match_all": {}}
    by_spelling = [any_of([*_matches(schema, text), *schema.title_phrases(text)]) for text in spellings(words)]
    query = by_spelling[0] if len(by_spelling) == 1 else {"dis_max": {"queries": by_spelling}}
    # The analyser drops a surname such as Do or More.
    return any_of([query, schema.by_author(words)]) if " " not in words and schema.can_search("authors") else query


def with_phrase(schema: Schema, words: str, if_no_words: str = "all") -> Json:
    """Match a phrase. One of nothing but stop words has no words."""
    fields = schema.searchable("title", "abstract", "keywords", "other_titles", "other_abstracts") or schema.text
    pairs = ((field, text) for field in fields if field.type in TEXT for text in spellings(words))
    return any_of([phrase(field, text, if_no_words=if_no_words) for field, text in pairs])


def with_word(schema: Schema, word: str) -> Json:
    """Match the articles that have a word. Any article has a stop word."""
    stop_word = {"match": {schema.text[0].path: {"query": word, "zero_terms_query": "all"}}}
    return any_of([*_matches(schema, word), schema.text[0].within(stop_word)])


def _matches(schema: Schema, text: str) -> list[Json]:
    fields = dict.fromkeys([*schema.text, *schema.titles, *schema.searchable("authors")])
    return [field.within({"match": {field.path: text}}) for field in fields]
