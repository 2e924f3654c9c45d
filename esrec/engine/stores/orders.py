"""Remember the order behind a list's first page for an hour, so that its later pages neither repeat nor skip a hit.

Any process may serve the next page, so each order is also written to the engine, a moment later.
"""

import time
from contextlib import suppress

from esrec.config import Settings
from esrec.engine.background import Outbox
from esrec.engine.cache import SizedCache
from esrec.engine.connection import Connection
from esrec.engine.indices import alias_of, put_creating
from esrec.engine.stores.profiles import ProfileStore
from esrec.errors import EsrecError
from esrec.types.article import Json
from esrec.types.result import ListOrder

LIFE_SECONDS = 3600
FLUSH_SECONDS = 0.25
REPEAT_SECONDS = 10  # within which the same order is not written again
EXPIRY_EVERY_SECONDS = 600
REMEMBERED_IDS = 200_000

# All of this process's stores share it.
_remembered = SizedCache[ListOrder](REMEMBERED_IDS, lambda order: 20 + len(order.ids))


class OrderStore:
    def __init__(self, connection: Connection, settings: Settings, profiles: ProfileStore) -> None:
        self._impatient = connection
        self._connection = connection.with_retries()  # nobody is waiting for a write
        self._settings = settings
        self._profiles = profiles
        self._alias = alias_of("orders", settings.index)
        self.outbox = Outbox(self._write, "orders of lists", FLUSH_SECONDS)
        self._next_expiry = 0.0

    def keep(self, key: str, order: ListOrder) -> None:
        last = self.in_memory(key)
        if not last or order.time - last.time > REPEAT_SECONDS or last._replace(time=order.time) != order:
            _remembered.put(self._alias + key, order)
            self.outbox.add((key, order))

    def in_memory(self, key: str) -> ListOrder | None:
        return _latest(_remembered.get(self._alias + key))

    def get(self, key: str) -> ListOrder | None:
        """Return the latest order of a list. Another process may have shown its first page again since this one did."""
        stored = None
        with suppress(EsrecError):  # the page matters more than its order
            for document in self._impatient.documents_if_any(self._alias, [key]).values():
                stored = _order_from(document["_source"])
        return _latest(stored, self.in_memory(key))

    def erase(self, user: str) -> None:
        _remembered.drop_where(lambda order: order.user == user)
        self._connection.delete_matching(self._alias, {"term": {"user": user}})

    def _write(self, batch: list[tuple[str, ListOrder]]) -> None:
        orders = dict(batch)
        with suppress(EsrecError):  # as with credentials that may only read. This process still has them in memory
            put_creating(self._connection, self._settings, "orders", {k: _document(o) for k, o in orders.items()})
            erasures = self._profiles.erasures({order.user for order in orders.values() if order.user})
            self._connection.delete(self._alias, [k for k, o in orders.items() if erasures.undo(o.user, o.time)])
            if (now := time.time()) >= self._next_expiry:
                self._next_expiry = now + EXPIRY_EVERY_SECONDS
                self._connection.delete_matching(self._alias, {"range": {"time": {"lt": now - LIFE_SECONDS}}})


def _latest(*orders: ListOrder | None) -> ListOrder | None:
    alive = [order for order in orders if order and order.time > time.time() - LIFE_SECONDS]
    return max(alive, key=lambda order: order.time, default=None)


def _document(order: ListOrder) -> Json:
    """Make an order's document. Its lists are packed into strings, which the engine need not take apart."""
    return {
        "user": order.user,
        "time": order.time,
        "ids": "\n".join(order.ids),
        "engine_ranks": " ".join(map(str, order.engine_ranks)),
        "experiment": order.experiment,
        "teams": "".join(map(str, order.teams)),
    }


def _order_from(stored: Json) -> ListOrder:
    return ListOrder(
        stored["user"],
        stored["time"],
        ids=stored["ids"].split("\n") if stored["ids"] else (),
        engine_ranks=list(map(int, stored["engine_ranks"].split())),
        experiment=stored["experiment"],
        teams=list(map(int, stored["teams"])),
    )
