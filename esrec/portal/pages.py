"""Fetches the hits of one page whole, as the portal's own request would have returned them."""

from collections.abc import Generator, Sequence
from typing import Any

from esrec.engine.fields.mapping import ID_FIELD, Field, values_at
from esrec.engine.queries.clauses import having
from esrec.engine.replies import hits_of
from esrec.portal.steps import GiveUp, Step, checked
from esrec.portal.window import PortalSearch, Window
from esrec.types.article import Json

NOT_IN_A_HIT = ("_version", "_seq_no", "_primary_term", "found")


class Pages:
    def __init__(self) -> None:
        self._gets_work = True  # until the index shows that it is routed, or that its ids are not the engine's

    def fetch(
        self, window: Window, key: Field, lean: Sequence[Json], may_get: bool
    ) -> Generator[Step, Any, list[Json]]:
        """Fetch the page. `lean` holds the page's hits from the window, and `key` tells them apart."""
        if not lean and window.wants_plain_hits:  # otherwise the engine may yet find fault with the request
            return []
        if may_get and self._gets_work and window.wants_plain_hits:
            if hits := (yield from self._get(key, lean)):
                return hits
            self._gets_work = False
        return (yield from self._search(window, key, lean))

    def _get(self, key: Field, lean: Sequence[Json]) -> Generator[Step, Any, list[Json]]:
        """Get the hits by id, which is a third quicker than a second search."""
        ids = [_name(key, hit)[1] for hit in lean]
        reply = yield PortalSearch({"ids": ids}, {"realtime": "false"}, "_mget")
        if reply.status != 200 or len(set(ids)) < len(ids):
            return []
        hits = []
        for id, hit, document in zip(ids, lean, reply.body["docs"], strict=True):
            stated = [id] if key is ID_FIELD else list(map(str, values_at(document.get("_source"), key.source)))
            if not document.get("found") or stated != [id] or "_routing" in document:
                return []
            hits.append(
                {name: value for name, value in (hit | document).items() if name not in (*NOT_IN_A_HIT, "fields")}
            )
        return hits

    def _search(self, window: Window, key: Field, lean: Sequence[Json]) -> Generator[Step, Any, list[Json]]:
        wanted = [_name(key, hit) for hit in lean]
        only = having(key, [id for _, id in wanted])
        reply = checked((yield window.page_request(only, len(lean), None if key is ID_FIELD else key.path)))
        whole = {_name(key, hit): hit for hit in hits_of(reply.body)}
        if len(whole) != len(hits_of(reply.body)) or not whole.keys() >= set(wanted):
            raise GiveUp("changed", "the hits changed meanwhile, or their ids are not unique")
        for hit in whole.values() if key is not ID_FIELD else ():
            del hit["fields"][key.path]
            if not hit["fields"]:
                del hit["fields"]
        return [whole[name] for name in wanted]


def _name(key: Field, hit: Json) -> tuple[str, str]:
    return hit["_index"], str(hit["_id"] if key is ID_FIELD else hit["fields"][key.path][0])
