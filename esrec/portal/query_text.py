"""The words that a visitor typed, as far as a portal's own search shows them."""

from collections.abc import Iterator
from typing import Any

from esrec.model.request import MAX_QUERY
from esrec.portal.window import PortalSearch

WITH_ONE_QUERY = ("multi_match", "query_string", "simple_query_string", "combined_fields")
WITH_ONE_FIELD = ("match", "match_phrase")
NOT_SCORING = ("filter", "must_not", "negative", "functions")


def typed_words(search: PortalSearch) -> str | None:
    text = search.params.get("q") or next(_texts(search.body.get("query")), None)
    return text if isinstance(text, str) and text.strip() and len(text) <= MAX_QUERY else None


def _texts(query: Any) -> Iterator[Any]:
    if isinstance(query, list | tuple):
        for clause in query:
            yield from _texts(clause)
    for kind, body in query.items() if isinstance(query, dict) else ():
        if kind in WITH_ONE_QUERY and isinstance(body, dict):
            yield body.get("query")
        elif kind in WITH_ONE_FIELD and isinstance(body, dict):
            yield from (value.get("query") if isinstance(value, dict) else value for value in body.values())
        elif kind not in NOT_SCORING:
            yield from _texts(body)
