"""Carries newly loaded tables of ranks to the articles that were there before."""

from collections import Counter

from esrec.catalog.documents import as_sourced, as_stored
from esrec.catalog.levels import LEVEL_FIELDS, Levels
from esrec.engine.connection import batched
from esrec.engine.stores.article_writes import ARTICLES_PER_BATCH, ArticleIndex
from esrec.types.report import IndexReport, Progress

SHOWN_VENUES = 10


def apply_new_tables(index: ArticleIndex, levels: Levels, report: IndexReport, progress: Progress) -> None:
    if not levels.added:
        return
    seen, matched, unmatched_venues = 0, Counter[str](), Counter[str]()
    for batch in batched(index.scan(without=["abstract", "references"]), ARTICLES_PER_BATCH):
        stale = []
        for id, article in batch:
            found = levels.of(article)
            matched.update(found.keys())
            if "venue" in levels.added and "venue" in article and "venue_level" not in found:
                unmatched_venues[article["venue"]] += 1
            if "corrections" in article or not found.items() <= article.items():
                stale.append(id)
        sourced = map(as_sourced, index.look_up((), stale).values())
        index.overwrite([as_stored(levels.given_to(article), levels) for article in sourced])
        progress("Matching ranks", seen := seen + len(batch), report.total)
    index.refresh()
    report.matched = {kind: matched[LEVEL_FIELDS[kind]] / max(seen, 1) for kind in levels.added}
    report.unmatched_venues = unmatched_venues.most_common(SHOWN_VENUES)
