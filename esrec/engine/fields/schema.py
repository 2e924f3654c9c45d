"""Say which field of an index plays which role, and read those roles' values from its hits."""

import math
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from functools import lru_cache, partial
from operator import itemgetter
from typing import Any, ClassVar, TypeAlias

import numpy as np

from esrec.config import Settings
from esrec.engine.fields.dates import months_of
from esrec.engine.fields.mapping import (
    DATES,
    ID_FIELD,
    KNOWN_TYPES,
    TEXT,
    Field,
    fields_of,
    keeps_source,
    values_of,
)
from esrec.engine.queries.clauses import any_of, equal, having, phrase
from esrec.engine.replies import hits_of
from esrec.errors import ConfigError
from esrec.formats.level_matching import venue_level
from esrec.threads import lazy
from esrec.types.article import FROM_GRAPH, Article, Json, LevelTable
from esrec.types.identity import WORK
from esrec.types.people import split_name
from esrec.types.text import did_you_mean, fold
from esrec.types.vectors import Floats

Cells: TypeAlias = Sequence[Sequence[str]]  # the values of each article
Version: TypeAlias = tuple[str, int]  # of a record: its index, and the sequence number of its latest write

VERSIONED = {"seq_no_primary_term": True}


class Schema(ABC):
    """esrec's own catalogue and a portal's index differ in the abstract methods, and nowhere else."""

    written_by_esrec: ClassVar[bool]

    def __init__(self, mappings: Mapping[str, Json], settings: Settings, venues: LevelTable | None = None) -> None:
        self.index = settings.index
        self.keeps_source = all(map(keeps_source, mappings.values()))
        self.indices = sorted(mappings)
        self.fields = fields_of(mappings.values())
        self.last_year = datetime.now(UTC).year + 2  # journals date issues ahead
        self.date_of = partial(months_of, self.last_year)
        self._levels = lru_cache(50_000)(lambda venue, issns: venue_level(venues, venue, issns)) if venues else None

        categories = [criterion.field for criterion in settings.all_criteria.values() if criterion.field]
        custom = {*categories, *(name for criterion in settings.criteria.values() for name in criterion.indicators)}
        self.roles = {"id": ID_FIELD} | {name: self.fields[name] for name in custom if name in self.fields}
        self.roles |= self._standard_roles() | {role: self._field(path) for role, path in settings.fields.items()}
        if "date" not in self.roles and "year" in self.roles:
            self.roles["date"] = self.roles["year"]

        self.text = self._text_fields(settings.text_fields)
        self.roles = {role: field for role, field in self.roles.items() if field.doc_values or field.in_source}
        if not self.can_search("id"):
            raise ConfigError("`fields.id` names a field that cannot be both read and searched. Unset it to use _id.")
        self.has_works = "work" in self.roles
        if self.has_works and not self.roles["work"].doc_values:
            raise ConfigError("`fields.work` must name a keyword or a number that has doc values.")
        self.titles = self.searchable("title", "other_titles")
        self.unstemmed: Field | None = None  # holds the words as they are written
        numeric = {name for criterion in settings.all_criteria.values() for name in criterion.indicators}
        self.indicators = sorted(name for name in (*numeric, "self_citations") if self._inputs(name))
        self.categories = categories
        self.lean = self.fetching(()) | VERSIONED  # the part of a search that returns just ids and versions

    @abstractmethod
    def article(self, hit: Json) -> Article: ...

    @abstractmethod
    def content(self, hit: Json) -> str:
        """Return the text that likeness is measured on."""

    @abstractmethod
    def other_names(self, hit: Json) -> list[str]:
        """Return the names that an article has beside its id and DOI."""

    @abstractmethod
    def named(self, names: Collection[str]) -> Json:
        """Build a filter for articles with one of these ids, or DOIs in any spelling."""

    @abstractmethod
    def titled(self, titles: Sequence[str]) -> Json:
        """Build a query that finds at least the articles with these titles."""

    @abstractmethod
    def title_phrases(self, text: str) -> list[Json]:
        """Build the clauses of a search that favour titles with the whole text."""

    @abstractmethod
    def _standard_roles(self) -> dict[str, Field]: ...

    @abstractmethod
    def _standard_text(self) -> list[str]: ...

    def can_search(self, role: str) -> bool:
        return role in self.roles and self.roles[role].searchable and self.roles[role].type in KNOWN_TYPES

    def searchable(self, *roles: str) -> list[Field]:
        return [self.roles[role] for role in roles if self.can_search(role)]

    def by_author(self, name: str) -> Json:
        """Match an author as nearly as the field allows: both names in either order, or the family name alone."""
        field, (given, family) = self.roles["authors"], split_name(name)
        if field.type not in TEXT:
            return any_of([equal(field, form) for form in (name, f"{' '.join(family)}, {' '.join(given)}")])
        words = [word for word in given[:1] if len(fold(word)) > 1 and not word.isupper()] + family
        return phrase(field, " ".join(words), slop=2)

    def identified(self, ids: Collection[str]) -> Json:
        """Match the records with these ids. The id under which libraries hold a work matches all its versions."""
        if not self.has_works:
            return having(self.roles["id"], ids)
        works = [id.removeprefix(WORK) for id in ids if id.startswith(WORK)]
        return any_of([having(self.roles["id"], ids), having(self.roles["work"], works)])

    def library_ids(self, hits: Sequence[Json]) -> list[str]:
        """Return the id under which libraries hold each hit: its work's, if the portal names one, or else its own."""
        works = self.texts(hits, "work")
        return [WORK + work[0] if work else id for work, id in zip(works, self.ids(hits), strict=True)]

    def keyed(self, keys: Collection[str]) -> Json:
        """Match articles as `named` does, and by the keys of titles where the index has them."""
        by_title = [having(self.fields["title_key"], keys)] if self.written_by_esrec else []
        return any_of([self.named(keys), *by_title])

    def fetching(self, names: Iterable[str], engine_ids: bool = False) -> Json:
        """Return the part of a search that fetches these roles and the id, and as little else as the engine allows."""
        fields = dict.fromkeys(field for name in ("id", *names) for field in self._inputs(name))
        sources = [path for field in fields if not field.doc_values and field is not ID_FIELD for path in field.sources]
        body: Json = {
            "docvalue_fields": [doc_value_of(field) for field in fields if field.doc_values],
            "_source": sources or False,
        }
        if not sources and ID_FIELD not in fields and not engine_ids:
            body["stored_fields"] = "_none_"  # halves the cost of fetching
        return body

    @lazy
    def whole(self) -> Json:
        """Return the part of a search that fetches all that can be had of an article."""
        unsourced = [role for role, field in self.roles.items() if not field.in_source]
        from_doc_values = self.fetching(unsourced, engine_ids=True) | {"_source": self.keeps_source}
        return VERSIONED | (from_doc_values if unsourced else {})

    @lazy
    def for_alvectors(self) -> Json:
        """Return the part of a search that fetches what ALVectors are made of. A portal's records may be far larger."""
        paths = {
            path for field in (*self.roles.values(), *self.text) if field is not ID_FIELD for path in field.sources
        }
        return self.whole | {"_source": sorted(paths) if self.keeps_source else False}

    def sourcing(self, roles: Iterable[str]) -> Json:
        """Return the part of a search that fetches these roles or fields in `_source`."""
        known = self.fields | self.roles
        paths = [known[role].source for role in roles if role in known]
        return self.whole | ({"_source": paths} if self.keeps_source else {"_source": False})

    def ids(self, hits: Sequence[Json]) -> list[str]:
        field = self.roles["id"]
        if field.type == "keyword" and field.doc_values:  # the hot path
            with suppress(KeyError):
                path = field.path
                return [hit["fields"][path][0] for hit in hits]
        return [str(cell[0]) if cell else "" for cell in self._cells(hits, "id")]

    def by_id(self, *replies: Json) -> dict[str, Json]:
        """Return the hits of some replies by their ids, in their order."""
        hits = [hit for reply in replies for hit in hits_of(reply)]
        found = dict(zip(self.ids(hits), hits, strict=True))
        found.pop("", None)
        return found

    def numbers(self, hits: Sequence[Json]) -> dict[str, Floats]:
        """Return each indicator's values, which are NaN where missing. `date` counts months since the year 0."""
        return {name: np.array(self._numbers(hits, name), dtype=float) for name in self.indicators}

    def texts(self, hits: Sequence[Json], role: str) -> Cells:
        return [list(map(str, cell)) for cell in self._cells(hits, role)]

    def _field(self, path: str) -> Field:
        if path == "_id":
            return ID_FIELD
        if path not in self.fields:
            hint = did_you_mean(path, self.fields)
            raise ConfigError(f"esrec.toml names the field '{path}', which '{self.index}' does not have.{hint}")
        return self.fields[path]

    def _text_fields(self, named: Sequence[str]) -> list[Field]:
        fields = [self._field(path) for path in named or self._standard_text()]
        usable = [field for field in fields if field.indexed and field.type in (*TEXT, "keyword")]
        if not fields:
            raise ConfigError("No text field is set: add `title` under [fields] in esrec.toml.")
        if not usable or (named and usable != fields):
            paths = ", ".join(repr(field.path) for field in fields if field not in usable)
            raise ConfigError(f"Likeness needs indexed text, and {paths} is not. Name other fields in `text_fields`.")
        return usable

    def _inputs(self, name: str) -> list[Field]:
        roles = ("venue", "issn") if name == "venue_level" and self._levels else (name,)
        return [self.roles[role] for role in roles if role in self.roles]

    def _cells(self, hits: Sequence[Json], role: str) -> list[list[Any]]:
        field = self.roles.get(role)
        if field is None:
            return [[] for _ in hits]
        if field is ID_FIELD:
            return [[hit["_id"]] for hit in hits]
        return [hit.get("fields", {}).get(field.path) or values_of(field, hit) for hit in hits]

    def _numbers(self, hits: Sequence[Json], name: str) -> list[float]:
        if name == "venue_level" and self._levels:
            pairs = zip(self.texts(hits, "venue"), self.texts(hits, "issn"), strict=True)
            levels = [self._levels(venue[0] if venue else None, tuple(issns)) for venue, issns in pairs]
            return [math.nan if level is None else level for level in levels]
        field, absent = self.roles[name], 0.0 if name in FROM_GRAPH else math.nan
        cells = self._cells(hits, name)
        if name == "date":
            return [self.date_of(cell[0], field.format) if cell else math.nan for cell in cells]
        return [max((n for n in map(_number, cell) if math.isfinite(n)), default=absent) for cell in cells]


def versions_of(hits: Iterable[Json]) -> list[Version]:
    return list(map(itemgetter("_index", "_seq_no"), hits))


def doc_value_of(field: Field) -> Json | str:
    return {"field": field.path, "format": "yyyy-MM"} if field.type in DATES else field.path


def _number(value: Any) -> float:
    try:
        return float(value)
    except (TypeError, ValueError):
        return math.nan
