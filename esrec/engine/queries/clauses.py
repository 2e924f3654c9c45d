"""Build the small clauses that larger queries are made of."""

import re
from collections.abc import Collection, Iterable, Sequence
from datetime import UTC, date, datetime

from esrec.engine.fields.mapping import DATES, ID_FIELD, NUMERIC, TEXT, Field
from esrec.types.article import Json

MOST_TERMS = 10_000  # in one `terms` or `ids` clause
LONG = range(-(2**63), 2**63)
WHOLE_NUMBERS_OF = {
    "byte": range(-(2**7), 2**7),
    "short": range(-(2**15), 2**15),
    "half_float": range(-65_000, 65_001),
    "integer": range(-(2**31), 2**31),
    "unsigned_long": range(2**64),
}
WHOLE_NUMBER = re.compile("-?[0-9]{1,20}")
BEFORE_A_YEAR = "[^0-9]*([0-9]{1,2}[^0-9]+){0,2}"
AFTER_A_YEAR = "([0-9]{0,4}|[0-9]{8}|[0-9]{10})([^0-9].*)?"  # but not the digits of an epoch time
FIRST_NANOS, LAST_NANOS = datetime(1970, 1, 1, tzinfo=UTC), datetime(2262, 1, 1, tzinfo=UTC)


def any_of(queries: Sequence[Json]) -> Json:
    if not queries:
        return {"match_none": {}}
    return queries[0] if len(queries) == 1 else {"bool": {"should": queries}}


def all_of(filters: Sequence[Json]) -> Json:
    return {"bool": {"filter": filters}}


def none_of(filters: Sequence[Json]) -> Json:
    return {"bool": {"must_not": filters}}


def scoring(filter: Json, score: float) -> Json:
    return {"constant_score": {"filter": filter, "boost": score}}


def restricted(query: Json, filters: Sequence[Json], banned: Sequence[Json] = ()) -> Json:
    return {"bool": {"must": query, "filter": filters, "must_not": banned}} if filters or banned else query


def having(field: Field, values: Collection[str]) -> Json:
    kept = _numbers_that_fit(field, values) if field.type in NUMERIC else list(values)
    parts = [kept[start : start + MOST_TERMS] for start in range(0, len(kept), MOST_TERMS)]
    return any_of(
        [{"ids": {"values": p}} if field is ID_FIELD else field.within({"terms": {field.path: p}}) for p in parts]
    )


def holding(path: str, weights: Iterable[tuple[str, float]]) -> Json:
    """Score by the sum of the matching values' weights. Engines differ in whether a bare `term` has BM25."""
    return any_of([scoring({"term": {path: value}}, w) for value, w in weights])


def equal(field: Field, value: str) -> Json:
    if field.type in TEXT:
        return phrase(field, value)
    # The engine ignores case by an automaton, which must stay small, and for ASCII only.
    any_case = field.type == "keyword" and field.indexed and value.isascii() and len(value) < 200
    return field.within({"term": {field.path: {"value": value, "case_insensitive": True} if any_case else value}})


def phrase(field: Field, text: str, slop: int = 0, if_no_words: str = "none") -> Json:
    """Match a phrase. Where the field has no positions, the words may come in any order."""
    asked = {"query": text, "zero_terms_query": if_no_words}
    if field.positions:
        return field.within({"match_phrase": {field.path: asked | {"slop": slop}}})
    return field.within({"match": {field.path: asked | {"operator": "and"}}})


def from_moment(field: Field, start: datetime, end: datetime | None = None) -> Json:
    """Match a field of dates from a moment on. The engine refuses a bound that `date_nanos` cannot hold."""
    ends = {"gte": start, "lt": end} if end else {"gte": start}
    if field.type == "date_nanos":
        ends = {name: min(max(moment, FIRST_NANOS), LAST_NANOS) for name, moment in ends.items()}
    if end and ends["gte"] >= ends["lt"]:
        return any_of([])
    bounds = {name: moment.isoformat(timespec="milliseconds") for name, moment in ends.items()}
    return field.within({"range": {field.path: bounds | {"format": "strict_date_optional_time"}}})


