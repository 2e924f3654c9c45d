"""Define the retrievers, each of which is one way to find candidates, and list them by name."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import chain, islice, zip_longest

from esrec.engine.connection import Steps, batched
from esrec.engine.fields.schema import Schema
from esrec.engine.queries.clauses import MOST_TERMS, any_of, restricted
from esrec.engine.queries.conditions import filters_for, ranked_by
from esrec.engine.queries.content import (
    MOST_CLAUSES,
    citing,
    favouring,
    weighted_words,
)
from esrec.engine.queries.facets import aggregations, facets_in
from esrec.engine.replies import hits_of, total_in
from esrec.engine.stores.profile_documents import neighbours_in
from esrec.engine.stores.vectors import MOST_NEAREST, VectorSpace, cosines_in
from esrec.errors import InvalidRequest
from esrec.ranking.content import LEAST_COSINE
from esrec.ranking.coreading import coread_scores
from esrec.ranking.criteria import CLOSENESS_POWER, CLOSEST_READ
from esrec.retrieval.known_items import author, known_item
from esrec.retrieval.query import Query, Retrieval, Retriever
from esrec.retrieval.spelling import rare_words
from esrec.types.alvector import ALVector
from esrec.types.article import Json
from esrec.types.profile import Topic
from esrec.types.request import Request, names_in
from esrec.types.vectors import SparseVector, Vector

LEAST_PER_TOPIC = 10
FILTERED_REACH = 10  # the vectors' index has no fields to filter by, so with a filter k-NN finds this many times more
MOST_WORD_CLAUSES = 900  # an engine may allow only 1,024 in all
INTEREST_BOOST = 3
CITING_READ = 100  # of the articles that cite the seed articles
DIRECT_LINK = 2  # counts as much as this many co-citations


def lexical(query: Query) -> Steps[Retrieval]:
    """Find the best matches of a search's words, or of the heaviest words of a text or the liked articles."""
    plan = query.plan
    if plan.scenario.is_search:
        words = query.words
    else:
        words = weighted_words(query.features.schema, plan.content.words, MOST_WORD_CLAUSES)
    if words is None:
        return Retrieval()
    liked = {row.id for row in plan.content.liked}
    [reply] = yield [query.scope.best(words, plan.request.t + len(liked))]
    hits = query.features.schema.by_id(reply)
    query.liked_found = {id: hits.pop(id) for id in liked if id in hits}
    return Retrieval(dict(islice(hits.items(), plan.request.t)) if len(hits) > plan.request.t else hits)


def topics(query: Query) -> Steps[Retrieval]:
    """Find the best matches of each of the reader's topics, as many as its share."""
    t, schema = query.plan.request.t, query.features.schema
    wanted = {number: topic for number, topic in enumerate(query.reader.profile.learned.topics) if not topic.is_muted}
    replies = yield [
        query.scope.best(_topic_query(schema, topic), max(round(t * topic.share), min(t, LEAST_PER_TOPIC)))
        for topic in wanted.values()
    ]
    for (number, topic), reply in zip(wanted.items(), replies, strict=True):
        if topic.search.conditions:
            query.candidates.followed[number] = schema.by_id(reply).keys()
    return Retrieval(schema.by_id(*replies))


def _topic_query(schema: Schema, topic: Topic) -> Json:
    """Make the query of a topic. A stated one is a saved search, whose conditions bind."""
    search = topic.search
    has_only_conditions = search.wanted and not topic.words
    words = {"match_all": {}} if has_only_conditions else weighted_words(schema, topic.words, MOST_WORD_CLAUSES)
    try:
        return restricted(ranked_by(schema, search, words), filters_for(schema, search.conditions))
    except InvalidRequest:  # it names a field that the index lacks, which must not spoil the reader's list
        return any_of([])


