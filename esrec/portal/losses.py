"""Say what esrec cannot do on an index because of its mapping, in a sentence each for `attach` and `doctor`."""

from collections.abc import Iterator

from esrec.config import Settings
from esrec.engine.fields.mapping import ID_FIELD, KNOWN_TYPES, TEXT
from esrec.engine.fields.schema import Schema
from esrec.engine.stores.articles import without_source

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
    if schema.keeps_source and not schema.analysed_field:
        yield "The text gives no term vectors, so interests are learned from unstemmed words, which is slower."
