"""The searches for one request's candidates. All go through the same filters, and fetch the same lean columns."""

from collections.abc import Collection, Sequence

from esrec.engine.connection import Search
from esrec.engine.fields.schema import Schema
from esrec.engine.queries.clauses import any_of, having, restricted
from esrec.engine.queries.filters import filters_of, with_a_notice
from esrec.engine.queries.words import query_clauses
from esrec.types.article import Json
from esrec.types.identity import NAME_FIELDS, normal_doi
from esrec.types.request import Request

TITLES_CHECKED = 10
ALL_SCORED = {"track_total_hits": True}  # among a few known articles, looking for ones to skip costs more than it saves


class Scope:
    def __init__(
        self, schema: Schema, request: Request, visible: Sequence[Json], banned: Collection[str], columns: Sequence[str]
    ) -> None:
        self._columns = columns
        self._schema = schema
        self._visible = visible
        self._fetch = schema.fetching(columns)
        self._filters = [*visible, *filters_of(schema, request)]
        self._clauses = query_clauses(schema, request.parsed) if request.parsed.has_clauses else []
        self._bans = [having(schema.roles["id"], banned)] if banned else []
        self._bans += [schema.named(request.exclude)] if request.exclude else []
        self._bans += with_a_notice(schema) if request.kind != "search" else []

    def best(self, query: Json, size: int) -> Search:
        return self._search(query, size, self._fetch)

    def ids_of(self, query: Json, size: int) -> Search:
        return self._search(query, size, self._schema.fetching(()))

    def among(self, names: Sequence[str], scoring: Json | None, best: int | None = None) -> Search:
        """The articles with these ids or DOIs. With `best`, only that many, and only such as match `scoring`."""
        schema, dois = self._schema, [name for name in names if name.startswith("10.")]
        clauses = [having(schema.roles["id"], names)]
        clauses += (
            [having(schema.roles["doi"], dois)] if dois and "doi" in self._columns and schema.can_search("doi") else []
        )
        query = {"must" if best else "should": scoring or {"match_none": {}}, "filter": any_of(clauses)}
        return self._search({"bool": query}, best or len(names), self._fetch | ALL_SCORED)

    def evidence(self, query: Json, size: int, columns: Sequence[str]) -> Search:
        """Visible articles that are no candidates themselves, and so need not pass the request's filters."""
        body = {"query": restricted(query, self._visible), "size": size, "track_total_hits": False}
        return Search(self._schema.index, body | self._schema.fetching(columns))

    def scores_for(self, ids: Sequence[str], query: Json) -> Search:
        """Of candidates that are already known."""
        body = {"query": restricted(query, [having(self._schema.roles["id"], ids)]), "size": len(ids)}
        return Search(self._schema.index, body | self._schema.fetching(()) | ALL_SCORED)

    def highest(self, roles: Sequence[str], size: int) -> list[Search]:
        """For each role that can be sorted by, its top articles; with no such role, any articles."""
        fields = [self._schema.roles[role] for role in roles if role in self._columns]
        sorts = [{"sort": [{f.path: {"order": "desc", "unmapped_type": f.type}}]} for f in fields if f.doc_values]
        everything = {"constant_score": {"filter": {"match_all": {}}, "boost": 0}}
        return [self._search(everything, size, self._fetch | sort) for sort in sorts or [{}]]

    def known_as(self, text: str) -> Search:
        """Articles that may have this title, DOI or id. No clause binds: a title's quotes are no syntax."""
        schema, text = self._schema, text.strip()
        query = schema.named([text]) if normal_doi(text) else any_of([schema.named([text]), schema.titled([text])])
        sources = [*(self._fetch["_source"] or ()), *schema.sourcing([*NAME_FIELDS, "title"])["_source"]]
        fetch = {"docvalue_fields": self._fetch["docvalue_fields"], "_source": sources, "track_total_hits": False}
        return Search(
            schema.index, {"query": restricted(query, self._filters, self._bans), "size": TITLES_CHECKED, **fetch}
        )

    def count(self, query: Json, up_to: int) -> Search:
        """Of all visible articles."""
        return Search(
            self._schema.index, {"query": restricted(query, self._visible), "size": 0, "track_total_hits": up_to}
        )

    def _search(self, query: Json, size: int, fetch: Json) -> Search:
        query = restricted(query, [*self._filters, *self._clauses], self._bans)
        return Search(self._schema.index, {"query": query, "size": size, "track_total_hits": False, **fetch})