def dense(query: Query) -> Steps[Retrieval]:
    """Propose the articles whose embeddings lie nearest, by the engine's own k-NN."""
    plan, space = query.plan, query.features.space
    shares = [(1.0, plan.content.embedding)]
    if plan.scenario.similar_to == "reader":
        wanted = [topic for topic in query.reader.profile.learned.topics if not topic.is_muted]
        shares = [(topic.share, topic.embedding) for topic in wanted if not topic.search.conditions]
    if not space or not space.knn or plan.request.parsed.is_strict:  # whose hits all have its words
        return Retrieval()
    is_narrowed = plan.request.is_filtered or query.stores.catalog.hides_records
    count = query.small_quota * (FILTERED_REACH if is_narrowed else 1)
    left_out = min(len(query.excluded), plan.request.t)
    sought = [(v, max(round(count * share), LEAST_PER_TOPIC) + left_out) for share, v in shares if v is not None]
    near = yield from _nearest(space, sought)
    may_be_more = any(len(ids) == count for ids, (_, count) in zip(near, sought, strict=True))
    if not (is_narrowed and may_be_more):
        return Retrieval(proposed=_in_turns(near), quota=query.small_quota)
    hits = yield from _passing(query, near)
    if len(hits) < min(LEAST_PER_TOPIC, query.small_quota):  # the filter is narrow, so let it go first
        [reply] = yield [query.scope.best({"match_all": {}}, MOST_NEAREST)]
        passing = query.features.schema.ids(hits_of(reply))
        if len(passing) < MOST_NEAREST:
            near = yield from _nearest(space, sought, among=passing)
        else:
            near = yield from _nearest(space, [(vector, MOST_NEAREST // len(sought)) for vector, _ in sought])
        hits = yield from _passing(query, near)
    return Retrieval(hits)


def _nearest(
    space: VectorSpace, sought: Sequence[tuple[Vector, int]], among: Sequence[str] | None = None
) -> Steps[list[list[str]]]:
    """Find so many articles near each vector, as far as they are close to it at all."""
    replies = yield [space.nearest(vector, count, among) for vector, count in sought]
    return [
        [id for id, cosine in cosines_in(reply).items() if space.calibration(cosine) >= LEAST_COSINE]
        for reply in replies
    ]


def _passing(query: Query, near: Sequence[Sequence[str]]) -> Steps[dict[str, Json]]:
    """Return the hits of the nearest articles that pass the request's filters."""
    ids, words = [id for id in _in_turns(near) if id not in query.excluded], query.words
    replies = yield [query.scope.among(batch, words) for batch in batched(ids, MOST_TERMS)]
    hits = query.features.schema.by_id(*replies)
    return {id: hits[id] for id in islice(filter(hits.__contains__, ids), query.small_quota)}


def _in_turns(lists: Sequence[Sequence[str]]) -> list[str]:
    return [id for ids in zip_longest(*lists) for id in ids if id]


def counts(query: Query) -> Steps[Retrieval]:
    """Count a search's matches, in all and by facet. It finds no candidates."""
    schema, words = query.features.schema, query.words
    if words and query.plan.request.facets:  # apart from the search for the best, which can then skip most matches
        [reply] = yield [query.scope.best(words, 0, track_total_hits=True, aggs=aggregations(schema))]
        query.candidates.total, query.candidates.facets = total_in(reply), facets_in(schema, reply)
    return Retrieval()


def readers_matches(query: Query) -> Steps[Retrieval]:
    """Propose the matches that are on the reader's topics. For a common word, the best by words alone are a lottery."""
    schema, own = query.features.schema, query.reader.profile.learned.topics
    if not (query.plan.weighs("interest") and own and (words := query.words)):
        return Retrieval()
    favoured = any_of([weighted_words(schema, topic.words, 2 * MOST_CLAUSES // len(own)) for topic in own])
    [reply] = yield [query.scope.best(favouring(words, favoured, INTEREST_BOOST), query.plan.request.t)]
    return Retrieval(proposed=list(schema.by_id(reply)))


def coread(query: Query) -> Steps[Retrieval]:
    """Propose what readers with overlapping libraries hold."""
    plan = query.plan
    if not plan.weighs("coread"):
        return Retrieval()
    if plan.seeds.is_library:
        return Retrieval(proposed=query.reader.most_coread.split("\n"), must_match=plan.scenario.is_search)
    [reply] = yield [query.stores.profiles.neighbours_search(plan.seeds.weights, plan.request.user)]
    half_life = plan.corpus.settings.half_life_days
    counts, is_anonymous = plan.corpus.counts, plan.request.user is None
    scores = coread_scores(plan.seeds.weights, neighbours_in(reply), counts, half_life, is_anonymous)
    query.candidates.coread = SparseVector.of(scores)
    return Retrieval(proposed=list(scores))


def cocited(query: Query) -> Steps[Retrieval]:
    """Propose what cites the seed articles, what they cite, and what is cited along with them."""
    seeds, features = query.plan.seeds, query.features
    if not query.can_follow_citations("cocited", "links"):
        return Retrieval()
    if query.plan.scenario.is_search:
        return Retrieval(proposed=list(seeds.cited), must_match=True)
    if not query.plan.weighs("cocited"):  # then only direct links count
        each_way = query.small_quota // 2 + 1
        [reply] = yield [query.scope.best(citing(features.schema, seeds.liked), each_way)]
        return Retrieval(features.schema.by_id(reply), list(seeds.cited), each_way)
    [reply] = yield [query.scope.evidence(citing(features.schema, seeds.liked), CITING_READ)]
    citers = features.of_hits(features.schema.by_id(reply))
    together = Counter(chain.from_iterable(row.details.references for row in citers))
    query.candidates.cocited = SparseVector.of(together)
    ties: dict[str, float] = dict.fromkeys((row.id for row in citers), DIRECT_LINK)
    for name, amount in chain(together.items(), ((name, DIRECT_LINK * weight) for name, weight in seeds.cited.items())):
        ties[name] = ties.get(name, 0) + amount
    return Retrieval(proposed=_best_first(ties), quota=query.small_quota)


def shared_references(query: Query) -> Steps[Retrieval]:
    """Find the articles that cite most of what the liked ones cite."""
    cited = query.plan.seeds.cited
    if not (query.can_follow_citations("shared_references") and cited):
        return Retrieval()
    [reply] = yield [query.scope.best(citing(query.features.schema, cited), query.plan.request.t // 4 + 1)]
    return Retrieval(query.features.schema.by_id(reply))


def cited_by_the_closest(query: Query) -> Steps[Retrieval]:
    """Propose what the best lexical matches cite."""
    if not query.plan.weighs("cocited"):
        return Retrieval()
    yield []  # until the lexical retriever has its hits
    closest = dict(islice(query.found["lexical"].hits.items(), CLOSEST_READ))
    best = max((hit["_score"] for hit in closest.values()), default=0) or 1
    cited: dict[str, float] = {}
    for hit, row in zip(closest.values(), query.features.of_hits(closest), strict=True):
        closeness = (hit["_score"] / best) ** CLOSENESS_POWER
        for name in row.details.references:
            cited[name] = cited.get(name, 0) + closeness
    return Retrieval(proposed=_best_first(cited), quota=query.small_quota)


def most_read(query: Query) -> Steps[Retrieval]:
    yield from ()  # it needs no search
    request = query.plan.request
    return Retrieval(proposed=query.plan.corpus.counts.most_read(request.t, is_anonymous=request.user is None))


def leading(query: Query) -> Steps[Retrieval]:
    """Find the most cited, the most used and the newest articles."""
    spans = query.plan.corpus.statistics.spans
    roles = [role for role in ("citations", "downloads", "views", "date") if role in spans]
    replies = yield query.scope.highest(roles, query.plan.request.t)
    return Retrieval(query.features.schema.by_id(*replies))


def retriever_from(propose: Callable[[Request, list[ALVector]], Iterable[str]]) -> Retriever:
    """Make a retriever of a user's function, which is given the request and its liked articles."""

    def retriever(query: Query) -> Steps[Retrieval]:
        yield from ()  # it needs no search
        liked = query.features.public(query.plan.content.liked, query.plan.corpus.counts)
        return Retrieval(proposed=names_in(propose(query.plan.request, liked), "proposed"))

    return retriever


def proposing(ids: Sequence[str]) -> Retriever:
    def retriever(query: Query) -> Steps[Retrieval]:
        yield from ()  # it needs no search
        return Retrieval(proposed=ids)

    return retriever


def _best_first(scores: Mapping[str, float]) -> list[str]:
    return sorted(scores, key=scores.__getitem__, reverse=True)


RETRIEVERS: dict[str, Retriever] = {
    "lexical": lexical,
    "topics": topics,
    "dense": dense,
    "known item": known_item,
    "author": author,
    "rare words": rare_words,
    "counts": counts,
    "reader's matches": readers_matches,
    "coread": coread,
    "cocited": cocited,
    "shared references": shared_references,
    "cited by the closest": cited_by_the_closest,
    "most read": most_read,
    "leading": leading,
}
