"""What a reader may ask of whoever holds their data: to see all of it, to have it erased, and to lock others out."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from datetime import UTC, datetime

from esrec.config import FORMAT
from esrec.engine.stores.bundle import Stores
from esrec.engine.stores.events import event_document
from esrec.engine.stores.impressions import articles_in, with_only
from esrec.engine.stores.profiles import trial_stores
from esrec.readers.syncing import ProfileSync
from esrec.types.article import Json
from esrec.types.history import SECONDS_PER_DAY, Verdict
from esrec.types.profile import Profile


def export(stores: Stores, sync: ProfileSync, user: str) -> Json:
    profile, _ = sync.to_show(user)
    learned, events = profile.learned, sync.events_of([profile])[user].values()
    return {
        "format": FORMAT,
        "user": user,
        "stated": {"weights": profile.stated_weights, "interests": profile.stated_interests},
        "learned": {
            **vars(learned),
            "interests": [interest._asdict() for interest in learned.interests],
            "history": [_exported(verdict) for verdict in reversed(profile.history.latest())],
        },
        "events": sorted(map(event_document, events), key=lambda event: event.get("time", "")),
        "impressions": _without_hidden(stores, stores.impressions.of_reader(user)),
    }


def erase(stores: Stores, sync: ProfileSync, user: str) -> int:
    """Returns how many events there were.

    The profile is emptied first, so that a failure never leaves it showing what has no events. It is not deleted: the
    empty one makes any writer that is under way start again, and keeps the reader's tokens revoked.
    """
    stores.prepare_for_readers()
    stores.events.refresh()
    known: set[str] = set()

    def emptied(profiles: Sequence[Profile]) -> list[Profile]:
        known.update(profiles[0].event_ids)
        return [Profile(user, access=profiles[0].access + 1, erased=True)]

    sync.update([user], emptied, refresh=True)
    events = stores.events.of([user], known)[user]
    stores.events.delete(events)
    sync.rebuild(user)  # a writer may have read the events just before they went
    for store in trial_stores(stores.connection, stores.settings):
        store.delete([user])
    stores.impressions.erase(user)
    return len(events)


def revoke(stores: Stores, sync: ProfileSync, user: str) -> None:
    stores.prepare_for_readers()
    sync.update([user], lambda profiles: [replace(profiles[0], access=profiles[0].access + 1)], refresh=False)


def _without_hidden(stores: Stores, documents: list[Json]) -> list[Json]:
    """An article that was shown and has been hidden since keeps its place, but not its id."""
    visible = stores.catalog.resolve({id for document in documents for id in articles_in(document)})
    return [with_only(document, visible) for document in documents]


def _exported(verdict: Verdict) -> Json:
    year = datetime.fromtimestamp(verdict.day * SECONDS_PER_DAY, UTC).year if verdict.day else 0
    return {
        "article": verdict.article,
        "weight": verdict.weight,
        **asdict(verdict.feedback),
        "year": year,
        "day": verdict.day,
    }
