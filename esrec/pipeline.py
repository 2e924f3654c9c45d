"""One request from start to end: candidates, criteria, VIKOR, page."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from esrec.engine import queries
from esrec.engine.retrieval import Retrieval
from esrec.engine.terms import Vectoriser
from esrec.identity import title_key
from esrec.model import Article, Json
from esrec.ranker import Plan, Ranker
from esrec.ranking.candidates import Candidates
from esrec.ranking.interests import Vector, dot, mean, unit
from esrec.ranking.pool import Pool
from esrec.ranking.profile import Defaults, Profile
from esrec.request import Request
from esrec.result import Result
from esrec.stopwatch import Stopwatch

TITLES_CHECKED = 3


@dataclass
class Run:
    ranker: Ranker
    request: Request
    profile: Profile
    tuned: Defaults | None
    watch: Stopwatch = field(default_factory=Stopwatch)

    def __post_init__(self) -> None:
        self._catalog = catalog = self.ranker.catalog
        catalog.require_visibility()
        request = self.request
        self.plan: Plan = self.ranker.plan(
            request.weights, request.v, self.profile, self.tuned, request.is_feed, bool(request.like)
        )
        survey = catalog.survey.get()
        self._schema, self._statistics = survey.schema, survey.statistics
        self._cosine = catalog.settings.similarity == "cosine"
        self._exact: list[int] = []
        self._seed_texts: list[str] = []
        # The commonest request saves a round trip: it trusts the liked ids, and checks them along with the page.
        ties = "coread" in self.plan.weights or "links" in self.plan.weights
        self._trusting = self._schema.own and not (catalog.visible or ties or self._cosine or request.text)

    def result(self) -> Result:
        request = self.request
        candidates = self.candidates()
        self.watch.lap("retrieve")
        pool = self.ranker.pool(self.plan, candidates)
        order = pool.order()
        start = (request.page - 1) * request.k
        self.watch.lap("rank")
        articles = self._articles(candidates, order, start)
        if self._trusting and not all(id in articles for id in request.like):
            self._trusting = False
            return self.result()
        if request.query and not self._schema.own:
            leaders = enumerate(candidates.ids[:TITLES_CHECKED])
            wanted = title_key(request.query)
            self._exact += [row for row, id in leaders if title_key(articles.get(id, {}).get("title", "")) == wanted]
        if self._exact and self.plan.source not in ("request", "stated"):
            order.sort(key=lambda row: row not in self._exact)
        rows = order[start : start + request.k]
        if self._exact:
            articles |= self._catalog.articles([id for row in rows if (id := candidates.ids[row]) not in articles])
        self.watch.lap("fetch")
        return Result(
            hits=pool.hits(rows, start + 1, articles, self._exact),
            weights=self.plan.weights,
            weights_source=self.plan.source,
            v=self.plan.v,
            basis=self._basis,
            candidates=len(order),
            page=request.page,
            compromise=[candidates.ids[row] for row in pool.ranking.compromise],
            notes=self.plan.notes + self._shortfall(pool, len(rows)),
            partial=self._partial,
            seconds=self.watch.seconds,
        )

    def candidates(self) -> Candidates:
        request, plan, taste = self.request, self.plan, self.profile.taste
        seeds = self._seeds()
        seen = [] if request.query else [verdict.article for verdict in self.profile.history]
        banned = seen if self._trusting else [*seen, *seeds]  # the engine leaves out seeds that are given by id
        retrieval = Retrieval(self._catalog, request, set(banned), links="links" in plan.weights)
        neighbours = (
            self.ranker.profiles.neighbours_request(plan.library, request.user) if "coread" in plan.weights else None
        )
        if request.is_feed:
            retrieval.by_taste(taste, neighbours)
            self._basis = _feed_basis(self.profile)
        else:
            retrieval.by_query(self._query(seeds), neighbours)
            self._basis = "the query" if request.query else "the liked articles" if seeds else "the text"
        self.ranker.weigh_shelves(plan, retrieval.shelves)
        if request.is_feed or seeds:
            retrieval.by_ids(plan.coread)
        if request.is_feed and len(retrieval) < request.k:
            known = f"{self._basis}, then " if len(retrieval) else ""
            self._basis = f"{known}the catalogue's most read, most cited and newest articles"
            plan.notes.append(f"Too little is known of this reader, so the list is based on {self._basis}.")
            retrieval.by_ids(plan.audience.most_read(request.t))
            retrieval.leading()
        self._partial = retrieval.partial
        candidates = retrieval.candidates()
        if request.query:
            self._take_off_exact_boost(candidates)
        if self._cosine:
            self._use_cosine(candidates)
        return candidates

    def _seeds(self) -> list[str]:
        if self._trusting or not self.request.like:
            return list(self.request.like)
        hits = self._catalog.hits(self._catalog.require(self.request.like))
        seeds = self._schema.candidates(list(hits.values()), ("references", "doi"))
        self._seed_texts = [self._schema.content(hit) for hit in hits.values()]
        self.plan.library = dict.fromkeys(hits, 1.0)
        self.plan.dois = {doi: 1.0 for doi in seeds.dois or () if doi}
        self.plan.cited = Counter(reference for references in seeds.references or () for reference in references)
        return list(hits)

    def _query(self, seeds: list[str]) -> Json:
        request = self.request
        if request.query:
            return queries.text_search(self._schema, request.query)
        if self._schema.own and not request.text:
            return queries.like_ids(self._statistics, seeds)
        return queries.like_text(
            self._schema, self._statistics, [*self._seed_texts, *filter(None, [request.text])], not request.text
        )

    def _take_off_exact_boost(self, candidates: Candidates) -> None:
        exact = candidates.similarity >= queries.EXACT_BOOST
        if exact.any():
            candidates.similarity[exact] -= queries.EXACT_BOOST
            candidates.similarity[exact] = candidates.similarity.max() or 1.0
            self._exact = np.flatnonzero(exact).tolist()

    def _use_cosine(self, candidates: Candidates) -> None:
        hits = self._catalog.hits(candidates.ids)
        asked = [*self._seed_texts, *filter(None, [self.request.query, self.request.text])]
        texts = [*asked, *(self._schema.content(hits[id]) if id in hits else "" for id in candidates.ids)]
        vectors = [unit(vector) for vector in Vectoriser(self._catalog.connection, self._schema).vectors(texts)]
        targets: list[Vector] = [interest.terms for interest in self.profile.taste.interests]
        if asked:
            targets = [unit(mean((vector, 1.0) for vector in vectors[: len(asked)]))]
        cosines = [max((dot(vector, target) for target in targets), default=0.0) for vector in vectors[len(asked) :]]
        candidates.similarity = np.array(cosines)

    def _articles(self, candidates: Candidates, order: list[int], start: int) -> dict[str, Article]:
        rows = order[start : start + self.request.k]
        ids = [candidates.ids[row] for row in rows]
        ids += self.request.like if self._trusting else []
        ids += candidates.ids[:TITLES_CHECKED] if self.request.query and not self._schema.own else []
        return self._catalog.articles(list(dict.fromkeys(ids)))

    def _shortfall(self, pool: Pool, shown: int) -> list[str]:
        request, count = self.request, len(pool.candidates.ids)
        notes = ["Part of the engine failed or timed out, so some articles may be missing."] if self._partial else []
        if shown == request.k:
            return notes
        if not self._statistics.size and not count:
            return [*notes, "The catalogue is empty: add articles with `esrec index FILE`."]
        if count >= request.t:
            return [*notes, f"Only the best {count} candidates are ranked: raise t to page further."]
        found = f"Only {count} article{' was' if count == 1 else 's were'}" if count else "No article was"
        within = " within the filters and exclusions" if request.is_filtered else ""
        unread = ", leaving out what is already read" if self.profile.history and not request.query else ""
        return [*notes, f"{found} found for {'this reader' if request.is_feed else self._basis}{within}{unread}."]


def _feed_basis(profile: Profile) -> str:
    count = len(profile.history)
    parts = [f"{count:,} article{'s' * (count != 1)} in the reader's history"] if count else []
    return " and ".join(parts + (["the reader's stated interests"] if profile.stated_interests else []))
