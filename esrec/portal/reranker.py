"""Re-rank one search. The code yields what it needs sent or awaited, so sync and async callers share one copy."""

import logging
import time
import traceback
from collections import Counter
from collections.abc import Generator, Hashable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from esrec.config import Settings
from esrec.engine.connection import Connection
from esrec.engine.fields.mapping import ID_FIELD
from esrec.engine.fields.schema import VERSIONED, Schema, versions_of
from esrec.engine.replies import hits_of
from esrec.engine.stores.bundle import Stores
from esrec.engine.transport import Send
from esrec.errors import EsrecError, InvalidRequest
from esrec.pipeline import Pipeline, Stopwatch, order_of
from esrec.portal.pages import Pages
from esrec.portal.steps import ORIGINAL, Breaker, Budget, GiveUp, Outcome, Reply, Step, Steps, Wait, checked
from esrec.portal.window import PassThrough, PortalSearch, Window, typed_words
from esrec.ranking.explain import hits_on, notes_on
from esrec.ranking.plan import NOBODY, Candidates, Page, Reader
from esrec.ranking.rank import Ranked
from esrec.readers.cache import MOST_LAG_SECONDS, POLL_SECONDS
from esrec.scenarios import PORTAL_PERSONAL, PORTAL_SEARCH
from esrec.threads import after_fork
from esrec.types.article import Json
from esrec.types.auvector import StatedWeights
from esrec.types.request import Request
from esrec.types.result import ListOrder
from esrec.types.vectors import key_of

WARM_UP_SECONDS = 3

log = logging.getLogger("esrec")


@dataclass
class Visitor:
    """Says whom to rank for. The searches of one `_msearch` share it, and so load their reader once."""

    user: str | None = None
    weights: StatedWeights | None = None
    explain: bool = False
    visit: str | None = None  # names an anonymous visitor, who is re-ranked for only in an experiment
    loading: "Future[Reader] | None" = None


@dataclass
class _Walk:
    """Holds what is known of the list that a search asks for a page of."""

    window: Window
    key: str
    order: ListOrder | None  # behind its first page, if this is a later one


