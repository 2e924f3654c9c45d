"""Finds the articles that readers' events name."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from contextlib import suppress
from itertools import chain
from typing import NamedTuple

from esrec.catalog.matching import could_be
from esrec.engine.stores.articles import Catalog
from esrec.errors import MissingIndex
from esrec.types.article import Article
from esrec.types.event import Event
from esrec.types.identity import arxiv_doi, normal_name, title_digest
from esrec.types.text import title_key

REMEMBERED_NAMES = 250_000


class Located(NamedTuple):
    ids: dict[str, str]  # for each name: the article's id, or else the name in its normal form
    missing: set[str]  # the names that no article was found for
    awaited: list[str]  # the names and title keys whose arrival would change the above


class Locator:
    """Made for one job. It remembers names meanwhile, because readers share most of theirs."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._ids: dict[str, str] = {}

    def locate(self, events: Mapping[str, Collection[Event]]) -> dict[str, Located]:
        """By reader. An entry of a bibliography is also looked for by its title."""
        if len(self._ids) > REMEMBERED_NAMES:
            self._ids.clear()
        everyones = list(chain.from_iterable(events.values()))
        self._ids |= self._catalog.resolve({event.article for event in everyones}.difference(self._ids))
        titles = {title for event in everyones if event.article not in self._ids and (title := _title_of(event))}
        by_title = defaultdict(list)
        with suppress(MissingIndex):
            for article in self._catalog.titled(sorted(titles)):
                by_title[title_key(article.get("title", ""))].append(article)
        return {user: self._located(own, by_title) for user, own in events.items()}

    def _located(self, events: Collection[Event], by_title: Mapping[str, list[Article]]) -> Located:
        ids = {event.article: self._ids[event.article] for event in events if event.article in self._ids}
        unnamed = [event for event in events if event.article not in ids]
        for event in unnamed:
            namesakes = by_title.get(title_key(_title_of(event)), ()) if event.entry else ()
            if matches := [article["id"] for article in namesakes if could_be(event.entry or {}, article)]:
                ids[event.article] = min(matches)
        missing = {event.article for event in unnamed}.difference(ids)
        awaited = {normal_name(event.article) for event in unnamed}
        awaited |= {doi for event in unnamed if (doi := arxiv_doi(event.article))}
        awaited |= {
            title_digest(title) for event in unnamed if event.article in missing and (title := _title_of(event))
        }
        return Located(ids | {name: normal_name(name) for name in missing}, missing, sorted(awaited))


def _title_of(event: Event) -> str:
    return str(event.entry.get("title", "")) if event.entry else ""
