"""Queries that score articles by their citations and their authors."""

from collections.abc import Mapping
from heapq import nlargest
from operator import itemgetter

from esrec.engine.fields.schema import Schema
from esrec.engine.queries.clauses import any_of, holding
from esrec.types.article import Json

MOST_CLAUSES = 200


def citing(schema: Schema, weights: Mapping[str, float]) -> Json:
    """Articles that cite these, given by id or DOI."""
    field, heaviest = schema.roles["references"], nlargest(MOST_CLAUSES, weights.items(), key=itemgetter(1))
    return field.within(holding(field.path, heaviest))


def written_by(schema: Schema, weights: Mapping[str, float]) -> Json:
    """The sum of the weights of an article's authors."""
    return any_of(
        [{"constant_score": {"filter": schema.by_author(name), "boost": weight}} for name, weight in weights.items()]
    )
