"""Write esrec.toml for an index that esrec did not create. The index is only read.

Which field plays which role is guessed from the fields' names and types, and from a sample of their values.
"""

import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from esrec.config import FORMAT, STANDARD_CRITERIA, Settings
from esrec.engine.connection import Connection
from esrec.engine.fields.attached import AttachedSchema
from esrec.engine.fields.mapping import (
    DATES,
    ID_FIELD,
    KNOWN_TYPES,
    NUMERIC,
    TEXT,
    Field,
    fields_of,
    keeps_source,
    values_at,
)
from esrec.engine.fields.schema import Schema, doc_value_of
from esrec.engine.indices import is_catalogue, mappings_of
from esrec.engine.queries.clauses import random_sample
from esrec.engine.replies import hits_of
from esrec.engine.stores.articles import without_source
from esrec.engine.transport import Address
from esrec.errors import ConfigError
from esrec.types.article import Json
from esrec.types.identity import normal_doi

MOST_DOC_VALUES = 100  # the engine's limit


class Guess(NamedTuple):
    field: Field
    coverage: float  # in the sample


class Attachment(NamedTuple):
    toml: str
    guesses: dict[str, Guess]
    unsupplied: list[str]  # criteria that the index has nothing for
    losses: list[str]


def attach(connection: Connection, settings: Settings) -> Attachment:
    mappings = mappings_of(connection, settings.index)
    if is_catalogue(mappings):
        raise ConfigError(f"esrec created '{settings.index}' and knows its fields: just pass --index {settings.index}.")
    fields = fields_of(mappings.values())
    sample = _sample(connection, settings.index, fields, all(map(keeps_source, mappings.values())))
    if not sample:
        raise ConfigError(f"'{settings.index}' has no documents to guess from. Attach it once it is filled.")
    guesses = _guess_roles(fields, sample)
    supplied = {*guesses, *(["venue_level"] if settings.venues and "venue" in guesses else [])}
    unsupplied = [name for name, criterion in STANDARD_CRITERIA.items() if not supplied & criterion.indicators.keys()]
    unsupplied += [] if "references" in guesses else ["links"]

    lines = [f"# Written by `esrec attach` from the mapping and {len(sample)} records. Check it with `esrec doctor`."]
    lines += [f"format = {FORMAT}", f"index = {_toml(settings.index)}"]
    if settings.url:
        lines += ["# Credentials go in ESREC_API_KEY, or in ESREC_USERNAME and ESREC_PASSWORD."]
        lines += [f"url = {_toml(Address.of(settings.url.get_secret_value(), settings).url)}"]
    lines += [f"ca_file = {_toml(str(settings.ca_file.resolve()))}"] if settings.ca_file else []
    lines += ["", "# Venue levels from a Scimago, CORE or CNKI list, or two columns of your own."]
    lines += [f"venues = {_toml(str(settings.venues.resolve()))}" if settings.venues else '# venues = "scimago.csv"']
    lines += ["", "# Which field plays which role. These are guesses: correct or remove any."]
    lines += [_role_line(role, guesses.get(role)) for role in ROLES]
    lines += [f"# The index has nothing for: {', '.join(unsupplied)}."] if unsupplied else []
    lines += [
        "",
        "# Recommendations refuse to run until one of these is set. Re-ranked searches need neither,",
        "# because they show only what the portal's own query matched.",
        '# visibility = "public"',
        f"# visibility = {_toml(_guess_visibility(fields) or {'term': {'status': 'published'}})}",
    ]
    return Attachment("\n".join(lines) + "\n", guesses, unsupplied, _losses(mappings, settings, guesses))


def _sample(connection: Connection, index: str, fields: Mapping[str, Field], has_source: bool) -> list[Json]:
    """Fetch random records. Without `_source` they hold only doc values, and the names of the text fields."""
    if has_source:
        return [hit["_source"] for hit in hits_of(connection.search(index, random_sample([])))]
    readable = [field for field in fields.values() if field.doc_values][:MOST_DOC_VALUES]
    body = random_sample([]) | {"docvalue_fields": list(map(doc_value_of, readable))}
    texts = {field.source: "text" for field in fields.values() if field.type in TEXT}
    return [texts | hit.get("fields", {}) for hit in hits_of(connection.search(index, body))]


def _losses(mappings: Mapping[str, Json], settings: Settings, guesses: Mapping[str, Guess]) -> list[str]:
    guessed = Settings(index=settings.index, fields={role: guess.field.path for role, guess in guesses.items()})
    try:
        return list(losses_of(AttachedSchema(mappings, guessed), guessed))
    except ConfigError:  # no text was recognised, which is said anyway
        return []


def _role_line(role: str, guess: Guess | None) -> str:
    if not guess:
        return f'# fields.{role} = ""  # none found' + "; the engine's _id is used" * (role == "id")
    return f"fields.{role} = {_toml(guess.field.path)}  # {guess.field.type}, in {guess.coverage:.0%} of the records"


