"""Engine queries as values. Users' text only ever goes where the engine reads it as plain words."""

from calendar import timegm
from collections.abc import Collection, Sequence

from esrec.engine.mapping import DATES, ID_FIELD, NUMERIC, TEXT, Field
from esrec.engine.schema import Schema
from esrec.errors import InvalidRequest
from esrec.formats.vocabulary import normal_language, normal_type
from esrec.identity import digest, normal_doi, title_key
from esrec.model import Json
from esrec.ranking.candidates import Statistics
from esrec.ranking.interests import Vector
from esrec.request import Request

EXACT_BOOST = 10_000.0  # above any BM25 score, so it can be taken off again
DISLIKE_FACTOR = 0.4
MOST_TERMS = 10_000  # in one `terms` or `ids` clause

# The engine's defaults find nothing for a title alone, and rank worse.
MORE_LIKE_THIS = {"min_term_freq": 1, "boost_terms": 1, "minimum_should_match": "1"}


AS_STORED = {"type": normal_type, "language": normal_language}


def any_of(queries: Sequence[Json]) -> Json:
    return queries[0] if len(queries) == 1 else {"bool": {"should": queries}} if queries else {"match_none": {}}


def restricted(query: Json, filters: Sequence[Json], banned: Sequence[Json] = ()) -> Json:
    return {"bool": {"must": query, "filter": filters, "must_not": banned}} if filters or banned else query


def having(field: Field, values: Collection[str]) -> Json:
    kept = [
        value
        for value in values
        if field.type not in NUMERIC or (value.isascii() and value.isdigit() and len(value) < 19)
    ]
    if field.type == "integer":
        kept = [value for value in kept if int(value) < 2**31]
    parts = [kept[start : start + MOST_TERMS] for start in range(0, len(kept), MOST_TERMS)]
    return any_of(
        [{"ids": {"values": p}} if field is ID_FIELD else field.within({"terms": {field.path: p}}) for p in parts]
    )


def named(schema: Schema, names: Collection[str]) -> Json:
    """Articles with one of these ids, or DOIs in any spelling."""
    dois = {doi for name in names if (doi := normal_doi(name))}
    spellings = {*names, *dois}
    if schema.own:
        return any_of([having(schema.fields[path], spellings) for path in ("id", "doi", "aliases", "fingerprint")])
    clauses = [having(field, spellings) for field in {schema.roles["id"], ID_FIELD}]
    if dois and (field := schema.roles.get("doi")):
        as_urls = [f"https://doi.org/{doi}" for doi in dois]
        clauses.append(having(field, {*spellings, *as_urls, *(doi.upper() for doi in dois)}))
        if len(dois) <= 100:  # a clause each, and the engine limits clauses
            clauses += [_equal(field, doi) for doi in dois]
    return any_of(clauses)


def titled(schema: Schema, titles: Sequence[str]) -> Json:
    """On a portal's index this also finds longer titles that contain one of these."""
    if schema.own:
        return {"terms": {"title_key": [digest(title_key(title)) for title in titles]}}
    return any_of([_equal(schema.roles["title"], title) for title in titles if "title" in schema.roles])


def like_ids(statistics: Statistics, ids: Sequence[str]) -> Json:
    like = [{"_id": id} for id in ids]
    return {"more_like_this": {"fields": ["text"], "like": like, "min_doc_freq": 2, **_likeness(statistics)}}


def like_text(schema: Schema, statistics: Statistics, texts: Sequence[str], indexed: bool) -> Json:
    """A word of an `indexed` text that no other article has can find nothing."""
    rule = {"like": texts, "min_doc_freq": 2 if indexed else 1, **_likeness(statistics)}
    return any_of([field.within({"more_like_this": {"fields": [field.path], **rule}}) for field in schema.text])


def text_search(schema: Schema, text: str) -> Json:
    """An article with exactly this title or DOI gets EXACT_BOOST on top of its score."""
    title = schema.roles.get("title")
    fields = dict.fromkeys(field for field in (*schema.text, title, schema.roles.get("authors")) if field)
    clauses = [field.within({"match": {field.path: text}}) for field in fields if field.searchable]
    exact = [named(schema, [text.strip()])] if normal_doi(text) else []
    (exact if schema.own else clauses).append(titled(schema, [text]))
    return any_of([*clauses, {"constant_score": {"filter": any_of(exact), "boost": EXACT_BOOST}}])


def weighted_terms(schema: Schema, terms: Vector, dislikes: Sequence[Sequence[str]]) -> Json:
    """`unlike` would delete a disliked article's words from the query. This demotes what shares many of them."""
    query = any_of(
        [
            field.within(
                any_of([{"term": {field.path: {"value": term, "boost": boost}}} for term, boost in terms.items()])
            )
            for field in schema.text
        ]
    )
    if not dislikes:
        return query
    field = schema.text[0]
    alike = [
        {"bool": {"should": [{"term": {field.path: term}} for term in marks], "minimum_should_match": "2<30%"}}
        for marks in dislikes
    ]
    return {"boosting": {"positive": query, "negative": field.within(any_of(alike)), "negative_boost": DISLIKE_FACTOR}}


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


def filters_of(schema: Schema, request: Request) -> list[Json]:
    filters = [request.filter] if request.filter else []
    if any(request.years):
        field = schema.roles.get("year") or _filter_field(schema, "date", "years")
        filters.append(in_years(field, request.years[0] or 1, request.years[1] or 9998))
    for role in ("venue", "type", "language"):
        if values := getattr(request, role):
            values = sorted({*values, *filter(None, map(AS_STORED.get(role, str), values))})
            filters.append(any_of([_equal(_filter_field(schema, role, role), value) for value in values]))
    return filters


def in_years(field: Field, first: int, last: int) -> Json:
    if field.type in DATES:
        bounds = {"gte": f"{first:04}", "lt": f"{min(last + 1, 9999):04}", "format": "yyyy"}
        return field.within({"range": {field.path: bounds}})
    if field.type in NUMERIC:  # 1994, 199409, 19940901, or epoch seconds or milliseconds
        first, end = max(first, 1000), min(last + 1, 9999)
        spans = [(first * scale, end * scale) for scale in ((1,) if field.type == "short" else (1, 100, 10_000))]
        if field.type in ("long", "double"):
            since, until = (timegm((year, 1, 1, 0, 0, 0)) for year in (first, end))
            spans += [(max(since, 10**8), min(until, 10**10)), (max(since * 1000, 10**10), until * 1000)]
        return field.within(any_of([{"range": {field.path: {"gte": low, "lt": high}}} for low, high in spans]))
    return field.within({"regexp": {field.path: f"[^0-9]*<{first:04}-{last:04}>.*"}})  # "1994-09", "c1994."


def _likeness(statistics: Statistics) -> Json:
    """Chinese makes about four terms where English makes one."""
    return MORE_LIKE_THIS | {"max_query_terms": 200 if statistics.coverage["chinese"] > 0.05 else 50}


def _equal(field: Field, value: str) -> Json:
    if field.type in TEXT:
        return field.within({"match_phrase": {field.path: value}})
    # The engine ignores case by an automaton, which must stay small, and for ASCII only.
    return field.within(
        {"term": {field.path: {"value": value, "case_insensitive": value.isascii() and len(value) < 200}}}
    )


def _filter_field(schema: Schema, role: str, option: str) -> Field:
    if role not in schema.roles:
        raise InvalidRequest(f"This index has no {role} to filter by: set `{role}` under [fields].", option)
    return schema.roles[role]
