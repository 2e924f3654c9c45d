"""How close an article is to the reader's library and stated interests: by terms, by meaning and by authors."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from esrec.context import Context
from esrec.criteria.closeness import VECTORS, to_reader
from esrec.criteria.criterion import NO_HISTORY, Lookup, Measure
from esrec.criteria.topic_reasons import topic_reasons
from esrec.engine.connection import Search, hits_of
from esrec.engine.queries.content import interests_query
from esrec.engine.queries.ties import written_by
from esrec.model.article import Article
from esrec.model.json import Json
from esrec.model.people import person_key
from esrec.ranking.candidates import Candidates, looked_up
from esrec.ranking.scaling import blended, relative

TERMS_SHARE = 0.35  # beside meaning
AUTHORS_SHARE = 0.15


def _search_terms(context: Context, ids: Sequence[str]) -> Search | None:
    learned = context.profile.learned
    is_needed = learned.interests and context.kind != "reader"  # a reader's list is scored by these terms already
    return context.scope.scores_for(ids, interests_query(context.schema, learned)) if is_needed else None


def _search_authors(context: Context, ids: Sequence[str]) -> Search | None:
    authors = context.profile.learned.authors
    is_possible = authors and context.schema.can_search("authors")
    return context.scope.scores_for(ids, written_by(context.schema, authors)) if is_possible else None


def _scores_in(context: Context, reply: Json) -> dict[str, float]:
    hits = hits_of(reply)
    return {id: hit["_score"] for id, hit in zip(context.schema.ids(hits), hits, strict=True)}


TERMS = Lookup("interest terms", _search_terms, _scores_in)
AUTHORS = Lookup("interest authors", _search_authors, _scores_in)


class ReaderInterest:
    name = "interest"
    shown_unweighted = False
    needs = (TERMS, AUTHORS, VECTORS)

    def unavailable(self, context: Context) -> str | None:
        return None if context.profile.learned.interests or context.vectors.of_reader else NO_HISTORY

    def measure(self, context: Context, candidates: Candidates, earlier: Mapping[str, Measure]) -> Measure:
        fetched = candidates.fetched
        terms = looked_up(fetched[TERMS.name], candidates.ids) if TERMS.name in fetched else candidates.words
        values, indicators = relative(terms), {"terms": terms}
        if near := to_reader(context, candidates):
            values = blended(terms, near.closeness, 1 - (1 - TERMS_SHARE) * context.vectors.coverage)
            indicators["meaning"] = near.closeness
        if AUTHORS.name in fetched:
            indicators["authors"] = looked_up(fetched[AUTHORS.name], candidates.ids)
            values = (1 - AUTHORS_SHARE) * values + AUTHORS_SHARE * relative(np.log1p(indicators["authors"]))
        of_topics = topic_reasons(context, candidates, near)

        def reasons(row: int, articles: Mapping[str, Article]) -> Iterator[str]:
            yield from of_topics(row, articles)
            familiar = set(map(person_key, context.profile.learned.authors))
            if names := [
                name for name in articles[candidates.ids[row]].get("authors", ()) if person_key(name) in familiar
            ]:
                yield f"By {names[0]}, an author in your library"

        return Measure(relative(values), indicators, reasons, near.nearest if near else ())
