"""Count a search's matches by year, venue and type."""

import math
from collections import Counter

from esrec.engine.fields.mapping import DATES, Field
from esrec.engine.fields.schema import Schema
from esrec.types.article import Json
from esrec.types.result import Facets

MOST_VALUES = 20
MOST_DATES = 2000  # a portal's field of years may hold months or days


def aggregations(schema: Schema) -> Json:
    """Ask for each facet whose field the engine can count by."""
    asked: Json = {}
    for name, field in _fields(schema).items():
        if field.type in DATES:
            by_year = {"calendar_interval": "year", "format": "yyyy", "min_doc_count": 1}
            asked[name] = {"date_histogram": {"field": field.path, **by_year}}
        else:
            asked[name] = {"terms": {"field": field.path, "size": MOST_DATES if name == "year" else MOST_VALUES}}
    return asked


def facets_in(schema: Schema, reply: Json) -> Facets:
    """Read the counts: years in their order, and other values with the commonest first."""
    facets: Facets = {}
    for name, found in reply.get("aggregations", {}).items():
        counts = {str(bucket.get("key_as_string", bucket["key"])): bucket["doc_count"] for bucket in found["buckets"]}
        facets[name] = _by_year(schema, counts) if name == "year" else counts
    return facets


def _fields(schema: Schema) -> dict[str, Field]:
    roles = {"year": "year" if "year" in schema.roles else "date", "venue": "venue", "type": "type"}
    fields = {name: schema.roles.get(role) for name, role in roles.items()}
    return {name: field for name, field in fields.items() if field and field.doc_values}


def _by_year(schema: Schema, by_date: dict[str, int]) -> dict[str, int]:
    by_year = Counter[int]()
    for date, count in by_date.items():
        if not math.isnan(months := schema.date_of(date)):
            by_year[int(months // 12)] += count
    return {str(year): by_year[year] for year in sorted(by_year)}
