"""Which field of an index plays which role, for esrec's own catalogue and for a portal's alike."""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import UTC, datetime
from difflib import get_close_matches
from functools import lru_cache, partial
from typing import Any

import numpy as np

from esrec.config import Settings
from esrec.engine.dates import months_of
from esrec.engine.indices import is_own
from esrec.engine.mapping import DATES, ID_FIELD, NUMERIC, Field, fields_of, values_at
from esrec.errors import ConfigError
from esrec.formats.rank_matching import venue_level
from esrec.formats.text import plain
from esrec.identity import normal_doi
from esrec.model import ARTICLE_KEYS, COUNT_KEYS, LIST_KEYS, TEXT_KEYS, Article, Json, RankTable
from esrec.ranking.candidates import Candidates

FROM_GRAPH = ("pagerank", "self_citations")  # absent where they are 0
BOOKKEEPING = ("aliases", "fingerprint", "title_key", "origin", "published")
_NO_FIELDS: Json = {}


class Schema:
    def __init__(self, mappings: Mapping[str, Json], settings: Settings, venues: RankTable | None = None) -> None:
        self.indices = sorted(mappings)
        self.own = all(is_own(mapping, "articles") for mapping in mappings.values())
        self.fields = fields_of(mappings.values())
        self.last_year = datetime.now(UTC).year + 2  # journals date issues ahead
        self.date_of = partial(months_of, self.last_year)
        self._date_of_doc_value = lru_cache(10_000)(self.date_of)
        self.index = settings.index

        if not self.own and not settings.fields:
            raise ConfigError(
                f"esrec did not create '{settings.index}', and does not know its fields. "
                f"Run `esrec attach {settings.index}`, or name another index with --index."
            )
        numeric = {name for criterion in settings.all_criteria.values() for name in criterion.indicators}
        categorical = [criterion.field for criterion in settings.criteria.values() if criterion.field]
        unasked = {*ARTICLE_KEYS, *FROM_GRAPH} if self.own else set()
        for criterion in settings.criteria.values():
            unasked.update(criterion.indicators, categorical)
        self.roles = {"id": ID_FIELD} | {name: self.fields[name] for name in unasked if name in self.fields}
        if self.own:
            self.roles["date"] = self.fields["published"]
        self.roles |= {role: self._field(path) for role, path in settings.fields.items()}
        if "date" not in self.roles and "year" in self.roles:
            self.roles["date"] = self.roles["year"]

        content = [self.roles[role].path for role in ("abstract", "title", "keywords") if role in self.roles]
        self.text = [self._field(path) for path in settings.text_fields or (["text"] if self.own else content)]
        if not self.text:
            raise ConfigError("No text field is set: add `title` under [fields] in esrec.toml.")
        self.categories = [name for name in categorical if name in self.roles]
        self._levels = lru_cache(50_000)(lambda venue, issns: venue_level(venues, venue, issns)) if venues else None
        self.indicators = sorted(name for name in (*numeric, "self_citations") if self._inputs(name))

    def fetching(self, names: Iterable[str]) -> Json:
        """The part of a search that returns these roles and the id, and as little else as the engine allows."""
        fields = dict.fromkeys(field for name in ("id", *names) for field in self._inputs(name))
        sources = [field.source for field in fields if not field.doc_values and field is not ID_FIELD]
        body: Json = {
            "docvalue_fields": [
                {"field": field.path, "format": "yyyy-MM"} if field.type in DATES else field.path
                for field in fields
                if field.doc_values
            ],
            "_source": sources or False,
        }
        if not sources and ID_FIELD not in fields:
            body["stored_fields"] = "_none_"  # halves the cost of fetching
        return body

    def ids(self, hits: Sequence[Json]) -> list[str]:
        return [str(cell[0]) if cell else "" for cell in self._cells(hits, "id")]

    def candidates(self, hits: Sequence[Json], names: Collection[str]) -> Candidates:
        """From hits that were asked for with `fetching(names)`, or that have their whole source."""
        found = Candidates(
            self.ids(hits),
            np.array([hit.get("_score") or 0.0 for hit in hits]),
            {name: np.array(self._numbers(hits, name), dtype=float) for name in self.indicators if name in names},
            {name: self._texts(hits, name) for name in self.categories if name in names},
        )
        if "references" in names:
            found.references = self._cells(hits, "references") if self.own else self._texts(hits, "references")
        if "doi" in names:
            found.dois = [cell[0] if cell else None for cell in self._texts(hits, "doi")]
        return found

    def article(self, hit: Json) -> Article:
        """Of a portal's record, only the fields that have a role."""
        if self.own:
            return {key: value for key, value in hit["_source"].items() if key not in BOOKKEEPING}
        article: Article = {}
        for key in (*TEXT_KEYS, *LIST_KEYS):
            if key in self.roles and (texts := self._texts([hit], key)[0]):
                article[key] = texts if key in LIST_KEYS else texts[0]
        article |= {key: plain(article[key]) for key in ("title", "abstract") if key in article}
        for key in COUNT_KEYS:
            if key in self.roles and not math.isnan(count := self._numbers([hit], key)[0]):
                article[key] = int(count)
        if "date" in self.roles and not math.isnan(date := self._numbers([hit], "date")[0]):
            article |= {"year": int(date // 12)} | ({} if date % 1 else {"month": int(date % 12) + 1})
        return article

    def content(self, hit: Json) -> str:
        paths = ("title", "abstract", "keywords") if self.own else [field.source for field in self.text]
        text = "\n".join(str(value) for path in paths for value in values_at(hit["_source"], path))
        return text if self.own else plain(text)

    def _field(self, path: str) -> Field:
        if path == "_id":
            return ID_FIELD
        if path not in self.fields:
            hint = "".join(f" Did you mean '{close}'?" for close in get_close_matches(path, self.fields, 1))
            raise ConfigError(f"esrec.toml names the field '{path}', which '{self.index}' does not have.{hint}")
        return self.fields[path]

    def _inputs(self, name: str) -> list[Field]:
        roles = ("venue", "issn") if name == "venue_level" and self._levels else (name,)
        return [self.roles[role] for role in roles if role in self.roles]

    def _cells(self, hits: Sequence[Json], role: str) -> list[list[Any]]:
        field = self.roles.get(role)
        if field is None:
            return [[] for _ in hits]
        if field is ID_FIELD:
            return [[hit["_id"]] for hit in hits]
        if field.doc_values and hits and "fields" in hits[0]:
            return [hit.get("fields", _NO_FIELDS).get(field.path, []) for hit in hits]
        return [hit.get("fields", {}).get(field.path) or values_at(hit.get("_source"), field.source) for hit in hits]

    def _texts(self, hits: Sequence[Json], role: str) -> list[list[str]]:
        cells = [list(map(str, cell)) for cell in self._cells(hits, role)]
        if role == "doi" and not self.own:  # its field may hold other identifiers too
            return [[doi for text in cell if (doi := normal_doi(text))] for cell in cells]
        return [[normal_doi(text) or text for text in cell] for cell in cells] if role == "references" else cells

    def _numbers(self, hits: Sequence[Json], name: str) -> list[float]:
        if name == "venue_level" and self._levels:
            pairs = zip(self._texts(hits, "venue"), self._texts(hits, "issn"), strict=True)
            levels = [self._levels(venue[0] if venue else None, tuple(issns)) for venue, issns in pairs]
            return [math.nan if level is None else level for level in levels]
        field, absent = self.roles[name], 0.0 if name in FROM_GRAPH else math.nan
        if hits and "_source" not in hits[0] and field.doc_values and (name == "date" or field.type in NUMERIC):
            path, nothing = field.path, (absent,)  # the hot path. Doc values are sorted
            if name == "date":
                return [self._date_of_doc_value(hit.get("fields", _NO_FIELDS).get(path, nothing)[0]) for hit in hits]
            return [hit.get("fields", _NO_FIELDS).get(path, nothing)[-1] for hit in hits]
        cells = self._cells(hits, name)
        if name == "date":
            return [self.date_of(cell[0]) if cell else math.nan for cell in cells]
        return [max((n for n in map(_number, cell) if math.isfinite(n)), default=absent) for cell in cells]


def _number(value: Any) -> float:
    try:
        return float(value)
    except (TypeError, ValueError):
        return math.nan