class Reranker:
    def __init__(self, send: Send, settings: Settings) -> None:
        """Take the means to send esrec's own requests. They are not retried, because the portal is waiting."""
        self.settings = settings
        self._stores = Stores.of(Connection(send, retries=0), settings)
        self.catalog = self._stores.catalog
        self.pipeline = Pipeline(self._stores)
        self._make_threads()
        after_fork(self, Reranker._make_threads)
        self._breaker = Breaker()
        self._pages = Pages()
        self._warming = self._threads.submit(self._stores.load_caches)
        self._warm_by = time.monotonic() + WARM_UP_SECONDS
        self.counts: Counter[str] = Counter()

    def warm_up(self) -> Wait:
        """Wait for the first statistics, which may take longer than one search's budget."""
        return Wait(self._warming, max(self._warm_by - time.monotonic(), 0))

    def steps(self, index: str, search: PortalSearch, visitor: Visitor, alone: bool = True) -> Steps:
        """Re-rank a search. One that is not `alone` is part of an `_msearch`, which can carry nothing but searches."""
        watch, walk = Stopwatch(), None
        try:
            if not visitor.user and not visitor.visit and visitor.weights is None:
                raise PassThrough("it names no reader or weights")
            window = Window.of(search, self.settings.t).on_replicas_of(f"esrec-{key_of(visitor.user or '') % 4096}")
            self._check_index(index)
            key = window.list_key(index, visitor.user, visitor.visit, visitor.weights)
            walk = _Walk(window, key, self._stores.orders.in_memory(key) if window.start else None)
            if not self._breaker.allows():
                raise GiveUp("paused", "esrec is pausing after repeated failures")
            outcome = yield from self._rerank(walk, visitor, alone, watch)
            self._breaker.succeeded()
        except PassThrough as reason:
            outcome = Outcome((yield ORIGINAL), {"reranked": False, "reason": str(reason)})
        except Exception as error:  # whatever went wrong, the portal gets its hits
            outcome = yield from self._fall_back(error, walk, visitor)
        self.counts["reranked" if outcome.report["reranked"] else "fallbacks" if outcome.fallback else "passed"] += 1
        has_something_to_say = visitor.explain or outcome.report["reranked"]
        if has_something_to_say and outcome.reply.status == 200 and isinstance(outcome.reply.body, dict):
            outcome.reply.body["esrec"], outcome.is_changed = outcome.report, True
        outcome.seconds = watch.seconds
        return outcome

    def finish(self) -> None:
        """Write all that is queued, as must be done before the client is closed."""
        self._stores.background.wait()
        for outbox in (self._stores.impressions.outbox, self._stores.orders.outbox):
            outbox.try_to_flush()

    def _make_threads(self) -> None:
        self._threads = ThreadPoolExecutor(16, "esrec")

    def _check_index(self, index: str) -> None:
        metadata = self.catalog.metadata.current
        if not set(index.split(",")) <= {self.settings.index, *(metadata.schema.indices if metadata else ())}:
            raise PassThrough(f"it is not a search of '{self.settings.index}'")

    def _rerank(self, walk: _Walk, visitor: Visitor, alone: bool, watch: Stopwatch) -> Steps:
        """Send the window, rank it from memory, and fetch the page. Only what is not in memory costs more."""
        pipeline, budget, window = self.pipeline, Budget(self._threads, self.settings.budget_ms), walk.window
        if window.start:
            walk.order = yield from budget.spend_on(partial(self._stores.orders.get, walk.key))
        if walk.order and not walk.order.ids:
            raise PassThrough("the list's first page had the engine's own order")
        if not self._warming.done():
            yield self.warm_up()
        if not self._stores.are_cached:
            yield from budget.spend_on(self._stores.load_caches)
        request = self._request(visitor, window)
        reader = self._reader_in_memory(visitor, budget)
        features = pipeline.features.view()
        watch.lap("profile")

        schema = features.schema
        key = schema.roles["id"] if schema.roles["id"].doc_values and not window.needs_engine_ids else ID_FIELD
        lean = schema.fetching((), engine_ids=True) | VERSIONED if key is ID_FIELD else schema.lean
        reply = checked((yield window.request(lean)))
        hits = hits_of(reply.body)
        window, ranked_hits = window.at_cursor(hits), hits[: window.t]
        ids, versions = schema.ids(ranked_hits), versions_of(ranked_hits)
        if (alvectors := features.cached(ids, versions)) is None:
            alvectors = yield from budget.spend_on(partial(features.load, ids, versions))
        if visitor.loading:
            reader = yield from budget.wait_for(visitor.loading)
        watch.lap("retrieve")

        scenario = PORTAL_PERSONAL if reader.is_known else PORTAL_SEARCH
        plan, enrolment = pipeline.enrolled(pipeline.plan(request, reader, features, portals=scenario), reader)
        candidates = Candidates(np.array(window.scores(ranked_hits), float), is_portals=True)
        ranked = pipeline.rank(plan, enrolment, reader, candidates, features.as_arrays(alvectors))
        order = walk.order or order_of(ranked, enrolment)._replace(engine_ranks=ranked.order)
        page = window.page_in(hits, _rows_in(order.ids, ids) if walk.order else ranked.order)
        watch.lap("rank")

        may_get = alone and len(schema.indices) == 1
        whole = yield from self._pages.fetch(window, key, [hits[row] for row in page], may_get)
        window.show(reply.body, whole, window.scores_of_places(hits))
        watch.lap("fetch")
        if not walk.order and len(hits) > window.end:
            self._stores.orders.keep(walk.key, order)
        rows = [row for row in page if row < window.t]
        request_id = pipeline.log_shown(ranked, order, rows, window.start + 1)
        details = _explanation(ranked, schema, rows, whole, window.start) if visitor.explain else {}
        return Outcome(reply, {"reranked": True, "request": request_id, **details})

    def _request(self, visitor: Visitor, window: Window) -> Request:
        """Describe the search, or refuse it, before anything is sent."""
        is_by_weights = visitor.weights is not None
        if not (visitor.user or is_by_weights or self._stores.experiments.running):
            raise PassThrough("it names no reader or weights, and no experiment is running")
        return Request(
            k=1,
            t=self.settings.t,
            query=typed_words(window.search) if visitor.user or not is_by_weights else None,
            user=visitor.user,
            weights=self.pipeline.weigher.parse(visitor.weights) if visitor.weights is not None else None,
            visitor=visitor.visit,
        )

    def _reader_in_memory(self, visitor: Visitor, budget: Budget) -> Reader:
        """Return the reader if they are at hand and current. Otherwise they load while the engine searches."""
        readers, user = self.pipeline.readers, visitor.user
        reader = readers.get(user) if user else NOBODY
        if reader and readers.lag < MOST_LAG_SECONDS:
            if readers.lag >= POLL_SECONDS:
                self._stores.background.submit("poll", self._catch_up)
            return reader

        def current() -> Reader:
            if readers.lag >= MOST_LAG_SECONDS:
                self._catch_up()
                self._stores.load_caches()
            return (readers.get(user) or readers.load(user)) if user else NOBODY

        visitor.loading = visitor.loading or budget.start(current)
        return NOBODY

    def _catch_up(self) -> None:
        self._stores.connection.run(self.pipeline.readers.catch_up())

    def _fall_back(self, error: Exception, walk: _Walk | None, visitor: Visitor) -> Steps:
        """Serve a page without ranking: in the order of the list's earlier pages, or else in the engine's own."""
        kind, reason = _kind_of_failure(error), _cause_of(error)
        in_earlier_order = (yield from _in_earlier_order(walk.window, walk.order)) if walk and walk.order else None
        reply = in_earlier_order or (yield ORIGINAL)
        if kind == "engine" and 400 <= reply.status < 500 and reply.status != 429:
            return Outcome(reply, {"reranked": False, "reason": "the engine refused the search"})
        if walk and not walk.order and kind != "invalid" and reply.status == 200:
            self._stores.orders.keep(walk.key, ListOrder(visitor.user, time.time()))
        if kind != "paused":
            log.warning("Served %s: %s", "an earlier order" if in_earlier_order else "the engine's own order", reason)
        if kind in ("engine", "budget", "error"):
            self._breaker.failed()
        return Outcome(reply, {"reranked": False, "reason": reason}, kind, is_changed=bool(in_earlier_order))


