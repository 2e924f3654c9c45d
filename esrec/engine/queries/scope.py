"""Build the searches for one request's candidates. All go through the same filters, and fetch just ids."""

from collections.abc import Collection, Sequence

from esrec.engine.connection import Search
from esrec.engine.fields.schema import Schema
from esrec.engine.queries.clauses import any_of, having, restricted, scoring
from esrec.engine.queries.conditions import filters_for
from esrec.engine.queries.filters import filters_of, with_a_notice
from esrec.types.article import Json
from esrec.types.request import Request

TITLES_CHECKED = 10
NAMED = 1e6
ALL_SCORED = {"track_total_hits": True}  # among a few known articles, looking for ones to skip costs more than it saves


class Scope:
    def __init__(
        self,
        schema: Schema,
        request: Request,
        visible: Sequence[Json],
        banned: Collection[str],
        with_notices: bool,
        mutes: Sequence[Json] = (),
    ) -> None:
        self._schema = schema
        self._visible = visible
        self._filters = [*visible, *filters_of(schema, request), *mutes]
        self._clauses = filters_for(schema, request.parsed.conditions)
        self._bans = [schema.identified(banned)] if banned else []
        self._bans += [schema.named(request.exclude)] if request.exclude else []
        self._bans += [] if with_notices else with_a_notice(schema)

    def best(self, query: Json, size: int, **more: object) -> Search:
        return self._search(restricted(query, [*self._filters, *self._clauses], self._bans), size, **more)

    def among(self, names: Sequence[str], words: Json | None, best: int | None = None) -> Search:
        """Find the articles with these ids or DOIs. With `best`, find only that many, which must match `words`."""
        schema, dois = self._schema, [name for name in names if name.startswith("10.")]
        query, other_names = schema.identified(names), ["work"] if schema.has_works else []
        if dois and schema.can_search("doi"):
            query = any_of([query, having(schema.roles["doi"], dois)])
            other_names.append("doi")
        fetch = {"stored_fields": [], **schema.fetching(other_names)} if other_names else {}
        scored = {"must" if best else "should": words} if words else {}
        return self.best({"bool": {"filter": query, **scored}}, best or len(names), **fetch, **ALL_SCORED)

    def evidence(self, query: Json, size: int) -> Search:
        """Find visible articles that are no candidates themselves, and so need not pass the request's filters."""
        return self._search(restricted(query, self._visible), size)

    def highest(self, roles: Sequence[str], size: int) -> list[Search]:
        """Find the top articles by each role that can be sorted by. With no such role, find any articles."""
        fields = [self._schema.roles[role] for role in roles if role in self._schema.roles]
        sorts = [{"sort": [{f.path: {"order": "desc", "unmapped_type": f.type}}]} for f in fields if f.doc_values]
        return [self.best({"match_all": {}}, size, **sort) for sort in sorts or [{}]]

    def known_as(self, request: Request) -> Search:
        """Find the articles that the query names, which score `NAMED` or more, and those that may have it as a title.

        No condition binds, because a title's quotes are no syntax.
        """
        schema, text = self._schema, (request.query or "").strip()
        naming = [schema.named([text, *request.dois])]
        naming += [having(field, request.identifiers) for field in schema.searchable("identifiers")]
        named = scoring(any_of(naming), NAMED)
        query = named if request.identifier else any_of([named, schema.titled([text])])
        return self._search(restricted(query, self._filters, self._bans), TITLES_CHECKED)

    def count(self, query: Json, up_to: int) -> Search:
        """Count among all visible articles."""
        return self._search(restricted(query, self._visible), 0, track_total_hits=up_to)

    def _search(self, query: Json, size: int, **more: object) -> Search:
        body = {"query": query, "size": size, "track_total_hits": False, **self._schema.lean, **more}
        return Search(self._schema.index, body)
