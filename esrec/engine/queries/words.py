"""The clauses of a search: its words score articles, and the rest bind every source of candidates."""

from esrec.engine.fields.mapping import TEXT
from esrec.engine.fields.schema import Schema
from esrec.engine.queries.clauses import any_of, phrase
from esrec.engine.queries.content import best_of
from esrec.engine.queries.filters import author_filter
from esrec.types.article import Json
from esrec.types.query import ParsedQuery, spellings


def text_search(schema: Schema, words: str) -> Json:
    if not words:
        return {"match_all": {}}
    by_spelling = [any_of([*_matches(schema, text), *schema.title_phrases(text)]) for text in spellings(words)]
    query = best_of(by_spelling, [1.0] * len(by_spelling))
    # The analyser drops a surname such as Do or More.
    return any_of([query, schema.by_author(words)]) if " " not in words and schema.can_search("authors") else query


def query_clauses(schema: Schema, query: ParsedQuery) -> list[Json]:
    clauses = [with_phrase(schema, words) for words in query.phrases]
    clauses += [author_filter(schema, [name]) for name in query.authors]
    unwanted = [with_phrase(schema, words, if_no_words="none") for words in query.without]
    return [*clauses, {"bool": {"must_not": unwanted}}] if unwanted else clauses


def with_phrase(schema: Schema, words: str, if_no_words: str = "all") -> Json:
    """A phrase of nothing but stop words has no words."""
    fields = [
        schema.roles[role] for role in ("title", "abstract", "keywords") if schema.can_search(role)
    ] or schema.text
    return any_of(
        [
            phrase(field, text, if_no_words=if_no_words)
            for field in fields
            for text in spellings(words)
            if field.type in TEXT
        ]
    )


def with_word(schema: Schema, word: str) -> Json:
    """Any article has a stop word."""
    stop_word = {"match": {schema.text[0].path: {"query": word, "zero_terms_query": "all"}}}
    return any_of([*_matches(schema, word), schema.text[0].within(stop_word)])


def _matches(schema: Schema, text: str) -> list[Json]:
    fields = dict.fromkeys([*schema.text, *(schema.roles[r] for r in ("title", "authors") if schema.can_search(r))])
    return [field.within({"match": {field.path: text}}) for field in fields]