def _in_earlier_order(window: Window, order: ListOrder) -> Generator[Step, Any, Reply | None]:
    """Cut the page from the portal's own hits, by where the engine had them for the list's first page."""
    if not order.ids:
        return None
    reply: Reply = yield window.whole_request()
    if reply.status != 200:
        return None
    hits = hits_of(reply.body)
    with suppress(PassThrough):
        window = window.at_cursor(hits)
        page = window.page_in(hits, _rows_in(order.engine_ranks, range(min(len(hits), window.t))))
        window.show(reply.body, [hits[row] for row in page], window.scores_of_places(hits))
        return reply
    return None


def _rows_in(earlier: Sequence[Hashable], present: Sequence[Hashable]) -> list[int]:
    """Order the present hits as they were earlier. New ones take the places of any that are gone, or come last."""
    row_of = {hit: row for row, hit in enumerate(present)}
    places = [row_of.pop(hit, None) for hit in earlier]
    new = iter(sorted(set(range(len(present))).difference(places)))
    filled = [next(new, None) if row is None else row for row in places]
    return [row for row in (*filled, *new) if row is not None]


def _cause_of(error: Exception) -> str:
    """Say why esrec gave up. The message of an unexpected error may quote the query, so only its place is given."""
    if isinstance(error, GiveUp | EsrecError):
        return str(error)
    frame = traceback.extract_tb(error.__traceback__)[-1]
    return f"esrec failed ({type(error).__name__} in {frame.name}, {Path(frame.filename).name}:{frame.lineno})"


def _kind_of_failure(error: Exception) -> str:
    if isinstance(error, GiveUp):
        return error.kind
    return "invalid" if isinstance(error, InvalidRequest) else "error"


def _explanation(ranked: Ranked, schema: Schema, rows: list[int], whole: Sequence[Json], start: int) -> Json:
    """Explain the page, whose `whole` hits may have any part of their source."""
    ids, weighting = ranked.case.features.ids, ranked.weighting
    articles = {ids[row]: schema.article({"_source": {}} | hit) for row, hit in zip(rows, whole, strict=False)}
    hits = hits_on(ranked, rows, start + 1, Page(articles, {}))
    return {
        "weights": weighting.weights,
        "weights_source": weighting.source,
        "v": weighting.v,
        "notes": notes_on(ranked),
        "hits": [{key: value for key, value in asdict(hit).items() if key not in ("title", "article")} for hit in hits],
    }
