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
from esrec.engine.queries import having
from esrec.engine.transport import Send
from esrec.errors import EsrecError, InvalidRequest
from esrec.model import Json, check_id
from esrec.portal.breaker import Breaker
from esrec.portal.steps import ORIGINAL, Outcome, Reply, Step, Steps, Wait
from esrec.portal.window import PassThrough, Search, Window
from esrec.ranker import Plan, Ranker
from esrec.ranking.pool import Pool
from esrec.ranking.profile import Profile
from esrec.ranking.weights import StatedWeights
from esrec.readers import Readers
from esrec.stopwatch import Stopwatch

WARM_UP_SECONDS = 5

log = logging.getLogger("esrec")


@dataclass
class Reader:
    """Whom to rank for. The searches of one `_msearch` share it, and so share one look-up."""

    user: str | None = None
    weights: StatedWeights | None = None
    explain: bool = False
    plan: "Future[Plan] | None" = None


class _GiveUp(Exception):
    def __init__(self, kind: str, reason: str) -> None:
        super().__init__(reason)
        self.kind = kind


class Reranker:
    def __init__(self, send: Send, settings: Settings) -> None:
        """`send` is for esrec's own look-ups. They are not retried: the portal is waiting."""
        self.settings = settings
        self.catalog = Catalog(Connection(send, retries=0), settings)
        self._ranker = Ranker(self.catalog, ProfileStore(self.catalog.connection, settings))
        self._readers = Readers(self.catalog, self._ranker.profiles)
        self._threads = ThreadPoolExecutor(16, "esrec")
        self._breaker = Breaker()
        self._warming = self._threads.submit(self._plan, Reader(weights="content"))
        self._warm_by = time.monotonic() + WARM_UP_SECONDS
        self.counts: Counter[str] = Counter()

    def warm_up(self) -> Wait:
        """The first statistics may take longer than one search's budget."""
        return Wait(self._warming, max(self._warm_by - time.monotonic(), 0))

    def steps(self, index: str, search: Search, reader: Reader) -> Steps:
        watch = Stopwatch()
        try:
            if not reader.user and reader.weights is None:
                raise PassThrough("it names no reader or weights")
            window = Window.of(search, self.settings.t)
            self._check_index(index)
            if not self._breaker.allows():
                raise _GiveUp("paused", "esrec is pausing after repeated failures")
            outcome = yield from self._rerank(window, reader, watch)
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

    def _rerank(self, window: Window, reader: Reader, watch: Stopwatch) -> Steps:
        plan = yield from self._plan_within_budget(reader)
        watch.lap("profile")
        survey = self.catalog.survey.get()
        schema, columns = survey.schema, survey.columns("links" in plan.weights)
        key = schema.roles["id"] if schema.roles["id"].doc_values and not window.needs_engine_ids else ID_FIELD
        fetching = schema.fetching(columns)
        if key is ID_FIELD:
            fetching.pop("stored_fields", None)
        reply = _checked((yield window.request(fetching)))
        watch.lap("retrieve")

        hits = hits_of(reply.body)
        candidates = schema.candidates(hits[: window.t], columns)
        candidates.similarity[:] = [window.score(hit) for hit in hits[: window.t]]
        pool = self._ranker.pool(plan, candidates)
        places = window.arranged(hits, pool.ranking.order.tolist())
        page = places[window.start : window.end]
        watch.lap("rank")

        def name(hit: Json) -> tuple[str, str]:
            return hit["_index"], str(hit["_id"] if key is ID_FIELD else hit["fields"][key.path][0])

        wanted, whole = [name(hits[row]) for row, _ in page], {}
        if page:
            only = having(key, [id for _, id in wanted])
            fetched = _checked((yield window.page_request(only, len(page), None if key is ID_FIELD else key.path))).body
            whole = {name(hit): hit for hit in hits_of(fetched)}
            if len(whole) != len(hits_of(fetched)) or not whole.keys() >= set(wanted):
                raise _GiveUp("changed", "the hits changed meanwhile, or their ids are not unique")
            for hit in whole.values() if key is not ID_FIELD else ():
                del hit["fields"][key.path]
                if not hit["fields"]:
                    del hit["fields"]
            reply.body["took"] += fetched["took"]
        reply.body["hits"]["hits"] = [
            window.rescored(whole[id], score) for id, (_, score) in zip(wanted, page, strict=True)
        ]
        if places and reply.body["hits"].get("max_score") is not None:
            reply.body["hits"]["max_score"] = max(reply.body["hits"]["max_score"], *(score for _, score in places))
        watch.lap("fetch")
        rows = [row for row, _ in page if row < window.t]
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
            raise _GiveUp("budget", f"esrec's look-ups took over {self.settings.budget_ms:g} ms")
        return reader.plan.result()

    def _plan(self, reader: Reader) -> Plan:
        if reader.user is not None:
            check_id(reader.user, "user")
        profile, tuned = self._readers.load(reader.user) if reader.user else (Profile(""), None)
        plan = self._ranker.plan(reader.weights, None, profile, tuned, feed=False)
        if "coread" in plan.weights:
            request = self._ranker.profiles.neighbours_request(plan.library, reader.user)
            [reply] = self.catalog.connection.searches([request], "fields")
            if is_partial(reply):
                plan.notes.append("Some readers' libraries could not be read.")
            self._ranker.weigh_shelves(plan, shelves_of(reply))
        return plan

    def _fallen_back(self, error: Exception, reply: Reply) -> Outcome:
        kind = error.kind if isinstance(error, _GiveUp) else "invalid" if isinstance(error, InvalidRequest) else "error"
        # Only esrec's own messages are known to hold no query text.
        reason = str(error) if isinstance(error, _GiveUp | EsrecError) else f"esrec failed ({type(error).__name__})"
        if kind == "engine" and 400 <= reply.status < 500 and reply.status != 429:
            return Outcome(reply, {"reranked": False, "reason": "the engine refused the search"})
        if kind != "paused":
            log.warning("Served the engine's own order: %s", reason)
        if kind in ("engine", "budget", "error"):
            self._breaker.failed()
        return Outcome(reply, {"reranked": False, "reason": reason}, kind)


def _checked(reply: Reply) -> Reply:
    if reply.status != 200:
        raise _GiveUp("engine", f"the engine refused esrec's form of the search (HTTP {reply.status})")
    return reply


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
