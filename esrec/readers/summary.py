"""A profile as a person would want to see it."""

from esrec.engine.stores.articles import Catalog
from esrec.model.profile import Profile
from esrec.model.result import LibraryEntry, ReaderSummary
from esrec.model.weights import Weights, WeightsSource

SHOWN_TERMS = 10
SHOWN_ARTICLES = 200


def summarise(catalog: Catalog, profile: Profile, weights: Weights, source: WeightsSource) -> ReaderSummary:
    latest = profile.history[::-1][:SHOWN_ARTICLES]
    articles = catalog.articles([verdict.article for verdict in latest])
    return ReaderSummary(
        user=profile.user,
        weights=weights,
        weights_source=source,
        stated_weights=profile.stated_weights,
        stated_interests=profile.stated_interests,
        terms=[list(interest.terms)[:SHOWN_TERMS] for interest in profile.learned.interests],
        events=profile.events,
        articles=len(profile.history),
        library=[LibraryEntry(v.article, v.action, v.rating, articles.get(v.article)) for v in latest],
    )
