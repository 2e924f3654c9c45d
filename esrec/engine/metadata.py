"""Measure a catalogue as a whole: its schema, the range of each indicator, and how common each term is."""

import logging
from base64 import b64decode, b64encode
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import chain
from typing import NamedTuple

import numpy as np

from esrec.config import Settings
from esrec.engine.connection import Connection
from esrec.engine.fields.attached import AttachedSchema
from esrec.engine.fields.dates import FIRST_YEAR
from esrec.engine.fields.mapping import DATES, NUMERIC, keyword
from esrec.engine.fields.own import OwnSchema
from esrec.engine.fields.schema import Schema
from esrec.engine.indices import is_catalogue, is_filtered, mappings_of, uuids_of
from esrec.engine.queries.clauses import exists, in_years, random_sample
from esrec.engine.replies import OF_VERSION, hits_of, total_in, version_in
from esrec.engine.stores.state import StateStore
from esrec.errors import AccessDenied, EsrecError
from esrec.ranking.scaling import LEVELS, AttributeScale, Span, Statistics, date_span
from esrec.ranking.terms import TermWeights, count_terms
from esrec.types.article import FROM_GRAPH, Json, LevelTable
from esrec.types.identity import digest
from esrec.types.vectors import Floats, SparseVector, key_of

TOP_LEVEL = 4
TERM_SAMPLE = 5000  # articles
BACKGROUND = 500  # of those, which stand for the whole catalogue when a reader's model is trained
MOST_DRIFT = 0.1  # of the catalogue's size, before its terms are counted again

log = logging.getLogger("esrec")


class TermSample(NamedTuple):
    source: str  # the settings and the indices that it was taken with
    catalog_size: int
    weights: TermWeights
    background: list[str]  # ids


class Arrivals(NamedTuple):
    after_the_first: datetime | None = None  # the moment just after the first loading, of which nothing is ever new
    latest_week: datetime | None = None  # when it began. None if nothing has followed the first loading

    @property
    def is_first_loading(self) -> bool:
        return self.after_the_first is not None and self.latest_week is None


@dataclass(frozen=True)
class IndexMetadata:
    schema: Schema
    statistics: Statistics
    terms: TermSample
    setup: str  # a hash of all that decides which ALVector a record gets
    uuids: dict[str, str]  # by index
    is_filtered: bool  # by the alias
    arrivals: Arrivals


class MetadataLoader:
    def __init__(self, connection: Connection, settings: Settings, state: StateStore, visible: list[Json]) -> None:
        self._connection = connection
        self._settings = settings
        self._state = state
        self._visible = visible
        self._terms: TermSample | None = None

    def load(self) -> IndexMetadata:
        settings, venues = self._settings, self._venues()
        mappings, uuids = mappings_of(self._connection, settings.index), uuids_of(self._connection, settings.index)
        schema = (OwnSchema if is_catalogue(mappings) else AttachedSchema)(mappings, settings, venues)
        # It reads every article. The engine keeps the reply until the index changes, which spares each new process.
        sample = self._connection.search(settings.index, _measuring(schema, self._visible), request_cache="true")
        if isinstance(schema, OwnSchema):
            schema.lacks_author_keys = bool(sample["aggregations"]["_without_keys"]["doc_count"])
        statistics = _statistics(schema, sample, settings)
        setup = digest(settings.fields, settings.text_fields, schema.indicators, schema.categories, venues)
        terms = self._term_sample(schema, statistics.size, digest(sorted(uuids.items()), schema.indices))
        return IndexMetadata(schema, statistics, terms, setup, uuids, self._has_filtered_alias(), _arrivals(sample))

    def _venues(self) -> LevelTable | None:
        if not self._settings.venues:
            return None
        from esrec.formats.level_tables import read_levels

        return read_levels(self._settings.venues, "venue")[0]

    def _has_filtered_alias(self) -> bool:
        try:
            return is_filtered(self._connection, self._settings.index)
        except AccessDenied:  # then it may have
            return True

    def _term_sample(self, schema: Schema, size: int, source: str) -> TermSample:
        """Keep the sample that is in memory, or else the stored one, while it still fits. Otherwise take a new one."""

        def fits(other_source: str, other_size: int) -> bool:
            return other_source == source and abs(size - other_size) <= MOST_DRIFT * other_size

        if self._terms and fits(*self._terms[:2]):
            return self._terms
        name = digest([field.path for field in schema.text], self._settings.fields.get("id"), self._visible)
        try:
            stored = self._state.get("terms", name)
        except AccessDenied:
            stored = None
        if not stored or not fits(stored["source"], stored["size"]):
            stored = {"source": source, "size": size, **self._count_terms(schema)}
            self._store(name, stored)
        keys, holders = np.frombuffer(b64decode(stored["holders"]), "<u4").reshape(2, -1)
        weights = TermWeights(SparseVector(keys, holders), stored["articles"], self._settings.similarity == "cosine")
        self._terms = TermSample(source, stored["size"], weights, stored["background"])
        return self._terms

    def _count_terms(self, schema: Schema) -> Json:
        """Count the holders of each term among visible articles only, so that no weight depends on a hidden one."""
        paths = [path for field in (*schema.text, schema.roles["id"]) for path in field.sources]
        body = random_sample(self._visible, TERM_SAMPLE) | schema.whole | {"_source": paths}
        hits = hits_of(self._connection.search(schema.index, body)) if schema.keeps_source else []
        holders = Counter(chain.from_iterable(count_terms(schema.content(hit)).keys for hit in hits))
        table = np.array([list(holders), list(holders.values())], "<u4")
        background = sorted(filter(None, schema.ids(hits)), key=key_of)[:BACKGROUND]
        return {"articles": len(hits), "holders": b64encode(table.tobytes()).decode(), "background": background}

    def _store(self, name: str, sample: Json) -> None:
        try:
            if sample["articles"]:
                self._state.prepare()
                self._state.put("terms", {name: sample})
        except EsrecError as error:  # credentials that may only read count for themselves
            log.info("The counts of terms were not stored: %s", error)


