"""Guesses which field of a portal's index plays which role, from names, types and sampled values."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from esrec.engine.fields.mapping import DATES, NUMERIC, TEXT, Field, values_at
from esrec.types.article import Json
from esrec.types.identity import normal_doi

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
        ["^id", "^control_number", "^rec(ord_)?id", "^biblionumber", "^local_number"], WORDS | NUMERIC, exact=True
    ),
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
            "publication_date|date_of_publication|earliest_date|pub_?date|date_published|published|issued",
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
    "references": Role(["referenced_works|^references|reference_ids"], {"keyword"}, "related"),
    "notice": Role(["(is_)?retracted"], {"boolean"}),
    "arrived": Role(["^(created|added|indexed)(_at|_on|_date)?|^date_(created|added)"], DATES),
    "url": Role(["landing_page_url|^url|^link"], WORDS, fits=lambda value: str(value).startswith("http")),
}
# Fields by which portals hide records, with the value that shows one.
VISIBILITY = {
    "access_record": "public",
    "in_doaj": True,
    "is_published": True,
    "is_latest": True,
    "deletion_status": "P",
    "collections": "Literature",
}
VISIBILITY |= dict.fromkeys(("suppress(ed)?", "(is_)?(deleted|hidden|restricted|private|xpac)"), False)


class Guess(NamedTuple):
    field: Field
    coverage: float  # in the sample


def guess_roles(fields: Mapping[str, Field], sample: Sequence[Json]) -> dict[str, Guess]:
    guesses = {name: _best(name, role, fields, sample) for name, role in ROLES.items()}
    return {name: guess for name, guess in guesses.items() if guess}


def guess_visibility(fields: Mapping[str, Field]) -> Json | None:
    shown: list[Json] = []
    hidden: list[Json] = []
    for field in fields.values():
        for pattern, value in VISIBILITY.items():
            if field.source == field.path and not field.nested and _ends_with(field.path, pattern):
                clause = {"match" if field.type in TEXT else "term": {field.path: value or True}}
                (shown if value else hidden).append(clause)  # a record that lacks a flag is not hidden by it
    clauses = {kind: found for kind, found in (("filter", shown), ("must_not", hidden)) if found}
    return {"bool": clauses} if clauses else None


def _best(name: str, role: Role, fields: Mapping[str, Field], sample: Sequence[Json]) -> Guess | None:
    found = []
    for field in fields.values():
        rank = next((rank for rank, pattern in enumerate(role.names) if _ends_with(field.path, pattern)), None)
        if rank is None or field.source != field.path or re.search(f"(^|_)({role.avoid})(_|$)", _plain(field.path)):
            continue
        usable, fits = _form_of(field, role, fields), bool if field.type in DATES else role.fits
        cells = [[value for value in values_at(source, field.source) if fits(value)] for source in sample]
        coverage = sum(map(bool, cells)) / len(sample)
        if not usable or not coverage:
            continue
        if name == "id" and not (usable.doc_values and _identifies(cells)):
            continue
        is_rare = coverage < 0.25  # it loses to a worse-named field that most records have
        preference = (is_rare, rank, field.path.count("."), -coverage, len(field.path))
        found.append((preference, Guess(usable, coverage)))
    return min(found, key=lambda entry: entry[0])[1] if found else None


def _form_of(field: Field, role: Role, fields: Mapping[str, Field]) -> Field | None:
    """The field itself, or the sub-field of it that suits the role."""
    forms = [other for other in fields.values() if other.source == field.path and other.type in role.types]
    forms = [form for form in forms if form.searchable or role.types != TEXT]
    return min(forms, key=lambda form: role.exact and form.type in TEXT, default=None)


def _identifies(cells: Sequence[Sequence[Any]]) -> bool:
    return all(len(cell) == 1 for cell in cells) and len({str(cell[0]) for cell in cells}) == len(cells)


def _plain(path: str) -> str:
    return re.sub(r"[\W_]+", "_", re.sub(r"(?<=[a-z])(?=[A-Z])", "_", path)).lower().strip("_")


def _ends_with(path: str, pattern: str) -> bool:
    return bool(re.search(f"(^|_)({pattern})$", _plain(path)))