def in_years(field: Field, first: int, last: int) -> Json:
    start, end = (datetime(min(year, 9999), 1, 1, tzinfo=UTC) for year in (first, last + 1))
    if field.type in DATES:
        return from_moment(field, start, end)
    if field.type in NUMERIC:  # 1994, 199409 or 19940901
        written = _in_spans(field, [(max(first, 1000) * scale, end.year * scale) for scale in (1, 100, 10_000)])
    else:  # "1994-09", "c1994.", "15 March 1994"
        written = {"regexp": {field.path: f"{BEFORE_A_YEAR}<{first:04}-{last:04}>{AFTER_A_YEAR}"}}
    return field.within(any_of([written, _as_epoch(field, start, end)]))


def since_day(field: Field, day: date) -> Json:
    """Match dates from a day on, as finely as the field says. A bare year counts as its middle."""
    start = datetime(day.year, day.month, day.day, tzinfo=UTC)
    if field.type in DATES:
        return from_moment(field, start)
    year, month, takes_bare_year = day.year, day.month, day.month <= 6
    if field.type in NUMERIC:
        spans = [(year, year + 1), (year * 100, year * 100 + 1)] if takes_bare_year else []
        spans += [(year * 100 + month, (year + 1) * 100), (int(f"{day:%Y%m%d}"), (year + 1) * 10_000)]
        written = _in_spans(field, spans)
    else:
        bare = "|([^-/.0-9].*)?" if takes_bare_year else ""
        written = {"regexp": {field.path: f"{BEFORE_A_YEAR}{year:04}([-/.]?<{month:02}-12>{AFTER_A_YEAR}{bare})"}}
    rest_of_year = any_of([written, _as_epoch(field, start, datetime(year + 1, 1, 1, tzinfo=UTC))])
    return any_of([field.within(rest_of_year), in_years(field, year + 1, 9998)])


def exists(field: Field) -> Json:
    return field.within({"exists": {"field": field.path}})


def random_sample(filters: Sequence[Json], size: int = 500) -> Json:
    """Draw a seeded sample, so that every process sees the same sample and ranks alike."""
    order = {"random_score": {"seed": 1, "field": "_seq_no"}, "boost_mode": "replace"}
    query = {"function_score": {"query": {"bool": {"filter": filters}}, **order}}
    return {"size": size, "track_total_hits": True, "query": query}


def _numbers_that_fit(field: Field, texts: Collection[str]) -> list[str]:
    """Keep the values that a numeric field can hold, because the engine refuses a whole query for any other."""
    held = WHOLE_NUMBERS_OF.get(field.type, LONG)
    return [text for text in texts if WHOLE_NUMBER.fullmatch(text) and int(text) in held]


def _as_epoch(field: Field, start: datetime, end: datetime) -> Json:
    """Match epoch times in seconds or milliseconds. A small number is a date of another kind."""
    since, until = max(int(start.timestamp()), 10**8), int(end.timestamp())
    if field.type in NUMERIC:
        return _in_spans(field, [(since, min(until, 10**10)), (since * 1000, until * 1000)])
    last = min(until, 2**31) - 1  # as far as an interval in a regular expression goes
    return {"regexp": {field.path: f"<{since}-{last}>([0-9]{{3}})?"}} if since <= last else any_of([])


def _in_spans(field: Field, spans: Sequence[tuple[int, int]]) -> Json:
    """Match the spans as far as the field's type goes. The engine refuses a bound beyond that, or an empty span."""
    top = WHOLE_NUMBERS_OF.get(field.type, LONG)[-1]
    fitting = [(low, min(high, top)) for low, high in spans]
    return any_of([{"range": {field.path: {"gte": low, "lt": high}}} for low, high in fitting if low < high])
