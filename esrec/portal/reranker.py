"""Re-ranks one search. It yields what it needs sent or awaited, so sync and async callers share this one copy."""

import logging
import time
from collections import Counter
from collections.abc import Generator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import asdict, dataclass
from typing import Any

from esrec.config import Settings
from esrec.engine.catalog import Catalog
from esrec.engine.connection import Connection, hits_of, is_partial
from esrec.engine.mapping import ID_FIELD
from esrec.engine.profiles import ProfileStore, shelves_of
from esrec.engine.transport import Send
from esrec.errors import EsrecError, InvalidRequest
from esrec.model import Json, check_id
from esrec.portal.breaker import Breaker
from esrec.portal.pages import Pages
from esrec.portal.steps import ORIGINAL, GiveUp, Outcome, Reply, Step, Steps, Wait, checked
from esrec.portal.window import PassThrough, Search, Window
from esrec.ranker import Plan, Ranker
from esrec.ranking.pool import Pool
from esrec.ranking.profile import Profile
from esrec.ranking.weights import StatedWeights
from esrec.readers import Readers
from esrec.stopwatch import Stopwatch

WARM_UP_SECONDS = 3

log = logging.getLogger("esrec")


@dataclass
class Reader:
    """Whom to rank for. The searches of one `_msearch` share it, and so share one look-up."""

    user: str | None = None
    weights: StatedWeights | None = None
    explain: bool = False
    plan: "Future[Plan] | None" = None


