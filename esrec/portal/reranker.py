"""Re-ranks one search. It yields what it needs sent or awaited, so sync and async callers share this one copy."""

import logging
import time
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import asdict, dataclass
from functools import partial

import numpy as np

from esrec.config import Settings
from esrec.engine.connection import Connection
from esrec.engine.fields.mapping import ID_FIELD
from esrec.engine.fields.schema import VERSIONED, Schema, versions_of
from esrec.engine.replies import hits_of
from esrec.engine.stores.bundle import Stores
from esrec.engine.transport import Send
from esrec.errors import EsrecError, InvalidRequest
from esrec.pipeline import Pipeline, Stopwatch
from esrec.portal.pages import Pages
from esrec.portal.steps import ORIGINAL, Breaker, Budget, GiveUp, Outcome, Reply, Steps, Wait, checked
from esrec.portal.window import PassThrough, PortalSearch, Window, typed_words
from esrec.ranking.explain import hits_on, notes_on
from esrec.ranking.plan import NOBODY, Candidates, Page, Reader
from esrec.ranking.rank import Ranked
from esrec.readers.cache import MOST_LAG_SECONDS, POLL_SECONDS
from esrec.scenarios import PORTAL_PERSONAL, PORTAL_SEARCH
from esrec.types.article import Json
from esrec.types.auvector import StatedWeights
from esrec.types.request import Request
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


class Reranker:
    def __init__(self, send: Send, settings: Settings) -> None:
        """Take the means to send esrec's own requests. They are not retried, because the portal is waiting."""
        self.settings = settings
        self._stores = Stores.of(Connection(send, retries=0), settings)
        self.catalog, self.impressions = self._stores.catalog, self._stores.impressions
        self.pipeline = Pipeline(self._stores)
        self._threads = ThreadPoolExecutor(16, "esrec")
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
        watch = Stopwatch()
        try:
            if not visitor.user and not visitor.visit and visitor.weights is None:
                raise PassThrough("it names no reader or weights")
            window = Window.of(search, self.settings.t)
            self._check_index(index)
            if not self._breaker.allows():
                raise GiveUp("paused", "esrec is pausing after repeated failures")
            outcome = yield from self._rerank(window, visitor, alone, watch)
            self._breaker.succeeded()
        except PassThrough as reason:
            outcome = Outcome((yield ORIGINAL), {"reranked": False, "reason": str(reason)})
        except Exception as error:  # whatever went wrong, the portal gets its hits
            outcome = self._fallen_back(error, (yield ORIGINAL))
        self.counts["reranked" if outcome.report["reranked"] else "fallbacks" if outcome.fallback else "passed"] += 1
        has_something_to_say = visitor.explain or outcome.report["reranked"]
        if has_something_to_say and outcome.reply.status == 200 and isinstance(outcome.reply.body, dict):
            outcome.reply.body["esrec"] = outcome.report
        outcome.seconds = watch.seconds
        return outcome

    def _check_index(self, index: str) -> None:
        metadata = self.catalog.metadata.current
        if not set(index.split(",")) <= {self.settings.index, *(metadata.schema.indices if metadata else ())}:
            raise PassThrough(f"it is not a search of '{self.settings.index}'")

    def _rerank(self, window: Window, visitor: Visitor, alone: bool, watch: Stopwatch) -> Steps:
        """Send the window, rank it from memory, and fetch the page. Only what is not in memory costs more."""
        pipeline, budget = self.pipeline, Budget(self._threads, self.settings.budget_ms)
        if not self._warming.done():
            yield self.warm_up()
        if not self._stores.are_cached:
            yield from budget.spend_on(self._stores.load_caches)
        request = self._request(visitor, window)
        reader = self._reader_in_memory(visitor, budget)
        features = pipeline.features.view()
        watch.lap("profile")

        schema, window = features.schema, window.on_replicas_of(f"esrec-{key_of(request.user or '') % 4096}")
        key = schema.roles["id"] if schema.roles["id"].doc_values and not window.needs_engine_ids else ID_FIELD
        lean = schema.fetching((), engine_ids=True) | VERSIONED if key is ID_FIELD else schema.lean
        reply = checked((yield window.request(lean)))
        hits = hits_of(reply.body)
        scores, ranked_hits = window.scores(hits), hits[: window.t]
        ids, versions = schema.ids(ranked_hits), versions_of(ranked_hits)
        if (alvectors := features.cached(ids, versions)) is None:
            alvectors = yield from budget.spend_on(partial(features.load, ids, versions))
        if visitor.loading:
            reader = yield from budget.wait_for(visitor.loading)
        watch.lap("retrieve")

        scenario = PORTAL_PERSONAL if reader.is_known else PORTAL_SEARCH
        plan, enrolment = pipeline.enrolled(pipeline.plan(request, reader, features, portals=scenario), reader)
        candidates = Candidates(np.array(scores[: window.t], float), tiers=window.tiers(ranked_hits), is_portals=True)
        rank = partial(pipeline.rank, plan, enrolment, reader, candidates, features.as_arrays(alvectors))
        ranked = (yield from budget.spend_on(rank)) if enrolment and window.start else rank()
        page = window.arrange(hits, ranked.order, scores)[window.start : window.end]
        watch.lap("rank")

        may_get = alone and len(schema.indices) == 1
        whole = yield from self._pages.fetch(window, key, [hits[row] for row in page], may_get)
        found = reply.body["hits"]
        found["hits"] = list(map(window.rescored, whole, scores[window.start :]))
        if found.get("max_score") is not None:
            found["max_score"] = max([found["max_score"], *scores])
        watch.lap("fetch")
        rows = [row for row in page if row < window.t]
        request_id = pipeline.log_shown(ranked, enrolment, rows, window.start + 1)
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
            page=2 if window.start else 1,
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

    def _fallen_back(self, error: Exception, reply: Reply) -> Outcome:
        kind = _kind_of_failure(error)
        # Only esrec's own messages are known to hold no query text.
        reason = str(error) if isinstance(error, GiveUp | EsrecError) else f"esrec failed ({type(error).__name__})"
        if kind == "engine" and 400 <= reply.status < 500 and reply.status != 429:
            return Outcome(reply, {"reranked": False, "reason": "the engine refused the search"})
        if kind != "paused":
            log.warning("Served the engine's own order: %s", reason)
        if kind in ("engine", "budget", "error"):
            self._breaker.failed()
        return Outcome(reply, {"reranked": False, "reason": reason}, kind)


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
