"""Build the filters that a request asks for."""

from collections.abc import Sequence
from datetime import datetime

from esrec.engine.fields.mapping import NUMERIC, Field, keyword
from esrec.engine.fields.schema import Schema
from esrec.engine.queries.clauses import any_of, equal, exists, from_moment, in_years, since_day
from esrec.errors import InvalidRequest
from esrec.formats.values.vocabulary import normal_language, normal_type
from esrec.types.article import Json
from esrec.types.notices import NO_NOTICE
from esrec.types.request import Request

AS_STORED = {"type": normal_type, "language": normal_language}
UNSET_FLAG_OF_TYPE = {"boolean": ["false"]} | {type: ["0"] for type in NUMERIC}


def filters_of(schema: Schema, request: Request) -> list[Json]:
    filters = [request.filter] if request.filter else []
    if any(request.years):
        filters.append(years_filter(schema, *request.years))
    if request.since:
        filters.append(since_day(filter_field(schema, "date", "since"), request.since))
    if isinstance(request.new, datetime):
        filters.append(from_moment(filter_field(schema, "arrived", "new"), request.new))
    if request.author:
        filters.append(author_filter(schema, request.author))
    for role in ("venue", "type", "language"):
        if values := getattr(request, role):
            values = sorted({*values, *filter(None, map(AS_STORED.get(role, str), values))})
            fields = [filter_field(schema, role, role)]
            if role == "language" and schema.written_by_esrec:
                fields.append(keyword("title_language"))  # of a record whose source names none
            filters.append(any_of([equal(field, value) for field in fields for value in values]))
    return filters


def with_a_notice(schema: Schema) -> list[Json]:
    """Return clauses of which an article with a notice matches one. A portal may have a flag instead."""
    if not schema.can_search("notice"):
        return []
    field = schema.roles["notice"]
    if schema.written_by_esrec:
        return [exists(field), exists(keyword("work_notice"))]
    unset = UNSET_FLAG_OF_TYPE.get(field.type, NO_NOTICE)
    return [{"bool": {"filter": exists(field), "must_not": field.within({"terms": {field.path: unset}})}}]


def years_filter(schema: Schema, first: int | None, last: int | None) -> Json:
    field = filter_field(schema, "year" if "year" in schema.roles else "date", "years")
    return in_years(field, *sorted([first or 1, last or 9998]))


def author_filter(schema: Schema, names: Sequence[str]) -> Json:
    filter_field(schema, "authors", "author")
    return any_of([schema.by_author(name) for name in names])


def filter_field(schema: Schema, role: str, option: str) -> Field:
    if not schema.can_search(role):
        raise InvalidRequest(f"This index has no `{role}` to filter by. For a portal's, see `esrec doctor`.", option)
    return schema.roles[role]


def published_by(schema: Schema, year: int) -> Json:
    """Match what was published by the end of a year. An article with no date passes."""
    return {"bool": {"must_not": in_years(schema.roles["date"], year + 1, 9998)}}
