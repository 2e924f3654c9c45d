"""Re-ranks one search. It yields what it needs sent or awaited, so sync and async callers share this one copy."""

import logging
import time
from collections import Counter
from collections.abc import Generator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from esrec.config import Settings
from esrec.context import Context
from esrec.engine.connection import Connection
from esrec.engine.fields.mapping import ID_FIELD
from esrec.engine.replies import hits_of
from esrec.engine.stores.bundle import Stores
from esrec.engine.transport import Send
from esrec.errors import EsrecError, InvalidRequest
from esrec.pipeline.arrange import Ranked
from esrec.pipeline.experimenting import log_shown
from esrec.pipeline.explain import explain
from esrec.pipeline.notes import notes_on
from esrec.pipeline.retrieve import of_portals_hits
from esrec.pipeline.stages import Pipeline
from esrec.pipeline.stopwatch import Stopwatch
from esrec.portal.pages import Pages
from esrec.portal.steps import ORIGINAL, Breaker, Budget, GiveUp, Outcome, Reply, Step, Steps, Wait, checked
from esrec.portal.window import PassThrough, PortalSearch, Window, typed_words
from esrec.readers.syncing import ProfileSync
from esrec.types.article import Json
from esrec.types.auvector import StatedWeights
from esrec.types.experiment import new_request_id
from esrec.types.profile import NOBODY
from esrec.types.request import Request

WARM_UP_SECONDS = 3

log = logging.getLogger("esrec")


@dataclass
class Visitor:
    """Whom to rank for. The searches of one `_msearch` share it, and so share one look-up."""

    user: str | None = None
    weights: StatedWeights | None = None
    explain: bool = False
    visit: str | None = None  # names an anonymous visitor, who is re-ranked for only in an experiment
    context: "Future[Context] | None" = None


class Reranker:
    def __init__(self, send: Send, settings: Settings) -> None:
        """`send` is for esrec's own look-ups. They are not retried: the portal is waiting."""
        self.settings = settings
        self._stores = Stores.of(Connection(send, retries=0), settings)
        self.catalog, self.impressions = self._stores.catalog, self._stores.impressions
        self._pipeline = Pipeline(self._stores)
        self._sync = ProfileSync(self._stores)
        self._threads = ThreadPoolExecutor(16, "esrec")
        self._breaker = Breaker()
        self._pages = Pages()
        self._warming = self._threads.submit(self._context, Visitor(weights="content"))
        self._warm_by = time.monotonic() + WARM_UP_SECONDS
        self.counts: Counter[str] = Counter()

    def warm_up(self) -> Wait:
        """The first statistics may take longer than one search's budget."""
        return Wait(self._warming, max(self._warm_by - time.monotonic(), 0))

    def steps(self, index: str, search: PortalSearch, visitor: Visitor, alone: bool = True) -> Steps:
        """A search that is not `alone` is part of an `_msearch`, which can carry nothing but searches."""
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
        description = self.catalog.description.current
        if not set(index.split(",")) <= {self.settings.index, *(description.schema.indices if description else ())}:
            raise PassThrough(f"it is not a search of '{self.settings.index}'")

    def _rerank(self, window: Window, visitor: Visitor, alone: bool, watch: Stopwatch) -> Steps:
        if not self._warming.done():
            yield self.warm_up()
        budget = Budget(self._threads, self.settings.budget_ms)
        context = _of_window((yield from self._context_within(budget, visitor)), window)
        if not (visitor.user or context.enrolment) and visitor.weights is None:
            raise PassThrough("it names no reader or weights, and no experiment is running")
        window = window.on_replicas_of(context.preference)
        watch.lap("profile")

        schema = context.schema
        key = schema.roles["id"] if schema.roles["id"].doc_values and not window.needs_engine_ids else ID_FIELD
        reply = checked((yield window.request(schema.fetching(context.columns, engine_ids=key is ID_FIELD))))
        hits = hits_of(reply.body)
        scores = window.scores(hits)
        watch.lap("retrieve")

        rank = partial(self._ranked, context, window, hits[: window.t])
        ranked = (yield from budget.spend_on(rank)) if visitor.user else rank()  # weights alone need no look-up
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
        request = new_request_id()
        log_shown(ranked, request, rows, window.start + 1)
        details = _explanation(ranked, rows, whole, window.start) if visitor.explain else {}
        return Outcome(reply, {"reranked": True, "request": request, **details})

    def _ranked(self, context: Context, window: Window, hits: Sequence[Json]) -> Ranked:
        words, tiers = np.array(window.scores(hits)), window.tiers(hits)
        return self._pipeline.rank(context, replace(of_portals_hits(context, hits), words=words, tiers=tiers))

    def _context_within(self, budget: Budget, visitor: Visitor) -> Generator[Step, Any, Context]:
        if visitor.user is None and visitor.visit is None and self._stores.are_cached:
            return self._context(visitor)  # it needs no request
        visitor.context = visitor.context or budget.start(partial(self._context, visitor))
        return (yield from budget.wait_for(visitor.context))

    def _context(self, visitor: Visitor) -> Context:
        request = Request(k=1, t=self.settings.t, user=visitor.user, weights=visitor.weights, visitor=visitor.visit)
        profile, tuned = self._sync.current(visitor.user) if visitor.user else (NOBODY, None)
        return self._pipeline.enrolled(self._pipeline.context(request, profile, tuned, is_portals=True))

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


def _of_window(context: Context, window: Window) -> Context:
    """With the words that were typed, and whether the page is the first."""
    if not (context.request.user or context.enrolment):
        return context
    return replace(
        context, request=replace(context.request, query=typed_words(window.search), page=1 + bool(window.start))
    )


def _explanation(ranked: Ranked, rows: list[int], whole: Sequence[Json], start: int) -> Json:
    """`whole` holds the page's hits, which may have any part of their source."""
    ids, schema = ranked.candidates.ids, ranked.context.schema
    articles = {ids[row]: schema.article({"_source": {}} | hit) for row, hit in zip(rows, whole, strict=False)}
    hits = explain(ranked, rows, start + 1, articles)
    weighting = ranked.context.weighting
    return {
        "weights": weighting.weights,
        "weights_source": weighting.source,
        "v": weighting.v,
        "notes": notes_on(ranked),
        "hits": [{key: value for key, value in asdict(hit).items() if key not in ("title", "article")} for hit in hits],
    }
