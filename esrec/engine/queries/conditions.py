"""Build the filters of a query's conditions: its phrases, operators, fields and truncated words."""

from collections.abc import Iterable

from esrec.engine.fields.mapping import TEXT, Field
from esrec.engine.fields.schema import Schema
from esrec.engine.queries.clauses import all_of, any_of, equal, having, none_of, phrase, scoring
from esrec.engine.queries.content import with_phrase
from esrec.engine.queries.filters import author_filter, filter_field, years_filter
from esrec.types.article import Json
from esrec.types.people import could_be_full_name
from esrec.types.query import AllOf, AnyOf, Condition, Not, ParsedQuery, Term, spellings, years_in
from esrec.types.scripts import plain_letters
from esrec.types.text import words_in

LEAST_MATCH = 0.001  # the score of a hit that has none of the words
TRUNCATED_SCORE = 3  # about what BM25 gives a word that is neither rare nor common
SHORTEST_STEM = 3
LONGEST_START = 40
LONGEST_VENUE_PATTERN = 120  # characters; the engine limits the length of a regular expression
_NOT_A_LETTER = "[^A-Za-z0-9]"


def filters_for(schema: Schema, conditions: Iterable[Condition]) -> list[Json]:
    return [_meeting(schema, condition, is_wanted=True) for condition in conditions]


def ranked_by(schema: Schema, query: ParsedQuery, by_words: Json) -> Json:
    """Score a query's hits by its words and its truncated words. Where conditions find the hits, none is required."""
    if query.needs_its_words:
        return by_words
    starts = query.truncated_words
    fields = dict.fromkeys([*schema.text, *schema.titles[:1]])
    by_starts = [scoring(starting_with(schema, field, start), TRUNCATED_SCORE) for start in starts for field in fields]
    return any_of([scoring({"match_all": {}}, LEAST_MATCH), by_words, *by_starts])


def starting_with(schema: Schema, field: Field, start: str) -> Json:
    """Match the words that begin so. A field may hold stems, which can be shorter than what was typed."""
    typed = start.lower()[:LONGEST_START]
    starts = dict.fromkeys([typed, plain_letters(typed)])
    matches = [field.within({"prefix": {field.path: start}}) for start in starts]
    matches += [phrase(field, text) for text in spellings(typed)]
    if unstemmed := schema.unstemmed:
        stems = [start[:length] for start in starts for length in range(SHORTEST_STEM, len(start))]
        matches.append(all_of([{"prefix": {unstemmed.path: typed}}, having(field, stems)]))
    return any_of(matches)


def _meeting(schema: Schema, condition: Condition, is_wanted: bool) -> Json:
    match condition:
        case AllOf(parts):
            return all_of([_meeting(schema, part, is_wanted) for part in parts])
        case AnyOf(parts):
            return any_of([_meeting(schema, part, is_wanted) for part in parts])
        case Not(part):
            return none_of([_meeting(schema, part, not is_wanted)])
        case Term(field="author"):
            return _by(schema, condition)
        case Term(text, field="year"):
            return years_filter(schema, *(years_in(text) or (None, None)))
        case Term(field="venue"):
            return _at(filter_field(schema, "venue", "query"), condition)
        case _:
            return _saying(schema, condition, is_wanted)


def _saying(schema: Schema, term: Term, is_wanted: bool) -> Json:
    """Match a word or a phrase. A stop word decides nothing, and a wanted name may be an author's."""
    if_no_words = "all" if is_wanted else "none"
    fields = schema.titles if term.field else schema.text
    if term.field and not fields:
        fields = [filter_field(schema, "title", "query")]
    if term.is_truncated:
        return any_of([starting_with(schema, field, term.text) for field in fields])
    if term.field or term.text.isalnum():
        matches = [phrase(field, text, if_no_words=if_no_words) for field in fields for text in spellings(term.text)]
    else:
        matches = [with_phrase(schema, term.text, if_no_words)]
    may_be_a_name = could_be_full_name(term.text) if term.is_phrase else term.text.isalpha()
    if is_wanted and may_be_a_name and not term.field and schema.can_search("authors"):
        authors = schema.roles["authors"]
        matches.append(phrase(authors, term.text, slop=2) if authors.type in TEXT else schema.by_author(term.text))
    return any_of(matches)


def _by(schema: Schema, term: Term) -> Json:
    """Match an author. A name with no quotes may end after any word, if the article has one of the words left over."""
    if term.is_truncated:
        return starting_with(schema, filter_field(schema, "authors", "query"), term.text)
    readings = [author_filter(schema, [term.text])]
    words = term.text.split() if term.is_open_name else []
    for end in range(1, len(words)):
        left_over = any_of([_saying(schema, Term(word), is_wanted=False) for word in words[end:]])
        readings.append(all_of([author_filter(schema, [" ".join(words[:end])]), left_over]))
    return any_of(readings)


def _at(field: Field, term: Term) -> Json:
    """Match the venues whose names have these words, in any case."""
    words = words_in(term.text)
    if field.type in TEXT and term.is_truncated:
        return field.within({"prefix": {field.path: term.text.lower()}})
    if field.type != "keyword" or not field.indexed or not words or len(term.text) > LONGEST_VENUE_PATTERN:
        return equal(field, term.text)
    in_any_case = ("".join(f"[{letter}{letter.upper()[0]}]" for letter in word) for word in words)
    ending = ".*" if term.is_truncated else f"({_NOT_A_LETTER}.*)?"
    pattern = f"(.*{_NOT_A_LETTER})?{f'{_NOT_A_LETTER}+'.join(in_any_case)}{ending}"
    return field.within({"regexp": {field.path: pattern}})