def _listed_roles(schema: Schema) -> list[str]:
    return [role for role in (*schema.categories, "references") if role in schema.roles]


def _measuring(schema: Schema, visible: Sequence[Json]) -> Json:
    """Build one search for a sample of articles, and for all that the engine can aggregate exactly."""
    listed = _listed_roles(schema)
    aggregations = {name: found for name in schema.indicators if (found := _extremes(schema, name))}
    aggregations |= {name: {"filter": exists(schema.roles[name])} for name in listed if schema.can_search(name)}
    if (arrived := schema.roles.get("arrived")) and arrived.doc_values:
        aggregations["_arrived"] = {"stats": {"field": arrived.path}}
    if schema.written_by_esrec:
        without_keys = {"must": exists(keyword("authors")), "must_not": exists(keyword("author_keys"))}
        aggregations["_without_keys"] = {"filter": {"bool": without_keys}}
    sampled = schema.fetching([*schema.indicators, *(name for name in listed if name not in aggregations)])
    return {**random_sample(visible), **sampled, "aggs": aggregations | OF_VERSION["aggs"]}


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


def _statistics(schema: Schema, reply: Json, settings: Settings) -> Statistics:
    """Read the reply to `_measuring`. It is exact where the engine can aggregate a field, and else from the sample."""
    size, hits = total_in(reply), hits_of(reply)
    exact = {name: found for name, found in reply["aggregations"].items() if not name.startswith("_")}
    coverage = {name: found["doc_count"] / max(size, 1) for name, found in exact.items()}
    for name in _listed_roles(schema):
        coverage.setdefault(name, sum(map(bool, schema.texts(hits, name))) / max(len(hits), 1))
    sample, spans = schema.numbers(hits), {}
    for name, column in sample.items():
        known = column[~np.isnan(column)]
        coverage.setdefault(name, known.size / max(column.size, 1))
        ends = [exact[name][end] for end in ("min", "max")] if name in exact and coverage[name] else []
        if name == "date":
            ends = [schema.date_of(end.get("value_as_string", end["value"])) for end in ends]
        else:
            ends = [end["value"] for end in ends]
        if coverage[name] and (span := _span(name, np.append(known, ends), known)):
            spans[name] = span

    attributes = AttributeScale(settings, spans).known(sample)
    typical = {name: float(np.nanmean(values)) for name, values in attributes.items() if not np.isnan(values).all()}
    return Statistics(size, spans, coverage, typical, version_in(reply))


def _span(name: str, values: Floats, sample: Floats) -> Span | None:
    if np.isnan(values).all() or (name in FROM_GRAPH and not values.any()):
        return None
    low, high = float(np.nanmin(values)), float(np.nanmax(values))
    if name == "date":
        return date_span(low, high, sample)
    return Span(min(low, 0), max(high, TOP_LEVEL) if name in LEVELS else high)


def _arrivals(reply: Json) -> Arrivals:
    arrivals = reply["aggregations"].get("_arrived", {})
    if not arrivals.get("count"):
        return Arrivals()
    first, last = (datetime.fromtimestamp(arrivals[end] / 1000, UTC) for end in ("min", "max"))
    has_undated = arrivals["count"] < total_in(reply)  # then those were the first loading
    earliest = first if has_undated else first + timedelta(milliseconds=1)
    return Arrivals(earliest, max(last - timedelta(weeks=1), earliest) if earliest <= last else None)
