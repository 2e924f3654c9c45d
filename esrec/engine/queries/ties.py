"""Queries that score articles by their citations and their authors."""

from collections.abc import Mapping
from heapq import nlargest
from operator import itemgetter

from esrec.engine.fields.schema import Schema
from esrec.engine.queries.clauses import any_of
from esrec.model.json import Json

MOST_CLAUSES = 200


def citing(schema: Schema, weights: Mapping[str, float]) -> Json:
    """Articles that cite these, given by id or DOI. A rarely cited one counts for more."""
    field, heaviest = schema.roles["references"], nlargest(MOST_CLAUSES, weights.items(), key=itemgetter(1))
    return field.within(any_of([{"term": {field.path: {"value": name, "boost": weight}}} for name, weight in heaviest]))


def written_by(schema: Schema, weights: Mapping[str, float]) -> Json:
    """The sum of the weights of an article's authors."""
    return any_of(
        [{"constant_score": {"filter": schema.by_author(name), "boost": weight}} for name, weight in weights.items()]
    )
