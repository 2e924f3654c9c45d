"""Adjusts PageRank and self-citations after a small change, at a cost that does not depend on the catalogue's size.

Only the articles at either end of a citation that came or went are touched. What they would pass on waits for the
next reading of the whole graph.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import TypeAlias

import numpy as np

from esrec.catalog.citations import cited_as, rounded_ranks
from esrec.catalog.pagerank import DAMPING
from esrec.engine.stores.article_writes import ArticleIndex
from esrec.types.article import Article
from esrec.types.people import person_key

Revision: TypeAlias = tuple[Article | None, Article | None]  # before and after

CITED_AS = ("id", "doi", "aliases")
READ = (*CITED_AS, "authors", "pagerank", "self_citations")


def adjust_authority(index: ArticleIndex, revisions: Sequence[Revision]) -> None:
    """Takes back what each citing article passed on before the change, and passes on what it does now."""
    new_names = {name for revision in revisions for name in _names_gained(*revision)}
    citing = [*revisions, *((citer, citer) for citer in _unchanged_citers(index, new_names, revisions))]
    references = {name for article in articles_in(citing) for name in article.get("references", ())}
    targets = index.holding(CITED_AS, references, READ)
    citable_now = {name: target for target in targets.values() for name in cited_as(target)}
    citable_before = {name: target for name, target in citable_now.items() if name not in new_names}

    rank_gains: dict[str, float] = defaultdict(float)
    self_citation_gains = Counter[str]()
    for before, after in citing:
        for article, citable, sign in ((before, citable_before, -1), (after, citable_now, 1)):
            for target, share, shares_author in _citations_by(article or {}, citable):
                rank_gains[target] += sign * share
                self_citation_gains[target] += sign * shares_author
    index.update(_updates(targets, rank_gains, self_citation_gains))
    index.refresh()


def _names_gained(before: Article | None, after: Article | None) -> set[str]:
    return cited_as(after or {}) - cited_as(before or {})


def articles_in(revisions: Sequence[Revision]) -> Iterator[Article]:
    return (article for revision in revisions for article in revision if article)


def _unchanged_citers(index: ArticleIndex, names: set[str], revisions: Sequence[Revision]) -> list[Article]:
    """Their references to these names led nowhere until now."""
    changed = {article["id"] for article in articles_in(revisions)}
    citers = index.holding(["references"], names, [*READ, "references"])
    return [citer for id, citer in citers.items() if id not in changed]


def _updates(
    targets: Mapping[str, Article], rank_gains: Mapping[str, float], self_citation_gains: Mapping[str, int]
) -> dict[str, Article]:
    """By id, for those whose values change."""
    ranks = [max(targets[id].get("pagerank", 0) + gain, 0) for id, gain in rank_gains.items()]
    updates = {}
    for id, rank in zip(rank_gains, rounded_ranks(np.array(ranks)).tolist(), strict=True):
        target, gain = targets[id], self_citation_gains[id]
        if gain or rank != target.get("pagerank", 0):
            updates[id] = {"pagerank": rank, "self_citations": max(target.get("self_citations", 0) + gain, 0)}
    return updates


def _citations_by(article: Article, known: Mapping[str, Article]) -> Iterator[tuple[str, float, bool]]:
    """Each cited article's id, the rank that it is passed, and whether the two share an author."""
    cited = {known[name]["id"]: known[name] for name in article.get("references", ()) if name in known}
    cited.pop(article.get("id"), None)
    authors = set(map(person_key, article.get("authors", ())))
    for id, target in cited.items():
        shares_author = not authors.isdisjoint(map(person_key, target.get("authors", ())))
        yield id, DAMPING * (1 + article.get("pagerank", 0)) / len(cited), shares_author
