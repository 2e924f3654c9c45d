"""Fetch the hits of one page whole, as the portal's own request would have returned them."""

import time
from collections.abc import Generator, Sequence
from typing import Any

from esrec.engine.fields.mapping import ID_FIELD, Field, values_at
from esrec.engine.queries.clauses import having
from esrec.engine.replies import BUSY, hits_of, status_of
from esrec.portal.steps import GiveUp, Reply, Step, checked
from esrec.portal.window import PortalSearch, Window
from esrec.types.article import Json

NOT_IN_A_HIT = ("_version", "_seq_no", "_primary_term", "found", "fields")
SECONDS_BETWEEN_GETS = 60


class Pages:
    def __init__(self) -> None:
        self._next_get = 0.0  # gets fail where the index is routed, or its ids are not the engine's

    def fetch(
        self, window: Window, key: Field, lean: Sequence[Json], may_get: bool
    ) -> Generator[Step, Any, list[Json]]:
        """Fetch the page. `lean` holds the page's hits from the window, and `key` tells them apart."""
        if not lean and window.wants_plain_hits:  # otherwise the engine may yet find fault with the request
            return []
        if may_get and window.wants_plain_hits and time.monotonic() >= self._next_get:
            ids = [_name(key, hit)[1] for hit in lean]
            reply = yield PortalSearch({"ids": ids}, {"realtime": "false"}, "_mget")  # a third quicker than a search
            if hits := _hits_from(reply, key, lean):
                return hits
            if not _is_passing(reply):
                self._next_get = time.monotonic() + SECONDS_BETWEEN_GETS
        return (yield from self._search(window, key, lean))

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


def _hits_from(reply: Reply, key: Field, lean: Sequence[Json]) -> list[Json]:
    """Make hits of the reply to a multi-get, or none unless it has exactly the page's records."""
    ids = [_name(key, hit)[1] for hit in lean]
    if reply.status != 200 or len(set(ids)) < len(ids):
        return []
    hits = []
    for id, hit, document in zip(ids, lean, reply.body["docs"], strict=True):
        stated = [id] if key is ID_FIELD else list(map(str, values_at(document.get("_source"), key.source)))
        if not document.get("found") or stated != [id] or "_routing" in document:
            return []
        hits.append({name: value for name, value in (hit | document).items() if name not in NOT_IN_A_HIT})
    return hits


def _is_passing(reply: Reply) -> bool:
    """Tell whether a multi-get failed only because the engine was busy."""
    if reply.status != 200:
        return reply.status in BUSY
    return any(status_of(document["error"]) in BUSY for document in reply.body["docs"] if "error" in document)


def _name(key: Field, hit: Json) -> tuple[str, str]:
    return hit["_index"], str(hit["_id"] if key is ID_FIELD else hit["fields"][key.path][0])
