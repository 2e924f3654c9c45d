"""Create esrec's own indices, each behind an alias, and tell them from other people's."""

from collections.abc import Mapping
from contextlib import suppress
from importlib.resources import files
from typing import Literal, NamedTuple, TypeAlias

import orjson

from esrec.config import FORMAT, Settings
from esrec.engine.connection import Connection
from esrec.engine.migrations import mapping_upgrade
from esrec.errors import AccessDenied, ConfigError, EngineError, ForeignIndex, MissingIndex
from esrec.types.article import Json
from esrec.types.scripts import plain_forms

IndexKind: TypeAlias = Literal[
    "articles", "events", "features", "impressions", "orders", "profiles", "ranks", "state", "vectors"
]


class Additions(NamedTuple):
    """Holds the settings and fields to add to a template."""

    settings: Json
    fields: Json


def alias_of(kind: IndexKind, index: str) -> str:
    """Name one of esrec's indices. The prefix keeps it out of a portal's wildcards, such as `records*`."""
    return index if kind == "articles" else f"esrec-{kind}-{index}"


def mappings_of(connection: Connection, alias: str) -> dict[str, Json]:
    """Return the mapping of each index behind the alias."""
    return {name: body["mappings"] for name, body in connection.request("GET", f"/{alias}/_mapping").items()}


def uuids_of(connection: Connection, alias: str) -> dict[str, str]:
    """Tell each index from an earlier one of its name. Credentials that may not read its settings learn nothing."""
    try:
        found = connection.request("GET", f"/{alias}/_settings/index.uuid", flat_settings="true")
    except AccessDenied:
        return {}
    return {name: body["settings"].get("index.uuid", "") for name, body in found.items()}


def is_filtered(connection: Connection, alias: str) -> bool:
    """Tell whether the alias hides documents from searches. A get by id would still find them."""
    try:
        by_index = connection.request("GET", f"/{alias}/_alias")
    except MissingIndex:  # OpenSearch says so of a data stream
        return False
    own = [index.get("aliases", {}).get(alias, {}) for index in by_index.values()]
    return any("filter" in definition or "search_routing" in definition for definition in own)


def is_own(mapping: Json, kind: IndexKind) -> bool:
    mark = mapping.get("_meta", {}).get("esrec", {})
    if mark.get("format", 0) > FORMAT:
        raise ConfigError(f"The index has format {mark['format']}, from a newer esrec. Upgrade esrec.")
    return bool(mark.get("kind") == kind)


def is_catalogue(mappings: Mapping[str, Json]) -> bool:
    """Tell esrec's own catalogue from a portal's index."""
    return all(is_own(mapping, "articles") for mapping in mappings.values())


def own_index(connection: Connection, alias: str, kind: IndexKind) -> str:
    """Return the concrete index behind the alias, which esrec may change."""
    return _own_mapping(connection, alias, kind)[0]


def _own_mapping(connection: Connection, alias: str, kind: IndexKind) -> tuple[str, Json]:
    mappings = mappings_of(connection, alias)
    if len(mappings) != 1 or alias in mappings or not all(is_own(mapping, kind) for mapping in mappings.values()):
        raise ForeignIndex(
            f"'{alias}' is not an alias that esrec created for {kind}, so esrec will not change it. "
            f"Choose another name with --index, or use it read-only with `esrec attach {alias}`."
        )
    return next(iter(mappings.items()))


def ensure_index(
    connection: Connection,
    settings: Settings,
    kind: IndexKind,
    alias: str | None = None,
    extra: Additions | None = None,
) -> None:
    """Make an index ready for writing: create it, or bring it up to the present format."""
    alias = alias or alias_of(kind, settings.index)
    try:
        name, mapping = _own_mapping(connection, alias, kind)
    except MissingIndex:
        _create_first(connection, settings, kind, alias, extra)
        return
    if upgrade := mapping_upgrade(mapping, _template(kind)["mappings"]):
        connection.request("PUT", f"/{name}/_mapping", upgrade)


def put_creating(connection: Connection, settings: Settings, kind: IndexKind, by_id: Mapping[str, Json]) -> None:
    """Write documents to one of esrec's indices, and create it if they are its first."""
    alias = alias_of(kind, settings.index)
    try:
        connection.put(alias, by_id)
    except MissingIndex:
        ensure_index(connection, settings, kind)
        connection.put(alias, by_id)


def _create_first(
    connection: Connection, settings: Settings, kind: IndexKind, alias: str, extra: Additions | None
) -> None:
    first = f"{alias}-v1"
    create_index(connection, settings, kind, first, alias, extra)
    try:
        own_index(connection, alias, kind)
    except MissingIndex:
        raise ForeignIndex(f"An index '{first}' is in the way. Choose another name with --index.") from None


def _template(kind: IndexKind) -> Json:
    template: Json = orjson.loads(files("esrec.index_templates").joinpath(f"{kind}.json").read_bytes())
    return template


def create_index(
    connection: Connection,
    settings: Settings,
    kind: IndexKind,
    name: str,
    alias: str,
    extra: Additions | None = None,
) -> None:
    """Create an index, unless it exists: another process may have won the race, or the first reply was lost."""
    body = _template(kind)
    if extra:
        body["settings"] |= extra.settings
        body["mappings"]["properties"] |= extra.fields
    body["mappings"]["_meta"] = {"esrec": {"format": FORMAT, "kind": kind}}
    chosen = {
        "number_of_shards": None if kind in ("ranks", "state") else settings.shards,
        "number_of_replicas": settings.replicas,
    }
    body["settings"] |= {setting: count for setting, count in chosen.items() if count is not None}
    body["aliases"] = {alias: {"is_write_index": True}}  # the engine allows one such index, which settles races
    if kind == "articles" and settings.analyzer == "scholarly":
        body["settings"]["analysis"]["char_filter"]["plain_forms"] = _replacing(plain_forms())
    elif kind == "articles":
        del body["settings"]["analysis"]
        for field in body["mappings"]["properties"].values():
            if "analyzer" in field:
                field["analyzer"] = field["search_analyzer"] = settings.analyzer
    try:
        _put_index(connection, name, body)
    except EngineError as error:
        if error.kind == "resource_already_exists_exception":
            return
        blames_analysis = any(word in str(error).lower() for word in ("analyzer", "filter"))
        if kind == "articles" and error.status == 400 and blames_analysis:
            raise ConfigError(
                f"The engine lacks what the '{settings.analyzer}' analyser needs. "
                "Set ESREC_ANALYZER to one that it has, such as `stop` or `standard`."
            ) from error
        raise


def _replacing(forms: Mapping[str, str]) -> Json:
    """Make a character filter. Its rules are escaped, because they hold signs such as = and >."""

    def escaped(text: str) -> str:
        return "".join(f"\\u{ord(character):04x}" for character in text)

    return {"type": "mapping", "mappings": [f"{escaped(old)}=>{escaped(new)}" for old, new in forms.items()]}


def _put_index(connection: Connection, name: str, body: Json) -> None:
    """Create the index. Leaving fields out of the source only saves space, and Elastic Serverless forbids it."""
    try:
        connection.request("PUT", f"/{name}", body)
    except EngineError as error:
        if "excludes" not in str(error) or not body["mappings"].pop("_source", None):
            raise
        connection.request("PUT", f"/{name}", body)


def drop_index(connection: Connection, alias: str, kind: IndexKind) -> None:
    with suppress(MissingIndex):
        connection.request("DELETE", f"/{own_index(connection, alias, kind)}")
