"""Do what a reader may ask of whoever holds their data: to see it, and to lock others out. Erasure is apart."""

from dataclasses import asdict, replace
from datetime import UTC, datetime

from esrec.config import FORMAT
from esrec.engine.stores.bundle import Stores
from esrec.engine.stores.events import event_document
from esrec.engine.stores.impressions import articles_in, with_only
from esrec.ranking.plan import Weighting
from esrec.readers.library import library_entries
from esrec.readers.profiles import ProfileWriter
from esrec.types.article import Json
from esrec.types.history import SECONDS_PER_DAY, Verdict
from esrec.types.profile import Profile
from esrec.types.result import ReaderSummary, TopicSummary

SHOWN_ARTICLES = 200


def export(stores: Stores, profiles: ProfileWriter, profile: Profile) -> Json:
    """Return all that is held on a reader. Their model's weights are shown as the words of their topics."""
    learned, events = profile.learned, profiles.events_of([profile])[profile.user].values()
    as_they_are = ("weights", "trust", "preferences", "cited", "citers", "dois", "authors")
    return {
        "format": FORMAT,
        "user": profile.user,
        "stated": {"weights": profile.stated_weights, "interests": profile.stated_interests},
        "learned": {
            "interests": [
                {"share": topic.share, "terms": topic.words, "stated": topic.stated} for topic in learned.topics
            ],
            "dislikes": [learned.disliked_words] if learned.disliked_words else [],
            **{name: getattr(learned, name) for name in as_they_are},
            "history": [_exported(verdict) for verdict in reversed(profile.history.latest())],
        },
        "events": sorted(map(event_document, events), key=lambda event: event.get("time", "")),
        "impressions": _without_hidden(stores, stores.impressions.of_reader(profile.user)),
    }


def summary(stores: Stores, profile: Profile, weighting: Weighting) -> ReaderSummary:
    """Describe a reader for people, given the weights of their next list."""
    topics = profile.learned.topics
    return ReaderSummary(
        user=profile.user,
        weights=weighting.weights,
        weights_source=weighting.source,
        stated_weights=profile.stated_weights,
        stated_interests=profile.stated_interests,
        terms=[list(topic.label) for topic in topics],
        events=len(profile.event_ids),
        articles=len(profile.history),
        library=library_entries(stores, profile.user, profile.history.latest(0, SHOWN_ARTICLES)),
        topics=[
            TopicSummary(number, list(topic.label), topic.share, topic.stated) for number, topic in enumerate(topics, 1)
        ],
    )


def revoke(stores: Stores, profiles: ProfileWriter, user: str) -> None:
    stores.prepare_for_readers()
    profiles.update([user], lambda stored: [replace(stored[0], access=stored[0].access + 1)], refresh=True)


def _without_hidden(stores: Stores, documents: list[Json]) -> list[Json]:
    """Blank the id of each article that was shown and has been hidden since."""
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