def _toml(value: Any) -> str:
    if isinstance(value, dict):
        pairs = ", ".join(f"{_toml_key(key)} = {_toml(item)}" for key, item in value.items())
        return f"{{ {pairs} }}"
    return f"[{', '.join(map(_toml, value))}]" if isinstance(value, list) else json.dumps(value, ensure_ascii=False)


def _toml_key(key: str) -> str:
    return key if key.isidentifier() and key.isascii() else _toml(key)


WORDS = TEXT | {"keyword"}
ELSEWHERE = (
    r"related|additional|references?|fund\w*|grants?|rights|licen[sc]es?|files?|communit\w+|parent|series|thesis"
)
OF_THE_VENUE = r"journal|source|venue|host|container|conference|meeting|location|publisher"


def _looks_like_date(value: Any) -> bool:
    return bool(re.match(r"\D{0,12}(1[0-9]|20)\d\d|\d{9,13}$", str(value)))


def _is_number(value: Any) -> bool:
    return bool(re.fullmatch(r"\d+(\.\d*)?", str(value)))


class Role(NamedTuple):
    names: Sequence[str]  # patterns for the end of a path, best first; any separator is written as _
    types: set[str]
    avoid: str = ELSEWHERE
    fits: Callable[[Any], object] = lambda value: True
    exact: bool = False  # a keyword sub-field serves better than its text


ROLES = {
    "id": Role(
        ["^id", "^pk", "^control_number", "^rec(ord_)?id", "^biblionumber", "^local_number"],
        WORDS | NUMERIC,
        exact=True,
    ),
    "work": Role(["^parent_id", "^concept_?(rec_?)?id", "^work_id"], {"keyword"} | NUMERIC, "related", exact=True),
    "doi": Role(
        ["dois?(_value|_identifier)?", "identifiers?(_id|_value|_standard)?"],
        WORDS,
        fits=lambda v: normal_doi(str(v)),
        exact=True,
    ),
    "title": Role(
        ["titles?", "^display_name", "titles?_(value|text|main|en|\\w{1,4})", "^name"],
        TEXT,
        f"{ELSEWHERE}|{OF_THE_VENUE}|types?|languages?|subjects?",
    ),
    "abstract": Role(["abstracts?(_value|_text|_\\w{1,4})?", "summary", "descriptions?"], TEXT),
    "keywords": Role(["keywords?(_value|_display_name)?", "subjects?(_term)?", "tags"], TEXT),
    "authors": Role(["(authors?|creators?)(_person_or_org)?_(full_|display_)?name", "authors?|creators?"], WORDS),
    "date": Role(
        [
            "publication_date|date_of_publication|earliest_date|pub_?date|date_published|(first_)?published(_at)?|issued",
            "^(\\w+_)?date",
            "(publication_|pub)?year",
            "copydate",
        ],
        WORDS | NUMERIC | DATES,
        f"{ELSEWHERE}|created?|updated?|modified|added|embargo|acq\\w*|access\\w*",
        _looks_like_date,
    ),
    "citations": Role(
        [
            "citation_count_without_self_citations",
            "cited_by(_count)?|citations?(_count)?|times_cited|is_referenced_by_count",
        ],
        WORDS | NUMERIC,
        "year|percentile",
        _is_number,
    ),
    "downloads": Role(
        ["all_versions_unique_downloads", "unique_downloads", "downloads?(_count)?", "^(issues|loans|checkouts)"],
        WORDS | NUMERIC,
        fits=_is_number,
    ),
    "views": Role(["all_versions_unique_views", "unique_views", "views?(_count)?"], WORDS | NUMERIC, fits=_is_number),
    "venue": Role(
        [
            "journal_(title|name)",
            "primary_location_source_display_name",
            "(container|source)_title|host_item|venue|journal",
        ],
        WORDS,
        exact=True,
    ),
    "issn": Role(["issns?(_l)?"], WORDS, exact=True),
    "type": Role(["resource_type_id", "document_type|publication_type|^type|^itype|^genre"], WORDS, exact=True),
    "language": Role(["languages?(_id)?|^ln|^lang"], WORDS, exact=True),
    "references": Role(
        ["referenced_works|^references|reference_ids", "related_identifiers_(related_)?identifier"],
        {"keyword"},
        "parent",
    ),
    "relation": Role(["related_identifiers_relation_type(_id)?"], {"keyword"}, "parent"),
    "notice": Role(["(is_)?retracted"], {"boolean"}),
    "arrived": Role(["^(created|added|indexed)(_at|_on|_date)?|^date_(created|added)"], DATES),
    "url": Role(["landing_page_url|^url|^link"], WORDS, fits=lambda value: str(value).startswith("http")),
}
# Fields by which portals hide records, with the value that shows one.
VISIBILITY = {
    "access_record": "public",
    "in_doaj": True,
    "^live": True,
    "is_published": True,
    "is_latest": True,
    "deletion_status": "P",
    "collections": "Literature",
}
VISIBILITY |= dict.fromkeys(("suppress(ed)?", "(is_)?(deleted|hidden|restricted|private|xpac)"), False)


