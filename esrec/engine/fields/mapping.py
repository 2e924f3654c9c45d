"""Flatten an index's mapping into a table of fields, and find their values in a document."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from typing import Any

from esrec.types.article import Json

NUMERIC = {"long", "integer", "short", "byte", "double", "float", "half_float", "scaled_float", "unsigned_long"}
DATES = {"date", "date_nanos"}
TEXT = {"text", "match_only_text", "search_as_you_type", "annotated_text", "pattern_text"}
WITH_DOC_VALUES = {"keyword", "boolean", *NUMERIC, *DATES}
KNOWN_TYPES = {"constant_keyword", "wildcard", *TEXT, *WITH_DOC_VALUES}


@dataclass(frozen=True)
class Field:
    path: str
    type: str
    source: str  # where its values are in `_source`: a sub-field's are its parent's
    nested: str | None = None
    doc_values: bool = False  # readable, for the whole article, without loading the source
    searchable: bool = True
    indexed: bool = True  # else it is searched through its doc values
    positions: bool = True  # which phrases need
    in_source: bool = True
    copied_from: tuple[str, ...] = ()
    format: str = ""  # of a date

    def within(self, query: Json) -> Json:
        if not self.nested:
            return query
        return {"nested": {"path": self.nested, "query": query, "score_mode": "max", "ignore_unmapped": True}}

    @property
    def sources(self) -> tuple[str, ...]:
        return self.source, *self.copied_from


ID_FIELD = Field("_id", "keyword", "_id")


def keyword(path: str) -> Field:
    return Field(path, "keyword", path)


def fields_of(mappings: Iterable[Json]) -> dict[str, Field]:
    """List the fields by path. Where the indices of an alias disagree, a field can do only what it can in all."""
    fields: dict[str, Field] = {}
    for mapping in mappings:
        for path, field in _fields_of_one(mapping).items():
            fields[path] = _least_of(fields[path], field) if path in fields else field
    return fields


def keeps_source(mapping: Json) -> bool:
    source = mapping.get("_source", {})
    return bool(source.get("enabled", True)) and source.get("mode") != "disabled"


def values_at(node: Any, path: str) -> list[Any]:
    """Find all values at a dotted path, through lists, whether the source nests its keys or has dots in them."""
    if isinstance(node, list):
        return [value for item in node for value in values_at(item, path)]
    if not path:
        return [] if node is None or node == "" else [node]
    if not isinstance(node, dict):
        return []
    found = values_at(node[path], "") if path in node else []
    dot = path.find(".")
    while dot > 0:
        if path[:dot] in node:
            found += values_at(node[path[:dot]], path[dot + 1 :])
        dot = path.find(".", dot + 1)
    return found


def values_of(field: Field, hit: Json) -> list[Any]:
    return [value for path in field.sources for value in values_at(hit.get("_source"), path)]


def _fields_of_one(mapping: Json) -> dict[str, Field]:
    defined = list(_walk(mapping.get("properties", {}), "", None))
    copied = defaultdict(list)
    for field, definition in defined:
        for target in values_at(definition, "copy_to"):
            copied[target].append(field.source)
    fields = {field.path: replace(field, copied_from=tuple(copied[field.source])) for field, _ in defined}
    for path, field in fields.items():
        if not any(_is_kept(mapping, source) for source in field.sources):
            fields[path] = replace(field, in_source=False)
    return fields | {field.path: fields[definition["path"]] for field, definition in defined if field.type == "alias"}


def _walk(properties: Json, prefix: str, nested: str | None, parent: str | None = None) -> Iterator[tuple[Field, Json]]:
    for name, definition in properties.items():
        path, kind = prefix + name, definition.get("type", "object")
        if kind in ("object", "nested"):
            yield from _walk(definition.get("properties", {}), f"{path}.", path if kind == "nested" else nested)
            continue
        has_doc_values = kind in WITH_DOC_VALUES and definition.get("doc_values", True)
        indexed = definition.get("index", True)
        field = Field(
            path,
            kind,
            parent or path,
            nested,
            doc_values=has_doc_values and not nested and "normalizer" not in definition,
            searchable=indexed or has_doc_values,
            indexed=indexed,
            positions=kind != "text" or definition.get("index_options") not in ("docs", "freqs"),
            format=definition.get("format", ""),
        )
        yield field, definition
        yield from _walk(definition.get("fields", {}), f"{path}.", nested, path)


def _is_kept(mapping: Json, path: str) -> bool:
    def is_listed(key: str) -> bool:
        return any(fnmatchcase(f"{path}.", f"{pattern}.*") for pattern in values_at(mapping, f"_source.{key}"))

    has_includes = bool(values_at(mapping, "_source.includes"))
    return keeps_source(mapping) and not is_listed("excludes") and (is_listed("includes") or not has_includes)


def _least_of(one: Field, other: Field) -> Field:
    narrowest = next((kind for kind in ("date_nanos", "match_only_text") if kind in (one.type, other.type)), one.type)
    return replace(
        one,
        type=narrowest,
        doc_values=one.doc_values and other.doc_values and one.type == other.type,
        searchable=one.searchable and other.searchable,
        indexed=one.indexed and other.indexed,
        positions=one.positions and other.positions,
        format="||".join(dict.fromkeys(filter(None, (one.format, other.format)))),
    )