class Reranker:
    def __init__(self, send: Send, settings: Settings) -> None:
        """`send` is for esrec's own look-ups. They are not retried: the portal is waiting."""
        self.settings = settings
        self.catalog = Catalog(Connection(send, retries=0), settings)
        self._ranker = Ranker(self.catalog, ProfileStore(self.catalog.connection, settings))
        self._readers = Readers(self.catalog, self._ranker.profiles)
        self._threads = ThreadPoolExecutor(16, "esrec")
        self._breaker = Breaker()
        self._pages = Pages()
        self._warming = self._threads.submit(self._plan, Reader(weights="content"))
        self._warm_by = time.monotonic() + WARM_UP_SECONDS
        self.counts: Counter[str] = Counter()

    def warm_up(self) -> Wait:
        """The first statistics may take longer than one search's budget."""
        return Wait(self._warming, max(self._warm_by - time.monotonic(), 0))

    def steps(self, index: str, search: Search, reader: Reader, alone: bool = True) -> Steps:
        """A search that is not `alone` is part of an `_msearch`, which can carry nothing but searches."""
        watch = Stopwatch()
        try:
            if not reader.user and reader.weights is None:
                raise PassThrough("it names no reader or weights")
            window = Window.of(search, self.settings.t)
            self._check_index(index)
            if not self._breaker.allows():
                raise GiveUp("paused", "esrec is pausing after repeated failures")
            outcome = yield from self._rerank(window, reader, alone, watch)
            self._breaker.succeeded()
        except PassThrough as reason:
            outcome = Outcome((yield ORIGINAL), {"reranked": False, "reason": str(reason)})
        except Exception as error:  # whatever went wrong, the portal gets its hits
            outcome = self._fallen_back(error, (yield ORIGINAL))
        self.counts["reranked" if outcome.report["reranked"] else "fallbacks" if outcome.fallback else "passed"] += 1
        if reader.explain and outcome.reply.status == 200 and isinstance(outcome.reply.body, dict):
            outcome.reply.body["esrec"] = outcome.report
        outcome.seconds = watch.seconds
        return outcome

    def _check_index(self, index: str) -> None:
        survey = self.catalog.survey.current
        if not set(index.split(",")) <= {self.settings.index, *(survey.schema.indices if survey else ())}:
            raise PassThrough(f"it is not a search of '{self.settings.index}'")

    def _rerank(self, window: Window, reader: Reader, alone: bool, watch: Stopwatch) -> Steps:
        plan = yield from self._plan_within_budget(reader)
        watch.lap("profile")
        survey = self.catalog.survey.get()
        schema, columns = survey.schema, survey.columns("links" in plan.weights)
        key = schema.roles["id"] if schema.roles["id"].doc_values and not window.needs_engine_ids else ID_FIELD
        fetching = schema.fetching(columns)
        if key is ID_FIELD:
            fetching.pop("stored_fields", None)
        reply = checked((yield window.request(fetching)))
        watch.lap("retrieve")

        hits = hits_of(reply.body)
        candidates = schema.candidates(hits[: window.t], columns)
        scores = window.scores(hits)
        candidates.similarity[:] = scores[: window.t]
        pool = self._ranker.pool(plan, candidates)
        order = window.arrange(hits, pool.order(), scores)
        page = order[window.start : window.end]
        watch.lap("rank")

        may_get = alone and len(schema.indices) == 1
        whole = yield from self._pages.fetch(window, key, [hits[row] for row in page], may_get)
        found = reply.body["hits"]
        found["hits"] = list(map(window.rescored, whole, scores[window.start :]))
        if found.get("max_score") is not None:
            found["max_score"] = max([found["max_score"], *scores])
        watch.lap("fetch")
        rows = [row for row in page if row < window.t]
        return Outcome(reply, _explanation(plan, pool, rows, window.start) if reader.explain else {"reranked": True})

    def _plan_within_budget(self, reader: Reader) -> Generator[Step, Any, Plan]:
        if not self._warming.done():
            yield self.warm_up()
        if reader.user is None and self.catalog.survey.current and self._ranker.profiles.audience.current:
            return self._plan(reader)  # it needs no request
        if not reader.plan:
            reader.plan = self._threads.submit(self._plan, reader)
        if not reader.plan.done():
            yield Wait(reader.plan, self.settings.budget_ms / 1000)
        if reader.plan.cancel() or not reader.plan.done():
            raise GiveUp("budget", f"esrec's look-ups took over {self.settings.budget_ms:g} ms")
        return reader.plan.result()

    def _plan(self, reader: Reader) -> Plan:
        if reader.user is not None:
            check_id(reader.user, "user")
        profile, tuned = self._readers.load(reader.user) if reader.user else (Profile(""), None)
        plan = self._ranker.plan(reader.weights, None, profile, tuned, feed=False)
        if "coread" in plan.weights:
            request = self._ranker.profiles.neighbours_request(plan.library, reader.user)
            [reply] = self.catalog.connection.searches([request])
            if is_partial(reply):
                plan.notes.append("Some readers' libraries could not be read.")
            self._ranker.weigh_shelves(plan, shelves_of(reply))
        return plan

    def _fallen_back(self, error: Exception, reply: Reply) -> Outcome:
        kind = error.kind if isinstance(error, GiveUp) else "invalid" if isinstance(error, InvalidRequest) else "error"
        # Only esrec's own messages are known to hold no query text.
        reason = str(error) if isinstance(error, GiveUp | EsrecError) else f"esrec failed ({type(error).__name__})"
        if kind == "engine" and 400 <= reply.status < 500 and reply.status != 429:
            return Outcome(reply, {"reranked": False, "reason": "the engine refused the search"})
        if kind != "paused":
            log.warning("Served the engine's own order: %s", reason)
        if kind in ("engine", "budget", "error"):
            self._breaker.failed()
        return Outcome(reply, {"reranked": False, "reason": reason}, kind)


def _explanation(plan: Plan, pool: Pool, rows: list[int], start: int) -> Json:
    hits = pool.hits(rows, start + 1, {id: {} for id in pool.candidates.ids})
    shown = [
        {key: value for key, value in asdict(hit).items() if key not in ("title", "article", "exact_match")}
        for hit in hits
    ]
    return {
        "reranked": True,
        "weights": plan.weights,
        "weights_source": plan.source,
        "v": plan.v,
        "notes": plan.notes,
        "hits": shown,
    }
