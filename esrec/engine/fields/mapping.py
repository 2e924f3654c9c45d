"""An index's mapping as a flat table of fields, and their values in a document."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from esrec.model.json import Json

NUMERIC = {"long", "integer", "short", "byte", "double", "float", "half_float", "scaled_float", "unsigned_long"}
DATES = {"date", "date_nanos"}
TEXT = {"text", "match_only_text", "search_as_you_type"}
WITH_DOC_VALUES = {"keyword", "boolean", *NUMERIC, *DATES}


@dataclass(frozen=True)
class Field:
    path: str
    type: str
    source: str  # where its values are in `_source`: a sub-field's are its parent's
    nested: str | None = None
    doc_values: bool = False  # readable, for the whole article, without loading the source
    searchable: bool = True

    def within(self, query: Json) -> Json:
        return {"nested": {"path": self.nested, "query": query, "score_mode": "max"}} if self.nested else query


ID_FIELD = Field("_id", "keyword", "_id")


def keyword(path: str) -> Field:
    return Field(path, "keyword", path)


def fields_of(mappings: Iterable[Json]) -> dict[str, Field]:
    """Where the indices behind an alias disagree on a field's type, it is read from the source."""
    fields: dict[str, Field] = {}
    for mapping in mappings:
        for field in _walk(mapping.get("properties", {}), "", None):
            known = fields.setdefault(field.path, field)
            if (known.type, known.doc_values) != (field.type, field.doc_values):
                fields[field.path] = replace(known, doc_values=False)
    return fields


def values_at(node: Any, path: str) -> list[Any]:
    """All values at a dotted path, through lists, whether the source nests its keys or has dots in them."""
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


def document_with(path: str, value: Any) -> Json:
    head, _, rest = path.partition(".")
    return {head: document_with(rest, value) if rest else value}


def _walk(properties: Json, prefix: str, nested: str | None, parent: str | None = None) -> Iterator[Field]:
    for name, definition in properties.items():
        path, kind = prefix + name, definition.get("type", "object")
        if kind in ("object", "nested"):
            yield from _walk(definition.get("properties", {}), f"{path}.", path if kind == "nested" else nested)
            continue
        as_written = not nested and "normalizer" not in definition
        doc_values = kind in WITH_DOC_VALUES and definition.get("doc_values", True) and as_written
        yield Field(path, kind, parent or path, nested, doc_values, definition.get("index", True))
        yield from _walk(definition.get("fields", {}), f"{path}.", nested, path)
