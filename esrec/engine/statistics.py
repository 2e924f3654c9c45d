"""Measures a catalogue: the range of each indicator, and how many articles have it."""

import numpy as np

from esrec.config import Settings
from esrec.engine.connection import Connection
from esrec.engine.fields.dates import FIRST_YEAR
from esrec.engine.fields.mapping import DATES, NUMERIC
from esrec.engine.fields.schema import Schema
from esrec.engine.queries.clauses import exists, in_years, random_sample
from esrec.engine.replies import hits_of
from esrec.ranking.candidates import Span, Statistics
from esrec.ranking.scaling import LEVELS, date_span, known_values
from esrec.ranking.vikor import Floats
from esrec.types.article import FROM_GRAPH, Json

TOP_LEVEL = 4
COMMONEST_CHINESE = "的"
# Every write gives its document a higher sequence number, so any change moves their sum or their count.
STAMP = {"_stamp": {"sum": {"field": "_seq_no"}}}


def stamp_in(reply: Json) -> str:
    return f"{reply['hits']['total']['value']} {reply['aggregations']['_stamp']['value']:.0f}"


def measure(connection: Connection, settings: Settings, schema: Schema, visible: list[Json]) -> Statistics:
    """Exact where the engine can aggregate a field, and from a sample where it cannot."""
    others = [name for name in schema.lists if name in schema.roles]
    names = [*schema.indicators, *others]
    aggregations = {name: agg for name in schema.indicators if (agg := _extremes(schema, name))}
    aggregations |= {name: {"filter": exists(schema.roles[name])} for name in others if schema.can_search(name)}
    aggregations["chinese"] = {"filter": schema.text[0].within({"term": {schema.text[0].path: COMMONEST_CHINESE}})}
    body = {**random_sample(visible), **schema.fetching(names), "aggs": aggregations | STAMP}
    reply = connection.search(settings.index, body)
    size = reply["hits"]["total"]["value"]
    exact = {name: found for name, found in reply["aggregations"].items() if name not in STAMP}
    sample = schema.candidates(hits_of(reply), names)

    coverage = {name: found["doc_count"] / max(size, 1) for name, found in exact.items()}
    coverage = {name: sum(map(bool, cells)) / max(len(cells), 1) for name, cells in sample.lists.items()} | coverage
    spans = {}
    for name, column in sample.indicators.items():
        known = column[~np.isnan(column)]
        coverage.setdefault(name, known.size / max(column.size, 1))
        ends = [exact[name][end] for end in ("min", "max")] if name in exact and coverage[name] else []
        if name == "date":
            ends = [schema.date_of(end.get("value_as_string", end["value"])) for end in ends]
        else:
            ends = [end["value"] for end in ends]
        if coverage[name] and (span := _span(name, np.append(known, ends), known)):
            spans[name] = span

    criteria = known_values(sample, spans, settings)
    typical = {name: float(np.nanmean(values)) for name, values in criteria.items() if not np.isnan(values).all()}
    return Statistics(size, spans, coverage, typical, stamp_in(reply))


def _span(name: str, values: Floats, sample: Floats) -> Span | None:
    if np.isnan(values).all() or (name in FROM_GRAPH and not values.any()):
        return None
    low, high = float(np.nanmin(values)), float(np.nanmax(values))
    if name == "date":
        return date_span(low, high, sample)
    return Span(min(low, 0), max(high, TOP_LEVEL) if name in LEVELS else high)


def _extremes(schema: Schema, name: str) -> Json | None:
    field = schema.roles.get(name)
    if not field or not field.doc_values or field.type not in NUMERIC | DATES:
        return None
    on: Json = {"field": field.path}
    where = exists(field)
    if name == "date":
        where = in_years(field, FIRST_YEAR, schema.last_year)
        on |= {"format": "yyyy-MM"} if field.type in DATES else {}
    return {"filter": where, "aggs": {"min": {"min": on}, "max": {"max": on}}}
