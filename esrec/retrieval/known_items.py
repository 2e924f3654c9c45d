"""Define the retrievers for a query that seeks one article or one author: by name, title or a citation from memory."""

import re
from collections.abc import Mapping, Sequence
from itertools import islice

from esrec.engine.connection import Steps
from esrec.engine.fields.schema import Schema
from esrec.engine.queries.clauses import all_of, any_of, phrase, restricted, scoring
from esrec.engine.queries.content import with_phrase, with_word
from esrec.engine.queries.filters import years_filter
from esrec.engine.queries.scope import NAMED
from esrec.engine.replies import total_in
from esrec.retrieval.query import Query, Retrieval
from esrec.types.article import Json
from esrec.types.people import could_be_full_name, surname
from esrec.types.text import fold, title_key
from esrec.types.vectors import key_of

NEAR_TITLE, FIRST_AUTHOR, COAUTHOR = range(3)  # how surely a query recalls an article
TITLES_COMPARED = 10
LEAST_TITLE_WORDS = 4
MOST_CITATION_WORDS = 5
MOST_COUNTED = 1000

_OF_A_CITATION = re.compile(r"\bet al\b|\band\b|[&,;()\[\]]|\.(?!\w)")
_YEAR = re.compile(r"(1[5-9]\d\d|20\d\d)[a-e]?")


def known_item(query: Query) -> Steps[Retrieval]:
    """Find the article whose title or identifier is the query, or whose title it is but for a word."""
    request, features, candidates = query.plan.request, query.features, query.candidates
    [reply] = yield [query.scope.known_as(request)]
    hits = features.schema.by_id(reply)
    named = {id: hit for id, hit in hits.items() if hit["_score"] >= NAMED}
    if len(named) > 1 and len(request.dois) > 1:  # a table's DOI may be its article's with more after it
        dois = {row.details.doi: row.id for row in features.of_hits(named)}
        named = next(({dois[doi]: named[dois[doi]]} for doi in request.dois if doi in dois), named)
    titled = {id: hit for id, hit in hits.items() if hit["_score"] < NAMED}
    if titled and not features.schema.written_by_esrec:  # a portal's titles are found by a phrase in them
        is_exact = features.as_arrays(features.of_hits(titled)).titles == key_of(title_key(request.query or ""))
        titled = {id: hit for (id, hit), has_the_title in zip(titled.items(), is_exact, strict=True) if has_the_title}
    candidates.named = {*named, *titled}
    if not candidates.named:
        candidates.recalled |= dict.fromkeys(_nearly_titled(query), NEAR_TITLE)
    return Retrieval({id: hit | {"_score": 0} for id, hit in (named | titled).items()})


def author(query: Query) -> Steps[Retrieval]:
    """Find the articles of the author whom the query names, alone or as in "Devlin 2019" and "Neubig multilingual".

    It finds none if more articles are about those words, as with "random forest" and "white matter".
    """
    schema, request, words = query.features.schema, query.plan.request, query.words
    if not (words and schema.can_search("authors")) or request.parsed.is_boolean:
        return Retrieval()
    typed = request.parsed.words
    parts = _OF_A_CITATION.sub(" ", typed).split()
    by_name = [schema.by_author(typed)] if could_be_full_name(typed) else []
    cited = [_cited_as(schema, parts)] if 2 <= len(parts) <= MOST_CITATION_WORDS else []
    if not by_name and not cited:
        return Retrieval()
    ranking = any_of([scoring({"match_all": {}}, 0), words, *(scoring(clause, NAMED) for clause in by_name)])
    [reply] = yield [query.scope.best(restricted(ranking, [any_of([*by_name, *cited])]), request.t)]
    if not (hits := schema.by_id(reply)):
        return Retrieval()

    if named := {id: hit | {"_score": 0} for id, hit in hits.items() if hit["_score"] >= NAMED}:
        if (yield from _is_commoner(query, by_name[0], than=with_phrase(schema, typed, if_no_words="none"))):
            query.candidates.by_author = set(named)
            return Retrieval(named)
        return Retrieval()
    in_a_title = any_of([all_of([phrase(title, part, if_no_words="all") for part in parts]) for title in schema.titles])
    if not (yield from _is_commoner(query, cited[0], than=in_a_title)):
        return Retrieval()
    query.candidates.recalled = _by_place_among_the_authors(query, hits, parts) | query.candidates.recalled
    return Retrieval(hits)


def _cited_as(schema: Schema, parts: Sequence[str]) -> Json:
    """Match the articles of which one part is an author's family name, and each other a word or the year."""
    years = [int(year[1]) for year in map(_YEAR.fullmatch, parts) if year and schema.can_search("date")]
    words = [part for part in parts if not (years and _YEAR.fullmatch(part))]
    clauses = [any_of([schema.by_author(word) for word in words]), *(with_word(schema, word) for word in words)]
    return all_of([*clauses, *(years_filter(schema, year, year) for year in years[:1])])


def _is_commoner(query: Query, clause: Json, than: Json) -> Steps[bool]:
    ours, theirs = yield [query.scope.count(counted, MOST_COUNTED) for counted in (clause, than)]
    return total_in(ours) >= total_in(theirs)


def _by_place_among_the_authors(query: Query, hits: Mapping[str, Json], parts: Sequence[str]) -> dict[str, int]:
    """Put first authors first if the query gives a year, because that is how papers are cited."""
    if not any(map(_YEAR.fullmatch, parts)):
        return dict.fromkeys(hits, COAUTHOR)
    typed = set(map(surname, parts))
    leads = {row.id: typed.intersection(map(surname, row.details.authors[:1])) for row in query.features.of_hits(hits)}
    return {id: FIRST_AUTHOR if is_first else COAUTHOR for id, is_first in leads.items()}


def _nearly_titled(query: Query) -> list[str]:
    """Find the best matches whose title is the query but for one word or a subtitle. If titles differ, none is."""
    typed = fold(query.plan.request.parsed.words).split()
    if len(typed) < LEAST_TITLE_WORDS:
        return []
    best = dict(islice(query.found["lexical"].hits.items(), TITLES_COMPARED))
    titles = {row.id: row.details.title for row in query.features.of_hits(best)}
    near = {id: title_key(title) for id, title in titles.items() if _is_nearly(typed, title)}
    return list(near) if len(set(near.values())) == 1 else []


def _is_nearly(typed: Sequence[str], title: str) -> bool:
    for form in dict.fromkeys([title, *title.split(": ", 1)]):
        if form.count(" ") > len(typed) + 1:  # which spares most titles the rest
            continue
        words = fold(form).split()
        remaining = iter(words)
        if len(words) <= len(typed) + 1 and all(word in remaining for word in typed):
            return True
    return False