def _guess_roles(fields: Mapping[str, Field], sample: Sequence[Json]) -> dict[str, Guess]:
    guesses = {name: _best_guess(name, role, fields, sample) for name, role in ROLES.items()}
    return {name: guess for name, guess in guesses.items() if guess}


def _guess_visibility(fields: Mapping[str, Field]) -> Json | None:
    shown: list[Json] = []
    hidden: list[Json] = []
    for field in fields.values():
        for pattern, value in VISIBILITY.items():
            if field.source == field.path and not field.nested and _ends_with(field.path, pattern):
                clause = {"match" if field.type in TEXT else "term": {field.path: value or True}}
                (shown if value else hidden).append(clause)  # a record that lacks a flag is not hidden by it
    clauses = {kind: found for kind, found in (("filter", shown), ("must_not", hidden)) if found}
    return {"bool": clauses} if clauses else None


def _best_guess(name: str, role: Role, fields: Mapping[str, Field], sample: Sequence[Json]) -> Guess | None:
    found = []
    for field in fields.values():
        rank = next((rank for rank, pattern in enumerate(role.names) if _ends_with(field.path, pattern)), None)
        is_avoided = re.search(f"(^|_)({role.avoid})(_|$)", _snake_case(field.path))
        if rank is None or field.source != field.path or is_avoided:
            continue
        usable = _form_of(field, role, fields)
        cells = [[value for value in values_at(source, field.source) if _fits(value, field, role)] for source in sample]
        coverage = sum(map(bool, cells)) / len(sample)
        if not usable or not coverage:
            continue
        if name == "work" and not usable.doc_values:
            continue
        if name == "id" and not (usable.doc_values and _identifies(cells)):
            continue
        is_rare = coverage < 0.25  # it loses to a worse-named field that most records have
        preference = (is_rare, rank, field.path.count("."), -coverage, len(field.path))
        found.append((preference, Guess(usable, coverage)))
    return min(found, key=lambda entry: entry[0])[1] if found else None


def _fits(value: Any, field: Field, role: Role) -> bool:
    if field.type in DATES:
        return bool(value)
    # Under one alias, an index of an older schema can map as a value what the records now hold as an object.
    return not isinstance(value, dict) and bool(role.fits(value))


def _form_of(field: Field, role: Role, fields: Mapping[str, Field]) -> Field | None:
    """Return the field itself, or the sub-field of it that suits the role."""
    forms = [other for other in fields.values() if other.source == field.path and other.type in role.types]
    forms = [form for form in forms if form.searchable or role.types != TEXT]
    return min(forms, key=lambda form: role.exact and form.type in TEXT, default=None)


def _identifies(cells: Sequence[Sequence[Any]]) -> bool:
    return all(len(cell) == 1 for cell in cells) and len({str(cell[0]) for cell in cells}) == len(cells)


def _snake_case(path: str) -> str:
    path = re.sub(r"^[a-z\d]+_[a-z\d]+__|_filter$", "", path)  # Wagtail writes `app_model__name_filter`
    return re.sub(r"[\W_]+", "_", re.sub(r"(?<=[a-z])(?=[A-Z])", "_", path)).lower().strip("_")


def _ends_with(path: str, pattern: str) -> bool:
    return bool(re.search(f"(^|_)({pattern})$", _snake_case(path)))


SEARCHED_FOR = {
    "doi": "articles cannot be named or found by DOI",
    "title": "searches do not match titles",
    "abstract": "likeness ignores abstracts",
    "keywords": "likeness ignores keywords",
    "authors": "there is no search, filter or interest by author",
    "references": "articles that cite a liked one are not sought",
    "notice": "retracted articles can be recommended",
    **{role: f"there is no filter by {role}" for role in ("date", "year", "venue", "type", "language", "arrived")},
}


def losses_of(schema: Schema, settings: Settings) -> Iterator[str]:
    if not schema.keeps_source:
        yield without_source(schema.index)
    for role, path in settings.fields.items():
        field = schema.fields.get(path, ID_FIELD)
        if role not in schema.roles:
            yield f"'{path}' has neither doc values nor a place in _source, so {role} is not used."
        elif role in SEARCHED_FOR and not schema.can_search(role):
            cause = "is not indexed" if field.type in KNOWN_TYPES else f"has the type {field.type}"
            yield f"'{path}' {cause}, so {SEARCHED_FOR[role]}."
        elif field.type in TEXT and not field.positions:
            yield f"'{path}' has no positions, so a phrase matches its words in any order."
    for field in schema.text:
        if schema.keeps_source and not field.in_source:
            yield f"'{field.path}' is left out of _source, so a liked or read article's words there are unknown."
