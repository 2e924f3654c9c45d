"""A profile as a person would want to see it."""

from esrec.ranker import Ranker
from esrec.ranking.history import Verdict
from esrec.ranking.profile import Defaults, Profile
from esrec.result import LibraryEntry, ReaderSummary

SHOWN_TERMS = 10
SHOWN_ARTICLES = 200


def summarise(ranker: Ranker, profile: Profile, tuned: Defaults | None) -> ReaderSummary:
    ranker.catalog.require_visibility()
    plan = ranker.plan(None, None, profile, tuned, feed=True)
    latest: list[Verdict] = profile.history[::-1][:SHOWN_ARTICLES]
    articles = ranker.catalog.articles([verdict.article for verdict in latest])
    return ReaderSummary(
        user=profile.user,
        weights=plan.weights,
        weights_source=plan.source,
        stated_weights=profile.stated_weights,
        stated_interests=profile.stated_interests,
        terms=[list(interest.terms)[:SHOWN_TERMS] for interest in profile.taste.interests],
        events=profile.events,
        articles=len(profile.history),
        library=[LibraryEntry(v.article, v.action, v.rating, articles.get(v.article)) for v in latest],
    )
