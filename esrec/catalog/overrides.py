"""The articles that were removed or corrected by hand. They are kept whole and apart from the index, so that the
edit finds its article again after any loading, rebuild or rollback.
"""

from collections import defaultdict
from collections.abc import Iterable
from typing import Literal, NamedTuple

from esrec.catalog.documents import as_sourced, keys_of
from esrec.catalog.matching import has_own_doi, titles_are_alike
from esrec.engine.stores.state import StateStore
from esrec.types.article import Article
from esrec.types.identity import spellings_of


class Override(NamedTuple):
    article: Article  # as its sources gave it, with any `corrections`
    time: str

    @property
    def key(self) -> str:
        return f"{self.article['id']} {self.time}"

    @property
    def lasting_name(self) -> str:
        """What it goes by once another paper has its id."""
        doi: str | None = self.article.get("doi")
        return doi if doi and doi != self.article["id"] else self.article["fingerprint"]

    def is_of(self, article: Article) -> bool:
        """For an article that has its id."""
        return has_own_doi(article, self.article) or titles_are_alike(as_sourced(article), self.article)


class Overrides:
    def __init__(self, state: StateStore, kind: Literal["removal", "correction"]) -> None:
        self._state = state
        self._kind = kind
        self.all = sorted(
            (Override(kept["article"], kept["time"]) for kept in state.all(kind)), key=lambda kept: kept.time
        )
        self._by_key = defaultdict(list)
        for kept in self.all:
            for key in keys_of(kept.article):
                self._by_key[key].append(kept)

    def related(self, article: Article) -> list[Article]:
        keys = sorted(keys_of(article)) if self._by_key else ()
        return [kept.article for key in keys for kept in self._by_key.get(key, ())]

    def latest_named(self, name: str) -> Override | None:
        return next((self._by_key[key][-1] for key in spellings_of(name) if key in self._by_key), None)

    def latest_of(self, document: Article) -> Override | None:
        """None too if its id was another paper's then."""
        kept = self.latest_named(document["id"])
        return kept if kept and kept.is_of(document) else None

    def add(self, articles: Iterable[Article], time: str) -> None:
        added = [Override(article, time) for article in articles]
        self._state.put(self._kind, {kept.key: {"article": kept.article, "time": time} for kept in added})

    def forget(self, time: str | None, id: str | None = None) -> None:
        """Those that were kept at that time, or only the one with that id."""
        for kept in self.all:
            if kept.time == time and id in (None, kept.article["id"]):
                self._state.delete(self._kind, kept.key)
