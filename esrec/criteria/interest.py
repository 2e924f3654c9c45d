"""How close an article is to the reader's library and stated interests: by terms, by meaning and by authors."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from esrec.context import Context, Lookup
from esrec.criteria.closeness import VECTORS
from esrec.criteria.criterion import NO_HISTORY, Measure
from esrec.criteria.similarity import to_topics
from esrec.engine.connection import Search
from esrec.engine.queries.content import interests_query
from esrec.engine.queries.ties import written_by
from esrec.engine.replies import hits_of
from esrec.ranking.candidates import Candidates, looked_up
from esrec.ranking.scaling import relative
from esrec.types.article import Article, Json
from esrec.types.people import person_key

TERMS_SHARE = 0.35  # beside meaning
AUTHORS_SHARE = 0.15
AUTHORS_SHARE_IN_A_LIST = 0.7  # in a reader's own list, similarity has their topics already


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
        is_list = context.kind == "reader"
        topics = earlier["similarity"] if is_list else _of_topics(context, candidates)
        if AUTHORS.name not in candidates.fetched:
            return topics
        authors = looked_up(candidates.fetched[AUTHORS.name], candidates.ids)
        share = AUTHORS_SHARE_IN_A_LIST if is_list else AUTHORS_SHARE
        values = (1 - share) * topics.values + share * relative(np.log1p(authors))
        familiar = set(map(person_key, context.profile.learned.authors))

        def reasons(row: int, articles: Mapping[str, Article]) -> Iterator[str]:
            yield from topics.reasons(row, articles) if topics.reasons else ()
            if names := [
                name for name in articles[candidates.ids[row]].get("authors", ()) if person_key(name) in familiar
            ]:
                yield f"By {names[0]}, an author in your library"

        return Measure(relative(values), {**topics.indicators, "authors": authors}, reasons, topics.mentions)


def _of_topics(context: Context, candidates: Candidates) -> Measure:
    terms = looked_up(candidates.fetched.get(TERMS.name, {}), candidates.ids)
    return to_topics(context, candidates, terms, TERMS_SHARE)._replace(ties=None)  # a reader's topic is no match
