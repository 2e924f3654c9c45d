"""An erasure or an edit that is cut off after any of its writes, and run again, ends as an unbroken one does."""

import json
import re
from contextlib import suppress
from itertools import count

import pytest

from esrec import Event, Recommender
from esrec.engine.lock import WriteLock
from esrec.errors import EsrecError, IndexBusy, InvalidRequest
from esrec.types.report import ignore_progress
from tests import catalogue
from tests.conftest import drop_indices

ARTICLES = catalogue.articles()[:6]
REFUSAL = 500, json.dumps({"error": {"type": "cut", "reason": "injected"}}).encode()


def is_write(call):
    return call.method == "PUT" or bool(re.search("/_bulk|/_aliases", call.path))


def cutting_after(writes):
    """Let so many writes through, and after that nothing, as if the process had been killed."""
    made = []

    def fault(call, forward):
        if len(made) >= writes:
            fault.has_cut = True
            return REFUSAL
        made.extend([call] if is_write(call) else [])
        return None

    fault.has_cut = False
    return fault


def prepare(recommender, job):
    recommender.index(ARTICLES)
    recommender.record_all([Event(user, f"graph-{n}") for user in ("ann", "bo") for n in range(3)])
    if job == "erasure":
        recommender.search("graph", user="ann", k=1)
        recommender.stores.orders.outbox.flush()
    if job == "rollback":
        recommender.reindex([*ARTICLES, {"id": "later", "title": "Added by the rebuild"}])
        recommender.remove("graph-1")
    if job in ("rollback", "correction", "undoing"):
        recommender.correct("graph-0", title="Moss on roofs")


def undo(recommender):
    with suppress(InvalidRequest):  # where only the follow-up was cut, there is nothing left to undo
        recommender.undo("graph-0")
    recommender.index([])


JOBS = {
    "erasure": lambda recommender: recommender.delete_profile("ann"),
    "rollback": Recommender.roll_back,
    "removal": lambda recommender: recommender.remove(["graph-1", "10.5555/graph.2"]),
    "correction": lambda recommender: recommender.correct("graph-0", title="Sedum on roofs", year=2001),
    "undoing": undo,
}


def outcome(recommender):
    stores = recommender.stores
    articles = {
        id: stores.catalog.schema.article(hit) for hits in stores.catalog.in_batches() for id, hit in hits.items()
    }
    profiles = [stored.profile for stored in stores.profiles.load(["ann", "bo"])]
    return {
        "articles": {
            id: (article["title"], article.get("year"), article.get("pagerank")) for id, article in articles.items()
        },
        "edits": [(edit.id, edit.title, edit.removed, edit.corrections) for edit in recommender.edits()],
        "events": stores.events.users(),
        "profiles": [
            (p.history.articles, p.awaited, p.erasing, [set(t.words) for t in p.learned.topics]) for p in profiles
        ],
        "unfinished": stores.state.get("edit") or None,
    }


@pytest.mark.parametrize("job", JOBS)
@pytest.mark.slow
def test_a_job_that_is_cut_off_and_run_again_ends_as_an_unbroken_one(engine_url, index_names, forwarder, job):
    outcomes = []
    for writes in count(1):
        healthy = Recommender(engine_url, index_names(), replicas=0)
        prepare(healthy, job)
        forwarder.fault = cutting_after(writes)
        try:
            JOBS[job](Recommender(forwarder.url, config=healthy.settings))
        except EsrecError:
            JOBS[job](healthy)
        outcomes.append(outcome(healthy))
        drop_indices(engine_url, healthy.settings.index)
        if not forwarder.fault.has_cut:
            break
    *broken, unbroken = outcomes
    assert len(broken) >= 3 and broken == [unbroken] * len(broken)


def test_any_later_change_finishes_a_removal(fresh, forwarder):
    forwarder.fault = lambda call, forward: REFUSAL if b'{"delete"' in call.body else None
    with pytest.raises(EsrecError):
        Recommender(forwarder.url, fresh.settings.index).remove("coral-1")
    assert fresh.index([{"title": "Moss"}]).total == 240 and [edit.id for edit in fresh.edits()] == ["coral-1"]


def test_a_lock_that_is_taken_over_just_as_it_is_renewed_is_lost(fresh, forwarder):
    def take_over(call, forward):
        if is_write(call):
            holder, version = fresh.stores.state.versioned("lock")
            fresh.stores.state.swap("lock", holder | {"token": "another's"}, version)

    state = Recommender(forwarder.url, fresh.settings.index).stores.state
    with WriteLock(state, fresh.settings.index, "update", ignore_progress) as lock:
        forwarder.fault, lock._renewed = take_over, 0
        with pytest.raises(IndexBusy, match="taken over"):
            lock.check()
